//! Any bytes are a scenario and a schedule. The core keeps the invariants, the spec allows its
//! trace, and its token replays it.

#![no_main]

use curfew_check::Core;
use curfew_spec::generate::{Settings, Size};
use curfew_spec::{Dialect, Limits, Spec};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The first byte says how many of the rest spell the scenario.
    let Some((&length, rest)) = bytes.split_first() else { return };
    let (spelling, choices) = rest.split_at(rest.len().min(length.into()));
    let scenario = Settings::new(Dialect::Curfew, Size::Medium).scenario_from_bytes(spelling);

    let core = Core::new(&scenario);
    let run = core.run_choices(choices).expect("every execution ends");
    let shown = || format!("\n{scenario}\n{}\ntoken {}", scenario.show(&run.trace), run.token);
    assert!(run.fault.is_none(), "{:?}{}", run.fault, shown());

    let spec = Spec::new(&scenario, Dialect::Curfew).expect("curfew models every form");
    let allowed = spec.allows(&run.trace, &Limits::default()).expect("the scenario is small");
    assert!(allowed, "the spec refuses this trace{}", shown());

    let again = core.replay(&run.token).expect("its own token fits");
    assert!(again.events == run.events, "the replay differs{}", shown());
});
