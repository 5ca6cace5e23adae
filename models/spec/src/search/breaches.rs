//! Holding every execution of the spec to the invariants.

use std::collections::BTreeSet;

use super::simplest::simplest;
use super::{Budget, CutShort, Limits, Moves, Node, Search, Watcher};
use crate::{Breach, Deviation, Event, Execution, Invariants, Line, Rule, Scenario, Spec};

/// What [`Spec::breaches`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Breaches {
    /// One for each rule that some execution breaks.
    pub found: Vec<Breached>,
    /// Why the search is inconclusive, if it is.
    pub cut_short: Option<CutShort>,
    /// How many states it stored.
    pub states: usize,
}

/// An execution of the spec that breaks an invariant.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Breached {
    /// The invariant.
    pub breach: Breach,
    /// The execution, carried on to its end.
    pub execution: Execution,
    /// What the dialect says of it, if it is known to break this rule.
    pub deviation: Option<Deviation>,
}

#[derive(Clone)]
struct Auditor<'a> {
    scenario: &'a Scenario,
    broken: BTreeSet<Rule>,
    /// The notes say whether this one has been broken.
    wanted: Option<Rule>,
}

impl Watcher for Auditor<'_> {
    type Notes = (Invariants, bool);
    /// A thread that lives longer can only break more.
    const QUIET_DEATH: Moves = Moves::Later;

    fn notes(&self) -> Self::Notes {
        (Invariants::new(self.scenario), false)
    }

    fn writing(&self, _: &Self::Notes, _: Line) -> Option<Moves> {
        Some(Moves::Freely)
    }

    fn see(&mut self, node: &mut Node<Self::Notes>, _: usize, event: Event) {
        if let Err(Breach { rule, .. }) = node.notes.0.observe(self.scenario, event) {
            self.broken.insert(rule);
            node.notes.1 |= self.wanted == Some(rule);
        }
    }
}

impl Spec {
    /// Checks the [`Invariants`] on every execution.
    pub fn breaches(&self, limits: &Limits) -> Breaches {
        let mut search = Search::new(self, self.auditor(None), limits.start());
        let mut cut_short = search.explore(|_, _, _| Ok(false)).err();
        let shown = search.watcher.broken.iter().map(|&rule| self.breach_of(rule, limits.start()));
        let found: Vec<_> = shown.flatten().collect();
        if found.len() < search.watcher.broken.len() {
            cut_short.get_or_insert(CutShort::States);
        }
        Breaches { found, cut_short, states: search.states() }
    }

    fn breach_of(&self, rule: Rule, budget: Budget) -> Option<Breached> {
        let mut run = simplest(self, self.auditor(Some(rule)), budget, |node, _| node.notes.1)?;
        run.run_on(|_| true);
        let mut invariants = Invariants::new(self.scenario());
        let mut breaches =
            run.events.iter().filter_map(|&e| invariants.observe(self.scenario(), e).err());
        Some(Breached {
            breach: breaches.find(|breach| breach.rule == rule)?,
            execution: run.into_execution(),
            deviation: self.dialect().deviations().into_iter().find(|stated| stated.rule == rule),
        })
    }

    fn auditor(&self, wanted: Option<Rule>) -> Auditor<'_> {
        Auditor { scenario: self.scenario(), broken: BTreeSet::new(), wanted }
    }
}
