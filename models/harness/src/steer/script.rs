//! What an execution of the spec asks of a real process that is to repeat it.

use curfew_spec::{
    Action, Actor, Event, Execution, Op, Reply, Scenario, Signal, ThreadId, What, Who,
};

use super::token::Setup;

/// Asks for the hooks in the order in which the execution comes to them. The others follow.
pub(crate) fn order_hooks(setup: &mut Setup, execution: &Execution) {
    let rank = |&hook: &usize| {
        let starts_it = |action| matches!(action, Action::StartHook(it) if it.index() == hook);
        execution.steps.iter().position(|step| starts_it(step.action)).unwrap_or(usize::MAX)
    };
    setup.hooks.sort_by_key(rank);
}

/// Whether another thread acts while the sequence is under way, and neither waits for a hook nor is
/// in a routine. The adapter's gates cannot hold it there.
pub(crate) fn needs_gates_inside(execution: &Execution) -> bool {
    let steps = &execution.steps;
    let Some(first) = steps.iter().position(|step| step.action == Action::ReachSlot) else {
        return false;
    };
    let (runner, mut is_held) = (steps[first].who, false);
    steps[first..].iter().any(|step| {
        if step.who == runner {
            is_held = step.action == Action::BeginJoin
                || (matches!(step.actor, Some(Actor::Routine(_))) && step.action != Action::Leave);
            return false;
        }
        let is_finalizer = matches!(step.who, Who::Finalizer(_));
        matches!(step.action, Action::Effect(_) | Action::End) && !is_held && !is_finalizer
    })
}

/// The events to bring about, in order, with the adapter's gates alone.
pub(super) fn cues(scenario: &Scenario, execution: &Execution) -> Vec<Event> {
    let mut events = execution.events.clone();
    number_signals_by_use(events.iter_mut().map(|event| &mut event.who));
    for_a_quick_runtime(scenario, events)
}

/// A signal is sent only when its thread is due, so real threads are numbered in that order.
pub(super) fn number_signals_by_use<'a>(threads: impl Iterator<Item = &'a mut Who>) {
    let mut used: Vec<(Signal, u8)> = Vec::new();
    for who in threads {
        let Who::Signal(signal, number) = *who else { continue };
        if !used.contains(&(signal, number)) {
            used.push((signal, number));
        }
        let earlier = used.iter().take_while(|&&other| other != (signal, number));
        *who = Who::Signal(signal, earlier.filter(|other| other.0 == signal).count() as u8);
    }
}

/// With no gates inside, the runtime does all that it can at once. So an exit is called, and a
/// thread dies, only when something that follows needs it.
fn for_a_quick_runtime(scenario: &Scenario, events: Vec<Event>) -> Vec<Event> {
    // A denial or a finalizer switch could tell that an exit came late.
    let exits_can_wait =
        !scenario.ops().any(|op| matches!(op, Op::Deny(_) | Op::FinalizersOnExit(_)));
    let (mut cues, mut put_off) = (Vec::new(), Vec::<Event>::new());
    for event in events {
        let is_needed = |earlier: &mut Event| match earlier.what {
            What::Died(thread) => needs_death(scenario, event, thread),
            _ => earlier.who == event.who,
        };
        cues.extend(put_off.extract_if(.., is_needed));
        let can_wait = match event.what {
            What::Died(_) => true,
            What::Called(actor, step) => {
                let op = scenario.block(actor).ops[usize::from(step) - 1];
                exits_can_wait && matches!(op, Op::Exit(_) | Op::ProcessExit(_) | Op::Halt(_))
            }
            _ => false,
        };
        if can_wait { put_off.push(event) } else { cues.push(event) }
    }
    cues
}

fn needs_death(scenario: &Scenario, event: Event, thread: ThreadId) -> bool {
    match event.what {
        What::Effect(line) => {
            scenario.op(line).and_then(Op::thread) == Some(thread)
                && line.reply != Reply::InProgress
        }
        What::SawNoNonDaemon => !scenario.is_daemon(thread),
        What::Slot(slot) => slot > 1,
        What::Ended(_, ending) => ending == curfew_spec::Ending::Orderly,
        What::Phase(_) | What::Deleted(_) => true,
        _ => false,
    }
}
