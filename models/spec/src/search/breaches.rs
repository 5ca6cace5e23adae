//! Holding every execution of the spec to the invariants.

use std::collections::BTreeSet;

use super::simplest::simplest;
use super::symmetry::Symmetry;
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
    symmetry: Symmetry,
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

    fn canonicalise(&self, node: &mut Node<Self::Notes>) {
        self.symmetry.canonicalise(&mut node.state, &mut node.notes.0);
    }
}

impl Spec {
    /// Checks the [`Invariants`] on every execution.
    pub fn breaches(&self, limits: &Limits) -> Breaches {
        let symmetry = self.facts.as_ref().map(|_| Symmetry::new(self.scenario()));
        let auditor = Auditor { symmetry: symmetry.unwrap_or_default(), ..self.auditor(None) };
        let mut search = Search::new(self, auditor, limits.start());
        let mut cut_short = search.explore(|_, _, _| Ok(false)).err();
        let mut found = Vec::new();
        for &rule in &search.watcher.broken {
            match self.breach_of(rule, limits.start()) {
                Ok(breached) => found.push(breached),
                Err(why) => cut_short = cut_short.or(Some(why)),
            }
        }
        Breaches { found, cut_short, states: search.states() }
    }

    /// Searches again, since an execution cannot be read off states whose threads were swapped.
    fn breach_of(&self, rule: Rule, budget: Budget) -> Result<Breached, CutShort> {
        let run = simplest(self, self.auditor(Some(rule)), budget, |node, _| node.notes.1)?;
        let mut run = run.expect("the first search met the breach");
        run.run_on(|_| true);
        let mut invariants = Invariants::new(self.scenario());
        let mut breaches =
            run.events.iter().filter_map(|&e| invariants.observe(self.scenario(), e).err());
        Ok(Breached {
            breach: breaches.find(|breach| breach.rule == rule).expect("the execution has it"),
            execution: run.into_execution(),
            deviation: self.dialect().deviations().into_iter().find(|stated| stated.rule == rule),
        })
    }

    fn auditor(&self, wanted: Option<Rule>) -> Auditor<'_> {
        let (broken, symmetry) = Default::default();
        Auditor { scenario: self.scenario(), broken, wanted, symmetry }
    }
}
