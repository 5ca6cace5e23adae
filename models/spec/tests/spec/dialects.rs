//! How the dialects relate, on generated scenarios.

use curfew_spec::generate::{Feature, Settings, Size};
use curfew_spec::{Dialect, Limits, Spec};
use proptest::prelude::*;
use proptest::sample::select;

proptest! {
    #![proptest_config(crate::config())]

    #[test]
    fn every_curfew_outcome_is_a_jdk25_outcome(
        text in [Feature::Slots, Feature::Files, Feature::Finalizers, Feature::Policy]
            .into_iter()
            .fold(Settings::new(Dialect::Jdk25, Size::Medium), Settings::without)
            .strategy()
            .prop_map(|scenario| scenario.to_string())
    ) {
        let [ours, theirs] = [Dialect::Curfew, Dialect::Jdk25]
            .map(|dialect| crate::spec(&text, dialect).outcomes(&Limits::default()));
        prop_assert!(ours.is_complete() && theirs.is_complete());
        prop_assert_eq!(ours.set.difference(&theirs.set).next(), None);
    }

    #[test]
    fn no_dialect_breaks_a_rule_without_saying_so(dialect in select(Dialect::ALL), seed: u64) {
        let scenario = Settings::new(dialect, Size::Medium).scenario(seed);
        let breaches = Spec::new(&scenario, dialect).unwrap().breaches(&Limits::default());
        prop_assert_eq!(breaches.cut_short, None);
        for found in breaches.found {
            prop_assert!(found.deviation.is_some(), "{:?} in\n{}", found.breach, scenario);
        }
    }
}
