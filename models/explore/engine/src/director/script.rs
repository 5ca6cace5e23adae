//! The turns of a token that are still to be taken.

use std::collections::{BTreeMap, VecDeque};

use crate::token::{Action, Place, Token};

pub(super) struct Script {
    turns: BTreeMap<Place, VecDeque<Action>>,
    /// How many signals the whole token has.
    pub signals: usize,
}

impl Script {
    pub fn new(token: &Token) -> Self {
        let mut turns = BTreeMap::<_, VecDeque<_>>::new();
        for turn in &token.turns {
            turns.entry(turn.at).or_default().push_back(turn.action);
        }
        let signals = token.turns.iter().filter(|turn| turn.action == Action::Signal).count();
        Self { turns, signals }
    }

    pub fn take(&mut self, here: Place) -> Option<Action> {
        self.turns.get_mut(&here)?.pop_front()
    }

    /// Where the same thread has its next turn.
    pub fn next_after(&self, here: Place) -> Option<Place> {
        let later = Place { steps: here.steps + 1, ..here };
        let (&at, _) = self.turns.range(later..).next()?;
        (at.thread == here.thread).then_some(at)
    }

    pub fn is_finished(&self) -> bool {
        self.turns.values().all(VecDeque::is_empty)
    }
}
