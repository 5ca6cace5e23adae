//! Any text is refused with a place inside it, or is a scenario that prints, parses back and runs.

#![no_main]

use curfew_spec::{Limits, Scenario, Spec};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    match Scenario::parse(&text) {
        Ok(scenario) => accepted(&scenario),
        Err(error) => assert!(text.get(error.span.clone()).is_some(), "{error:?}"),
    }
});

fn accepted(scenario: &Scenario) {
    let printed = scenario.to_string();
    let again = Scenario::parse(&printed).expect("what is printed parses");
    assert_eq!(again.to_string(), printed);
    assert!(again.ops().eq(scenario.ops()));
    assert!(scenario.normalised().ops().eq(scenario.ops()));
    // The generator never makes some of what the parser accepts, so the spec meets it here.
    let dialects = scenario.dialects();
    if let Some(&dialect) = dialects.get(printed.len() % dialects.len().max(1)) {
        let spec = Spec::new(scenario, dialect).expect("the scenario is for this dialect");
        spec.outcomes(&Limits::default().with_states(50));
    }
}
