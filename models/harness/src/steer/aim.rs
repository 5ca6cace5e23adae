//! Steers a run along an execution of the spec.
//!
//! Each event is a cue: its thread gets turns until the event is seen to have happened. The spec also
//! has steps with no event, such as closing a registry. A [`Lead`] says when those are taken.

use std::time::Duration;

use curfew_spec::{Actor, Ending as Way, Event, Starter, What, Who};
use fastrand::Rng;

use super::gate::{Gate, Party, Place, Role};
use super::pilot::{Choice, Ending, Ordinary, Pilot, View};
use super::script::Script;

/// For a thread that should be at a gate, in case the runtime polls.
const LATENESS: Duration = Duration::from_millis(50);

/// How far a thread runs on inside a JVM after its event, when the next is another thread's.
pub(crate) enum Lead {
    /// Not at all.
    None,
    /// Up to its next event.
    Full,
    /// A random part of that way.
    Random(Rng),
}

pub(crate) struct Aim {
    cues: Vec<Event>,
    /// The index of the cue that is due.
    due: usize,
    lead: Lead,
    /// The thread of the last cue, and the turns that it may still run on for.
    leader: Option<(Who, usize)>,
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
    pub fn new(script: Script, lead: Lead) -> Self {
        let ends = matches!(script.cues.last(), Some(Event { what: What::Ended(..), .. }));
        let ending = Ending { is_overdue: !ends };
        Self {
            cues: script.cues,
            due: 0,
            lead,
            leader: None,
            passed: Vec::new(),
            has_missed: false,
            ending,
        }
    }

    fn follow(&mut self, view: &View) -> Choice {
        if let Some(index) = view.find(|gate| matches!(gate.party, Party::Stranger(_))) {
            return Choice::Release(index);
        }
        while let Some(&cue) = self.cues.get(self.due).filter(|_| !self.has_missed) {
            if let Some(index) = self.run_on(view, cue.who).or(self.make_way(view, cue)) {
                return Choice::Release(index);
            }
            match self.need(view, cue) {
                Need::Turn(index) => return Choice::Release(index),
                Need::Nothing => {
                    self.due += 1;
                    self.leader = Some((cue.who, self.lead.turns(cue.what)));
                }
                Need::Absentee => match unblocker(view) {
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

    /// The gate of the last cue's thread, if that is to run on before `next` moves.
    fn run_on(&mut self, view: &View, next: Who) -> Option<usize> {
        let (who, turns) = self.leader.take().filter(|&(who, turns)| who != next && turns > 0)?;
        let index = view.find(|gate| gate.party == Party::Thread(who))?;
        let next_of_its_own = self.cues[self.due..].iter().find(|cue| cue.who == who);
        // No gate comes right before the decisive step of these.
        let must_lag = |cue: &Event| matches!(cue.what, What::Began(_)) || is_abrupt_end(cue);
        if next_of_its_own.is_some_and(must_lag) || !self.is_silent(&view.held[index]) {
            return None;
        }
        self.leader = Some((who, turns - 1));
        Some(index)
    }

    /// An exit halts at once only if it comes after the last slot, and that slot has no event. So
    /// before an abrupt end, the other threads take all their steps that have none.
    fn make_way(&self, view: &View, cue: Event) -> Option<usize> {
        let is_anothers = |gate: &Gate| gate.party != Party::Thread(cue.who);
        view.find(|gate| is_abrupt_end(&cue) && is_anothers(gate) && self.is_silent(gate))
    }

    /// Whether it is a gate inside a JVM that leads to no event but those already cued.
    fn is_silent(&self, gate: &Gate) -> bool {
        let (Party::Thread(who), Some(role)) = (gate.party, gate.role()) else { return false };
        match role {
            Role::Other | Role::Threading => true,
            Role::RunsSlot => self.passes(who, Role::RunsSlot) < self.cued(who, is_slot, self.due),
            Role::StartsHook | Role::DeletesFile | Role::EndsProcess => false,
        }
    }

    fn need(&self, view: &View, Event { who, what }: Event) -> Need {
        let thread = Party::Thread(who);
        let at = |place: Place| view.find(|gate| gate.place == place);
        let is_in = |actor: Actor| view.find(|gate| gate.actor() == Some(actor)).is_some();
        let role = view.find(|gate| gate.party == thread).and_then(|index| view.held[index].role());
        let push = self.push(view, who);
        let until = |is_done: bool| push.filter(|_| !is_done).map_or(Need::Nothing, Need::Turn);
        let turn = |index: Option<usize>| index.or(push).map_or(Need::Absentee, Need::Turn);
        let has_passed = |place: Place| {
            let cued = self.cued(who, |earlier| earlier == what, self.due + 1);
            self.passed.iter().filter(|gate| gate.place == place).count() >= cued
        };
        match what {
            What::Effect(line) if at(Place::Printing(line)).is_some() => Need::Nothing,
            What::Effect(line) => turn(at(Place::Before(line.actor, line.step))),
            What::Wrote(line) if has_passed(Place::Printing(line)) => Need::Nothing,
            What::Wrote(line) => turn(at(Place::Printing(line))),
            // Its security check comes before its first call of another class.
            What::Called(actor, step) if has_passed(Place::Before(actor, step)) => Need::Nothing,
            What::Called(actor, step) => turn(at(Place::Before(actor, step))),
            What::Entered(actor) => until(is_in(actor)),
            What::Began(_) => until(role.is_some()),
            What::Slot(_) => {
                let reached =
                    self.passes(who, Role::RunsSlot) + usize::from(role == Some(Role::RunsSlot));
                let is_in_routine =
                    view.find(|gate| matches!(gate.place, Place::Before(Actor::Routine(_), 1)));
                until(
                    reached >= self.cued(who, is_slot, self.due + 1)
                        || (role.is_none() && is_in_routine.is_some() && self.is_routine_next()),
                )
            }
            What::Started(hook, Starter::Shutdown) => {
                let hook = Party::Thread(Who::Thread(hook));
                until(view.held.iter().chain(&self.passed).any(|gate| gate.party == hook))
            }
            What::Deleted(_) => {
                let cued =
                    self.cued(who, |earlier| matches!(earlier, What::Deleted(_)), self.due + 1);
                until(self.passes(who, Role::DeletesFile) >= cued)
            }
            // It may be waiting for a finalizer, whose thread has no event for its end.
            What::Ended(_, Way::Orderly) => {
                push.or(routine_at_its_end(view)).map_or(Need::Nothing, Need::Turn)
            }
            What::Died(_) | What::Ended(..) => until(false),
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
            gate.party == Party::Thread(who)
                && matches!(gate.place, Place::Inside(_) | Place::Leaving(_))
        });
        let routine = || {
            let is_its = |actor| self.cued(who, |what| what == What::Entered(actor), self.due) > 0;
            view.find(|gate| matches!(gate.place, Place::Leaving(actor) if is_its(actor)))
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

    fn passes(&self, who: Who, role: Role) -> usize {
        let is_one = |gate: &&Gate| gate.party == Party::Thread(who) && gate.role() == Some(role);
        self.passed.iter().filter(is_one).count()
    }
}

fn is_abrupt_end(cue: &Event) -> bool {
    matches!(cue.what, What::Ended(_, Way::Abrupt))
}

fn is_slot(what: What) -> bool {
    matches!(what, What::Slot(_))
}

/// A thread that may be held with a lock that the absentee needs, or at the end of a routine that it
/// waits for.
fn unblocker(view: &View) -> Option<usize> {
    let is_silent = |gate: &Gate| matches!(gate.role(), Some(Role::Other | Role::Threading));
    view.find(is_silent).or(routine_at_its_end(view))
}

fn routine_at_its_end(view: &View) -> Option<usize> {
    let is_finalizer = |gate: &Gate| matches!(gate.party, Party::Thread(Who::Finalizer(_)));
    view.find(|gate| matches!(gate.place, Place::Leaving(Actor::Routine(_))) || is_finalizer(gate))
}

impl Lead {
    fn turns(&mut self, after: What) -> usize {
        match self {
            // No gate marks the step that begins shutdown, so that takes running on.
            Self::None if matches!(after, What::Began(_)) => usize::MAX,
            Self::None => 0,
            Self::Full => usize::MAX,
            Self::Random(random) => {
                let longest = 1 << random.u32(..6);
                random.usize(..=longest)
            }
        }
    }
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
