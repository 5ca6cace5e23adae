//! The atomic steps of an execution, by the names that `docs/spec.md` gives them.
//!
//! Events tell what a report or an invariant has to know. Whoever makes a real process repeat an
//! execution also needs the steps that have no event, such as the closing of a registry.

use crate::event::Who;
use crate::ids::{Actor, ThreadId};
use crate::line::Line;
use crate::op::Handled;

/// One atomic step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// The thread that took it.
    pub who: Who,
    /// The block that the thread was in, if any.
    pub actor: Option<Actor>,
    /// What it did.
    pub action: Action,
}

/// What a step did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// It passed the security check of an operation that returns.
    Check,
    /// It made a registry's claim of its slot.
    Claim,
    /// It began a `join` of a thread or a hook that is alive.
    BeginJoin,
    /// It gave an operation its effect and its result.
    Effect(Line),
    /// It wrote a line.
    Write(Line),
    /// It called an exit or a halt, and was not denied.
    Call,
    /// It released a monitor on its way out of a block, or left the block.
    Leave,
    /// It looked for an uncaught handler at this level.
    FindHandler(Handled),
    /// It died.
    Die,
    /// It saw what it was waiting for: no non-daemon thread or, for a deadline, a shutdown.
    Watch,
    /// It made the entry of an exit, a signal or the natural end.
    Enter,
    /// It took the sequence monitor.
    TakeMonitor,
    /// It made a slot current, and read its routine.
    ReachSlot,
    /// It closed the hook registry and took the hooks of a stage, or found that none are left.
    TakeHooks,
    /// It started this hook, or found that it was started before.
    StartHook(ThreadId),
    /// It came to the end of its wait for a hook.
    JoinHook,
    /// It closed the list of files.
    TakeFiles,
    /// It deleted a file.
    DeleteFile,
    /// It marked the slots as done.
    FinishSlots,
    /// It took a finalizer, or found that none is left.
    TakeFinalizer,
    /// It came to the end of its wait for the finalizers.
    JoinFinalizers,
    /// It released the sequence monitor.
    ReleaseMonitor,
    /// It ended the process.
    End,
}
