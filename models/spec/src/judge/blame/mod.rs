//! Which rule a refused trace breaks.
//!
//! A trace does not show its cause, so this is a diagnosis. It asks first whether one switch of the
//! dialect explains the line, then what the spec had to do before it could print such a line.

mod ends;
mod lines;

use crate::execution::{Run, wait};
use crate::machine::{Pc, State, Thread};
use crate::search::{Finish, Space};
use crate::{
    Actor, Authority, Awaited, Item, Limits, Line, Op, Rule, Scenario, Spec, Switch, ThreadId,
    Trace,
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
        item: Item,
        allowed: &'a [Item],
        state: State,
    ) -> Self {
        let mut run = Run::new(&spec.space.machine, state);
        // No thread gets past its next line, so this is brief, and needs no limits.
        let is_silent = |pc| !matches!(pc, Pc::Write(_) | Pc::End(_) | Pc::Kill(_));
        run.run_on(&Limits::default(), is_silent).expect("a few steps of each thread fit");
        let (scenario, before) = (spec.scenario(), &trace.lines[..index.min(trace.lines.len())]);
        Case { spec, scenario, trace, before, item, allowed, state: run.state }
    }

    pub fn blame(&self, limits: &Limits) -> Blame {
        let is_end = |item: &Item| matches!(item, Item::End(_));
        self.by_switch(limits).unwrap_or_else(|| match self.item {
            Item::Line(line) => self.wrong_result(line).unwrap_or_else(|| self.untimely(line)),
            _ if self.allowed.iter().all(|item| matches!(item, Item::Line(_))) => self.unfinished(),
            Item::End(end) if self.allowed.iter().any(is_end) => self.wrong_end(end),
            Item::Left(file) => {
                by(Rule::FilesDeleted, format!("file {} cannot be left", self.scenario.file(file)))
            }
            Item::End(_) => {
                let rule = if self.state.shared.begun {
                    Rule::FilesDeleted
                } else {
                    Rule::HaltIsImmediate
                };
                by(rule, "a file that has to be left is gone")
            }
        })
    }

    fn by_switch(&self, limits: &Limits) -> Option<Blame> {
        let lines = &self.trace.lines;
        let (lines, finish) = match self.item {
            Item::Line(_) => (&lines[..=self.before.len()], None),
            _ => (&lines[..], Some(Finish::of(self.trace))),
        };
        let machine = &self.spec.space.machine;
        // Android's ways would explain any trace that loses its hooks.
        let androids = [Switch::UncaughtKills, Switch::BareNaturalEnd, Switch::SignalsKill];
        let switches = Switch::ALL.iter().filter(|s| machine.has(**s) || !androids.contains(s));
        let explains = |&&switch: &&Switch| {
            limits.check(0).is_ok()
                && Space::new(machine.flipped(switch)).prints(lines, finish, limits) == Ok(true)
        };
        let &switch = switches.into_iter().find(explains)?;
        let (dialect, shown) = (self.spec.dialect(), self.scenario.show(&self.item));
        let holds = if machine.has(switch) { "holds" } else { "does not hold" };
        let text = switch.text().trim_end_matches('.');
        let reason = format!("`{shown}` is ruled out because \"{text}\" {holds} in {dialect}");
        Some(match switch {
            // Only the lack of these breaks a promise of Java SE.
            Switch::JoinRetried | Switch::EntryCloses if machine.has(switch) => {
                by(switch.rule(), reason)
            }
            _ if androids.contains(&switch) => by(switch.rule(), reason),
            _ => by_hotspot(switch.rule(), reason),
        })
    }

    /// The rule that keeps a thread where it is, and what it is doing there.
    fn holds_back(&self, index: usize) -> (Rule, String) {
        let (thread, show) = (&self.state.threads[index], |who| self.scenario.show(&who));
        let Some(wait) = wait(&self.spec.space.machine, &self.state, index) else {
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

    fn is_hook(&self, thread: ThreadId) -> bool {
        self.scenario.ops().any(|op| matches!(op, Op::Add(hook, _) if hook == thread))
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
