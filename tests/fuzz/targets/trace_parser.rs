//! Any text is refused with a place inside it, or is a trace that prints, parses back and is judged.

#![no_main]

use std::sync::LazyLock;

use curfew_spec::{Dialect, Judgement, Limits, Scenario, Spec, Trace};

/// It can print every kind of line. `traces/` holds traces of it to start from.
const SCENARIO: &str = "
    thread main
      handler t r
      delete-on-exit f
      delete-on-exit g
      add h
      start t
      exit 3
    thread t
      remove h
      throw
    thread h
      signal KILL
      join t
    routine r
      await never";

static SPECS: LazyLock<[Spec; 2]> = LazyLock::new(|| {
    let scenario = Scenario::parse(SCENARIO).unwrap();
    [Dialect::Curfew, Dialect::Jdk17].map(|dialect| Spec::new(&scenario, dialect).unwrap())
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let spec = &SPECS[bytes.len() % SPECS.len()];
    match Trace::parse(spec.scenario(), &text) {
        Ok(trace) => accepted(spec, &trace),
        Err(error) => assert!(text.get(error.span.clone()).is_some(), "{error:?}"),
    }
});

fn accepted(spec: &Spec, trace: &Trace) {
    let (scenario, limits) = (spec.scenario(), Limits::default());
    let printed = scenario.show(trace);
    let again = Trace::parse(scenario, &printed).expect("what is printed parses");
    assert_eq!(scenario.show(&again), printed);
    let allowed = spec.allows(trace, &limits).expect("the scenario is small");
    match spec.judge(trace, &limits) {
        Judgement::Refused(refusal) => {
            assert!(!allowed);
            assert_eq!(trace.items(scenario)[refusal.index], refusal.item);
        }
        verdict => assert!(allowed && matches!(verdict, Judgement::Allowed)),
    }
}
