//! The traces in `tests/traces`.

use curfew_spec::{Dialect, Judgement, Limits, Spec, Trace};

/// Judges every trace of a folder, and returns each verdict with where it is from.
fn verdicts(folder: &str) -> Vec<(String, Judgement)> {
    let (corpus, mut verdicts) = (crate::litmus(), Vec::new());
    for (name, json) in crate::files(folder) {
        let file: serde_json::Value = serde_json::from_str(&json).unwrap();
        assert_eq!(file["version"], 1, "{name}");
        for (jvm, traces) in file["traces"].as_object().unwrap() {
            let dialect: Dialect = format!("jdk{jvm}").parse().unwrap();
            let spec = Spec::new(&corpus[&name], dialect).unwrap();
            for text in traces.as_array().unwrap().iter().map(|text| text.as_str().unwrap()) {
                let trace = Trace::parse(spec.scenario(), text).unwrap();
                let verdict = spec.judge(&trace, &Limits::default());
                verdicts.push((format!("{name} on {jvm}: {text:?}"), verdict));
            }
        }
    }
    verdicts
}

#[test]
fn every_trace_that_a_jvm_printed_is_allowed() {
    let mut verdicts = verdicts("traces/recorded");
    assert!(verdicts.len() >= 867);
    verdicts.retain(|(_, verdict)| *verdict != Judgement::Allowed);
    assert!(verdicts.is_empty(), "{verdicts:#?}");
}

#[test]
fn every_impossible_trace_is_refused() {
    let mut verdicts = verdicts("traces/impossible");
    assert!(verdicts.len() >= 259);
    verdicts.retain(|(_, verdict)| !matches!(verdict, Judgement::Refused(at) if at.is_exact));
    assert!(verdicts.is_empty(), "{verdicts:#?}");
}
