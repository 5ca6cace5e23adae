//! The vocabulary in which executions of the spec and of the core are both told.

use std::fmt;

use crate::ids::{Actor, FileId, ThreadId};
use crate::line::{End, Line};
use crate::signal::Signal;

/// Something that a thread did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Event {
    /// The thread.
    pub who: Who,
    /// What it did.
    pub what: What,
}

/// A thread of the scenario, or a hidden one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Who {
    /// A thread of the scenario, whichever block or routine it is running.
    Thread(ThreadId),
    /// The thread of a signal. The number tells threads of the same signal apart, from 0.
    Signal(Signal, u8),
    /// The thread that waits for the last non-daemon thread.
    NaturalEnd,
    /// A thread that runs finalizers, numbered from 0.
    Finalizer(u8),
    /// The thread that runs the sequence for a `request-exit`.
    ExitRequest,
    /// The thread that halts the process at its deadline.
    Deadline,
}

/// What a thread did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum What {
    /// An operation took effect, with this result. Its line is not yet written.
    Effect(Line),
    /// The `exit`, `process-exit`, `halt` or `throw` at this step was called and not denied, or
    /// the `stop-if` there leaves its block.
    Called(Actor, u16),
    /// It wrote a line.
    Wrote(Line),
    /// It began shutdown, which also enters [`Phase::Hooks`].
    Began(Cause),
    /// It moved the runtime to a phase. Optional for the move that [`What::Began`] implies.
    Phase(Phase),
    /// It made a system slot current. Optional for an empty slot.
    Slot(u8),
    /// It started a thread. `main` needs no such event.
    Started(ThreadId, Starter),
    /// This thread died, after its block and its uncaught handler.
    Died(ThreadId),
    /// The natural end saw that no non-daemon thread is alive.
    SawNoNonDaemon,
    /// It entered a routine, as a slot, a finalizer or a handler.
    Entered(Actor),
    /// It deleted a file.
    Deleted(FileId),
    /// Its exit lost to an earlier one, and blocks for ever. Optional.
    Stalled,
    /// It ended the process. A hang has no event.
    Ended(End, Ending),
    /// It gave up on this hook, whose stage has a limit.
    LeftBehind(ThreadId),
}

/// Why shutdown began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// An `exit`.
    Exit(i32),
    /// HUP, INT or TERM.
    Signal(Signal),
    /// No non-daemon thread was alive.
    NaturalEnd,
    /// A `request-exit`.
    Request(i32),
    /// A `process-exit` or the end of a kept `main`, whose status the runtime cannot see.
    ProcessExit,
}

/// The phases, in the only order that they may occur.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    /// Shutdown has not begun.
    #[default]
    Running,
    /// The slots run, the hooks among them.
    Hooks,
    /// The finalizers run.
    Finalizers,
}

/// Who started a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Starter {
    /// A `start` or a `spawn`.
    Hand,
    /// Slot 1, as a hook.
    Shutdown,
}

/// In which way the process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ending {
    /// At the end of the sequence, which promises that every hook has run.
    Orderly,
    /// By a halt, a kill, a deadline or an exit that halts at once, which promise nothing.
    Abrupt,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Cause::Exit(status) => write!(f, "exit {status}"),
            Cause::Signal(signal) => write!(f, "SIG{}", signal.name()),
            Cause::NaturalEnd => f.write_str("natural end"),
            Cause::Request(status) => write!(f, "request-exit {status}"),
            Cause::ProcessExit => f.write_str("process-exit"),
        }
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
