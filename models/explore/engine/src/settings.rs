//! What the user asks of an exploration.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use curfew_process::Scratch;
use curfew_report::suite::{Progress, Suite};
use nix::sys::signal::Signal;

use crate::token::Token;

/// The settings that every kind of program shares.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Sent in this order. With none, only the program's own ends are explored.
    pub signals: Vec<Signal>,
    /// No signal is sent until a line of output has this in it.
    pub after: Option<String>,
    /// No signal is sent until all the threads have waited at once. It does not go with `after`.
    pub after_idle: bool,
    /// A shell command that judges each execution.
    pub check: Option<String>,
    /// How long the program may take after the last signal, in its own time.
    pub grace: Duration,
    /// Threads that could move are held up for less than this in all, while timers run out.
    pub stall: Duration,
    /// Whether a panic or an uncaught exception is no violation.
    pub allows_panics: bool,
    /// Whether a program that listens and has no client can pass.
    pub allows_idle: bool,
    /// Whether a connection that the sandbox refuses counts as a network that is down.
    pub allows_offline: bool,
    /// Statuses with which the program may end, besides 0 and those that stand for the signals.
    pub allowed_statuses: Vec<i32>,
    /// Paths that each execution is meant to start with.
    pub copies: Vec<PathBuf>,
    /// Whether executions are kept from the machine's files and network.
    pub is_sandboxed: bool,
    /// Whether they reach the machine's network all the same.
    pub has_host_network: bool,
    /// When to stop searching. With no `runs` either, it is after a minute or at the floor.
    pub time: Option<Duration>,
    /// After how many executions to stop searching.
    pub runs: Option<u64>,
    /// Decides the schedules.
    pub seed: u64,
    /// Executions at once. By default it is one for each core, if they cannot disturb each other.
    pub jobs: Option<usize>,
    /// The one execution to run, in place of a search.
    pub replay: Option<Token>,
    /// The command that replays a token: the words before `--replay TOKEN`, and those after it.
    pub replay_command: (Vec<OsString>, Vec<OsString>),
    /// Owns the processes and the folders.
    pub scratch: Scratch,
    /// Counts the executions.
    pub progress: Progress,
    /// Gets the report of a failure before that is shrunk, for a caller that cannot wait.
    pub first_report: Arc<OnceLock<Suite>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            signals: vec![Signal::SIGTERM],
            after: None,
            after_idle: false,
            check: None,
            grace: Duration::from_secs(30),
            stall: Duration::from_secs(1),
            allows_panics: false,
            allows_idle: false,
            allows_offline: false,
            allowed_statuses: Vec::new(),
            copies: Vec::new(),
            is_sandboxed: true,
            has_host_network: false,
            time: None,
            runs: None,
            seed: 1,
            jobs: None,
            replay: None,
            replay_command: (Vec::new(), Vec::new()),
            scratch: Scratch::default(),
            progress: Progress::default(),
            first_report: Arc::default(),
        }
    }
}
