//! What happened in an execution, as data. A runner records it, and the narrator words it.

use std::sync::Arc;

use curfew_report::{Rule, Source};
use curfew_search::Signal;

/// One execution, in the user's own terms. Threads are known by their names, which all differ. A task
/// of Tokio's counts as a thread.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The steps, in order.
    pub events: Vec<Event>,
    /// Who waits for whom, if the scheduler has stopped it.
    pub waits: Vec<Wait>,
    /// Where the thread stood that ran last, if the runner lost control.
    pub last_step: Option<Location>,
    /// The rule of the spec that explains a hang or a panic.
    pub rule: Option<Rule>,
    /// Anything else that explains it, such as stack traces.
    pub notes: Vec<String>,
    /// What the report says first, such as which request was in flight.
    pub summary: Vec<String>,
    /// Whether another execution could find the line at which the first signal arrived.
    pub needs_locating: bool,
}

impl Trace {
    pub(crate) fn locate_signal(&mut self, at: Option<Location>) {
        let signal =
            self.events.iter_mut().find(|event| matches!(event.action, Action::Signal(..)));
        if let Some(signal) = signal.filter(|_| at.is_some()) {
            signal.at = at;
        }
    }
}

/// A line of the user's.
#[derive(Clone, Debug)]
pub struct Location {
    /// Such as `src/main.rs:12`, or a method if there is no line.
    pub name: String,
    /// Its file and its number, if the file was found.
    pub source: Option<(Arc<Source>, usize)>,
}

/// One step of one thread.
#[derive(Clone, Debug)]
pub struct Event {
    /// The thread. For a signal, it is the one that ran last.
    pub thread: String,
    /// What it does.
    pub action: Action,
    /// Where it does that.
    pub at: Option<Location>,
}

/// What a thread does. A text is the name of a function, a field, a library, a class or a thread.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the narrator has the words for each")]
pub enum Action {
    Signal(Signal, Moment),
    Starts,
    BeginsHandler,
    GoesOn,
    Ends,
    IsCancelled,
    /// A step somewhere inside this function.
    In(String),
    InLibrary(String),
    Atomic,
    Calls(String),
    /// A system call, and what it is made on.
    SystemCall(String, Option<String>),
    /// Words that follow the name of a process.
    Does(String),
    Reads(String),
    Writes(String),
    Computes,
    Sleeps,
    Wakes,
    TimesOut,
    WaitsIn(String),
    Joins(String),
    EntersBlock,
    EntersMethod,
    FindsMonitorTaken,
    GetsMonitor,
    Panics,
    DoesNotCatch(String),
    Exits(i64),
    BeginsNaturalEnd,
    StartsHook,
    DeletesFile,
    Halts(i64),
    EndsJvm,
}

/// How far a thread is with its step when a signal arrives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Moment {
    /// Only its line is known.
    Here,
    /// It is about to do this.
    Before(Box<Action>),
    /// It is doing this, or has just done it.
    After(Box<Action>),
    /// It waits in this call, or is in the midst of it.
    In(Box<Action>),
    /// It has finished this.
    Past(Box<Action>),
    /// It belongs to an executor, and runs no task just now.
    BetweenTasks,
}

/// A thread that is left at the end.
#[derive(Clone, Debug)]
pub struct Wait {
    /// The thread.
    pub thread: String,
    /// What it waits for.
    pub obstacle: Obstacle,
    /// The thread that it waits for, or that has the lock.
    pub holder: Option<String>,
    /// Where it waits.
    pub at: Option<Location>,
}

/// What keeps a thread from moving. A text is the name of a function, a library or an object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the narrator has the words for each")]
pub enum Obstacle {
    Nothing,
    Computation,
    Sleep,
    Signal,
    Child,
    ThreadEnd,
    HookEnd,
    HandlerReturn,
    OtherShutdown,
    Carrier,
    Lock(String),
    Monitor(String),
    Notification(String),
    Return(String),
    Work(String),
    Future(String),
    FirstPoll,
    /// A task needs a thread, which its executor does not give it.
    Poll,
    /// A task's `.await` is not known. It comes with the place of its last step.
    WakeUp(Option<String>),
    /// What would end a system call, the call, and what it is made on.
    SystemCall(&'static str, String, Option<String>),
}
