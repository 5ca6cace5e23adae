//! The steps of a traced execution that its user would call steps.

use std::collections::BTreeSet;

use curfew_explore::trace::{self, Action, Moment as Arrival};
use curfew_search::Signal;
use curfew_shim::{Moment, Operation};
use rustc_hash::FxHashMap;

use crate::calls;
use crate::lanes::{Lane, Lanes};
use crate::log::{Act, Event, Log};
use crate::symbols::{Folded, Symbols};
use crate::tasks::{Milestone, TaskId};

pub(crate) struct Steps<'a> {
    pub log: &'a Log,
    pub lanes: &'a Lanes<'a>,
    pub symbols: &'a Symbols,
}

/// How an atomic object was used.
struct Uses {
    first_lane: Lane,
    is_shared: bool,
    is_written: bool,
}

impl Steps<'_> {
    pub fn all(&self) -> Vec<trace::Event> {
        let objects = self.objects();
        let is_private = |act: &Act| {
            act.is_atomic() && !(objects[&act.object].is_shared && objects[&act.object].is_written)
        };
        let (mut steps, mut shown) = (Vec::new(), BTreeSet::new());
        // One line is one step, unless another lane or a signal comes in between.
        let mut previous = None;
        for event in &self.log.events {
            match event {
                Event::Signal(signal, act) => {
                    steps.push(self.arrival(*signal, act.as_ref()));
                    previous = None;
                }
                Event::OfPeer(step) => {
                    steps.push(step.clone());
                    previous = None;
                }
                Event::Did(act) if act.operation == Operation::Begin || is_private(act) => {}
                Event::Did(act) => {
                    let (lane, folded) = (self.lanes.of(act), self.lanes.fold(act));
                    if self.lanes.is_executors(act, &folded) {
                        continue;
                    }
                    let place =
                        Some((lane, folded.line.clone(), act.operation == Operation::Panic));
                    if place != previous {
                        steps.push(self.event(act, &folded));
                        shown.insert(lane);
                    }
                    previous = place;
                }
                &Event::Task(id, milestone) => {
                    if let Some(step) =
                        self.milestone(id, milestone, shown.contains(&Lane::Task(id)))
                    {
                        steps.push(step);
                        shown.insert(Lane::Task(id));
                        previous = None;
                    }
                }
            }
        }
        steps
    }

    /// A crowd of tasks from one line would push all other steps out of the report.
    fn milestone(&self, id: TaskId, milestone: Milestone, is_shown: bool) -> Option<trace::Event> {
        let (origin, is_early) = (self.lanes.tasks.get(&id)?, self.lanes.is_early(id));
        let (action, line) = match milestone {
            Milestone::Started if is_early && !origin.is_blocking => {
                (Action::Starts, origin.line.as_ref())
            }
            Milestone::Cancelled if is_early || is_shown => (Action::IsCancelled, None),
            Milestone::Ended if is_shown => (Action::Ends, None),
            _ => return None,
        };
        let at = line.map(|line| self.symbols.locate(line));
        Some(trace::Event { thread: self.lanes.name(Lane::Task(id)), action, at })
    }

    fn objects(&self) -> FxHashMap<u64, Uses> {
        let mut objects = FxHashMap::default();
        for act in self.log.acts().filter(|act| act.is_atomic()) {
            let lane = self.lanes.of(act);
            let unused = Uses { first_lane: lane, is_shared: false, is_written: false };
            let uses = objects.entry(act.object).or_insert(unused);
            uses.is_shared |= uses.first_lane != lane;
            uses.is_written |= act.operation == Operation::Write;
        }
        objects
    }

    fn event(&self, act: &Act, folded: &Folded) -> trace::Event {
        trace::Event {
            thread: self.lanes.name(self.lanes.of(act)),
            action: action(act, folded),
            at: folded.line.as_ref().map(|line| self.symbols.locate(line)),
        }
    }

    fn arrival(&self, signal: Signal, act: Option<&Act>) -> trace::Event {
        let unplaced = |lane, arrival| trace::Event {
            thread: self.lanes.name(lane),
            action: Action::Signal(signal, arrival),
            at: None,
        };
        let Some(act) = act else { return unplaced(Lane::Thread(0), Arrival::Here) };
        let folded = self.lanes.fold(act);
        // The line that calls `block_on` is not where the program is.
        if self.lanes.is_executors(act, &folded) {
            return unplaced(Lane::Thread(act.thread), Arrival::BetweenTasks);
        }
        let event = self.event(act, &folded);
        let arrival = if act.moment == Moment::Before { Arrival::Before } else { Arrival::After };
        trace::Event { action: Action::Signal(signal, arrival(Box::new(event.action))), ..event }
    }
}

pub(crate) fn action(act: &Act, folded: &Folded) -> Action {
    match (act.operation, &folded.line, &folded.callee) {
        (Operation::Handle, ..) => Action::BeginsHandler,
        (Operation::Panic, ..) => Action::Panics,
        (_, None, _) => Action::InLibrary(folded.library_name()),
        (_, _, Some(callee)) => Action::In(callee.clone()),
        (Operation::Call, ..) => Action::In(calls::name(act.object)),
        _ => Action::Atomic,
    }
}
