//! What the user asks of an exploration.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use curfew_process::Scratch;
use curfew_report::suite::{Progress, Suite};
use curfew_search::sweep::{Course, Input};
use curfew_search::{Rules, Shard, Signal, Token};

/// How closely a program is controlled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Any command, whose threads run freely between system calls.
    Processes,
    /// A Cargo target or a JVM, one thread at a time.
    Threads,
}

/// Who gets a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipients {
    /// The program's first process.
    Process,
    /// Every process of its group.
    Group,
}

/// A token of either level.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each is named after its level")]
pub enum Replay {
    Processes(Course),
    Threads(Token),
}

/// The report so far, shared with whoever may have to print it.
#[derive(Clone, Debug, Default)]
pub struct FirstReport(Arc<Mutex<Option<Suite>>>);

impl FirstReport {
    pub(crate) fn set(&self, suite: Option<Suite>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = suite;
    }

    /// There is none unless a failure has been found.
    pub fn take(&self) -> Option<Suite> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

/// The settings that every kind of program shares.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// When the signals come, and what the program may do.
    pub rules: Rules,
    /// A shell command that judges each execution.
    pub check: Option<String>,
    /// Shell commands that call the program once it is ready.
    pub clients: Vec<String>,
    /// Shell commands that start what the program needs.
    pub services: Vec<String>,
    /// Who gets the signals, unless each goes where it usually does.
    pub recipients: Option<Recipients>,
    /// Whether the program is process 1.
    pub is_first_process: bool,
    /// The only kind of standard input to try.
    pub input: Option<Input>,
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
    /// Whether another level follows, which needs some of the time.
    pub is_budget_shared: bool,
    /// The part of the search to make.
    pub shard: Shard,
    /// Decides the schedules.
    pub seed: u64,
    /// Executions at once. By default it is one for each core, if they cannot disturb each other.
    pub jobs: Option<usize>,
    /// The one execution to run, in place of a search.
    pub replay: Option<Replay>,
    /// The command that replays a token: the words before `--replay TOKEN`, and those after it.
    pub replay_command: (Vec<OsString>, Vec<OsString>),
    /// Owns the processes and the folders.
    pub scratch: Scratch,
    /// Counts the executions.
    pub progress: Progress,
    /// Gets the report of a failure before that is shrunk, for a caller that cannot wait.
    pub first_report: FirstReport,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            rules: Rules::default(),
            check: None,
            clients: Vec::new(),
            services: Vec::new(),
            recipients: None,
            is_first_process: false,
            input: None,
            allows_idle: false,
            allows_offline: false,
            copies: Vec::new(),
            is_sandboxed: true,
            has_host_network: false,
            time: None,
            runs: None,
            is_budget_shared: false,
            shard: Shard::WHOLE,
            seed: 1,
            jobs: None,
            replay: None,
            replay_command: (Vec::new(), Vec::new()),
            scratch: Scratch::default(),
            progress: Progress::default(),
            first_report: FirstReport::default(),
        }
    }
}

impl Settings {
    /// A terminal sends its signals to the group, and a service manager to the process.
    pub fn recipients_of(&self, signal: Signal) -> Recipients {
        let is_a_terminals = [Signal::SIGINT, Signal::SIGQUIT, Signal::SIGHUP].contains(&signal);
        self.recipients.unwrap_or(if is_a_terminals {
            Recipients::Group
        } else {
            Recipients::Process
        })
    }

    /// Whether the program has clients or services.
    pub fn has_peers(&self) -> bool {
        !self.clients.is_empty() || !self.services.is_empty()
    }

    /// An option that was given, and that only the level `processes` takes.
    pub fn option_of_processes(&self) -> Option<&'static str> {
        let options = [
            ("--pid1", self.is_first_process),
            ("--stdin", self.input.is_some_and(|input| input != Input::Empty)),
        ];
        options.into_iter().find_map(|(name, is_given)| is_given.then_some(name))
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Processes { "processes" } else { "threads" })
    }
}

impl Replay {
    /// The level that has made it.
    pub fn level(&self) -> Level {
        if matches!(self, Self::Processes(_)) { Level::Processes } else { Level::Threads }
    }
}

impl FromStr for Replay {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.trim().starts_with(['x', 'X']) {
            text.parse().map(Self::Threads)
        } else {
            text.parse().map(Self::Processes)
        }
    }
}
