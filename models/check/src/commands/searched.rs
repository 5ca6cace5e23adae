//! One scenario's outcomes in the spec, and the strength of a search.

use curfew_corpus::Case;
use curfew_report::suite::style::count;
use curfew_report::{Evidence, Strength};
use curfew_spec::{CutShort, Limits, Outcomes, Spec};

use crate::Engine;
use crate::commands::allowance::Allowance;
use crate::explain::Explainer;

/// One scenario in one dialect, with the outcomes that the spec allows.
pub struct Searched<'a> {
    pub case: &'a Case,
    pub spec: Spec,
    /// What is left beside the outcomes.
    pub allowance: Allowance,
    pub outcomes: Outcomes,
}

impl<'a> Searched<'a> {
    pub fn new(case: &'a Case, spec: Spec, allowance: Allowance) -> Self {
        let outcomes = spec.outcomes(&allowance.for_verdict());
        Self { case, spec, allowance: allowance.holding(outcomes.bytes), outcomes }
    }

    pub fn explainer(&self) -> Explainer<'_> {
        self.explainer_within(self.allowance.for_report())
    }

    pub fn explainer_within(&self, limits: Limits) -> Explainer<'_> {
        Explainer::new(&self.spec, limits).named(&self.case.file.path).allowing(&self.outcomes.set)
    }

    pub fn evidence(&self) -> Evidence {
        evidence("outcomes", self.outcomes.cut_short.as_ref(), self.outcomes.states)
    }
}

/// The evidence of a search of the spec. `what` is what it looked for.
pub fn evidence(what: &str, cut_short: Option<&CutShort>, states: usize) -> Evidence {
    let strength =
        cut_short.map_or(Strength::Exhaustive, |why| Strength::inconclusive(why.to_string()));
    Evidence::new(strength, format!("the spec's {what}, {}", count(states, "state")))
}

/// The evidence of a search of the core.
pub fn core_evidence(engine: Engine, strength: Strength, runs: u64) -> Evidence {
    let executions = match strength {
        Strength::Sampled { .. } => String::new(),
        _ => format!(", {}", count(runs as usize, "execution")),
    };
    Evidence::new(strength, format!("the core, engine {engine}{executions}"))
}
