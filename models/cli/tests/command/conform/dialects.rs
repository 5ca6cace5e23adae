//! Real JVMs' recorded traces tell their versions apart.

use std::collections::BTreeSet;

use curfew_spec::{Dialect, Judgement, Limits, Rule, Spec, Trace};
use serde_json::Value;

use super::{corpus, in_repository};

/// The rules by which `dialect` refuses traces that the JDK with this label printed.
fn broken_rules(label: &str, dialect: Dialect) -> BTreeSet<Rule> {
    let mut broken = BTreeSet::new();
    for litmus in corpus().into_iter().filter(|litmus| litmus.scenario.is_for(dialect)) {
        let path = in_repository(&format!("tests/traces/recorded/{}.json", litmus.name));
        // A scenario that is newer than the last recording has no file.
        let Ok(text) = std::fs::read_to_string(path) else { continue };
        let recorded: Value = serde_json::from_str(&text).unwrap();
        let spec = Spec::new(&litmus.scenario, dialect).unwrap();
        for text in recorded["traces"][label].as_array().into_iter().flatten() {
            let trace = Trace::parse(&litmus.scenario, text.as_str().unwrap()).unwrap();
            if let Judgement::Refused(refusal) = spec.judge(&trace, &Limits::default()) {
                broken.insert(refusal.rule);
            }
        }
    }
    broken
}

#[test]
fn jdk_17_fails_as_jdk25_for_the_rules_in_which_they_differ() {
    let broken = broken_rules("17", Dialect::Jdk25);
    assert_eq!(broken, BTreeSet::from([Rule::StartedHook, Rule::Policy]));
}

#[test]
fn each_jdk_is_refused_by_the_dialects_next_to_its_own() {
    for (older, newer, rule) in [
        ("8u112", "8u192", Rule::JoinSurvivesInterrupt),
        ("8u192", "8u472", Rule::FinalizersOnExit),
        ("11", "17", Rule::JoinWaits),
        ("17", "21", Rule::StartedHook),
        ("21", "25", Rule::Policy),
    ] {
        for (printer, judge) in [(older, newer), (newer, older)] {
            let broken = broken_rules(printer, format!("jdk{judge}").parse().unwrap());
            assert!(broken.contains(&rule), "{printer} as jdk{judge} breaks only {broken:?}");
        }
    }
}
