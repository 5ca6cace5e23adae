//! Failing hooks and waits with a limit, in every interleaving. In a model a limit may pass at any step.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use curfew_sim::{Lock, Model, Options, Runtime, Signal, record};

const LIMIT: Duration = Duration::from_secs(1);

/// Asserts that the endings, each as its lines in order and then its status, are exactly `expected`.
#[track_caller]
fn ends(model: Model, expected: &[&str], main: impl Fn(&Runtime) + Send + Sync + 'static) {
    let verdict = model.check(main);
    assert!(verdict.strength().is_exhaustive());
    let describe = |ending: &curfew_sim::Ending| {
        format!("{}: {}", ending.lines().join(" "), ending.status().unwrap())
    };
    let seen: BTreeSet<_> = verdict.endings().iter().map(describe).collect();
    assert_eq!(seen, expected.iter().map(ToString::to_string).collect());
}

#[test]
fn a_join_may_time_out_and_succeeds_only_after_the_end() {
    let expected = ["worked Ok(()): 0", "worked Err(TimedOut): 0", "Err(TimedOut) worked: 0"];
    ends(Model::exhaustive(), &expected, |rt| {
        let worker = rt.spawn("worker", || record("worked")).unwrap();
        record(format!("{:?}", worker.join_timeout(LIMIT)));
    });
}

#[test]
fn a_wait_for_shutdown_may_time_out_or_see_the_signal() {
    let expected = ["None: 0", "None: 143", "Some(\"SIGTERM\"): 143", ": 143"];
    ends(Model::exhaustive().signal(Signal::TERM), &expected, |rt| {
        let cause = rt.wait_for_shutdown_timeout(LIMIT);
        record(format!("{:?}", cause.map(|cause| cause.to_string())));
    });
}

#[test]
fn a_lock_times_out_only_if_another_holds_it() {
    let expected = ["Some(0): 0", "Some(1): 0", "None: 0"];
    ends(Model::exhaustive(), &expected, |rt| {
        let count = Arc::new(Lock::new("count", 0));
        assert!(count.lock_timeout(LIMIT).is_some());
        let shared = Arc::clone(&count);
        rt.spawn("worker", move || *shared.lock() += 1).unwrap();
        record(format!("{:?}", count.lock_timeout(LIMIT)));
    });
}

#[test]
fn a_wait_for_a_value_gives_that_value_or_times_out() {
    ends(Model::exhaustive(), &["Some(2): 0", "None: 0"], |rt| {
        let count = Arc::new(Lock::new("count", 0));
        let shared = Arc::clone(&count);
        rt.spawn("worker", move || (0..2).for_each(|_| *shared.lock() += 1)).unwrap();
        record(format!("{:?}", count.lock_when_timeout(LIMIT, |count| *count == 2)));
    });
}

#[test]
fn a_stages_limit_lets_the_next_stage_run_and_fails_the_status() {
    let expected = ["saved closed: 0", "saved closed: 1", "closed saved: 1", "closed: 1"];
    ends(Model::exhaustive(), &expected, |rt| {
        rt.add_hook("save", |_| record("saved")).unwrap();
        rt.add_hook_in_stage(1, "log", |_| record("closed")).unwrap();
        rt.set_stage_limit(0, LIMIT).unwrap();
    });
}

#[test]
fn a_stages_limit_breaks_a_deadlock_with_an_exit() {
    ends(
        Model::exhaustive().options(Options::new().hook_failure_status(74)),
        &["closed: 74"],
        |rt| {
            let config = Arc::new(Lock::new("config", ()));
            let saved = Arc::clone(&config);
            rt.add_hook("save", move |_| drop(saved.lock())).unwrap();
            rt.add_hook_in_stage(1, "log", |_| record("closed")).unwrap();
            rt.set_stage_limit(0, LIMIT).unwrap();
            let _config = config.lock();
            rt.exit(0)
        },
    );
}

#[test]
fn a_failed_hook_never_looks_like_success_and_harms_no_other() {
    ends(Model::exhaustive(), &["saved: 1"], |rt| {
        rt.add_fallible_hook("flush", |_| Err("disk full")).unwrap();
        rt.add_hook("save", |_| record("saved")).unwrap();
        curfew_sim::raise(rt, Signal::TERM);
        rt.before_process_exit();
        record("the status was left to the caller");
    });
}
