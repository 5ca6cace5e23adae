//! Steers a run along an execution of the spec, with the adapter's gates alone.
//!
//! Each event is a cue: its thread gets turns until the event is seen to have happened.

use std::time::Duration;

use curfew_spec::{Actor, Ending as Way, Event, Execution, Scenario, Starter, What, Who};

use super::gate::{Gate, Party, Station};
use super::pilot::{Choice, Ending, LATENESS, Ordinary, Pilot, View};
use super::script;

pub(crate) struct Aim {
    cues: Vec<Event>,
    /// The index of the cue that is due.
    due: usize,
    passed: Vec<Gate>,
    /// Whether the process has done something else than the execution.
    has_missed: bool,
    ending: Ending,
}

enum Need {
    Nothing,
    Turn(usize),
    /// A thread that is at no gate.
    Absentee,
}

impl Aim {
    pub fn new(scenario: &Scenario, execution: &Execution) -> Self {
        let cues = script::cues(scenario, execution);
        let ends = matches!(cues.last(), Some(Event { what: What::Ended(..), .. }));
        let ending = Ending { is_overdue: !ends };
        Self { cues, due: 0, passed: Vec::new(), has_missed: false, ending }
    }

    fn follow(&mut self, view: &View) -> Choice {
        while let Some(&cue) = self.cues.get(self.due).filter(|_| !self.has_missed) {
            match self.need(view, cue) {
                Need::Turn(index) => return Choice::Release(index),
                Need::Nothing => self.due += 1,
                Need::Absentee => match routine_at_its_end(view) {
                    Some(index) => return Choice::Release(index),
                    None if view.waited < self.lateness(view) => return Choice::Wait,
                    None => self.has_missed = true,
                },
            }
        }
        if self.has_missed { Ordinary.choose(view) } else { self.ending.choose(view) }
    }

    /// How long to wait for a thread that should be at a gate.
    fn lateness(&self, view: &View) -> Duration {
        // Only the runtime's own timer ends its wait for a stage.
        let awaits_limit = |cue: &Event| matches!(cue.what, What::LeftBehind(_));
        if self.cues[..self.due].iter().any(awaits_limit) { view.hang_after } else { LATENESS }
    }

    fn need(&self, view: &View, Event { who, what }: Event) -> Need {
        let at = |place: Station| view.find(|gate| gate.place == place);
        let is_in = |actor: Actor| view.find(|gate| gate.actor() == Some(actor)).is_some();
        let push = self.push(view, who);
        let until = |is_done: bool| push.filter(|_| !is_done).map_or(Need::Nothing, Need::Turn);
        let turn = |index: Option<usize>| index.or(push).map_or(Need::Absentee, Need::Turn);
        let has_passed = |place: Station| {
            let cued = self.cued(who, |earlier| earlier == what, self.due + 1);
            self.passed.iter().filter(|gate| gate.place == place).count() >= cued
        };
        match what {
            What::Effect(line) if at(Station::Printing(line)).is_some() => Need::Nothing,
            What::Effect(line) => turn(at(Station::Before(line.actor, line.step))),
            What::Wrote(line) if has_passed(Station::Printing(line)) => Need::Nothing,
            What::Wrote(line) => turn(at(Station::Printing(line))),
            What::Called(actor, step) if has_passed(Station::Before(actor, step)) => Need::Nothing,
            What::Called(actor, step) => turn(at(Station::Before(actor, step))),
            What::Entered(actor) => until(is_in(actor)),
            What::Slot(_) => {
                let is_in_routine =
                    view.find(|gate| matches!(gate.place, Station::Before(Actor::Routine(_), 1)));
                until(is_in_routine.is_some() && self.is_routine_next())
            }
            What::Started(hook, Starter::Shutdown) => {
                let hook = Party::Thread(Who::Thread(hook));
                until(view.held.iter().chain(&self.passed).any(|gate| gate.party == hook))
            }
            // It may be waiting for a finalizer, whose thread has no event for its end.
            What::Ended(_, Way::Orderly) => {
                push.or(routine_at_its_end(view)).map_or(Need::Nothing, Need::Turn)
            }
            What::Began(_) | What::Deleted(_) | What::Died(_) | What::Ended(..) => until(false),
            _ => Need::Nothing,
        }
    }

    /// Whether the slot that is due holds a routine of the scenario's.
    fn is_routine_next(&self) -> bool {
        matches!(self.cues.get(self.due + 1), Some(Event { what: What::Entered(_), .. }))
    }

    /// A gate that keeps `who` from its next event, and that no cue is about.
    fn push(&self, view: &View, who: Who) -> Option<usize> {
        let own = view.find(|gate| {
            gate.party == Party::Thread(who) && matches!(gate.place, Station::Leaving(_))
        });
        let routine = || {
            let is_its = |actor| self.cued(who, |what| what == What::Entered(actor), self.due) > 0;
            view.find(|gate| matches!(gate.place, Station::Leaving(actor) if is_its(actor)))
        };
        let signal = || {
            let Who::Signal(signal, number) = who else { return None };
            let sent =
                self.passed.iter().filter(|gate| gate.party == Party::Sender(signal)).count();
            view.find(|gate| gate.party == Party::Sender(signal) && sent <= usize::from(number))
        };
        own.or_else(routine).or_else(signal)
    }

    /// How many of the cues before `end` are of this thread and kind.
    fn cued(&self, who: Who, kind: impl Fn(What) -> bool, end: usize) -> usize {
        self.cues[..end].iter().filter(|cue| cue.who == who && kind(cue.what)).count()
    }
}

/// A routine that another thread may be waiting for.
fn routine_at_its_end(view: &View) -> Option<usize> {
    view.find(|gate| matches!(gate.place, Station::Leaving(Actor::Routine(_))))
}

impl Pilot for Aim {
    fn choose(&mut self, view: &View) -> Choice {
        let choice = self.follow(view);
        if let Choice::Release(index) = choice {
            self.passed.push(view.held[index].clone());
        }
        choice
    }
}
