//! Blame for the way in which the process ends.

use super::{Blame, Case, by, rule_of};
use crate::machine::{Hook, Pc, Thread};
use crate::{Actor, Cause, End, Item, Op, Reply, Rule, ThreadId, Who};

impl Case<'_> {
    /// The process ends or hangs while it still has to write.
    pub(super) fn unfinished(&self) -> Blame {
        let (threads, end) = (&self.state.threads, self.trace.end);
        let hangs = end == End::Hang;
        let verb = if hangs { "hangs" } else { "ends" };
        let is_hook = |thread: &&Thread| matches!(thread.hook, Hook::ToJoin { .. });
        let writers = || threads.iter().filter(|thread| thread.line().is_some());
        let writer = writers()
            .find(is_hook)
            .or(writers().find(|t| !self.is_own_block(t)))
            .or(writers().next());
        let Some((thread, line)) = writer.and_then(|thread| Some((thread, thread.line()?))) else {
            return self.wrong_end(end);
        };
        let reason = format!("the process {verb} before `{}`", self.scenario.show(&line));
        let op = self.scenario.op(line).expect("the line is the spec's");
        let hook_wrote =
            self.before.iter().any(|l| matches!(l.actor, Actor::Thread(t) if self.is_hook(t)));
        let rule = match (hangs, is_hook(&thread), line.actor) {
            _ if matches!(end, End::Killed(_) | End::Crashed(_)) => return self.wrong_end(end),
            _ if line.reply == Reply::Denied => Rule::Policy,
            (true, _, _)
                if matches!(op, Op::Add(..) | Op::Remove(_)) && line.reply == Reply::InProgress =>
            {
                Rule::ClosedRegistry
            }
            (_, _, Actor::Routine(_)) | (_, false, Actor::Handler(..)) => self.orders(line.actor),
            (true, true, _) if line.step == 1 && !hook_wrote && !self.has_stuck_hook() => {
                self.cause_rule()
            }
            (true, _, _) if matches!(op, Op::Join(_) | Op::RequestExit(_) | Op::AwaitShutdown) => {
                rule_of(op)
            }
            (true, _, _) if self.state.shared.begun => Rule::HooksConcurrent,
            (true, _, _) => rule_of(op),
            (false, true, Actor::Thread(_)) if line.step == 1 => Rule::AcceptedHookRuns,
            (false, true, _) => Rule::HooksJoined,
            (false, false, _) if self.state.shared.begun => Rule::HooksJoined,
            (false, false, _) if self.has_thrown() => Rule::UncaughtEndsOneThread,
            (false, false, _) => Rule::NaturalEnd,
        };
        by(rule, reason)
    }

    pub(super) fn wrong_end(&self, end: End) -> Blame {
        let ends = self
            .allowed
            .iter()
            .filter_map(|item| if let Item::End(end) = item { Some(*end) } else { None });
        let ends: Vec<_> = ends.collect();
        let words: Vec<_> = ends.iter().map(|end| format!("`end {end}`")).collect();
        let reason = match words.is_empty() {
            true => format!("`end {end}` cannot come here"),
            false => format!("`end {end}` comes where only {} can", words.join(" or ")),
        };
        let asks = |end: End, test: fn(Op) -> Option<i32>| {
            self.scenario.ops().filter_map(test).any(|status| End::exit(status) == end)
        };
        let halt = |op| if let Op::Halt(status) = op { Some(status) } else { None };
        let exit = |op| if let Op::Exit(status) = op { Some(status) } else { None };
        let signal =
            |op| if let Op::Signal(signal) = op { Some(128 + signal.number()) } else { None };
        let is_stalled = |thread: &Thread| matches!(thread.pc, Pc::Stalled | Pc::TakeMonitor);
        let stalled_with = |thread: &Thread| is_stalled(thread) && End::Exit(thread.status) == end;
        let options = self.scenario.options();
        let rule = match end {
            End::Killed(_) | End::Crashed(_) if self.has_thrown() => Rule::UncaughtEndsOneThread,
            End::Killed(_) | End::Crashed(_) => Rule::SignalExits,
            _ if ends.iter().any(|&due| asks(due, halt)) => Rule::HaltIsImmediate,
            End::Hang if options.deadline.is_some() => Rule::DeadlineHalts,
            End::Hang if options.second_signal_halts && self.state.shared.signalled => {
                Rule::SecondSignalHalts
            }
            End::Hang if self.state.shared.finalizing => Rule::FinalizersOnExit,
            End::Hang => self.cause_rule(),
            _ if self.state.threads.iter().any(|t| t.who != Who::NaturalEnd && stalled_with(t)) => {
                Rule::LaterExitStalls
            }
            _ if ends.iter().all(|&due| due == End::Hang) => {
                let runner = self.state.shared.runner.map(usize::from);
                runner.map_or(Rule::NaturalEnd, |runner| self.holds_back(runner).0)
            }
            _ if self.state.shared.exit_denied && (asks(end, exit) || asks(end, halt)) => {
                Rule::Policy
            }
            _ if ends.iter().any(|&due| asks(due, signal)) => Rule::SignalExits,
            _ => Rule::ExitStatus,
        };
        by(rule, reason)
    }

    /// The rule by which the sequence runs, and comes to an end.
    fn cause_rule(&self) -> Rule {
        let runner =
            self.state.shared.runner.map(|runner| self.state.threads[usize::from(runner)].cause);
        match runner {
            Some(Cause::Signal(_)) => Rule::SignalExits,
            Some(Cause::Request(_)) => Rule::RequestNeverBlocks,
            Some(Cause::ProcessExit) => Rule::ProcessExitRunsHooks,
            Some(Cause::Exit(_)) => Rule::HooksJoined,
            _ => Rule::NaturalEnd,
        }
    }

    fn is_own_block(&self, thread: &Thread) -> bool {
        matches!(thread.actor, Some(Actor::Thread(_)))
    }

    fn has_stuck_hook(&self) -> bool {
        let is_stuck = |t: &Thread| {
            matches!(t.hook, Hook::ToJoin { .. }) && t.is_alive() && t.line().is_none()
        };
        self.state.threads.iter().any(is_stuck)
    }

    fn has_thrown(&self) -> bool {
        let throws = |id: ThreadId| self.scenario.thread(id).ops.contains(&Op::Throw);
        self.scenario
            .threads()
            .any(|id| throws(id) && self.state.threads[id.index()].pc == Pc::Dead)
    }
}
