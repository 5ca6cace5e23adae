//! What decides whose turn it is, and the two simplest ways to decide.

use std::time::Duration;

use curfew_spec::Scenario;

use super::gate::Gate;

/// How long to wait for a thread that should be at a gate, in case the runtime polls.
pub(super) const LATENESS: Duration = Duration::from_millis(50);

pub(crate) trait Pilot {
    fn choose(&mut self, view: &View) -> Choice;
}

pub(crate) enum Choice {
    /// By its index among those held.
    Release(usize),
    /// Ask again soon. A pilot may not say so for ever.
    Wait,
}

/// A process in which no thread can move.
pub(crate) struct View<'a> {
    pub scenario: &'a Scenario,
    /// Never empty, and in the order of the parties.
    pub held: &'a [Gate],
    /// Since the last turn.
    pub waited: Duration,
    /// The silence after which nothing more is expected.
    pub hang_after: Duration,
}

impl View<'_> {
    pub fn find(&self, wanted: impl Fn(&Gate) -> bool) -> Option<usize> {
        self.held.iter().position(wanted)
    }
}

/// The schedule that a scenario is written for: the runtime is quick, threads go in the order of
/// their declarations, and a sleep is slow. It shows a runtime that does not wait where it must.
pub(crate) struct Ordinary;

impl Pilot for Ordinary {
    fn choose(&mut self, view: &View) -> Choice {
        let quick = || view.find(|gate| !gate.starts_timer(view.scenario));
        Choice::Release(view.find(|gate| gate.role().is_some()).or_else(quick).unwrap_or(0))
    }
}

/// What follows the last turn of a plan: time for the process to end, and then ordinary turns.
#[derive(Default)]
pub(crate) struct Ending {
    pub is_overdue: bool,
}

impl Pilot for Ending {
    fn choose(&mut self, view: &View) -> Choice {
        self.is_overdue |= view.waited >= view.hang_after;
        if self.is_overdue { Ordinary.choose(view) } else { Choice::Wait }
    }
}

/// Gives the turns of an earlier run.
pub(crate) struct Retrace<'a> {
    turns: &'a [usize],
    ending: Ending,
}

impl<'a> Retrace<'a> {
    pub fn new(turns: &'a [usize]) -> Self {
        Self { turns, ending: Ending::default() }
    }

    /// Not if a party was missing at its turn, or the process needed more turns than there were.
    pub fn has_kept_to_the_turns(&self) -> bool {
        !self.ending.is_overdue
    }
}

impl Pilot for Retrace<'_> {
    fn choose(&mut self, view: &View) -> Choice {
        if let Some((&next, rest)) = self.turns.split_first()
            && self.has_kept_to_the_turns()
            && let Some(index) = view.find(|gate| gate.party.number(view.scenario) == next)
        {
            self.turns = rest;
            return Choice::Release(index);
        }
        self.ending.choose(view)
    }
}
