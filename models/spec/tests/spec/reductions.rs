//! No reduction may change an answer: each search is compared with its plain form.

use std::collections::BTreeSet;

use curfew_spec::generate::{Settings, Size};
use curfew_spec::{Dialect, End, Judgement, Limits, Op, Rule, Scenario, Spec, Trace, What};
use proptest::prelude::*;
use proptest::sample::select;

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
fn same_outcomes_and_breaches(spec: &Spec) -> bool {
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
pub fn near_misses(scenario: &Scenario, trace: &Trace, seed: usize) -> Vec<Trace> {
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

/// A scenario in which `main` starts two copies of one crew, so that symmetry has work.
fn with_crews() -> impl Strategy<Value = (Dialect, String)> {
    const LEADERS: &[&str] = &[
        "add H",
        "add H;start H",
        "add H;remove H",
        "lock m;add H",
        "start H;join H",
        "add H;exit 2",
    ];
    const MEMBERS: &[&str] = &["", "await never", "interrupt main", "throw", "lock m", "exit 4"];
    const MAINS: &[&str] = &["", "exit 3", "signal TERM", "interrupt main;exit 0", "lock m;exit 1"];
    let parts = (select(LEADERS), select(MEMBERS), select(MAINS), select(&["", "daemon"]));
    (select(Dialect::ALL), parts).prop_map(|(dialect, (leader, member, main, daemon))| {
        let crew = |n| {
            format!(";thread t{n} {daemon};{leader};thread H;{member}")
                .replace('H', &format!("h{n}"))
        };
        (dialect, format!("thread main;start t1;start t2;{main}{}{}", crew(1), crew(2)))
    })
}

#[test]
fn the_corpus_has_the_outcomes_and_breaches_of_the_plain_search() {
    let corpus = crate::litmus();
    let specs =
        corpus.values().flat_map(|s| s.dialects().into_iter().map(|d| Spec::new(s, d).unwrap()));
    let compared: Vec<_> = specs.map(|spec| same_outcomes_and_breaches(&spec)).collect();
    let too_large = compared.iter().filter(|&&compared| !compared).count();
    assert!(too_large * 20 < compared.len(), "{too_large} of {} were not compared", compared.len());
}

#[test]
fn a_spec_that_keeps_its_states_gives_the_verdicts_of_a_fresh_one() {
    let limits = Limits::default();
    for (seed, &dialect) in (0..24).zip(Dialect::ALL.iter().cycle()) {
        let scenario = Settings::new(dialect, Size::Medium).scenario(seed);
        let kept = Spec::new(&scenario, dialect).unwrap();
        for (seed, (_, real)) in (0..60).filter_map(|seed| kept.walk(seed).ok()).enumerate() {
            for trace in near_misses(&scenario, &real, seed) {
                let fresh = Spec::new(&scenario, dialect).unwrap().allows(&trace, &limits);
                assert_eq!(
                    kept.allows(&trace, &limits),
                    fresh,
                    "{scenario}{}",
                    scenario.show(&trace)
                );
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: crate::config().cases / 8, ..crate::config() })]

    #[test]
    fn like_crews_break_the_rules_that_the_plain_search_finds((dialect, text) in with_crews()) {
        let (spec, limits) = (crate::spec(&text, dialect), Limits::default());
        prop_assert_eq!(broken_rules(&spec, &limits), broken_rules(&spec.unreduced(), &limits));
    }
}

proptest! {
    #![proptest_config(crate::config())]

    #[test]
    fn outcomes_and_breaches_are_those_of_the_plain_search((dialect, text) in cases()) {
        prop_assume!(same_outcomes_and_breaches(&crate::spec(&text, dialect)));
    }

    #[test]
    fn verdicts_are_those_of_the_plain_search((dialect, text) in cases(), seed: u32) {
        let (spec, limits) = (crate::spec(&text, dialect), Limits::default().with_states(3_000));
        let plain = spec.unreduced();
        for seed in [u64::from(seed), u64::from(seed) + 1] {
            let Ok((_, real)) = spec.walk(seed) else { continue };
            prop_assert_eq!(spec.allows(&real, &limits), Ok(true), "{}", spec.scenario().show(&real));
            for trace in near_misses(spec.scenario(), &real, seed as usize) {
                let shown = spec.scenario().show(&trace);
                match (spec.judge(&trace, &limits), plain.judge(&trace, &limits)) {
                    (_, Judgement::Inconclusive(_)) | (Judgement::Allowed, Judgement::Allowed) => {}
                    (Judgement::Refused(ours), Judgement::Refused(theirs)) if theirs.is_exact => {
                        let place = (ours.index, ours.allowed);
                        prop_assert_eq!(place, (theirs.index, theirs.allowed), "{}", shown);
                    }
                    (Judgement::Refused(_), Judgement::Refused(_)) => {}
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
            let mut trace = Trace { lines: vec![], left: spec.scenario().files_at_start(), end: End::Hang };
            for event in &witness.events {
                match event.what {
                    What::Wrote(line) => trace.lines.push(line),
                    What::Effect(line) => {
                        if let Some(Op::Create(file)) = spec.scenario().op(line) {
                            trace.left.retain(|&left| left != file);
                            trace.left.push(file);
                        }
                    }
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
