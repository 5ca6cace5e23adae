//! The corpus, in every dialect that each scenario is for.

use curfew_spec::{Finding, Limits, Spec};

#[test]
fn every_expectation_holds_and_every_breach_is_a_stated_deviation() {
    let (limits, mut faults) = (Limits::default(), Vec::new());
    for (name, scenario) in crate::litmus() {
        for dialect in scenario.dialects() {
            let spec = Spec::new(&scenario, dialect).unwrap();
            let (outcomes, breaches) = (spec.outcomes(&limits), spec.breaches(&limits));
            let mut fault = |what: String| faults.push(format!("{name} in {dialect}: {what}"));
            outcomes.cut_short.or(breaches.cut_short).inspect(|why| fault(why.to_string()));
            for expectation in scenario.expectations().iter().filter(|e| e.applies_to(dialect)) {
                if expectation.evaluate(&outcomes.set, true) != Finding::Holds {
                    fault(scenario.show(expectation));
                }
            }
            for unstated in breaches.found.iter().filter(|found| found.deviation.is_none()) {
                fault(unstated.breach.reason.clone());
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
