//! Holding every execution of the spec to the invariants.

use std::collections::{BTreeMap, BTreeSet};

use super::commute::Moves;
use super::simplest::simplest;
use super::space::Space;
use super::stepper::Stepper;
use super::symmetry::Symmetry;
use super::watcher::{Node, Watcher};
use crate::budget::{CutShort, Limits};
use crate::dialect::{Deviation, Dialect};
use crate::event::Event;
use crate::execution::Execution;
use crate::heap::OnHeap;
use crate::invariants::{Breach, Invariants};
use crate::line::Line;
use crate::rule::Rule;
use crate::scenario::Scenario;

/// What [`Spec::breaches`](crate::Spec::breaches) found.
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

/// What is remembered of one execution.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Audit {
    invariants: Invariants,
    broke_wanted_rule: bool,
}

impl OnHeap for Audit {
    fn heap_bytes(&self) -> usize {
        self.invariants.heap_bytes()
    }
}

#[derive(Clone)]
struct Auditor<'a> {
    scenario: &'a Scenario,
    broken: BTreeSet<Rule>,
    /// The rule whose breach is looked for, if it is only one.
    wanted: Option<Rule>,
    symmetry: Symmetry,
}

impl Watcher for Auditor<'_> {
    type Notes = Audit;
    /// A thread that lives longer can only break more.
    const QUIET_DEATH: Moves = Moves::Later;

    fn notes(&self) -> Self::Notes {
        Audit { invariants: Invariants::new(self.scenario), broke_wanted_rule: false }
    }

    fn writing(&self, _: &Self::Notes, _: Line) -> Option<Moves> {
        Some(Moves::Freely)
    }

    fn see(&mut self, node: &mut Node<Self::Notes>, _: usize, event: Event) {
        if let Err(Breach { rule, .. }) = node.notes.invariants.observe(self.scenario, event) {
            self.broken.insert(rule);
            if self.wanted == Some(rule) {
                node.notes.broke_wanted_rule = true;
            }
        }
    }

    fn canonicalise(&self, node: &mut Node<Self::Notes>) {
        self.symmetry.canonicalise(&mut node.state, &mut node.notes.invariants);
    }
}

impl<'a> Auditor<'a> {
    fn new(scenario: &'a Scenario, wanted: Option<Rule>) -> Self {
        Auditor { scenario, broken: BTreeSet::new(), wanted, symmetry: Symmetry::default() }
    }
}

pub(crate) fn breaches(space: &Space, dialect: Dialect, limits: &Limits) -> Breaches {
    let (scenario, limits) = (&space.machine.scenario, limits.started());
    let mut auditor = Auditor::new(scenario, None);
    if space.is_reduced() {
        auditor.symmetry = Symmetry::new(scenario);
    }

    // A breach gets its execution as soon as it is met, so that it is kept if time then runs out.
    let mut shown: BTreeMap<Rule, Result<Breached, CutShort>> = BTreeMap::new();
    let mut search = Stepper::new(space, auditor, &limits);
    let searched = search.explore(|search, node, _| {
        if search.watcher.broken.len() > shown.len() {
            for &rule in &search.watcher.broken {
                let limits = limits.holding(search.bytes(node));
                shown.entry(rule).or_insert_with(|| show(space, dialect, rule, &limits));
                search.collected_bytes = shown.values().flatten().map(Breached::bytes).sum();
            }
        }
        Ok(false)
    });
    let (states, broken) = (search.states(), std::mem::take(&mut search.watcher.broken));
    let limits = limits.holding(search.collected_bytes);
    drop(search);

    let mut breaches = Breaches { found: Vec::new(), cut_short: searched.err(), states };
    for rule in broken {
        let breached = match shown.remove(&rule) {
            // There is more memory now.
            None | Some(Err(CutShort::Memory)) => {
                let found_bytes = breaches.found.iter().map(Breached::bytes).sum();
                show(space, dialect, rule, &limits.holding(found_bytes))
            }
            Some(breached) => breached,
        };
        match breached {
            Ok(breached) => breaches.found.push(breached),
            Err(why) => breaches.cut_short = breaches.cut_short.or(Some(why)),
        }
    }
    breaches
}

impl Breached {
    fn bytes(&self) -> usize {
        self.execution.events.heap_bytes() + self.execution.steps.heap_bytes()
    }
}

/// Searches again, since an execution cannot be read off states whose threads were swapped.
fn show(
    space: &Space,
    dialect: Dialect,
    rule: Rule,
    limits: &Limits,
) -> Result<Breached, CutShort> {
    let scenario = &space.machine.scenario;
    let run = simplest(space, Auditor::new(scenario, Some(rule)), limits, |node, _| {
        node.notes.broke_wanted_rule
    })?;
    let mut run = run.expect("the first search met the breach");
    run.run_on(limits, |_| true)?;
    let mut invariants = Invariants::new(scenario);
    let mut breaches =
        run.events.iter().filter_map(|&event| invariants.observe(scenario, event).err());
    Ok(Breached {
        breach: breaches.find(|breach| breach.rule == rule).expect("the execution has it"),
        execution: run.into_execution(),
        deviation: dialect.deviations().into_iter().find(|stated| stated.rule == rule),
    })
}
