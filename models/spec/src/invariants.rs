//! The rules that hold of every execution, checked event by event.

use crate::event::{Cause, Ending, Event, Phase, Starter, What, Who};
use crate::heap::OnHeap;
use crate::ids::ThreadId;
use crate::line::Line;
use crate::op::{Op, Reply};
use crate::rule::Rule;
use crate::scenario::Scenario;
use crate::set::Set;
use crate::swap::Swap;

/// An invariant that an event broke.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Breach {
    /// The rule.
    pub rule: Rule,
    /// What happened, in one sentence.
    pub reason: String,
}

/// Follows one execution, of the spec or of an implementation, from its events alone.
///
/// Two executions with equal values meet the same breaches from there on, so a search may keep
/// one as part of its state.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Invariants {
    phase: Phase,
    saw_no_non_daemon: bool,
    /// The last slot, and the thread that reached it.
    slot: Option<(u8, Who)>,
    /// Accepted and not removed.
    hooks: Set,
    /// The stage of each of those that is not in stage 0. Sorted.
    stages: Vec<(ThreadId, u8)>,
    limited_stages: Set,
    started: Set,
    started_as_hook: Set,
    alive: Set,
    interrupted: Set,
}

impl OnHeap for Invariants {
    fn heap_bytes(&self) -> usize {
        self.stages.heap_bytes()
    }
}

fn broken(rule: Rule, reason: impl Into<String>) -> Result<(), Breach> {
    Err(Breach { rule, reason: reason.into() })
}

impl Invariants {
    /// The rules that [`observe`](Self::observe) can report.
    pub const RULES: &[Rule] = &[
        Rule::ClosedRegistry,
        Rule::AcceptedHookRuns,
        Rule::RemovedHookNeverRuns,
        Rule::SequenceRunsOnce,
        Rule::HooksJoined,
        Rule::JoinSurvivesInterrupt,
        Rule::SlotOrder,
        Rule::NaturalEnd,
        Rule::StartOnce,
        Rule::PhasesForward,
        Rule::HookStages,
        Rule::StageLimit,
    ];

    /// Before the first event, when only `main` is alive.
    pub fn new(scenario: &Scenario) -> Invariants {
        let main = scenario.threads().take(1).map(ThreadId::index).collect();
        Invariants { started: main, alive: main, ..Invariants::default() }
    }

    /// Takes in the next event. It may be called again after a breach.
    ///
    /// # Errors
    /// The first invariant that the event breaks.
    pub fn observe(&mut self, scenario: &Scenario, event: Event) -> Result<(), Breach> {
        match event.what {
            What::Effect(line) => self.effect(scenario, line),
            What::Started(thread, starter) => self.start(scenario, thread, starter),
            What::Died(thread) => {
                self.alive.remove(thread.index());
                Ok(())
            }
            What::LeftBehind(hook) => self.leave_behind(scenario, hook),
            What::SawNoNonDaemon => self.see_no_non_daemon(scenario),
            What::Began(cause) => self.begin(cause),
            What::Phase(phase) => self.enter(scenario, event.who, phase),
            What::Slot(slot) => self.reach(scenario, event.who, slot),
            What::Deleted(_) if self.slot.is_none_or(|(slot, _)| slot != 2) => {
                broken(Rule::SlotOrder, "a file is deleted outside slot 2")
            }
            What::Ended(_, Ending::Orderly) if self.phase == Phase::Running => {
                broken(Rule::PhasesForward, "the sequence ends though shutdown never began")
            }
            What::Ended(_, Ending::Orderly) => self.pass_hooks(scenario, event.who),
            What::Called(..)
            | What::Wrote(_)
            | What::Entered(_)
            | What::Deleted(_)
            | What::Stalled
            | What::Ended(_, Ending::Abrupt) => Ok(()),
        }
    }

    pub(crate) fn swap(&mut self, swap: Swap) {
        let Invariants {
            slot, stages, hooks, started, started_as_hook, alive, interrupted, ..
        } = self;
        for set in [hooks, started, started_as_hook, alive, interrupted] {
            set.swap(swap.0.index(), swap.1.index());
        }
        *slot = slot.map(|(slot, runner)| (slot, swap.who(runner)));
        for (hook, _) in stages.iter_mut() {
            *hook = swap.id(*hook);
        }
        stages.sort_unstable();
    }

    fn effect(&mut self, scenario: &Scenario, line: Line) -> Result<(), Breach> {
        let (hook, change) = match (scenario.op(line), line.reply) {
            (Some(Op::Add(hook, stage)), Reply::Ok) => {
                self.hooks.insert(hook.index());
                if let Some(stage @ 1..) = stage {
                    self.stages.push((hook, stage));
                    self.stages.sort_unstable();
                }
                (hook, "added")
            }
            (Some(Op::Remove(hook)), Reply::True) => {
                self.hooks.remove(hook.index());
                self.stages.retain(|&(staged, _)| staged != hook);
                (hook, "removed")
            }
            (Some(Op::LimitStage(stage)), Reply::Ok) => {
                self.limited_stages.insert(stage.into());
                return Ok(());
            }
            (Some(Op::Interrupt(thread)), _) => {
                self.interrupted.insert(thread.index());
                return Ok(());
            }
            _ => return Ok(()),
        };
        if self.phase == Phase::Running {
            return Ok(());
        }
        let name = &scenario.thread(hook).name;
        broken(Rule::ClosedRegistry, format!("hook {name} is {change} after shutdown has begun"))
    }

    fn start(
        &mut self,
        scenario: &Scenario,
        thread: ThreadId,
        starter: Starter,
    ) -> Result<(), Breach> {
        let (index, name) = (thread.index(), &scenario.thread(thread).name);
        let (again, again_as_hook) = (self.started.has(index), self.started_as_hook.has(index));
        self.started.insert(index);
        self.alive.insert(index);
        if starter == Starter::Shutdown {
            self.started_as_hook.insert(index);
            if again_as_hook {
                return broken(Rule::SequenceRunsOnce, format!("hook {name} is started twice"));
            }
            self.start_hook(scenario, thread)?;
        }
        if again {
            broken(Rule::StartOnce, format!("thread {name} is started twice"))
        } else {
            Ok(())
        }
    }

    fn start_hook(&self, scenario: &Scenario, hook: ThreadId) -> Result<(), Breach> {
        let name = |thread| &scenario.thread(thread).name;
        let stage = |hook| self.stage_of(hook);
        let is_overtaken = |&other: &ThreadId| {
            let is_over = self.started.without(self.alive).has(other.index());
            self.hooks.has(other.index()) && !is_over && stage(other) < stage(hook)
        };
        if !self.hooks.has(hook.index()) {
            let reason = format!("shutdown starts {}, which is not registered", name(hook));
            broken(Rule::RemovedHookNeverRuns, reason)
        } else if self.slot.is_none_or(|(slot, _)| slot != 1) {
            broken(Rule::SlotOrder, format!("hook {} is started outside slot 1", name(hook)))
        } else if stage(hook) > 0
            && let Some(other) = scenario.threads().find(is_overtaken)
        {
            let (hook, other) = (name(hook), name(other));
            broken(
                Rule::HookStages,
                format!("{hook} starts before {other}, of a lower stage, ends"),
            )
        } else {
            Ok(())
        }
    }

    fn stage_of(&self, hook: ThreadId) -> u8 {
        self.stages.iter().find(|staged| staged.0 == hook).map_or(0, |staged| staged.1)
    }

    /// From here on it is no hook, so nothing has to wait for it.
    fn leave_behind(&mut self, scenario: &Scenario, hook: ThreadId) -> Result<(), Breach> {
        self.hooks.remove(hook.index());
        if self.limited_stages.has(self.stage_of(hook).into()) {
            return Ok(());
        }
        let name = &scenario.thread(hook).name;
        broken(Rule::StageLimit, format!("hook {name} is left behind, in a stage with no limit"))
    }

    fn see_no_non_daemon(&mut self, scenario: &Scenario) -> Result<(), Breach> {
        self.saw_no_non_daemon = true;
        let holds_up = |&id: &ThreadId| self.alive.has(id.index()) && !scenario.is_daemon(id);
        let Some(thread) = scenario.threads().find(holds_up) else { return Ok(()) };
        let name = &scenario.thread(thread).name;
        broken(Rule::NaturalEnd, format!("the natural end comes while {name} is alive"))
    }

    fn begin(&mut self, cause: Cause) -> Result<(), Breach> {
        if self.phase != Phase::Running {
            return broken(Rule::PhasesForward, "shutdown begins a second time");
        }
        self.phase = Phase::Hooks;
        if cause == Cause::NaturalEnd && !self.saw_no_non_daemon {
            return broken(
                Rule::NaturalEnd,
                "the natural end begins without the last thread's end",
            );
        }
        Ok(())
    }

    fn enter(&mut self, scenario: &Scenario, who: Who, phase: Phase) -> Result<(), Breach> {
        let before = std::mem::replace(&mut self.phase, phase);
        if phase < before {
            broken(Rule::PhasesForward, format!("the phase goes back from {before} to {phase}"))
        } else if before == Phase::Running && phase != before {
            broken(Rule::PhasesForward, format!("phase {phase} comes before shutdown has begun"))
        } else if phase == Phase::Finalizers {
            self.pass_hooks(scenario, who)
        } else {
            Ok(())
        }
    }

    fn reach(&mut self, scenario: &Scenario, who: Who, slot: u8) -> Result<(), Breach> {
        match self.slot.replace((slot, who)) {
            _ if self.phase != Phase::Hooks => {
                broken(Rule::SlotOrder, format!("slot {slot} runs in phase {}", self.phase))
            }
            Some((_, runner)) if runner != who => {
                broken(Rule::SequenceRunsOnce, "a second thread runs the sequence")
            }
            Some((last, _)) if slot <= last => {
                broken(Rule::SlotOrder, format!("slot {slot} runs after slot {last}"))
            }
            _ if slot > 1 => self.pass_hooks(scenario, who),
            _ => Ok(()),
        }
    }

    /// The sequence is past slot 1. What is reported is forgotten, so that the rest shows later.
    fn pass_hooks(&mut self, scenario: &Scenario, who: Who) -> Result<(), Breach> {
        let name = |index: usize| &scenario.threads[index].name;
        if let Some(lost) = self.hooks.without(self.started).first() {
            self.hooks = self.hooks.and(self.started);
            let reason = format!("hook {} was accepted and is never started", name(lost));
            return broken(Rule::AcceptedHookRuns, reason);
        }
        let Some(running) = self.hooks.and(self.alive).first() else { return Ok(()) };
        let all_by_shutdown = self.hooks.without(self.started_as_hook).first().is_none();
        self.hooks = self.hooks.without(self.alive);
        let reason = format!("the sequence goes on while hook {} is alive", name(running));
        if let Who::Thread(runner) = self.slot.map_or(who, |(_, runner)| runner)
            && all_by_shutdown
            && self.interrupted.has(runner.index())
        {
            return broken(Rule::JoinSurvivesInterrupt, reason + ", after an interrupt");
        }
        broken(Rule::HooksJoined, reason)
    }
}
