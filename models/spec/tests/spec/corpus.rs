//! The corpus, in every dialect that each scenario is for.

use std::collections::BTreeSet;

use curfew_spec::{Finding, Limits, Rule, Spec};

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

#[test]
fn every_rule_has_a_scenario() {
    let shown: BTreeSet<Rule> = crate::litmus().values().flat_map(|s| s.rules().to_vec()).collect();
    let unshown: Vec<_> = Rule::ALL.iter().filter(|rule| !shown.contains(rule)).collect();
    assert!(unshown.is_empty(), "no scenario names {unshown:?}");
}

#[test]
fn every_scenario_says_what_it_shows_and_expects_something_in_each_of_its_dialects() {
    let mut faults = Vec::new();
    for (name, scenario) in crate::litmus() {
        assert!(!scenario.description().is_empty(), "{name} has no opening comment");
        assert!(!scenario.dialects().is_empty(), "{name} is for no dialect");
        let mut unexpecting = scenario.dialects();
        unexpecting.retain(|&d| !scenario.expectations().iter().any(|e| e.applies_to(d)));
        faults.extend(unexpecting.iter().map(|d| format!("{name} expects nothing in {d}")));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn every_case_that_was_recorded_on_a_jvm_is_there_under_a_name_of_its_own() {
    let (corpus, recorded) = (crate::litmus(), crate::files("traces/recorded"));
    assert_eq!(corpus.len(), crate::files("litmus").len(), "two scenarios share a name");
    assert!(recorded.len() >= 84 && corpus.len() >= 120);
    for (name, _) in recorded {
        assert!(corpus.contains_key(&name), "{name} has no scenario");
    }
}
