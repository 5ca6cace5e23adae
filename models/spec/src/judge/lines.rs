//! Blame for an operation's line.

use super::case::{Blame, Case, by, by_hotspot};
use crate::ids::{Actor, ThreadId};
use crate::line::{Item, Line};
use crate::machine::{Hook, Pc, Thread};
use crate::op::{Op, Reply};
use crate::rule::Rule;

impl Case<'_> {
    /// The operation could return here, but with another result.
    pub(super) fn wrong_result(&self, line: Line) -> Option<Blame> {
        let op = self.scenario.op(line)?;
        let same = self
            .allowed_lines()
            .filter(|other| (other.actor, other.step) == (line.actor, line.step));
        let due: Vec<_> = same.map(|other| other.reply).collect();
        if due.is_empty() {
            return None;
        }
        let words: Vec<_> = due.iter().map(|reply| format!("`{reply}`")).collect();
        let (shown, words) = (self.scenario.show(&op), words.join(" or "));
        let reason = format!("`{shown}` gives `{}`, where it has to give {words}", line.reply);

        let involves = |reply| line.reply == reply || due == [reply];
        let refuses =
            |reply: &Reply| ![Reply::Ok, Reply::True, Reply::False, Reply::Error].contains(reply);
        let is_other_refusal = refuses(&line.reply) && due.iter().all(refuses);
        // From the most telling sign to the least. The last resort is the operation's own rule.
        Some(if involves(Reply::NoThread) {
            by(Rule::NoThreadLosesNothing, reason)
        } else if matches!(op, Op::Add(..)) && is_other_refusal && !involves(Reply::InitFailed) {
            // Only the order of the checks differs.
            by_hotspot(Rule::AddChecks, reason)
        } else if involves(Reply::Denied) {
            by(Rule::Policy, reason)
        } else if matches!(op, Op::DeleteOnExit(_)) && due.contains(&Reply::Ok) {
            by_hotspot(Rule::FilesDeleted, reason)
        } else if involves(Reply::InitFailed) {
            by(Rule::LateSlot, reason)
        } else if matches!(op, Op::Add(..) | Op::Remove(_)) && involves(Reply::InProgress) {
            by(Rule::ClosedRegistry, reason)
        } else if matches!(op, Op::Exists(_) | Op::DeleteOnExit(_)) {
            by_hotspot(Rule::FilesDeleted, reason)
        } else if let Op::Alive(thread) = op
            && line.reply == Reply::False
        {
            by(self.keeps_alive(thread), reason)
        } else if let Op::Alive(thread) = op
            && self.state.threads[thread.index()].pc == Pc::Dead
        {
            by(Rule::ThreadEnds, reason)
        } else if let Op::Join(thread) = op
            && !self.state.threads[thread.index()].is_alive()
        {
            by_hotspot(Rule::JoinWaits, reason)
        } else if matches!(op, Op::Get(_)) {
            by(self.orders(line.actor), reason)
        } else {
            by(op.rule(), reason)
        })
    }

    /// The operation cannot return here at all.
    pub(super) fn untimely(&self, line: Line) -> Blame {
        let shown = self.scenario.show(&line);
        let is_same = |other: &Line| (other.actor, other.step) == (line.actor, line.step);
        let in_block = |thread: &Thread| thread.actor == Some(line.actor);
        if self.before.iter().any(is_same) {
            let rule = match line.actor {
                Actor::Thread(thread) if self.is_hook(thread) => Rule::SequenceRunsOnce,
                Actor::Thread(_) => Rule::StartOnce,
                Actor::Routine(_) | Actor::Handler(..) => self.orders(line.actor),
            };
            by(rule, format!("`{shown}` repeats a step that cannot run again here"))
        } else if let Some(thread) = self.state.threads.iter().position(in_block) {
            let (rule, why) = self.holds_back(thread);
            by(rule, format!("`{shown}` cannot come yet: {why}"))
        } else if let Actor::Thread(thread) = line.actor {
            self.not_running(thread, &shown)
        } else {
            by(
                self.orders(line.actor),
                format!("`{shown}` comes from a routine that cannot be running"),
            )
        }
    }

    fn not_running(&self, id: ThreadId, shown: &str) -> Blame {
        let (thread, name) = (&self.state.threads[id.index()], &self.scenario.thread(id).name);
        let stops = self.scenario.thread(id).ops.iter().any(|op| matches!(op, Op::StopIf(_)));
        let (rule, why) = if thread.pc != Pc::Unstarted && stops {
            (Rule::HappensBefore, "has left its block, which a `stop-if` can do")
        } else if thread.pc != Pc::Unstarted {
            (Rule::UncaughtEndsOneThread, "has left its block")
        } else if !self.is_hook(id) {
            (Rule::StartOnce, "has not been started")
        } else if thread.hook == Hook::Nothing && self.has_registry_line(id) {
            (Rule::RemovedHookNeverRuns, "was refused or removed")
        } else if !self.state.shared.begun {
            let is_signal = |&line: &Line| matches!(self.scenario.op(line), Some(Op::Signal(_)));
            let rule = if self.before.iter().any(is_signal) {
                Rule::SignalExits
            } else {
                Rule::NaturalEnd
            };
            (rule, "is a hook, and shutdown cannot have begun")
        } else if thread.hook == Hook::Nothing {
            (Rule::RemovedHookNeverRuns, "is not registered")
        } else if thread.hook == Hook::ToStart {
            (Rule::NoThreadLosesNothing, "has to wait for another hook")
        } else if self.waits_for_hook() {
            (Rule::HookStages, "has to wait for a lower stage")
        } else {
            (Rule::SlotOrder, "is a hook, and slot 0 has not returned")
        };
        by(rule, format!("`{shown}` cannot come here: {name} {why}"))
    }

    fn keeps_alive(&self, id: ThreadId) -> Rule {
        let thread = &self.state.threads[id.index()];
        match (thread.actor, thread.op(self.scenario)) {
            (Some(Actor::Handler(..)), _) => Rule::HandlerOrder,
            (Some(Actor::Routine(_)), _) | (_, Some((Op::Exit(_), ..))) => Rule::ExitNeverReturns,
            _ => Rule::StartOnce,
        }
    }

    fn allowed_lines(&self) -> impl Iterator<Item = Line> {
        self.allowed
            .iter()
            .filter_map(|item| if let Item::Line(line) = item { Some(*line) } else { None })
    }

    fn has_registry_line(&self, hook: ThreadId) -> bool {
        let ops = self.before.iter().filter_map(|&line| self.scenario.op(line));
        ops.filter(|op| matches!(op, Op::Add(..) | Op::Remove(_)))
            .any(|op| op.thread() == Some(hook))
    }

    fn waits_for_hook(&self) -> bool {
        self.state
            .threads
            .iter()
            .any(|thread| matches!(thread.pc, Pc::AwaitHook(_) | Pc::HostHook(_)))
    }
}
