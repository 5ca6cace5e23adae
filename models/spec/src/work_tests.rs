//! Tests of how much work the searches do, counted in steps and not by a clock.

use std::cell::Cell;

use crate::budget::{CutShort, Limits, Pace};
use crate::dialect::Dialect;
use crate::judge::Judgement;
use crate::line::End;
use crate::machine::STEPS_TRIED;
use crate::scenario::Scenario;
use crate::spec::Spec;
use crate::trace::Trace;

thread_local! {
    static CANCEL_AT_STEP: Cell<usize> = const { Cell::new(0) };
}

/// Steps that a call takes past the one at which it is cancelled, if it gets so far.
fn overrun(cancel_at: usize, call: impl FnOnce(&Limits)) -> Option<usize> {
    STEPS_TRIED.set(0);
    CANCEL_AT_STEP.set(cancel_at);
    let limits = Limits::default().with_memory(16 << 20);
    call(&limits.with_cancel(|| STEPS_TRIED.get() >= CANCEL_AT_STEP.get()));
    STEPS_TRIED.get().checked_sub(cancel_at)
}

fn spec(text: &str) -> Spec {
    Spec::new(&Scenario::parse(&text.replace(';', "\n")).unwrap(), Dialect::Curfew).unwrap()
}

fn each(count: usize, text: &str) -> String {
    (0..count)
        .map(|n| text.replace('N', &n.to_string()).replace('M', &(n + 1).to_string()))
        .collect()
}

/// Long without a choice, long after the first step, wide, and long after a breach of the spec's.
fn heavy_specs() -> Vec<Spec> {
    let (finalizers, marks) = (each(100, "finalizer r;"), each(100, "mark;"));
    let ring = each(12, "thread dN daemon; set fN; get fM;");
    let window = format!(
        "thread main; add h; slot 0 s; exit 0; routine s; remove h; {}; thread h",
        each(4000, "mark;")
    );
    let window = Scenario::parse(&window.replace(';', "\n")).unwrap();
    vec![
        spec(&format!("thread main; finalizers-on-exit on; {finalizers} routine r; {marks}")),
        spec(&format!("thread main; {}", each(4096, "request-exit 3;"))),
        spec(&format!("thread main; {} {ring}", each(12, "start dN;"))),
        Spec::new(&window, Dialect::Jdk17).unwrap(),
    ]
}

#[test]
fn every_call_stops_soon_after_it_is_cancelled() {
    // A call may finish a few brief parts, each of which gets the grace of one check.
    const MAX_STEPS_LATE: usize = 4 * Pace::WORK_BETWEEN_CHECKS;
    let mut cancelled = [0; 7];
    for spec in heavy_specs() {
        let (_, allowed) = spec.walk(1).unwrap();
        let refused = Trace { end: End::Exit(99), ..allowed.clone() };
        let calls: [&dyn Fn(&Limits); 7] = [
            &|limits| drop(spec.outcomes(limits)),
            &|limits| drop(spec.breaches(limits)),
            &|limits| drop(spec.witness(&allowed.outcome(), limits)),
            &|limits| drop(spec.judge(&allowed, limits)),
            &|limits| drop(spec.judge(&refused, limits)),
            &|limits| drop(spec.explain(&allowed, limits)),
            &|limits| drop(spec.explain(&refused, limits)),
        ];
        for (index, call) in calls.into_iter().enumerate() {
            for cancel_at in [0, 1_000, 10_000, 20_000, 30_000, 50_000] {
                let Some(late) = overrun(cancel_at, call) else { break };
                assert!(late <= MAX_STEPS_LATE, "call {index} took {late} steps after {cancel_at}");
                cancelled[index] += usize::from(cancel_at > 0);
            }
        }
    }
    assert!(cancelled.iter().all(|&times| times >= 3), "too few were cancelled: {cancelled:?}");
}

#[test]
fn a_cancelled_search_proves_nothing() {
    let spec = spec(&format!("thread main; {}", each(1000, "mark;")));
    let (_, trace) = spec.walk(0).unwrap();
    for cancel_at in [0, 100, 1_500] {
        overrun(cancel_at, |limits| {
            assert_eq!(spec.judge(&trace, limits), Judgement::Inconclusive(CutShort::Cancelled));
            assert_eq!(spec.outcomes(limits).cut_short, Some(CutShort::Cancelled));
            assert_eq!(spec.breaches(limits).cut_short, Some(CutShort::Cancelled));
        });
    }
}

#[test]
fn a_breach_is_kept_when_the_search_is_cancelled_after_it() {
    let text = format!(
        "thread main; add h; slot 0 s; exit 0; routine s; remove h; {} thread h; {}",
        each(12, "start dN;"),
        each(12, "thread dN daemon; set fN; get fM;")
    );
    let scenario = Scenario::parse(&text.replace(';', "\n")).unwrap();
    let spec = Spec::new(&scenario, Dialect::Jdk17).unwrap();
    overrun(50_000, |limits| {
        let breaches = spec.breaches(limits);
        assert_eq!((breaches.cut_short, breaches.found.len()), (Some(CutShort::Cancelled), 1));
    });
}

#[test]
fn a_witness_does_not_try_every_order_of_starting_the_hooks() {
    let spec = spec(&format!("thread main; {} {}", each(12, "add hN;"), each(12, "thread hN;")));
    let outcome = spec.outcomes(&Limits::default()).set.pop_first().unwrap();
    // There are 479 million orders.
    let late = overrun(2_000_000, |limits| assert!(spec.witness(&outcome, limits).is_some()));
    assert_eq!(late, None);
}
