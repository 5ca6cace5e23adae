//! What the user asks of an exploration.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use curfew_process::Scratch;
use curfew_report::suite::Progress;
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
    /// Statuses with which the program may end by itself, besides 0.
    pub allowed_statuses: Vec<i32>,
    /// Relative paths that each execution's folder gets a copy of.
    pub copies: Vec<PathBuf>,
    /// When to stop searching.
    pub time: Option<Duration>,
    /// After how many executions to stop searching.
    pub runs: Option<u64>,
    /// Decides the schedules.
    pub seed: u64,
    /// Executions at once.
    pub jobs: usize,
    /// The one execution to run, in place of a search.
    pub replay: Option<Token>,
    /// The command that replays a token: the words before `--replay TOKEN`, and those after it.
    pub replay_command: (Vec<OsString>, Vec<OsString>),
    /// Owns the processes and the folders.
    pub scratch: Scratch,
    /// Counts the executions.
    pub progress: Progress,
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
            allowed_statuses: Vec::new(),
            copies: Vec::new(),
            time: Some(Duration::from_secs(60)),
            runs: None,
            seed: 1,
            jobs: 1,
            replay: None,
            replay_command: (Vec::new(), Vec::new()),
            scratch: Scratch::default(),
            progress: Progress::default(),
        }
    }
}
