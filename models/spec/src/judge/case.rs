//! A refused trace, with what the spec knows at the place where it goes wrong.

use crate::budget::Limits;
use crate::execution::Awaited;
use crate::ids::{Actor, ThreadId};
use crate::line::{Item, Line};
use crate::machine::{Pc, State, Thread};
use crate::op::{Access, Op};
use crate::rule::{Authority, Rule};
use crate::run::{Run, wait};
use crate::scenario::Scenario;
use crate::spec::Spec;
use crate::trace::Trace;

/// The rule, who promises the part of it that is broken, and what is wrong.
pub(super) type Blame = (Rule, Authority, String);

pub(super) fn by(rule: Rule, reason: impl Into<String>) -> Blame {
    (rule, rule.authority(), reason.into())
}

/// For the part of a Java SE rule that only HotSpot promises.
pub(super) fn by_hotspot(rule: Rule, reason: impl Into<String>) -> Blame {
    (rule, Authority::HotSpot, reason.into())
}

pub(super) struct Case<'a> {
    pub spec: &'a Spec,
    pub scenario: &'a Scenario,
    pub trace: &'a Trace,
    /// The lines that the spec can explain.
    pub before: &'a [Line],
    pub item: Item,
    pub allowed: &'a [Item],
    /// Where one execution that wrote them gets to without writing more or ending.
    pub state: State,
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

    /// The rule that keeps a thread where it is, and what it is doing there.
    pub fn holds_back(&self, index: usize) -> (Rule, String) {
        let (thread, show) = (&self.state.threads[index], |who| self.scenario.show(&who));
        let Some(wait) = wait(&self.spec.space.machine, &self.state, index) else {
            let rule = if thread.is_in_slot_routine() {
                Rule::SlotOrder
            } else if thread.line().is_some() {
                Rule::HappensBefore
            } else {
                Rule::ExitNeverReturns
            };
            return (rule, format!("{} has another step to take first", show(thread.who)));
        };
        let holder = self.state.threads.iter().find(|other| Some(other.who) == wait.holder);
        let exits = |thread: &Thread| matches!(thread.op(self.scenario), Some((Op::Exit(_), ..)));
        let holder_is_stalled = holder.is_some_and(|holder| holder.pc == Pc::Stalled);
        let rule = match wait.on {
            _ if exits(thread) && holder_is_stalled => Rule::LaterExitStalls,
            Awaited::Hook(_) => Rule::HooksJoined,
            Awaited::Finalizers(_) => Rule::FinalizersOnExit,
            Awaited::Sequence => Rule::ExitNeverReturns,
            _ if holder.is_some_and(exits) => Rule::ExitNeverReturns,
            Awaited::Thread(_) => Rule::JoinWaits,
            Awaited::Shutdown => Rule::ShutdownVisible,
            _ if thread.is_in_slot_routine() => Rule::SlotOrder,
            Awaited::Nothing | Awaited::NonDaemons | Awaited::Flag(_) | Awaited::Monitor(_) => {
                Rule::HappensBefore
            }
        };
        (rule, format!("{} waits for {}", show(thread.who), self.scenario.show(&wait.on)))
    }

    /// The rule that says when a block runs.
    pub fn orders(&self, actor: Actor) -> Rule {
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

    pub fn is_hook(&self, thread: ThreadId) -> bool {
        self.scenario.ops().any(|op| op.has_access(Access::Registers(thread)))
    }
}
