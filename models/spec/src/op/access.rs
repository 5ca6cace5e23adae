//! What operations read and write.

use super::operand::Denial;
use crate::ids::{FileId, FlagId, ThreadId};
use crate::signal::Signal;

/// One way in which an operation touches what other threads can touch too.
///
/// The searches decide from these alone which operations commute, so an operation that leaves one
/// out loses outcomes. Property tests against the unreduced search find that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    /// Its result tells whether the thread is alive.
    ReadsLife(ThreadId),
    ReadsFlag(FlagId),
    /// Its result tells whether the file exists.
    ReadsFile(FileId),
    /// Its result tells whether shutdown has begun.
    ReadsPhase,
    /// Its result tells whether another thread holds the monitor.
    ReadsOwner,

    /// It waits while the thread is alive, unless an interrupt ends the wait.
    AwaitsDeath(ThreadId),
    AwaitsFlag,
    AwaitsShutdown,

    /// It reads whether the registry is open and the thread alive, and may make the thread a hook.
    Registers(ThreadId),
    /// It reads whether the registry is open, and may withdraw the hook.
    Withdraws(ThreadId),
    Starts(ThreadId),
    Interrupts(ThreadId),
    SetsFlag(FlagId),
    Locks,
    Unlocks,
    /// It reads the current slot, and may occupy another.
    ClaimsSlot,
    /// It reads whether the list of files is open, and may add to it.
    ListsFile,
    CreatesFile(FileId),
    /// It reads whether the registry is open, and may let slot 1 give up on hooks.
    LimitsStage,
    SetsHandler,
    MakesFinalizer,
    SwitchesFinalizers(bool),
    Denies(Denial),
    Sends(Signal),
    /// It begins shutdown on another thread, unless that has begun.
    RequestsShutdown,
    /// Its own thread goes on to enter shutdown, and may run the sequence.
    EntersShutdown,
    /// Its own thread goes on to end the process.
    EndsProcess,
    /// It may leave the block, which releases the monitors that the block holds.
    LeavesBlock,
}
