//! Events as the steps of a report.

use curfew_report::{Interleaving, Step};
use curfew_spec::{
    Actor, CutShort, End, Event, Item, Limits, Line, Op, Phase, Reply, Scenario, Starter, ThreadId,
    What,
};

use super::words::bytes_of_step;

/// The limits are checked after so many steps.
const STEPS_BETWEEN_CHECKS: usize = 128;

/// The steps of an execution, each with the phase and the registry after it.
///
/// The registry is the hooks that were accepted, and neither removed nor yet started by shutdown.
pub fn timeline(scenario: &Scenario, events: &[Event]) -> Interleaving {
    let unlimited = Limits::default().with_memory(usize::MAX);
    Interleaving::new(steps(scenario, events, None, &unlimited).expect("there is no limit"))
}

/// As [`timeline`], marking the step that holds the event at index `culprit`.
///
/// Each step lists the registry, so the steps can take a hundred times the memory of the events.
pub(super) fn steps(
    scenario: &Scenario,
    events: &[Event],
    culprit: Option<usize>,
    limits: &Limits,
) -> Result<Vec<Step>, CutShort> {
    let mut view = View::default();
    let mut bytes = size_of_val(events);
    let mut steps: Vec<Step> = Vec::new();
    let mut marked = false;
    for (index, event) in events.iter().enumerate() {
        view.follow(scenario, event.what);
        if culprit == Some(index) {
            marked = true;
        }
        let shown = marked || !is_idle_slot(&events[index..]);
        if let Some(action) = action(scenario, events, index).filter(|_| shown) {
            let hooks = view.registry.iter().map(|&hook| &scenario.thread(hook).name);
            let step = Step::new(scenario.show(&event.who), action);
            let step = step.in_phase(view.phase()).with_registry(hooks);
            bytes += bytes_of_step(&step);
            steps.push(step);
            if steps.len().is_multiple_of(STEPS_BETWEEN_CHECKS) {
                limits.check(bytes)?;
            }
        }
        if marked && let Some(step) = steps.last_mut() {
            step.culprit = true;
            marked = false;
        }
    }
    Ok(steps)
}

/// The marked step that stands for a refused line of a trace, after the step `previous`.
///
/// A trace does not say which thread ran a routine or ended the process, so each gets its own lane.
pub fn refused_step(scenario: &Scenario, previous: Option<&Step>, item: Item) -> Step {
    let process = || Step::PROCESS.to_owned();
    let (thread, action) = match item {
        Item::Line(line) => {
            let thread = match line.actor {
                Actor::Thread(id) | Actor::Handler(_, id) => scenario.thread(id).name.clone(),
                Actor::Routine(_) => format!("({})", scenario.show(&line.actor)),
            };
            (thread, format!("prints \"{}\"", scenario.show(&line)))
        }
        Item::Left(file) => (process(), format!("ends, leaving {}", scenario.file(file))),
        Item::End(End::Hang) => (process(), "does not end".into()),
        Item::End(end) => (process(), format!("ends: {end}")),
    };
    let mut step = previous.cloned().unwrap_or_default();
    (step.thread, step.action) = (thread, action);
    step.blocked = item == Item::End(End::Hang);
    let has_ended = !step.blocked && !matches!(item, Item::Line(_));
    if has_ended && !step.phase.is_empty() {
        step.phase = "ended".into();
    }
    step.culprit()
}

/// Whether the first event reaches a slot at which nothing happens.
fn is_idle_slot(events: &[Event]) -> bool {
    let [Event { who, what: What::Slot(_) }, next, ..] = events else { return false };
    next.who == *who && matches!(next.what, What::Slot(_) | What::Phase(_) | What::Ended(..))
}

/// The words for one event, unless its neighbour says the same.
fn action(scenario: &Scenario, events: &[Event], index: usize) -> Option<String> {
    let Event { who, what } = events[index];
    let (before, after) = (events[..index].iter().rev(), events[index + 1..].iter());
    let is_start = |event: &&Event| matches!(event.what, What::Started(_, Starter::Hand));
    match what {
        What::Effect(line) => {
            let op =
                scenario.op(line).map_or_else(|| scenario.show(&line), |op| scenario.show(&op));
            let next = after.clone().find(|event| !is_start(event));
            let printed = next == Some(&Event { who, what: What::Wrote(line) });
            let delay = if printed { "" } else { " (not yet printed)" };
            Some(format!("{op} → {}{delay}", line.reply))
        }
        What::Wrote(line) => {
            let previous = before.clone().find(|event| !is_start(event));
            let merged = previous == Some(&Event { who, what: What::Effect(line) });
            (!merged).then(|| format!("prints \"{}\"", scenario.show(&line)))
        }
        What::Started(_, Starter::Hand) | What::Phase(Phase::Hooks) => None,
        _ => Some(scenario.show(&what)),
    }
}

/// The state of the runtime, as far as events tell.
#[derive(Default)]
struct View {
    phase: Phase,
    ended: bool,
    registry: Vec<ThreadId>,
}

impl View {
    fn follow(&mut self, scenario: &Scenario, what: What) {
        match what {
            What::Effect(line @ Line { reply, .. }) => match (scenario.op(line), reply) {
                (Some(Op::Add(hook, _)), Reply::Ok) => self.registry.push(hook),
                (Some(Op::Remove(hook)), Reply::True) => self.registry.retain(|&h| h != hook),
                _ => {}
            },
            What::Started(hook, Starter::Shutdown) => self.registry.retain(|&h| h != hook),
            What::Began(_) => self.phase = Phase::Hooks,
            What::Phase(phase) => self.phase = phase,
            What::Ended(..) => self.ended = true,
            _ => {}
        }
    }

    fn phase(&self) -> String {
        if self.ended { "ended".into() } else { self.phase.to_string().to_lowercase() }
    }
}
