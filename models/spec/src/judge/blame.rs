//! Which rule a refused trace breaks.
//!
//! A trace does not show its cause, so this is a diagnosis. It asks first whether one switch of the
//! dialect explains the line, then what the spec had to do before it could print such a line.

use crate::execution::{Run, wait};
use crate::machine::{Hook, Pc, State, Thread};
use crate::search::Budget;
use crate::{
    Actor, Authority, Awaited, Cause, End, Item, Line, Op, Reply, Rule, Scenario, Spec, Switch,
    ThreadId, Trace, Who,
};

type Blame = (Rule, Authority, String);

fn by(rule: Rule, reason: impl Into<String>) -> Blame {
    (rule, rule.authority(), reason.into())
}

/// For the part of a Java SE rule that only HotSpot promises.
fn by_hotspot(rule: Rule, reason: impl Into<String>) -> Blame {
    (rule, Authority::HotSpot, reason.into())
}

pub(super) struct Case<'a> {
    spec: &'a Spec,
    scenario: &'a Scenario,
    trace: &'a Trace,
    /// The lines that the spec can explain.
    before: &'a [Line],
    item: Item,
    allowed: &'a [Item],
    /// Where one execution that wrote them gets to without writing more or ending.
    state: State,
}

impl<'a> Case<'a> {
    pub fn new(
        spec: &'a Spec,
        trace: &'a Trace,
        index: usize,
        allowed: &'a [Item],
        state: State,
    ) -> Self {
        let mut run = Run::new(&spec.machine, state);
        run.run_on(|pc| !matches!(pc, Pc::Write(_) | Pc::End(_) | Pc::Kill(_)));
        let (scenario, before) = (spec.scenario(), &trace.lines[..index.min(trace.lines.len())]);
        let item = trace.items(scenario)[index];
        Case { spec, scenario, trace, before, item, allowed, state: run.state }
    }

    pub fn blame(&self, budget: Budget) -> Blame {
        let is_end = |item: &Item| matches!(item, Item::End(_));
        self.by_switch(budget).unwrap_or_else(|| match self.item {
            Item::Line(line) => self.wrong_result(line).unwrap_or_else(|| self.untimely(line)),
            _ if self.allowed.iter().all(|item| matches!(item, Item::Line(_))) => self.unfinished(),
            Item::End(end) if self.allowed.iter().any(is_end) => self.wrong_end(end),
            Item::Left(file) => {
                by(Rule::FilesDeleted, format!("file {} cannot be left", self.scenario.file(file)))
            }
            Item::End(_) => by(Rule::FilesDeleted, "a file that has to be left is gone"),
        })
    }

    fn by_switch(&self, budget: Budget) -> Option<Blame> {
        let Trace { lines, left, end } = self.trace;
        let (lines, ending) = match self.item {
            Item::Line(_) => (&lines[..=self.before.len()], None),
            _ => (&lines[..], Some((&left[..], *end))),
        };
        let machine = &self.spec.machine;
        // Android's ways would explain any trace that loses its hooks.
        let androids = [Switch::UncaughtKills, Switch::BareNaturalEnd, Switch::SignalsKill];
        let switches = Switch::ALL.iter().filter(|s| machine.has(**s) || !androids.contains(s));
        let explains = |&&switch: &&Switch| {
            self.spec.flipped(switch).prints(lines, ending, budget) == Ok(true)
        };
        let &switch = switches.into_iter().find(explains)?;
        let (dialect, shown) = (self.spec.dialect(), self.scenario.show(&self.item));
        let holds = if machine.has(switch) { "holds" } else { "does not hold" };
        let text = switch.text().trim_end_matches('.');
        let reason = format!("`{shown}` is ruled out because \"{text}\" {holds} in {dialect}");
        Some(match switch {
            Switch::JoinRetried | Switch::EntryCloses => by(switch.rule(), reason),
            _ if androids.contains(&switch) => by(switch.rule(), reason),
            _ => by_hotspot(switch.rule(), reason),
        })
    }

    /// The operation could return here, but with another result.
    fn wrong_result(&self, line: Line) -> Option<Blame> {
        let op = self.scenario.op(line)?;
        let same = self
            .allowed_lines()
            .filter(|other| (other.actor, other.step) == (line.actor, line.step));
        let due: Vec<_> = same.map(|other| other.reply).collect();
        let words: Vec<_> = due.iter().map(|reply| format!("`{reply}`")).collect();
        let (shown, words) = (self.scenario.show(&op), words.join(" or "));
        let reason = format!("`{shown}` gives `{}`, where it has to give {words}", line.reply);
        let involves = |reply| line.reply == reply || due == [reply];
        let refuses =
            |reply: &Reply| ![Reply::Ok, Reply::True, Reply::False, Reply::Error].contains(reply);
        Some(match op {
            _ if due.is_empty() => return None,
            _ if involves(Reply::NoThread) => by(Rule::NoThreadLosesNothing, reason),
            Op::Add(..)
                if refuses(&line.reply)
                    && due.iter().all(refuses)
                    && !involves(Reply::InitFailed) =>
            {
                by_hotspot(Rule::AddChecks, reason)
            }
            _ if involves(Reply::Denied) => by(Rule::Policy, reason),
            Op::DeleteOnExit(_) if due.contains(&Reply::Ok) => {
                by_hotspot(Rule::FilesDeleted, reason)
            }
            _ if involves(Reply::InitFailed) => by(Rule::LateSlot, reason),
            Op::Add(..) | Op::Remove(_) if involves(Reply::InProgress) => {
                by(Rule::ClosedRegistry, reason)
            }
            Op::Exists(_) | Op::DeleteOnExit(_) => by_hotspot(Rule::FilesDeleted, reason),
            Op::Alive(thread) if line.reply == Reply::False => by(self.keeps_alive(thread), reason),
            Op::Get(_) => by(self.orders(line.actor), reason),
            _ => by(rule_of(op), reason),
        })
    }

    /// The operation cannot return here at all.
    fn untimely(&self, line: Line) -> Blame {
        let shown = self.scenario.show(&line);
        let is_same = |other: &Line| (other.actor, other.step) == (line.actor, line.step);
        let in_block = |thread: &Thread| thread.actor == Some(line.actor);
        if self.before.iter().any(is_same) {
            let rule = match line.actor {
                Actor::Thread(thread) if self.is_hook(thread) => Rule::SequenceRunsOnce,
                Actor::Thread(_) => Rule::StartOnce,
                actor => self.orders(actor),
            };
            by(rule, format!("`{shown}` repeats a step that cannot run again here"))
        } else if let Some(thread) = self.state.threads.iter().position(in_block) {
            let (rule, why) = self.holds_back(thread);
            by(rule, format!("`{shown}` cannot come yet: {why}"))
        } else if let Actor::Thread(thread) = line.actor {
            self.not_running(thread, &shown)
        } else {
            let rule = if self.waits_for_hook() && self.orders(line.actor) == Rule::SlotOrder {
                Rule::HooksJoined
            } else {
                self.orders(line.actor)
            };
            by_hotspot_if_slot(
                rule,
                format!("`{shown}` comes from a routine that cannot be running"),
                line,
            )
        }
    }

    fn not_running(&self, id: ThreadId, shown: &str) -> Blame {
        let (thread, name) = (&self.state.threads[id.index()], &self.scenario.thread(id).name);
        let (rule, why) = if thread.pc != Pc::Unstarted {
            (Rule::UncaughtEndsOneThread, "has left its block")
        } else if !self.is_hook(id) {
            (Rule::StartOnce, "has not been started")
        } else if thread.hook == Hook::Nothing && self.has_registry_line(id) {
            (Rule::RemovedHookNeverRuns, "was refused or removed")
        } else if !self.state.shared.begun {
            (Rule::NaturalEnd, "is a hook, and shutdown cannot have begun")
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

    /// The process ends or hangs while it still has to write.
    fn unfinished(&self) -> Blame {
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

    fn wrong_end(&self, end: End) -> Blame {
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

    /// The rule that keeps a thread where it is, and what it is doing there.
    fn holds_back(&self, index: usize) -> (Rule, String) {
        let (thread, show) = (&self.state.threads[index], |who| self.scenario.show(&who));
        let Some(wait) = wait(&self.spec.machine, &self.state, index) else {
            let rule =
                if thread.line().is_some() { Rule::HappensBefore } else { Rule::ExitNeverReturns };
            let rule = if thread.is_in_slot_routine() { Rule::SlotOrder } else { rule };
            return (rule, format!("{} has another step to take first", show(thread.who)));
        };
        let holder = self.state.threads.iter().find(|other| Some(other.who) == wait.holder);
        let exits = |thread: &Thread| matches!(thread.op(self.scenario), Some((Op::Exit(_), ..)));
        let rule = match wait.on {
            _ if exits(thread) && holder.is_some_and(|holder| holder.pc == Pc::Stalled) => {
                Rule::LaterExitStalls
            }
            Awaited::Hook(_) => Rule::HooksJoined,
            Awaited::Finalizers(_) => Rule::FinalizersOnExit,
            Awaited::Sequence => Rule::ExitNeverReturns,
            _ if holder.is_some_and(exits) => Rule::ExitNeverReturns,
            Awaited::Thread(_) => Rule::JoinWaits,
            Awaited::Shutdown => Rule::ShutdownVisible,
            _ if thread.is_in_slot_routine() => Rule::SlotOrder,
            _ => Rule::HappensBefore,
        };
        (rule, format!("{} waits for {}", show(thread.who), self.scenario.show(&wait.on)))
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

    /// The rule that says when a block runs.
    fn orders(&self, actor: Actor) -> Rule {
        match actor {
            Actor::Handler(..) => Rule::HandlerOrder,
            Actor::Routine(routine)
                if self.scenario.ops().any(|op| op == Op::Finalizer(routine)) =>
            {
                Rule::FinalizersOnExit
            }
            Actor::Routine(_) => Rule::SlotOrder,
            Actor::Thread(_) => Rule::HappensBefore,
        }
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

    fn is_hook(&self, thread: ThreadId) -> bool {
        self.scenario.ops().any(|op| matches!(op, Op::Add(hook, _) if hook == thread))
    }

    fn is_own_block(&self, thread: &Thread) -> bool {
        matches!(thread.actor, Some(Actor::Thread(_)))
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

/// Java SE knows no slots, so it cannot promise when one runs.
fn by_hotspot_if_slot(rule: Rule, reason: String, line: Line) -> Blame {
    if matches!(line.actor, Actor::Routine(_)) {
        by_hotspot(rule, reason)
    } else {
        by(rule, reason)
    }
}

/// The rule that gives an operation its results.
fn rule_of(op: Op) -> Rule {
    match op {
        Op::Add(..) => Rule::AddChecks,
        Op::Remove(_) => Rule::RemovedHookNeverRuns,
        Op::Start(_) | Op::Spawn(_) | Op::Alive(_) => Rule::StartOnce,
        Op::Join(_) | Op::Interrupt(_) => Rule::JoinWaits,
        Op::Exit(_) => Rule::ExitNeverReturns,
        Op::Halt(_) => Rule::HaltIsImmediate,
        Op::Signal(_) => Rule::SignalExits,
        Op::Throw => Rule::UncaughtEndsOneThread,
        Op::Slot { .. } => Rule::LateSlot,
        Op::DeleteOnExit(_) | Op::Exists(_) => Rule::FilesDeleted,
        Op::Handler(..) => Rule::HandlerOrder,
        Op::Finalizer(_) | Op::FinalizersOnExit(_) => Rule::FinalizersOnExit,
        Op::Deny(_) => Rule::Policy,
        Op::RequestExit(_) => Rule::RequestNeverBlocks,
        Op::ProcessExit(_) => Rule::ProcessExitRunsHooks,
        Op::AwaitShutdown | Op::ShuttingDown => Rule::ShutdownVisible,
        Op::Starve => Rule::NoThreadLosesNothing,
        Op::Mark
        | Op::Sleep
        | Op::Set(_)
        | Op::Await(_)
        | Op::Get(_)
        | Op::Lock(_)
        | Op::Unlock(_) => Rule::HappensBefore,
    }
}
