//! What a kind of program has to provide for the level `threads`, and what both levels share.

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use curfew_process::sandbox::Instance;
use curfew_report::suite::{Error, Result, Section};
use curfew_search::{End, Runner};

use crate::output::Output;
use crate::peers::News;
use crate::trace::{Event, Trace};

/// A program that is ready to be run.
pub trait Program: Sync {
    /// What the report calls it.
    fn name(&self) -> String;

    /// What one step takes of the program's own time.
    fn step_time(&self) -> Duration;

    /// Its arguments. The paths among them are what it is meant to start with.
    fn arguments(&self) -> Vec<OsString>;

    /// The launcher of one job. It is made, used and dropped on that job's thread.
    fn launcher(&self, workplace: &Workplace) -> Result<Box<dyn Launcher + '_>>;

    /// Whether its runners can report all [`Facts`](curfew_search::Facts).
    fn reports_facts(&self) -> bool {
        false
    }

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

/// Starts one execution after another.
pub trait Launcher {
    /// Starts the program, and holds it before its first step.
    fn launch<'a>(&'a self, context: Context<'a>) -> Flow<Box<dyn Running + 'a>>;
}

/// What one execution is given.
pub struct Context<'a> {
    /// Where its processes run.
    pub sandbox: &'a Instance,
    /// Takes what it prints.
    pub output: &'a mut Output,
    /// Decides its random bytes.
    pub seed: u32,
    /// What its clock shows at first, in seconds since 1970.
    pub date: u64,
    /// Whether a child may outlive it, and so need not be waited for.
    pub allows_orphans: bool,
    /// Whether the report needs its [`Trace`].
    pub is_traced: bool,
    /// Set if it has clients or services.
    pub news: Option<&'a RefCell<News>>,
}

impl Context<'_> {
    /// Takes what the peers have printed, and gives their steps. A runner does this whenever it looks.
    pub fn take_news(&mut self) -> Flow<Vec<Event>> {
        self.news.map_or(Ok(Vec::new()), |news| news.take().add_to(self.output))
    }
}

/// A process under control.
pub trait Running: Runner<Interruption> {
    /// The scheduler has stopped the execution. If that `is_hang`, a runner may still object.
    fn stop(&mut self, is_hang: bool) -> Flow<()>;

    /// Kills whatever is left of it, and takes the rest of its output.
    fn finish(self: Box<Self>, end: End) -> Result<Transcript>;
}

/// What a runner has to tell of an execution that is over.
#[derive(Clone, Debug, Default)]
pub struct Transcript {
    /// The first panic or uncaught exception.
    pub panic: Option<Panic>,
    /// It is empty unless the execution was traced.
    pub trace: Trace,
}

/// A panic, or an exception that no code catches.
#[derive(Clone, Debug, Default)]
pub struct Panic {
    /// The thread's name, if the runner knows it.
    pub thread: Option<String>,
    /// An exception's class and message.
    pub exception: Option<String>,
}

/// The result of a step of a running execution.
pub type Flow<T> = std::result::Result<T, Interruption>;

/// Why an execution goes no further.
#[derive(Debug)]
pub enum Interruption {
    /// The process has ended.
    Ended(End),
    /// Its runner cannot control it.
    Refused(Arc<dyn Refusal>),
    /// The input is bad, or curfew has failed. It ends the command with status 2.
    Failed(Error),
}

impl Interruption {
    /// How the execution has ended, if it has been refused or is over.
    pub(crate) fn end(self, refusal: &mut Option<Arc<dyn Refusal>>) -> Result<End> {
        match self {
            Self::Ended(end) => Ok(end),
            Self::Refused(why) => {
                *refusal = Some(why);
                Ok(End::Uncontrolled)
            }
            Self::Failed(error) => Err(error),
        }
    }

    /// The same while the check runs, when the program has its verdict.
    pub(crate) fn during_check(self) -> Error {
        match self {
            Self::Failed(error) => error,
            Self::Refused(why) => Error::new(format!("during the check: {why}")),
            Self::Ended(_) => Error::new("the time ran out during the check"),
        }
    }
}

/// Something that a program does and its runner cannot control.
pub trait Refusal: std::error::Error + Send + Sync + 'static {
    /// The report's first sentence.
    fn verdict(&self) -> String {
        format!("The program could not be controlled: {self}")
    }

    /// What the user can do about it.
    fn advice(&self) -> Option<String> {
        None
    }
}

/// A panic in the code that curfew puts into a program.
#[derive(Debug, thiserror::Error)]
#[error("internal error: curfew's own code inside the program panicked at {file}:{line}")]
pub struct InternalError {
    /// The name of curfew's source file.
    pub file: String,
    /// The line in that.
    pub line: u32,
}

impl<R: Refusal> From<R> for Interruption {
    fn from(refusal: R) -> Self {
        Self::Refused(Arc::new(refusal))
    }
}

impl From<Error> for Interruption {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<InternalError> for Interruption {
    fn from(error: InternalError) -> Self {
        let help = "this is a fault of curfew's and not of your program, so please report it";
        Self::Failed(Error::new(error).help(help))
    }
}
