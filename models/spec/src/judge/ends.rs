//! Blame for the way in which the process ends.

use super::case::{Blame, Case, by};
use crate::event::{Cause, Who};
use crate::ids::{Actor, ThreadId};
use crate::line::{End, Item, Line};
use crate::machine::{Hook, Pc, Thread};
use crate::op::{Op, Reply};
use crate::rule::Rule;
use crate::signal::Signal;

impl Case<'_> {
    /// The process ends or hangs while it still has to write.
    pub(super) fn unfinished(&self) -> Blame {
        let end = self.trace.end;
        let writers = || self.state.threads.iter().filter_map(|t| Some((t, t.line()?)));
        if end == End::Hang
            && let Some((line, target)) = writers().find_map(|(_, line)| self.joins_ended(line))
        {
            let (line, name) = (self.scenario.show(&line), &self.scenario.thread(target).name);
            return by(
                Rule::ThreadEnds,
                format!("the process hangs before `{line}`: {name} never ends"),
            );
        }
        // What shutdown itself has to run tells the most.
        let writer = writers()
            .find(|(thread, _)| is_running_hook(thread))
            .or(writers().find(|(_, line)| !matches!(line.actor, Actor::Thread(_))))
            .or(writers().next());
        let Some((thread, line)) = writer else { return self.wrong_end(end) };
        if matches!(end, End::Killed(_) | End::Crashed(_)) {
            return self.wrong_end(end);
        }
        let is_hook = is_running_hook(thread);
        let rule = if line.reply == Reply::Denied {
            Rule::Policy
        } else if end == End::Hang {
            self.hangs_before(line, is_hook)
        } else {
            self.ends_before(line, is_hook)
        };
        let verb = if end == End::Hang { "hangs" } else { "ends" };
        by(rule, format!("the process {verb} before `{}`", self.scenario.show(&line)))
    }

    /// The line with its target, if it is of a `join` whose target has nothing left to do.
    fn joins_ended(&self, line: Line) -> Option<(Line, ThreadId)> {
        let Some(Op::Join(target)) = self.scenario.op(line) else { return None };
        (self.state.threads[target.index()].pc == Pc::Dead).then_some((line, target))
    }

    /// Whether INT or TERM failed to run the hooks, which is all that Java SE says of signals.
    pub(super) fn lets_interrupt_pass(&self) -> bool {
        let is_interrupt = |signal| matches!(signal, Signal::Int | Signal::Term);
        let threads = || self.state.threads.iter();
        let was_sent = threads().any(|t| matches!(t.who, Who::Signal(s, _) if is_interrupt(s)));
        let could_end = self.allowed.iter().any(|item| !matches!(item, Item::Line(_)));
        let hook_was_due =
            !could_end && threads().any(|t| is_running_hook(t) && t.line().is_some());
        let is_unheeded = match self.trace.end {
            End::Hang => true,
            End::Killed(signal) => is_interrupt(signal) && hook_was_due,
            End::Exit(_) | End::Crashed(_) => hook_was_due,
        };
        was_sent && is_unheeded && !matches!(self.item, Item::Line(_))
    }

    /// The rule that has a block run, if the end that is due is the work of a block of which the
    /// trace has no sign. It is likelier that the block never ran than that its first step failed.
    fn runs_unseen_block(&self) -> Option<Rule> {
        let is_unseen = |actor: Actor| self.before.iter().all(|line| line.actor != actor);
        self.state.threads.iter().find_map(|thread| {
            let (op, actor, _) = thread.op(self.scenario).filter(|at| is_unseen(at.1))?;
            match actor {
                Actor::Routine(_) | Actor::Handler(..) => Some(self.orders(actor)),
                Actor::Thread(_) if is_running_hook(thread) && matches!(op, Op::Signal(_)) => {
                    Some(Rule::AcceptedHookRuns)
                }
                Actor::Thread(_) => None,
            }
        })
    }

    /// The rule that says that a line has to come. `is_hook` is about the thread that writes it.
    fn hangs_before(&self, line: Line, is_hook: bool) -> Rule {
        let op = self.scenario.op(line).expect("the line is the spec's");
        let hook_wrote =
            self.before.iter().any(|l| matches!(l.actor, Actor::Thread(t) if self.is_hook(t)));
        if matches!(op, Op::Add(..) | Op::Remove(_)) && line.reply == Reply::InProgress {
            Rule::ClosedRegistry
        } else if line.reply == Reply::Timeout {
            Rule::TimedWait
        } else if self.state.shared.failed && self.has_limited_stage() {
            Rule::StageLimit
        } else if self.is_ordered_by_routine(line, is_hook) {
            self.orders(line.actor)
        } else if is_hook && line.step == 1 && !hook_wrote && !self.has_stuck_hook() {
            // There is no sign that shutdown began at all.
            self.cause_rule()
        } else if matches!(op, Op::Join(_) | Op::RequestExit(_) | Op::AwaitShutdown) {
            op.rule()
        } else if self.state.shared.begun {
            Rule::HooksConcurrent
        } else {
            op.rule()
        }
    }

    /// As [`hangs_before`](Self::hangs_before), for a process that ends.
    fn ends_before(&self, line: Line, is_hook: bool) -> Rule {
        if self.is_ordered_by_routine(line, is_hook) {
            self.orders(line.actor)
        } else if is_hook && matches!(line.actor, Actor::Thread(_)) && line.step == 1 {
            Rule::AcceptedHookRuns
        } else if is_hook || self.state.shared.begun {
            Rule::HooksJoined
        } else if self.has_thrown() {
            Rule::UncaughtEndsOneThread
        } else {
            Rule::NaturalEnd
        }
    }

    /// A hook's handler counts as part of the hook.
    fn is_ordered_by_routine(&self, line: Line, is_hook: bool) -> bool {
        match line.actor {
            Actor::Thread(_) => false,
            Actor::Routine(_) => true,
            Actor::Handler(..) => !is_hook,
        }
    }

    pub(super) fn wrong_end(&self, end: End) -> Blame {
        let ends = self
            .allowed
            .iter()
            .filter_map(|item| if let Item::End(end) = item { Some(*end) } else { None });
        let ends: Vec<_> = ends.collect();
        let words: Vec<_> = ends.iter().map(|end| format!("`end {end}`")).collect();
        let reason = if words.is_empty() {
            format!("`end {end}` cannot come here")
        } else {
            format!("`end {end}` comes where only {} can", words.join(" or "))
        };
        by(self.rules_out(end, &ends), reason)
    }

    /// The rule by which the process has one of the `ends`, and not `end`.
    fn rules_out(&self, end: End, ends: &[End]) -> Rule {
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
        let mut threads = self.state.threads.iter();
        let sends = |signal| self.scenario.ops().any(|op| op == Op::Signal(signal));
        if let End::Killed(signal) = end
            && sends(signal)
        {
            return Rule::SignalExits;
        }
        if let Some(rule) = self.runs_unseen_block() {
            return rule;
        }
        match end {
            End::Killed(_) | End::Crashed(_) if self.has_thrown() => Rule::UncaughtEndsOneThread,
            End::Killed(_) | End::Crashed(_) => Rule::SignalExits,
            End::Hang | End::Exit(_) if ends.iter().any(|&due| asks(due, halt)) => {
                Rule::HaltIsImmediate
            }
            End::Hang if self.state.shared.failed && self.has_limited_stage() => Rule::StageLimit,
            End::Hang if options.deadline.is_some() => Rule::DeadlineHalts,
            End::Hang if options.second_signal_halts && self.state.shared.signalled => {
                Rule::SecondSignalHalts
            }
            End::Hang if self.state.shared.finalizing => Rule::FinalizersOnExit,
            End::Hang => self.cause_rule(),
            End::Exit(_) if threads.any(|t| t.who != Who::NaturalEnd && stalled_with(t)) => {
                Rule::LaterExitStalls
            }
            End::Exit(_) if ends.iter().all(|&due| due == End::Hang) => {
                let runner = self.state.shared.runner.map(usize::from);
                runner.map_or(Rule::NaturalEnd, |runner| self.holds_back(runner).0)
            }
            End::Exit(_)
                if self.state.shared.exit_denied && (asks(end, exit) || asks(end, halt)) =>
            {
                Rule::Policy
            }
            End::Exit(_) if self.is_about_failure(end, ends) => Rule::FailedHookStatus,
            End::Exit(_) if ends.iter().any(|&due| asks(due, signal)) => Rule::SignalExits,
            End::Exit(_) => Rule::ExitStatus,
        }
    }

    /// Whether the status of a failure comes where it cannot, or is due and does not come.
    fn is_about_failure(&self, end: End, ends: &[End]) -> bool {
        let options = self.scenario.options();
        let failure = End::exit(options.failure_status());
        let can_fail = options.hook_failure_status.is_some() || self.has_limited_stage();
        can_fail && (end == failure || ends == [failure])
    }

    fn has_limited_stage(&self) -> bool {
        self.state.shared.limited_stages.first().is_some()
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
            Some(Cause::NaturalEnd) | None => Rule::NaturalEnd,
        }
    }

    fn has_stuck_hook(&self) -> bool {
        let is_stuck = |t: &Thread| is_running_hook(t) && t.is_alive() && t.line().is_none();
        self.state.threads.iter().any(is_stuck)
    }

    fn has_thrown(&self) -> bool {
        let throws = |id: ThreadId| self.scenario.thread(id).ops.contains(&Op::Throw);
        self.scenario
            .threads()
            .any(|id| throws(id) && self.state.threads[id.index()].pc == Pc::Dead)
    }
}

/// Whether slot 1 has started the thread, and has yet to join it.
fn is_running_hook(thread: &Thread) -> bool {
    matches!(thread.hook, Hook::ToJoin { .. })
}
