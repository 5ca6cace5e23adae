//! An execution of the spec, as the cues that a real process can be given.

use curfew_spec::{Actor, Event, Execution, Op, Scenario, Signal, Starter, ThreadId, What, Who};

use super::token::Setup;

/// The events to bring about, in order.
pub(crate) struct Script {
    pub(super) cues: Vec<Event>,
    pub setup: Setup,
}

impl Script {
    /// `setup` gives the order of the hooks that the execution leaves open.
    pub fn new(scenario: &Scenario, execution: &Execution, mut setup: Setup) -> Self {
        let mut cues = execution.events.clone();
        number_signals_by_use(&mut cues);
        setup.hooks.sort_by_key(|&hook| start_rank(&cues, hook));
        if !setup.inside {
            cues = for_a_quick_runtime(scenario, cues);
        }
        Self { cues, setup }
    }

    /// Whether a thread has to move between two steps of the runtime with no adapter's gate
    /// between them, the second of which ends the process.
    pub fn needs_gates_inside(&self) -> bool {
        let Some(&Event { who: ender, what: What::Ended(..) }) = self.cues.last() else {
            return false;
        };
        let holds_it_up = |cue: &Event| match cue.what {
            What::Died(_) => true,
            What::Called(..) | What::Began(_) => cue.who == ender,
            What::Wrote(line) => matches!(line.actor, Actor::Routine(_)),
            _ => false,
        };
        let Some(last) = self.cues.iter().rposition(holds_it_up) else { return false };
        self.cues[last..].iter().any(|cue| matches!(cue.what, What::Effect(_)))
    }
}

/// Hooks that shutdown starts come in that order. One that was started by hand is next, since
/// meeting it is what stops the others in some dialects.
fn start_rank(cues: &[Event], hook: usize) -> usize {
    let started_by = |starter| {
        cues.iter().position(|cue| {
            matches!(cue.what, What::Started(thread, by) if thread.index() == hook && by == starter)
        })
    };
    started_by(Starter::Shutdown)
        .or(started_by(Starter::Hand).map(|_| cues.len()))
        .unwrap_or(usize::MAX)
}

/// A signal is sent only when its thread is due, so real threads are numbered in that order.
fn number_signals_by_use(cues: &mut [Event]) {
    let mut used: Vec<(Signal, u8)> = Vec::new();
    for cue in cues {
        let Who::Signal(signal, number) = cue.who else { continue };
        if !used.contains(&(signal, number)) {
            used.push((signal, number));
        }
        let earlier = used.iter().take_while(|&&other| other != (signal, number));
        cue.who = Who::Signal(signal, earlier.filter(|other| other.0 == signal).count() as u8);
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
        What::Effect(line) => scenario.op(line).and_then(Op::thread) == Some(thread),
        What::SawNoNonDaemon => !scenario.is_daemon(thread),
        What::Slot(slot) => slot > 1,
        What::Ended(_, ending) => ending == curfew_spec::Ending::Orderly,
        What::Phase(_) | What::Deleted(_) => true,
        _ => false,
    }
}
