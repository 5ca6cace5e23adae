//! The core against the spec, and the engines against each other, on generated scenarios.

use std::collections::BTreeSet;

use curfew_check::{Agreement, Config, Core, Engine, Method, check_core};
use curfew_spec::generate::{Settings, Size};
use curfew_spec::{Dialect, Judgement, Outcome, Scenario, Spec};
use proptest::prelude::*;

use crate::seeded;

fn scenarios(size: Size) -> impl Strategy<Value = Scenario> {
    Settings::new(Dialect::Curfew, size).strategy()
}

fn spec_of(scenario: &Scenario) -> Spec {
    Spec::new(scenario, Dialect::Curfew).unwrap()
}

/// The core's outcomes, if a search of limited length finds them all.
fn all_outcomes(core: &Core, method: Method) -> Option<BTreeSet<Outcome>> {
    let found = core.explore(method, &Config { max_runs: 2_000, ..Config::default() });
    assert!(found.faulty.is_none(), "{:?}", found.faulty.map(|execution| execution.fault));
    found.strength.is_exhaustive().then(|| found.outcomes.into_keys().collect())
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_core_has_exactly_the_outcomes_of_the_spec(scenario in scenarios(Size::Small)) {
        let spec = spec_of(&scenario);
        let allowed = spec.outcomes(&Default::default());
        prop_assert!(allowed.is_complete());
        let (limits, sampling) = Default::default();
        match check_core("generated", &spec, &allowed.set, Engine::Exhaustive, &limits, sampling).agreement {
            Agreement::Equal => {}
            Agreement::Violation { report, .. } => prop_assert!(false, "{report}\n{scenario}"),
            other => prop_assert!(false, "{other:?}\n{scenario}"),
        }
    }

    #[test]
    fn the_spec_allows_each_sampled_trace_and_its_token_replays_it(
        scenario in scenarios(Size::Large),
        seed: u64,
    ) {
        let (spec, core) = (spec_of(&scenario), Core::new(&scenario));
        for execution in core.sample(seed, 5).unwrap() {
            prop_assert!(execution.fault.is_none(), "{:?}\n{scenario}", execution.fault);
            let verdict = spec.judge(&execution.trace, &Default::default());
            prop_assert!(matches!(verdict, Judgement::Allowed), "{verdict:?}\n{scenario}");
            let token = execution.token.to_string().parse().unwrap();
            prop_assert_eq!(core.replay(&token).unwrap().events, execution.events);
        }
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn pruning_states_changes_no_outcome_set(scenario in scenarios(Size::Tiny)) {
        let core = Core::new(&scenario);
        let plain = all_outcomes(&core, Method::Unpruned);
        prop_assume!(plain.is_some());
        prop_assert_eq!(all_outcomes(&core, Method::Exhaustive), plain, "{}", scenario);
    }

    #[test]
    fn skipping_empty_slots_changes_no_outcome_set(scenario in scenarios(Size::Tiny)) {
        let (core, limits) = (Core::new(&scenario), Config { late_slots: true, ..Config::default() });
        let every_slot = core.explore(Method::Exhaustive, &limits).outcomes;
        let skipping = core.explore(Method::Exhaustive, &Config::default()).outcomes;
        prop_assert!(skipping.keys().eq(every_slot.keys()), "{scenario}");
    }

    #[test]
    fn loom_finds_what_the_exhaustive_engine_does(scenario in scenarios(Size::Tiny)) {
        let core = Core::new(&scenario);
        let under_loom = all_outcomes(&core, Method::Loom(None));
        prop_assume!(under_loom.is_some());
        prop_assert_eq!(all_outcomes(&core, Method::Exhaustive), under_loom, "{}", scenario);
    }
}
