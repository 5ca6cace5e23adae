//! Limits, bounds, witnesses and walks.

use std::collections::BTreeSet;
use std::time::Duration;

use curfew_spec::{CutShort, Dialect, End, Judgement, Limits, What};

const RACE: &str = "thread main; start t; exit 3; thread t; add h; thread h; mark";

#[test]
fn a_search_that_reaches_a_limit_says_which() {
    let (spec, all) = (crate::spec(RACE, Dialect::Jdk17), Limits::default());
    let trace = crate::trace(&spec, "main 1 ok; h 1 ok; end exit 3");
    let limits = [
        (all.with_states(1), CutShort::States),
        (all.with_memory(100), CutShort::Memory),
        (all.with_time(Duration::ZERO), CutShort::Time),
    ];
    for (limits, why) in limits {
        assert_eq!(spec.outcomes(&limits).cut_short, Some(why));
        assert_eq!(spec.breaches(&limits).cut_short, Some(why));
        assert_eq!(spec.judge(&trace, &limits), Judgement::Inconclusive(why));
        assert!(spec.witness(&trace.outcome(), &limits).is_none());
    }
    assert_eq!(spec.judge(&trace, &all.with_time(Duration::MAX)), Judgement::Allowed);
}

#[test]
fn a_scenario_without_end_is_inconclusive_and_no_hang() {
    let signals = format!("thread main{}; await never", "; signal TERM".repeat(256));
    let cases = [
        (
            "thread main; slot 0 r; exit 0; routine r; mark; exit 1",
            Dialect::Jdk17,
            CutShort::Nesting,
        ),
        (
            "thread main; finalizers-on-exit on; finalizer r; routine r; finalizer r",
            Dialect::Curfew,
            CutShort::Renewals,
        ),
        (&signals, Dialect::Android, CutShort::HiddenThreads),
    ];
    for (text, dialect, why) in cases {
        let outcomes = crate::spec(text, dialect).outcomes(&Limits::default());
        assert_eq!(outcomes.cut_short, Some(why));
        assert!(outcomes.set.iter().all(|outcome| outcome.end() != End::Hang));
    }
}

#[test]
fn three_nested_sequences_are_judged_and_a_fourth_is_not() {
    let spec =
        crate::spec("thread main; slot 0 r; exit 0; routine r; mark; exit 1", Dialect::Jdk17);
    let allows = |passes| {
        let trace =
            crate::trace(&spec, &format!("main 1 ok;{} end exit 1", "r 1 ok;".repeat(passes)));
        spec.allows(&trace, &Limits::default())
    };
    assert_eq!([2, 3].map(allows), [Ok(false), Err(CutShort::Nesting)]);
    assert_eq!(spec.walk(0).err(), Some(CutShort::Nesting));
}

#[test]
fn a_witness_has_the_fewest_switches() {
    let spec = crate::spec(RACE, Dialect::Curfew);
    let turns = |trace| {
        let witness = spec.witness(&crate::trace(&spec, trace).outcome(), &Limits::default())?;
        let mut turns: Vec<_> =
            witness.events.iter().map(|e| spec.scenario().show(&e.who)).collect();
        turns.dedup();
        Some(turns.join(" "))
    };
    assert_eq!(turns("main 1 ok; end exit 3").unwrap(), "main");
    assert_eq!(turns("main 1 ok; t 1 in-progress; end exit 3").unwrap(), "main t main");
    assert_eq!(turns("main 1 ok; t 1 ok; h 1 ok; end exit 3").unwrap(), "main t main h main");
    assert_eq!(turns("main 1 ok; t 1 ok; end exit 3"), None);
}

#[test]
fn a_hang_says_who_waits_for_whom() {
    let spec = crate::spec("thread main; add h; lock m; exit 0; thread h; lock m", Dialect::Jdk21);
    let trace = crate::trace(&spec, "main 1 ok; main 2 ok; end hang");
    let scenario = spec.scenario();
    let waits = spec.explain(&trace, &Limits::default()).unwrap().waits.into_iter().map(|wait| {
        let (who, holder) = (scenario.show(&wait.who), scenario.show(&wait.holder.unwrap()));
        format!("{who} at {}: {}, {holder}", wait.at.unwrap().1, scenario.show(&wait.on))
    });
    assert_eq!(
        Vec::from_iter(waits),
        ["main at 3: the end of hook h, h", "h at 1: monitor m, main"]
    );
}

#[test]
fn a_refused_trace_is_explained_as_far_as_it_can_be() {
    let spec = crate::spec(RACE, Dialect::Curfew);
    let trace = crate::trace(&spec, "main 1 ok; t 1 in-progress; h 1 ok; end exit 3");
    let events = spec.explain(&trace, &Limits::default()).unwrap().events.into_iter();
    let lines =
        events.filter_map(|e| if let What::Wrote(line) = e.what { Some(line) } else { None });
    assert_eq!(Vec::from_iter(lines), trace.lines[..2]);
}

#[test]
fn walks_repeat_and_reach_every_outcome_of_a_small_race() {
    let spec = crate::spec(RACE, Dialect::Jdk25);
    let walks = || (0..300).map(|seed| spec.walk(seed).unwrap().1).collect::<Vec<_>>();
    assert_eq!(walks(), walks());
    let reached: BTreeSet<_> = walks().iter().map(|trace| trace.outcome()).collect();
    assert_eq!(reached, spec.outcomes(&Limits::default()).set);
}

#[test]
fn an_execution_lists_the_steps_that_have_no_event() {
    use curfew_spec::Action::*;

    let spec = crate::spec("thread main; add h; exit 0; thread h", Dialect::Jdk17);
    let (scenario, limits) = (spec.scenario(), Limits::default());
    let outcome = spec.outcomes(&limits).set.pop_first().unwrap();
    let (line, hook) = (outcome.lines()[0], scenario.threads().nth(1).unwrap());
    let steps = spec.witness(&outcome, &limits).unwrap().steps;
    let of_main = steps.iter().filter(|step| step.who == steps[0].who).map(|step| step.action);
    let expected = [
        &[Check, Claim, Effect(line), Write(line), Call, Enter, TakeMonitor, ReachSlot, ReachSlot]
            [..],
        &[TakeHooks, StartHook(hook), JoinHook, TakeHooks],
        &[ReachSlot; 8],
        &[FinishSlots, End],
    ];
    // Whether the hook is still alive when the join begins is the witness's choice.
    assert_eq!(Vec::from_iter(of_main.filter(|&action| action != BeginJoin)), expected.concat());
}
