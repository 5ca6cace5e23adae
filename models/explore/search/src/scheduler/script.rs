//! The decisions of a token that are still to be taken.

use std::collections::{BTreeMap, VecDeque};

use super::run_queue::RunQueue;
use crate::ids::{ProcessId, Site};
use crate::sweep::Visit;
use crate::token::{Action, Anchor, Decision, Position, Token};

pub(super) struct Script {
    decisions: BTreeMap<Position, VecDeque<Action>>,
    /// It is taken once it has come.
    anchor: Option<Anchor>,
    /// How many signals the whole token has.
    pub signals: usize,
    /// Until all threads have taken so many steps, its first signal may still come.
    pub patience: u64,
}

impl Script {
    pub fn new(token: &Token) -> Self {
        let later = token.anchor.iter().flat_map(|anchor| &anchor.decisions);
        let signals = token.decisions.iter().chain(later).filter(|it| it.is_signal()).count();
        let mut script = Self {
            decisions: BTreeMap::new(),
            anchor: token.anchor.clone(),
            signals: signals + usize::from(token.anchor.is_some()),
            patience: 1 << token.wait,
        };
        script.add(token.decisions.iter().copied());
        script
    }

    fn add(&mut self, decisions: impl IntoIterator<Item = Decision>) {
        for Decision { at, action } in decisions {
            self.decisions.entry(at).or_default().push_back(action);
        }
    }

    /// The site of the anchor, if that is still to come.
    pub fn awaited_site(&self) -> Option<Site> {
        self.anchor.as_ref().map(|anchor| anchor.at.site)
    }

    /// Says whether this visit is the anchor. If so, what follows that replaces the decisions before it.
    pub fn arrive(&mut self, visit: Visit, queue: &RunQueue, signals: bool) -> bool {
        let Some(anchor) = self.anchor.take_if(|anchor| anchor.at == visit) else { return false };
        self.decisions.clear();
        let action = Action::Signal(ProcessId::MAIN);
        self.add(signals.then_some(Decision { at: queue.position(), action }));
        let steps = queue.steps_of_each();
        self.add(anchor.decisions.into_iter().map(|mut decision| {
            let before = steps.get(&decision.at.thread).copied().unwrap_or_default();
            decision.at.steps = decision.at.steps.saturating_add(before);
            decision
        }));
        true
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
