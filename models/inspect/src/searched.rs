//! One scenario's outcomes in the spec, and the strength of a search.

use curfew_check::Engine;
use curfew_check::explain::Explainer;
use curfew_corpus::Case;
use curfew_report::suite::style::count;
use curfew_report::{Evidence, Strength};
use curfew_spec::{CutShort, Outcome, Outcomes, Spec};

use crate::allowance::Allowance;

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
        Self { case, spec, allowance: allowance.holding(bytes_of(&outcomes)), outcomes }
    }

    pub fn explainer(&self) -> Explainer<'_> {
        let explainer = Explainer::new(&self.spec, self.allowance.for_report());
        explainer.named(&self.case.file.path).allowing(&self.outcomes.set)
    }

    pub fn evidence(&self) -> Evidence {
        evidence("outcomes", self.outcomes.cut_short.as_ref(), self.outcomes.states)
    }
}

/// About how much memory the outcomes hold, with the slack of their tree and of the allocator.
pub fn bytes_of(outcomes: &Outcomes) -> usize {
    outcomes.set.iter().map(|outcome| 2 * size_of::<Outcome>() + size_of_val(outcome.lines())).sum()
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
