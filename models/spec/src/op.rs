//! The operations that blocks are made of.

use crate::{FileId, FlagId, GroupId, MonitorId, Reply, RoutineId, ThreadId};

/// One operation of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Op {
    /// `add T [stage N]`: register a hook, in stage 0 unless one is given.
    Add(ThreadId, Option<u8>),
    /// `remove T`: withdraw a hook.
    Remove(ThreadId),
    /// `start T`.
    Start(ThreadId),
    /// `spawn T`: construct a thread here, inheriting daemon status and group, and start it.
    Spawn(ThreadId),
    /// `join T`.
    Join(ThreadId),
    /// `interrupt T`.
    Interrupt(ThreadId),
    /// `alive T`.
    Alive(ThreadId),
    /// `exit N`.
    Exit(i32),
    /// `halt N`.
    Halt(i32),
    /// `signal S`: send a signal to this process.
    Signal(Signal),
    /// `throw`: an uncaught exception.
    Throw,
    /// `mark`: nothing but its line.
    Mark,
    /// `sleep`: a `mark` that takes about 100 ms in a real process.
    Sleep,
    /// `set F`.
    Set(FlagId),
    /// `await F`.
    Await(FlagId),
    /// `get F`.
    Get(FlagId),
    /// `lock M`.
    Lock(MonitorId),
    /// `unlock M`.
    Unlock(MonitorId),
    /// `slot N R [late]`.
    Slot {
        /// The system slot, 0 to 9.
        slot: u8,
        /// What to run there.
        routine: RoutineId,
        /// Whether it asks to be let in during shutdown.
        late: bool,
    },
    /// `delete-on-exit F`.
    DeleteOnExit(FileId),
    /// `exists F`.
    Exists(FileId),
    /// `handler X R`.
    Handler(Handled, RoutineId),
    /// `finalizer R`.
    Finalizer(RoutineId),
    /// `finalizers-on-exit on` or `off`.
    FinalizersOnExit(bool),
    /// `deny exit` or `deny hooks`.
    Deny(Denial),
    /// `request-exit N`: begin shutdown without blocking.
    RequestExit(i32),
    /// `process-exit N`: a `std::process::exit` elsewhere in the program.
    ProcessExit(i32),
    /// `await-shutdown`: block until shutdown has begun.
    AwaitShutdown,
    /// `shutting-down`: ask whether shutdown has begun.
    ShuttingDown,
    /// `starve`: from now on this thread cannot create threads.
    Starve,
}

impl Op {
    /// The word that the operation starts with.
    pub fn keyword(self) -> &'static str {
        match self {
            Op::Add(..) => "add",
            Op::Remove(_) => "remove",
            Op::Start(_) => "start",
            Op::Spawn(_) => "spawn",
            Op::Join(_) => "join",
            Op::Interrupt(_) => "interrupt",
            Op::Alive(_) => "alive",
            Op::Exit(_) => "exit",
            Op::Halt(_) => "halt",
            Op::Signal(_) => "signal",
            Op::Throw => "throw",
            Op::Mark => "mark",
            Op::Sleep => "sleep",
            Op::Set(_) => "set",
            Op::Await(_) => "await",
            Op::Get(_) => "get",
            Op::Lock(_) => "lock",
            Op::Unlock(_) => "unlock",
            Op::Slot { .. } => "slot",
            Op::DeleteOnExit(_) => "delete-on-exit",
            Op::Exists(_) => "exists",
            Op::Handler(..) => "handler",
            Op::Finalizer(_) => "finalizer",
            Op::FinalizersOnExit(_) => "finalizers-on-exit",
            Op::Deny(_) => "deny",
            Op::RequestExit(_) => "request-exit",
            Op::ProcessExit(_) => "process-exit",
            Op::AwaitShutdown => "await-shutdown",
            Op::ShuttingDown => "shutting-down",
            Op::Starve => "starve",
        }
    }

    /// Every result that the operation can give in some dialect.
    pub fn replies(self) -> &'static [Reply] {
        use Reply::*;
        match self {
            Op::Add(..) => &[Ok, InProgress, Running, Duplicate, Denied, InitFailed],
            Op::Remove(_) => &[True, False, InProgress, Denied, InitFailed],
            Op::Start(_) => &[Ok, AlreadyStarted, NoThread],
            Op::Spawn(_) => &[Ok, NoThread],
            Op::Join(_) => &[Ok, Interrupted],
            Op::Alive(_) | Op::Get(_) | Op::Exists(_) | Op::ShuttingDown => &[True, False],
            Op::Exit(_) | Op::Halt(_) => &[Denied],
            Op::Throw | Op::ProcessExit(_) => &[],
            Op::Slot { .. } => &[Ok, InProgress, Taken],
            Op::DeleteOnExit(_) => &[Ok, InProgress, InitFailed],
            Op::FinalizersOnExit(_) => &[Ok, Denied, Unsupported],
            Op::Deny(_) => &[Ok, Unsupported],
            Op::RequestExit(_) => &[Ok, Denied, NoThread],
            _ => &[Ok],
        }
    }

    /// The thread that the operation names, if any.
    pub fn thread(self) -> Option<ThreadId> {
        match self {
            Op::Add(thread, _)
            | Op::Remove(thread)
            | Op::Start(thread)
            | Op::Spawn(thread)
            | Op::Join(thread)
            | Op::Interrupt(thread)
            | Op::Alive(thread)
            | Op::Handler(Handled::Thread(thread), _) => Some(thread),
            _ => None,
        }
    }

    /// Whether this is one of curfew's own forms, which no other dialect models.
    pub fn is_addition(self) -> bool {
        matches!(
            self,
            Op::Add(_, Some(_))
                | Op::RequestExit(_)
                | Op::ProcessExit(_)
                | Op::AwaitShutdown
                | Op::ShuttingDown
                | Op::Starve
        )
    }
}

/// Whose uncaught exceptions a handler takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Handled {
    /// One thread's.
    Thread(ThreadId),
    /// Those of a group and of the groups within it.
    Group(GroupId),
    /// All the rest.
    Default,
}

/// What a `deny` refuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Denial {
    /// `exit`, `halt`, `request-exit` and `finalizers-on-exit`.
    Exit,
    /// `add` and `remove`.
    Hooks,
}

/// A signal that a scenario can send.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Signal {
    /// `SIGHUP`.
    Hup = 1,
    /// `SIGINT`.
    Int = 2,
    /// `SIGQUIT`.
    Quit = 3,
    /// `SIGKILL`.
    Kill = 9,
    /// `SIGTERM`.
    Term = 15,
}

impl Signal {
    /// Every signal.
    pub const ALL: &[Signal] = &[Self::Hup, Self::Int, Self::Quit, Self::Kill, Self::Term];

    /// The name without `SIG`.
    pub fn name(self) -> &'static str {
        match self {
            Signal::Hup => "HUP",
            Signal::Int => "INT",
            Signal::Quit => "QUIT",
            Signal::Kill => "KILL",
            Signal::Term => "TERM",
        }
    }

    /// The number, which is the same on every Unix.
    pub fn number(self) -> i32 {
        self as i32
    }
}
