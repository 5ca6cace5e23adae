//! Memory and work, counted by the allocator and by how often the limits are consulted.

use std::cell::Cell;
use std::time::{Duration, Instant};

use curfew_spec::limits::{MAX_BYTES, MAX_OPS};
use curfew_spec::{CutShort, Dialect, End, Judgement, Limits, Scenario, Spec, Trace};

const MIB: usize = 1 << 20;

/// `text` for each N below `count`, where M is the next.
fn each(count: usize, text: &str) -> String {
    let fill = |n: usize| text.replace('N', &n.to_string()).replace('M', &(n + 1).to_string());
    (0..count).map(fill).collect()
}

fn daemons(count: usize, body: &str) -> Spec {
    let blocks = each(count, &format!("thread dN daemon; {body};"));
    crate::spec(&format!("thread main; {} {blocks}", each(count, "start dN;")), Dialect::Curfew)
}

fn many_finalizers(count: usize) -> Spec {
    let (finalizers, marks) = (each(count, "finalizer r;"), each(count, "mark;"));
    let text = format!("thread main; finalizers-on-exit on; {finalizers} routine r; {marks}");
    crate::spec(&text, Dialect::Curfew)
}

/// The most that a call holds at once, with 16 bytes for the allocator in each block.
fn peak(call: impl FnOnce()) -> usize {
    let counted = allocation_counter::measure(call);
    (counted.bytes_max + 16 * counted.count_max) as usize
}

#[track_caller]
fn assert_within_a_quarter(actual: usize, stated: usize, what: &str) {
    let ratio = actual as f64 / stated as f64;
    assert!((0.75..=1.25).contains(&ratio), "{what}: {actual} bytes, against {stated}");
}

#[test]
fn a_search_that_runs_out_of_memory_has_used_its_limit_to_within_a_quarter() {
    let requests = format!("thread main; {}", each(MAX_OPS, "request-exit 3;"));
    let locks = format!("{} set fN; get fM", "lock mN;".repeat(300));
    let listings = [
        ("many outcomes", daemons(127, "mark")),
        ("many short outcomes", daemons(12, "set fN; get fM")),
        ("long outcomes", crate::spec(&requests, Dialect::Curfew)),
        ("one long execution", many_finalizers(2000)),
    ];
    let audits = [
        ("many states", daemons(16, "set fN; get fM; alive main")),
        ("a deep stack", daemons(127, &"get gN; alive main; set gN; get gM;".repeat(7))),
        ("long lists in each state", daemons(12, &locks)),
    ];
    for memory in [2 * MIB, 3 * MIB] {
        let limits = Limits::default().with_memory(memory);
        for (what, spec) in &listings {
            let used =
                peak(|| assert_eq!(spec.outcomes(&limits).cut_short, Some(CutShort::Memory)));
            assert_within_a_quarter(used, memory, what);
        }
        for (what, spec) in &audits {
            let used =
                peak(|| assert_eq!(spec.breaches(&limits).cut_short, Some(CutShort::Memory)));
            assert_within_a_quarter(used, memory, what);
        }
    }
}

#[test]
fn outcomes_say_how_much_memory_they_take() {
    for spec in [daemons(10, "mark"), daemons(4, "set fN; get fM"), daemons(1, &each(500, "mark;"))]
    {
        let mut outcomes = None;
        let counted =
            allocation_counter::measure(|| outcomes = Some(spec.outcomes(&Limits::default())));
        let held = (counted.bytes_current + 16 * counted.count_current) as usize;
        assert_within_a_quarter(held, outcomes.unwrap().bytes, "the set");
    }
}

#[test]
fn the_judge_and_its_explanations_keep_to_the_limit_on_memory() {
    let limits = Limits::default().with_memory(2 * MIB);
    for spec in [daemons(40, "lock m; set fN; get fM; alive main"), many_finalizers(150)] {
        let (_, allowed) = spec.walk(3).unwrap();
        let refused = Trace { end: End::Exit(99), ..allowed.clone() };
        let outcome = allowed.outcome();
        let used = peak(|| {
            for trace in [&allowed, &refused] {
                spec.judge(trace, &limits);
                spec.explain(trace, &limits);
            }
            spec.witness(&outcome, &limits);
        });
        assert!(used <= limits.memory() * 5 / 4, "{used} bytes");
    }
}

#[test]
fn what_the_judge_keeps_between_traces_counts_towards_the_limit() {
    let (spec, limits) = (daemons(14, "set fN; get fM"), Limits::default().with_memory(MIB));
    let traces: Vec<_> = (0..600).map(|seed| spec.walk(seed).unwrap().1).collect();
    let used = peak(|| {
        for trace in &traces {
            assert_ne!(spec.allows(trace, &limits), Ok(false));
        }
    });
    assert!(used <= MIB * 5 / 4, "{used} bytes");
}

thread_local! {
    static CHECKS_LEFT: Cell<usize> = const { Cell::new(0) };
}

fn cancelled_after(checks: usize) -> Limits {
    CHECKS_LEFT.set(checks);
    Limits::default().with_cancel(|| {
        CHECKS_LEFT.set(CHECKS_LEFT.get().saturating_sub(1));
        CHECKS_LEFT.get() == 0
    })
}

#[test]
fn long_outcomes_of_few_states_are_listed_with_an_eye_on_the_limits() {
    let text = format!("thread main; {}", each(MAX_OPS, "request-exit 3;"));
    let spec = crate::spec(&text, Dialect::Curfew);
    let [fewer, more] = [500, 510].map(|checks| spec.outcomes(&cancelled_after(checks)));
    assert_eq!([fewer.cut_short, more.cut_short], [Some(CutShort::Cancelled); 2]);
    assert_eq!(more.set.len() - fewer.set.len(), 10, "each long outcome is followed by a check");
}

#[test]
fn an_expectation_that_was_not_held_against_every_outcome_does_not_hold() {
    let text = format!("{}\nalways end exit 0", daemons(10, "mark").scenario());
    let spec = crate::spec(&text, Dialect::Curfew);
    let outcomes = spec.outcomes(&Limits::default());
    let evaluate =
        |limits| spec.scenario().expectations()[0].evaluate_within(&outcomes.set, true, &limits);
    assert_eq!(evaluate(cancelled_after(2)), Err(CutShort::Cancelled));
    assert_eq!(evaluate(Limits::default()), Ok(curfew_spec::Finding::Holds));
}

#[test]
fn a_deadline_outlasts_the_call_and_the_earliest_counts() {
    let spec = daemons(2, "mark");
    let (_, trace) = spec.walk(0).unwrap();
    let hour = Duration::from_secs(3600);
    let passed = Limits::default().with_time(Duration::ZERO).started();
    for limits in [passed, passed.with_time(hour), passed.with_deadline(Instant::now() + hour)] {
        assert_eq!(spec.judge(&trace, &limits), Judgement::Inconclusive(CutShort::Time));
    }
}

/// Ten times the input may take twelve times the allocations, and memory in proportion to it.
#[track_caller]
fn assert_linear(what: &str, count: usize, text: impl Fn(usize) -> String, read: impl Fn(&str)) {
    let [small, large] = [count / 10, count].map(|count| {
        let text = text(count);
        assert!(text.len() <= MAX_BYTES, "{what}");
        let counted = allocation_counter::measure(|| read(&text));
        assert!(counted.bytes_max as usize <= 100 * text.len(), "{what}: {counted:?}");
        counted.count_total
    });
    assert!(large <= 12 * small, "{what}: {small} allocations, then {large}");
}

#[test]
fn the_readers_take_memory_in_proportion_to_their_input() {
    let scenarios = [
        ("operations", MAX_OPS, "mark\n", true),
        ("operations past the limit", 200_000, "mark\n", false),
        ("expectations", 50_000, "never end hang\n", true),
        ("comments", 100_000, "# why\n", true),
        ("dialects", 50_000, "dialects jdk17\n", true),
    ];
    for (what, count, line, is_valid) in scenarios {
        let text = |count| format!("thread main\n{}", line.repeat(count));
        assert_linear(what, count, text, |text| {
            assert_eq!(Scenario::parse(text).is_ok(), is_valid)
        });
    }
    let condition =
        |count| format!("thread main\nnever {} end hang", "(end hang) or ".repeat(count));
    assert_linear("one condition", 50_000, condition, |text| drop(Scenario::parse(text).unwrap()));
    let nesting = |count| format!("thread main\nnever {}", "(".repeat(count));
    assert_linear("nesting", 1_000_000, nesting, |text| drop(Scenario::parse(text).unwrap_err()));

    let scenario = Scenario::parse("thread main\nmark").unwrap();
    let trace = |count| "main 1 ok\n".repeat(count) + "end hang";
    assert_linear("a trace", 100_000, trace, |text| drop(Trace::parse(&scenario, text).unwrap()));
}
