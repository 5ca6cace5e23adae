//! No reduction may change an answer: each search is compared with its plain form.

use std::collections::BTreeSet;

use curfew_spec::generate::{Settings, Size};
use curfew_spec::{Dialect, End, Limits, Rule, Scenario, Spec, Trace, Verdict, What};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer or another run.
pub fn config() -> ProptestConfig {
    let config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    let is_unset = config.rng_seed == RngSeed::Random;
    ProptestConfig {
        rng_seed: if is_unset { RngSeed::Fixed(1) } else { config.rng_seed },
        ..config
    }
}

/// A scenario's text, which reads better in a failure than its structure does.
fn cases() -> impl Strategy<Value = (Dialect, String)> {
    (select(Dialect::ALL), select(&[Size::Small, Size::Medium])).prop_flat_map(|(dialect, size)| {
        Settings::new(dialect, size).strategy().prop_map(move |s| (dialect, s.to_string()))
    })
}

fn broken_rules(spec: &Spec, limits: &Limits) -> Option<BTreeSet<Rule>> {
    let breaches = spec.breaches(limits);
    breaches.cut_short.is_none().then(|| breaches.found.iter().map(|b| b.breach.rule).collect())
}

/// Says whether the plain search was small enough to compare with.
pub fn same_outcomes_and_breaches(spec: &Spec) -> bool {
    let (plain, limits) = (spec.unreduced(), Limits::default().with_states(30_000));
    let all = plain.outcomes(&limits);
    if all.is_complete() {
        let reduced = spec.outcomes(&limits);
        let differing = reduced.set.symmetric_difference(&all.set);
        let shown: Vec<_> =
            differing.map(|o| (all.set.contains(o), spec.scenario().show(o))).collect();
        assert!(reduced.is_complete() && shown.is_empty(), "{shown:?} in\n{}", spec.scenario());
        if let Some(rules) = broken_rules(&plain, &limits) {
            assert_eq!(broken_rules(spec, &limits), Some(rules), "{}", spec.scenario());
        }
    }
    all.is_complete()
}

/// A real trace, and some that are one edit away from it.
fn near_misses(scenario: &Scenario, trace: &Trace, seed: usize) -> Vec<Trace> {
    let mut traces = vec![trace.clone(); 8];
    traces[1].end = End::Hang;
    traces[2].end = End::Exit([0, 1, 3, 143][seed % 4]);
    traces[3].left = scenario.files().filter(|file| !trace.left.contains(file)).collect();
    if let Some(at) = seed.checked_rem(trace.lines.len()) {
        let replies = scenario.op(trace.lines[at]).unwrap().replies();
        traces[4].lines[at].reply = replies[seed / 7 % replies.len()];
        traces[5].lines.swap(at, at.saturating_sub(1));
        traces[6].lines.remove(at);
        traces[7].lines.truncate(at);
    }
    traces.dedup();
    traces
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn outcomes_and_breaches_are_those_of_the_plain_search((dialect, text) in cases()) {
        same_outcomes_and_breaches(&crate::spec(&text, dialect));
    }

    #[test]
    fn verdicts_are_those_of_the_plain_search((dialect, text) in cases(), seed: u32) {
        let (spec, limits) = (crate::spec(&text, dialect), Limits::default().with_states(30_000));
        let plain = spec.unreduced();
        for seed in (0..3).map(|n| u64::from(seed) + n) {
            let Ok((_, real)) = spec.walk(seed) else { continue };
            prop_assert_eq!(spec.allows(&real, &limits), Ok(true), "{}", spec.scenario().show(&real));
            for trace in near_misses(spec.scenario(), &real, seed as usize) {
                let shown = spec.scenario().show(&trace);
                match (spec.judge(&trace, &limits), plain.judge(&trace, &limits)) {
                    (_, Verdict::Inconclusive(_)) | (Verdict::Allowed, Verdict::Allowed) => {}
                    (Verdict::Refused(ours), Verdict::Refused(theirs)) if theirs.is_exact => {
                        let place = (ours.index, ours.allowed);
                        prop_assert_eq!(place, (theirs.index, theirs.allowed), "{}", shown);
                    }
                    (Verdict::Refused(_), Verdict::Refused(_)) => {}
                    verdicts => prop_assert!(false, "{verdicts:?} on\n{shown}"),
                }
            }
        }
    }

    #[test]
    fn every_outcome_has_a_witness_that_has_it((dialect, text) in cases()) {
        let (spec, limits) = (crate::spec(&text, dialect), Limits::default());
        let outcomes = spec.outcomes(&limits).set;
        for outcome in outcomes.iter().step_by(outcomes.len() / 4 + 1) {
            let witness = spec.witness(outcome, &limits).expect("the outcome is the spec's");
            let mut trace = Trace { lines: vec![], left: spec.scenario().files().collect(), end: End::Hang };
            for event in &witness.events {
                match event.what {
                    What::Wrote(line) => trace.lines.push(line),
                    What::Deleted(file) => trace.left.retain(|&left| left != file),
                    What::Ended(end, _) => trace.end = end,
                    _ => {}
                }
            }
            prop_assert_eq!(&trace.outcome(), outcome);
            prop_assert_eq!(spec.allows(&trace, &limits), Ok(true));
            prop_assert_eq!(witness.waits.is_empty(), trace.end != End::Hang);
        }
    }
}
