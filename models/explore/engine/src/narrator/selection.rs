//! Chooses the steps that a timeline shows.
//!
//! In a large program, most steps are those of libraries' own threads, and a window around the signal
//! would hold nothing else. So those threads go first, then whatever repeats, and the window is counted
//! in the user's own steps.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::{has_cycle, telling_waits};
use crate::trace::{Action, Event, Trace};

/// A longer timeline keeps the steps around each signal, and its last ones.
const WHOLE_TIMELINE: usize = 60;
const STEPS_AROUND_SIGNAL: usize = 20;
const LAST_STEPS: usize = 30;

pub(super) enum Row<'a> {
    Step(&'a Event),
    Gap { steps: u64, next: &'a Event },
}

pub(super) fn rows(trace: &Trace) -> Vec<Row<'_>> {
    let bystanders = BTreeSet::from_iter(bystanders(trace));
    let events =
        until_settled(trace).iter().filter(|it| !bystanders.contains(&*it.thread) || is_signal(it));
    let events = without_repeats(events);
    let (mut rows, mut steps) = (Vec::new(), 0);
    for (event, is_kept) in events.iter().copied().zip(kept(&events)) {
        if is_kept {
            rows.extend((steps > 0).then_some(Row::Gap { steps, next: event }));
            rows.push(Row::Step(event));
        }
        steps = if is_kept { 0 } else { steps + 1 };
    }
    rows
}

/// A cycle is closed by the last step of its threads. Others may go on for the whole grace period.
fn until_settled(trace: &Trace) -> &[Event] {
    if !has_cycle(trace) {
        return &trace.events;
    }
    let stuck = BTreeSet::from_iter(telling_waits(trace).map(|wait| &wait.thread));
    // Among free threads, a lane is a whole process.
    let last = trace.events.iter().rposition(|event| stuck.contains(&event.thread));
    let signal = trace.events.iter().rposition(is_signal).unwrap_or(0);
    last.map_or(&trace.events, |last| &trace.events[..=last.max(signal)])
}

/// The threads that run none of the user's code, and have no part in the end. There are none if no
/// step is known to be the user's.
pub(super) fn bystanders(trace: &Trace) -> Vec<&str> {
    if !trace.events.iter().any(is_own) {
        return Vec::new();
    }
    let telling = trace.events.iter().filter(|event| is_own(event) || is_milestone(event));
    let waited_for =
        trace.waits.iter().filter_map(|wait| Some([&wait.thread, wait.holder.as_ref()?]));
    // A library's hook may well be the culprit.
    let shutdown = trace.events.iter().skip_while(|event| event.action != Action::StartsHook);
    let hooks = shutdown.filter(|event| event.action == Action::Starts);
    let involved =
        BTreeSet::from_iter(telling.chain(hooks).map(|it| &it.thread).chain(waited_for.flatten()));
    let threads = trace.events.iter().filter(|it| !is_signal(it)).map(|event| &event.thread);
    Vec::from_iter(BTreeSet::from_iter(threads).difference(&involved).map(|name| name.as_str()))
}

fn is_signal(event: &Event) -> bool {
    matches!(event.action, Action::Signal(..))
}

fn is_own(event: &Event) -> bool {
    event.at.is_some() && !is_signal(event)
}

/// Whether it matters whichever code takes it.
fn is_milestone(event: &Event) -> bool {
    use Action::*;
    matches!(
        event.action,
        BeginsHandler
            | Panics
            | DoesNotCatch(_)
            | Exits(_)
            | BeginsNaturalEnd
            | Halts(_)
            | Does(_)
            | IsCancelled
    )
}

/// Drops a step that is the same as its thread's last, unless the user's code has run in between.
fn without_repeats<'a>(events: impl Iterator<Item = &'a Event>) -> Vec<&'a Event> {
    let mut last_in_library = HashMap::new();
    let mut is_new = |event: &'a Event| {
        if !matches!(event.action, Action::InLibrary(_)) {
            last_in_library.clear();
            return true;
        }
        let step = (&event.action, event.at.as_ref().map(|at| &at.name));
        last_in_library.insert(&event.thread, step) != Some(step)
    };
    events.filter(|event| is_new(event)).collect()
}

/// Each step that lies in a window, whether that is counted in all steps or in the user's own.
fn kept(events: &[&Event]) -> Vec<bool> {
    let mut kept = vec![events.len() <= WHOLE_TIMELINE; events.len()];
    let has_own = events.iter().any(|event| is_own(event));
    let is_telling = |event: &Event| is_own(event) || is_signal(event) || is_milestone(event);
    let all = Vec::from_iter(0..events.len());
    let telling = Vec::from_iter(all.iter().copied().filter(|&index| is_telling(events[index])));
    // The user's own steps take the place of most others.
    let counts = if has_own { vec![(telling, 1), (all, 3)] } else { vec![(all, 1)] };
    for (indexes, share) in counts {
        let mut keep = |window: Range<usize>| {
            let window = indexes.iter().take(window.end).skip(window.start);
            window.for_each(|&index| kept[index] = true);
        };
        let reach = STEPS_AROUND_SIGNAL / share;
        for at in (0..indexes.len()).filter(|&at| is_signal(events[indexes[at]])) {
            keep(at.saturating_sub(reach)..at + reach + 1);
        }
        keep(indexes.len().saturating_sub(LAST_STEPS / share)..indexes.len());
    }
    // A row that stands for a step or two would save nothing.
    let gaps = kept.split_mut(|is_kept| *is_kept).filter(|gap| gap.len() <= 2);
    gaps.for_each(|gap| gap.fill(true));
    kept
}

#[cfg(test)]
mod tests {
    use curfew_search::Signal;

    use super::*;
    use crate::trace::{Location, Moment};

    fn event(thread: &str, action: Action, line: Option<usize>) -> Event {
        let at = line.map(|line| Location { name: format!("Main.java:{line}"), source: None });
        Event { thread: thread.into(), action, at }
    }

    #[test]
    fn a_crowd_of_library_threads_hides_neither_own_steps_nor_a_hook() {
        let crowd = || {
            let turn =
                |n| [Action::Wakes, Action::Sleeps].map(|it| event(&format!("idle-{n}"), it, None));
            (0..200).flat_map(move |n| turn(n % 16))
        };
        let in_library = |thread| event(thread, Action::InLibrary("Pool.close".into()), None);
        let events =
            [event("main", Action::Writes("open".into()), Some(1))]
                .into_iter()
                .chain(crowd())
                .chain([event("main", Action::Signal(Signal::SIGTERM, Moment::Here), None)])
                .chain([
                    event("handler", Action::Exits(143), None),
                    event("handler", Action::StartsHook, None),
                ])
                .chain([event("pool's hook", Action::Starts, None)])
                .chain((0..99).flat_map(|_| ["pool's hook", "main"].map(in_library)))
                .chain([event("main", Action::Reads("open".into()), Some(2))])
                .chain((0..99).flat_map(|_| {
                    [Action::Wakes, Action::Sleeps].map(|it| event("main", it, None))
                }))
                .chain(crowd());
        let trace = Trace { events: events.collect(), ..Trace::default() };
        let steps = rows(&trace).into_iter().filter_map(|row| match row {
            Row::Step(event) => Some(event),
            Row::Gap { .. } => None,
        });
        let steps = Vec::from_iter(steps);
        let lanes = BTreeSet::from_iter(steps.iter().map(|step| &*step.thread));
        assert_eq!(lanes, ["handler", "main", "pool's hook"].into());
        assert_eq!(steps.iter().filter(|step| is_own(step)).count(), 2);
        assert_eq!((bystanders(&trace).len(), steps.len()), (16, 18));
    }
}
