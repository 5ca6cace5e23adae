//! The refusals. A refused call changes nothing.

use std::io;

use thiserror::Error;

use crate::cause::Signal;

/// Why a hook was not added. A fork is checked first, and the others in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Error)]
#[non_exhaustive]
pub enum AddError {
    /// The policy denies changes to the hooks.
    #[error("the policy denies adding hooks")]
    Denied,
    /// Shutdown has begun.
    #[error("shutdown has begun, so no hook can be added")]
    InProgress,
    /// The thread is alive.
    #[error("the thread is already running")]
    Running,
    /// The thread is a hook already.
    #[error("the thread is already a hook")]
    Duplicate,
    /// This is a forked child of the process that installed the runtime, and runs no hook.
    #[error("the runtime belongs to the parent of this forked process")]
    Forked,
}

/// Why a hook was not removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Error)]
#[non_exhaustive]
pub enum RemoveError {
    /// The policy denies changes to the hooks.
    #[error("the policy denies removing hooks")]
    Denied,
    /// Shutdown has begun, and a hook that was registered will run.
    #[error("shutdown has begun, so no hook can be removed")]
    InProgress,
}

/// Why a routine did not get its system slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Error)]
#[non_exhaustive]
pub enum SlotError {
    /// The number is above 9.
    #[error("the slots are numbered 0 to 9")]
    NoSuchSlot,
    /// The slot is in use. Slots 1 and 2 always are.
    #[error("the slot is taken")]
    Taken,
    /// Shutdown has begun or, for a late request, has reached the slot.
    #[error("shutdown has come too far to fill the slot")]
    InProgress,
    /// This is a forked child of the process that installed the runtime, and runs no slot.
    #[error("the runtime belongs to the parent of this forked process")]
    Forked,
}

/// Why a thread did not start.
#[derive(Debug, Error)]
#[non_exhaustive]
pub enum StartError {
    /// The thread was started before.
    #[error("the thread was started before")]
    AlreadyStarted,
    /// The thread is still unstarted, and can be tried again.
    #[error(transparent)]
    NoThread(#[from] NoThread),
}

/// Why an exit request did not begin the shutdown.
#[derive(Debug, Error)]
#[non_exhaustive]
pub enum RequestError {
    /// The policy denies exits.
    #[error(transparent)]
    Denied(#[from] Denied),
    /// There is no thread to run the shutdown on. A blocking exit needs none.
    #[error(transparent)]
    NoThread(#[from] NoThread),
}

/// Why a join with a limit returned while the thread may still be alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Error)]
#[non_exhaustive]
pub enum JoinTimeoutError {
    /// The limit passed.
    #[error("the thread did not end in time")]
    TimedOut,
    /// The caller was interrupted, and the interrupt consumed.
    #[error("the wait was interrupted")]
    Interrupted,
}

/// Why the process's runtime was not installed.
#[derive(Debug, Error)]
#[non_exhaustive]
pub enum InstallError {
    /// An earlier call, or the first use of [`runtime`](crate::runtime()), installed it.
    #[error("the process's runtime is already installed")]
    AlreadyInstalled,
    /// No program can handle this signal and carry on.
    #[error("{0} cannot be handled")]
    BadSignal(Signal),
    /// The system refused a thread, a pipe or a handler.
    #[error("cannot watch for signals: {0}")]
    System(#[from] io::Error),
}

/// The system could not create a thread.
#[derive(Debug, Error)]
#[error("cannot create a thread: {0}")]
#[non_exhaustive]
pub struct NoThread(pub io::Error);

/// The policy denies ending the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Error)]
#[error("the policy denies ending the process")]
#[non_exhaustive]
pub struct Denied;

/// Shutdown has come too far for the request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Error)]
#[error("shutdown has come too far")]
#[non_exhaustive]
pub struct InProgress;

/// A wait was interrupted, and the interrupt consumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Error)]
#[error("the wait was interrupted")]
#[non_exhaustive]
pub struct Interrupted;
