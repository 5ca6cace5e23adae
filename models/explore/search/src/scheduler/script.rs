//! The decisions of a token that are still to be taken.

use std::collections::{BTreeMap, VecDeque};

use crate::token::{Action, Position, Token};

pub(super) struct Script {
    decisions: BTreeMap<Position, VecDeque<Action>>,
    /// How many signals the whole token has.
    pub signals: usize,
    /// Until all threads have taken so many steps, its first signal may still come.
    pub patience: u64,
}

impl Script {
    pub fn new(token: &Token) -> Self {
        let mut decisions = BTreeMap::<_, VecDeque<_>>::new();
        for decision in &token.decisions {
            decisions.entry(decision.at).or_default().push_back(decision.action);
        }
        let signals = token.decisions.iter().filter(|decision| decision.is_signal()).count();
        Self { decisions, signals, patience: 1 << token.wait }
    }

    pub fn take(&mut self, here: Position) -> Option<Action> {
        self.decisions.get_mut(&here)?.pop_front()
    }

    pub fn has_decision_at(&self, here: Position) -> bool {
        self.decisions.contains_key(&here)
    }

    /// Where the same thread has its next decision.
    pub fn next_after(&self, here: Position) -> Option<Position> {
        let later = Position { steps: here.steps + 1, ..here };
        let (&at, _) = self.decisions.range(later..).next()?;
        (at.thread == here.thread).then_some(at)
    }

    pub fn is_finished(&self) -> bool {
        self.decisions.values().all(VecDeque::is_empty)
    }
}
