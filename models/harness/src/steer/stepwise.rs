//! Steers a JVM along an execution of the spec, one atomic step at a time.
//!
//! With the gates of `step_sites`, every thread waits just before its next step. So to take a step is to let
//! its thread past the gate of that kind. A step that finds no such gate is nothing on this JVM,
//! or has come with the step before it.
//!
//! No thread is let into a wait before the step that ends it. The JVM would end the wait as soon as
//! it could, where the execution may have other threads move first.

use std::collections::{BTreeMap, VecDeque};

use curfew_spec::{Action, Actor, Denial, Execution, Handled, Op, Scenario, Signal, Step, Who};

use super::gate::{Gate, Party, Role, Station, StepGate};
use super::pilot::{Choice, Ending, LATENESS, Ordinary, Pilot, View};
use super::script::number_signals_by_use;

pub(crate) struct Stepwise {
    steps: VecDeque<Step>,
    /// The block that each thread was in last. A routine's gates do not say which thread runs it.
    blocks: BTreeMap<Who, Actor>,
    sent: Vec<Signal>,
    /// Whether the process has done something else than the execution.
    has_missed: bool,
    ending: Ending,
}

/// What the step that is due needs, given the gate that its thread is at.
enum Need {
    Nothing,
    /// A turn that is the step.
    Turn,
    /// A turn on the way to the step.
    Approach,
}

impl Stepwise {
    pub fn new(scenario: &Scenario, execution: &Execution) -> Self {
        // With nothing to deny, a check can wait for its operation's next step.
        let checks_matter = scenario
            .ops()
            .any(|op| matches!(op, Op::Deny(Denial::Hooks) | Op::FinalizersOnExit(_)));
        let mut steps = execution.steps.clone();
        steps.retain(|step| match step.action {
            Action::BeginJoin => false,
            Action::Check => checks_matter,
            _ => true,
        });
        number_signals_by_use(steps.iter_mut().map(|step| &mut step.who));
        let ends = steps.last().is_some_and(|step| step.action == Action::End);
        Self {
            steps: steps.into(),
            blocks: BTreeMap::new(),
            sent: Vec::new(),
            has_missed: false,
            ending: Ending { is_overdue: !ends },
        }
    }

    /// The gate at which a signal waits to be sent, if this is the first step of its thread.
    fn sender(&mut self, view: &View, who: Who) -> Option<usize> {
        let Who::Signal(signal, number) = who else { return None };
        let sent = self.sent.iter().filter(|&&other| other == signal).count();
        let index =
            view.find(|gate| gate.party == Party::Sender(signal) && sent <= usize::from(number))?;
        self.sent.push(signal);
        Some(index)
    }

    fn gate_of(&self, view: &View, who: Who) -> Option<usize> {
        let routine = self.blocks.get(&who).map(|&actor| Party::of(actor));
        let own = view.find(|gate| gate.party == Party::Thread(who));
        own.or_else(|| view.find(|gate| Some(gate.party) == routine))
    }
}

impl Pilot for Stepwise {
    fn choose(&mut self, view: &View) -> Choice {
        while let Some(&step) = self.steps.front().filter(|_| !self.has_missed) {
            self.blocks.extend(step.actor.map(|actor| (step.who, actor)));
            if let Some(index) = self.sender(view, step.who) {
                return Choice::Release(index);
            }
            let index = self.gate_of(view, step.who);
            match (index, index.map_or(Need::Nothing, |it| need(step.action, &view.held[it]))) {
                (Some(index), Need::Approach) => return Choice::Release(index),
                (Some(index), Need::Turn) => {
                    self.steps.pop_front();
                    return Choice::Release(index);
                }
                (None, _) if is_in_the_adapter(step.action) => {
                    if view.waited < LATENESS {
                        return Choice::Wait;
                    }
                    self.has_missed = true;
                }
                _ => _ = self.steps.pop_front(),
            }
        }
        if self.has_missed { Ordinary.choose(view) } else { self.ending.choose(view) }
    }
}

/// Whether a thread that takes this step is sure to come to one of the adapter's gates.
fn is_in_the_adapter(action: Action) -> bool {
    matches!(action, Action::Effect(_) | Action::Write(_) | Action::Call)
}

fn need(action: Action, gate: &Gate) -> Need {
    let is_at = |step| gate.role() == Some(Role::Step(step));
    match (action, &gate.place) {
        (Action::Effect(_), Station::Printing(_)) => Need::Nothing,
        (Action::Effect(_), _) | (Action::Leave, Station::Before(..)) => Need::Approach,
        (Action::Write(_), Station::Printing(_))
        | (Action::Check | Action::Claim | Action::Call, Station::Before(..))
        | (Action::FindHandler(Handled::Thread(_)), Station::Leaving(_)) => Need::Turn,
        // What follows the end of a block is the thread's next step.
        (Action::Leave, Station::Leaving(_)) => Need::Nothing,
        (_, Station::Leaving(_)) => Need::Approach,
        _ if gate_before(action).is_some_and(is_at) => Need::Turn,
        // The execution may be of a dialect that has no sequence monitor.
        (Action::ReachSlot, _) if is_at(StepGate::TakeMonitor) => Need::Approach,
        // Where the order of the joins cannot show, the execution may have had another.
        _ if is_at(StepGate::JoinHook) => Need::Approach,
        _ => Need::Nothing,
    }
}

fn gate_before(action: Action) -> Option<StepGate> {
    Some(match action {
        Action::Leave => StepGate::Release,
        Action::FindHandler(_) => StepGate::FindHandler,
        Action::Die => StepGate::Die,
        Action::Watch => StepGate::Watch,
        Action::Enter => StepGate::Enter,
        Action::TakeMonitor => StepGate::TakeMonitor,
        Action::ReachSlot => StepGate::ReachSlot,
        Action::TakeHooks => StepGate::TakeHooks,
        Action::StartHook(_) => StepGate::StartHook,
        Action::JoinHook => StepGate::JoinHook,
        Action::TakeFiles => StepGate::TakeFiles,
        Action::DeleteFile => StepGate::DeleteFile,
        Action::FinishSlots => StepGate::FinishSlots,
        Action::End => StepGate::End,
        _ => return None,
    })
}
