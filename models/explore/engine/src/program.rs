//! What a kind of program has to provide.

use std::ffi::OsString;
use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use curfew_process::sandbox::Instance;
use curfew_report::suite::{Result, Section};
use curfew_report::{Rule, Source, Step, Wait};
use nix::sys::signal::Signal;

use crate::director::Director;

/// A program that is ready to be run.
pub trait Program: Sync {
    /// What the report calls it.
    fn name(&self) -> String;

    /// What one step takes of the program's own time.
    fn step_time(&self) -> Duration;

    /// Its arguments. The paths among them are what it is meant to start with.
    fn arguments(&self) -> Vec<OsString>;

    /// A runner for one job. It is made, used and dropped on that job's thread.
    fn runner(&self, workplace: &Workplace) -> Result<Box<dyn Runner + '_>>;

    /// What its runners leave out of a search, each with a few words on why.
    fn not_covered(&self) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// Anything to add to the end of the report.
    fn sections(&self) -> Vec<Section> {
        Vec::new()
    }
}

/// Where one job's executions run.
#[derive(Clone, Debug)]
pub struct Workplace {
    /// The job's number, from 0.
    pub job: usize,
    /// The program's current folder.
    pub folder: PathBuf,
    /// Its temporary folder, if it cannot have the usual one.
    pub temporary: Option<PathBuf>,
}

impl Workplace {
    /// Has `command` run here.
    pub fn place(&self, mut command: Command) -> Command {
        command.current_dir(&self.folder).env("PWD", &self.folder);
        command.envs(self.temporary.iter().map(|folder| ("TMPDIR", folder)));
        command
    }
}

/// Runs one execution after another.
pub trait Runner {
    /// Runs the program once, asking `director` for each move, and leaves no process in `sandbox`.
    /// The same moves and the same [seed](Director::seed) must give the same execution. An error
    /// means bad input, status 2.
    fn run(&mut self, sandbox: &Instance, director: &mut Director) -> Result<Execution>;
}

/// What came of running the program once.
#[derive(Clone, Debug)]
pub struct Execution {
    /// How it ended.
    pub end: End,
    /// Its standard output and standard error, in the order of writing.
    pub output: Vec<u8>,
    /// The first panic or uncaught exception, as a sentence such as "thread `a` panics".
    pub panic: Option<String>,
    /// Empty unless the execution [is traced](Director::is_traced).
    pub story: Story,
}

impl Execution {
    /// The most output that an execution may have. One that writes more is not controlled.
    pub const MOST_OUTPUT: usize = 16 << 20;

    /// An execution with no panic and no story.
    pub fn new(end: End, output: Vec<u8>) -> Self {
        Self { end, output, panic: None, story: Story::default() }
    }
}

/// How an execution ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// It exited with this status.
    Exit(i32),
    /// It died by the signal of this number.
    Killed(i32),
    /// The director said [`Move::Stop`](crate::Move::Stop), and the runner killed it.
    Stopped,
    /// The runner lost control. This ends the sentence "The program could not be controlled: ...".
    Uncontrolled(String),
}

impl From<ExitStatus> for End {
    fn from(status: ExitStatus) -> Self {
        status.signal().map_or(Self::Exit(status.code().unwrap_or_default()), Self::Killed)
    }
}

/// As `CURFEW_END` has it.
impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exit(status) => write!(f, "exit {status}"),
            Self::Killed(number) => match Signal::try_from(*number) {
                Ok(signal) => write!(f, "killed {signal}"),
                Err(_) => write!(f, "killed {number}"),
            },
            Self::Stopped => f.write_str("hang"),
            Self::Uncontrolled(_) => f.write_str("not controlled"),
        }
    }
}

/// An execution in the user's own terms.
#[derive(Clone, Debug, Default)]
pub struct Story {
    /// The steps, with the arrival of each signal marked as a culprit. The report cuts a long list.
    pub steps: Vec<Step>,
    /// Who waits for whom, if the director stopped it.
    pub waits: Vec<Wait>,
    /// The line at which the first signal arrived.
    pub source: Option<Source>,
    /// The rule of the spec that explains a hang or a panic.
    pub rule: Option<Rule>,
    /// Anything else that explains it, such as stack traces.
    pub notes: Vec<String>,
}
