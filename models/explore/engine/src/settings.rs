//! What the user asks of an exploration.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use curfew_process::Scratch;
use curfew_report::suite::{Progress, Suite};
use curfew_search::{Rules, Token};

/// The settings that every kind of program shares.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// When the signals come, and what the program may do.
    pub rules: Rules,
    /// A shell command that judges each execution.
    pub check: Option<String>,
    /// Whether a program that listens and has no client can pass.
    pub allows_idle: bool,
    /// Whether a connection that the sandbox refuses counts as a network that is down.
    pub allows_offline: bool,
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
            rules: Rules::default(),
            check: None,
            allows_idle: false,
            allows_offline: false,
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
