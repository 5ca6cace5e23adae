//! Names the step that a thread has just taken.

use super::state::{Pc, Thread};
use crate::ids::ThreadId;
use crate::op::Op;
use crate::scenario::Scenario;
use crate::step::{Action, Step};

impl Step {
    /// The step that took a thread from `before` to `after`. `hook` is the one that it chose, if it
    /// was to start one.
    pub(crate) fn between(
        scenario: &Scenario,
        before: &Thread,
        after: &Thread,
        hook: Option<ThreadId>,
    ) -> Self {
        let action = match before.pc {
            Pc::Next | Pc::Checked | Pc::Join(_) | Pc::JoinTimed(_) => {
                in_block(before.op(scenario).map(|(op, ..)| op), before, after)
            }
            Pc::Write(_) => Action::Write(before.line().expect("it was about to write")),
            Pc::FindHandler(level) => Action::FindHandler(level),
            Pc::Die => Action::Die,
            Pc::WatchThreads | Pc::WatchDeadline => Action::Watch,
            Pc::Enter => Action::Enter,
            Pc::TakeMonitor => Action::TakeMonitor,
            Pc::Slot(_) => Action::ReachSlot,
            Pc::TakeHooks => Action::TakeHooks,
            Pc::StartHook => Action::StartHook(hook.expect("a hook was left to start")),
            Pc::JoinHook(hook) if after.pc == Pc::AwaitHook(hook) => Action::BeginJoin,
            Pc::JoinHook(_) | Pc::AwaitHook(_) | Pc::HostHook(_) => Action::JoinHook,
            Pc::TakeFiles => Action::TakeFiles,
            Pc::DeleteFile => Action::DeleteFile,
            Pc::AfterSlots => Action::FinishSlots,
            Pc::TakeFinalizer => Action::TakeFinalizer,
            Pc::AwaitFinalizers(_) => Action::JoinFinalizers,
            Pc::ReleaseMonitor => Action::ReleaseMonitor,
            Pc::End(_) | Pc::Kill(_) => Action::End,
            Pc::Unstarted | Pc::Dead | Pc::Stalled => unreachable!("such a thread takes no step"),
        };
        Self { who: before.who, actor: before.actor, action }
    }
}

fn in_block(op: Option<Op>, before: &Thread, after: &Thread) -> Action {
    if let Some(line) = after.line() {
        Action::Effect(line)
    } else if matches!(after.pc, Pc::Join(_) | Pc::JoinTimed(_)) {
        Action::BeginJoin
    } else if after.pc == Pc::Checked {
        let is_check = before.pc == Pc::Next && op.and_then(Op::refused_by).is_some();
        if is_check { Action::Check } else { Action::Claim }
    } else if matches!(op, Some(Op::Exit(_) | Op::ProcessExit(_) | Op::Halt(_))) {
        Action::Call
    } else {
        Action::Leave
    }
}
