//! stateright's breadth-first search, on the spec's step function with no reduction.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use curfew_spec::{End, Finding, Invariants, Line, Outcome, Spec, State, What};
use stateright::{Checker, Model, Property};

use crate::Question;

#[derive(Clone, Debug, PartialEq, Hash)]
struct Node {
    state: State,
    invariants: Invariants,
    is_lawful: bool,
    /// Sorted, and empty if the outcomes are not asked for.
    lines: Vec<Line>,
}

struct Unreduced {
    spec: Spec,
    question: Question,
    outcomes: Arc<Mutex<BTreeSet<Outcome>>>,
}

impl Model for Unreduced {
    type State = Node;
    /// An action is its own result, so no step is computed twice.
    type Action = Node;

    fn init_states(&self) -> Vec<Node> {
        let (state, invariants) = (self.spec.start(), Invariants::new(self.spec.scenario()));
        vec![Node { state, invariants, is_lawful: true, lines: Vec::new() }]
    }

    fn actions(&self, from: &Node, actions: &mut Vec<Node>) {
        let (scenario, lists) = (self.spec.scenario(), self.question == Question::Verdict);
        self.spec.successors(&from.state, |state, events| {
            let (invariants, lines) = (from.invariants.clone(), from.lines.clone());
            let mut node = Node { state, invariants, is_lawful: true, lines };
            for &event in events {
                node.is_lawful &= node.invariants.observe(scenario, event).is_ok();
                if let (What::Wrote(line), true) = (event.what, lists) {
                    node.lines.insert(node.lines.partition_point(|&other| other < line), line);
                }
            }
            actions.push(node);
        });
        if lists && actions.is_empty() && from.state.beyond().is_none() {
            let (left, end) = (from.state.left(scenario), from.state.end().unwrap_or(End::Hang));
            self.outcomes.lock().unwrap().insert(Outcome::new(from.lines.clone(), left, end));
        }
    }

    fn next_state(&self, _: &Node, action: Node) -> Option<Node> {
        Some(action)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::always("the invariants hold", |_, node: &Node| node.is_lawful)]
    }
}

/// The outcomes, if they are asked for, and the number of states.
pub fn search(spec: &Spec, question: Question) -> Result<(BTreeSet<Outcome>, usize)> {
    let found = Arc::<Mutex<BTreeSet<Outcome>>>::default();
    let model = Unreduced { spec: spec.clone(), question, outcomes: Arc::clone(&found) };
    let checker = model.checker().threads(1).spawn_bfs().join();
    ensure!(checker.discoveries().is_empty(), "stateright finds an invariant broken");
    let outcomes = std::mem::take(&mut *found.lock().unwrap());
    let mut findings = spec.scenario().expectations().iter().map(|e| e.evaluate(&outcomes, true));
    ensure!(
        question != Question::Verdict || findings.all(|f| f == Finding::Holds),
        "an expectation fails"
    );
    drop(findings);
    Ok((outcomes, checker.unique_state_count()))
}
