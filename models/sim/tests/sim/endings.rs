//! How a model's process ends, and the claims about that.

use std::time::Duration;

use curfew_sim::sync::{Arc, Mutex};
use curfew_sim::{Lock, Model, Options, Platform, Runtime, Signal, Sim, process, record, thread};

use crate::support::{assert_endings, assert_fails, assert_says, ends, engines};

fn exit_under_a_lock_with_a_deadline(rt: &Runtime) {
    rt.set_deadline(Duration::from_secs(30), 70).unwrap();
    let config = std::sync::Arc::new(Lock::new("config", 0));
    let saved = config.clone();
    rt.add_hook("save", move |_| drop(saved.lock())).unwrap();
    let _editing = config.lock();
    rt.exit(1)
}

#[test]
fn a_deadline_hides_no_deadlock() {
    for model in engines() {
        let phrases = ["only its deadline ends it", "cycle: main → save → main"];
        assert_fails(model.clone(), exit_under_a_lock_with_a_deadline, &phrases);
        assert_endings(&model.allow_hangs().explore(exit_under_a_lock_with_a_deadline), &[": 70"]);
    }
}

#[test]
fn a_deadline_that_only_passes_early_is_no_hang() {
    for model in [Model::exhaustive(), Model::loom_bounded(2), Model::pct(300, 1)] {
        let verdict = model.explore(|rt| {
            rt.set_deadline(Duration::from_secs(30), 70).unwrap();
            rt.add_hook("save", |_| record("saved")).unwrap();
            rt.exit(1)
        });
        assert_endings(&verdict, &[": 70", "saved: 70", "saved: 1"]);
    }
}

#[test]
fn a_signal_does_what_it_would_to_a_real_process() {
    let only_int = || Options::new().signals([Signal::INT]);
    let cases = [
        (Signal::KILL, Options::new(), &[": SIGKILL", "hook: SIGKILL", "hook: 0"][..]),
        (Signal::USR1, Options::new(), &[": SIGUSR1", "hook: SIGUSR1", "hook: 0"]),
        (Signal::TERM, only_int(), &[": SIGTERM", "hook: SIGTERM", "hook: 0"]),
        (Signal::QUIT, Options::new(), &["hook: 0"]),
        (
            Signal::QUIT,
            Options::new().dump_signal(None),
            &[": SIGQUIT", "hook: SIGQUIT", "hook: 0"],
        ),
        (Signal::from_number(nix::libc::SIGCHLD), Options::new(), &["hook: 0"]),
        (Signal::INT, only_int(), &[": 130", "hook: 130", "hook: 0"]),
    ];
    for (signal, options, expected) in cases {
        let model = Model::exhaustive().options(options).signal(signal);
        assert_endings(&model.explore(|rt| _ = rt.add_hook("hook", |_| record("hook"))), expected);
    }
}

fn unjoined_writer(rt: &Runtime) {
    rt.spawn("writer", || record("written")).unwrap();
}

#[test]
fn a_kept_main_waits_for_no_thread() {
    for model in engines() {
        let model = model.always("all is written", |end| end.has("written"));
        model.check(unjoined_writer);
        assert_fails(model.kept_main(), unjoined_writer, &["not always so that all is written"]);
    }
}

#[test]
fn a_kept_main_runs_the_hooks_when_it_returns_panics_or_exits() {
    let ways: [(fn(), &str); 3] = [
        (|| {}, "process exit: 0"),
        (|| panic!("failed"), "process exit: 101"),
        (|| process::exit(3), "process exit: 3"),
    ];
    for (way, ending) in ways {
        let verdict = Model::exhaustive().kept_main().allow_panics().explore(move |_| {
            curfew_sim::runtime().add_hook("hook", |cause| record(cause.to_string())).unwrap();
            way();
        });
        assert_endings(&verdict, &[ending]);
    }
}

#[test]
fn an_exit_unwinds_nothing_and_an_abort_runs_no_hook() {
    struct Flush;
    impl Drop for Flush {
        fn drop(&mut self) {
            record("flushed");
        }
    }
    ends(&["hook: 2"], |rt| {
        let _flush = Flush;
        rt.add_hook("hook", |_| record("hook")).unwrap();
        process::exit(2)
    });
    ends(&[": SIGABRT"], |rt| {
        rt.add_hook("hook", |_| record("hook")).unwrap();
        process::abort()
    });
}

#[test]
fn sometimes_catches_a_claim_that_is_true_of_nothing() {
    let main = |_: &Runtime| ["accepted", "done"].into_iter().for_each(record);
    for model in engines() {
        let model = model.always("it is done", |end| !end.has("acepted") || end.has("done"));
        model.clone().sometimes("a job is accepted", |end| end.has("accepted")).check(main);
        let verdict = model.sometimes("a job is accepted", |end| end.has("acepted")).explore(main);
        assert!(!verdict.passed() && verdict.token().is_none());
        assert_says(
            &verdict,
            &["so that a job is accepted", r#"["accepted", "done"], then exit 0"#],
        );
    }
}

#[test]
fn a_search_that_was_cut_short_refutes_no_sometimes() {
    let model = Model::exhaustive().max_executions(1).signal(Signal::TERM);
    let verdict = model.sometimes("it is false", |_| false).explore(unjoined_writer);
    assert!(verdict.strength().is_inconclusive() && verdict.report().is_none(), "{verdict}");
}

#[test]
fn both_branches_of_a_pick_are_followed() {
    for model in engines() {
        let main = |_: &Runtime| {
            let picked = Sim::pick(2);
            record("picked");
            assert_eq!(picked, 0, "the second way");
        };
        assert_fails(model, main, &["the second way"]);
    }
}

struct Rollback;

impl Drop for Rollback {
    fn drop(&mut self) {
        record("truncate");
        record("rewrite");
    }
}

#[test]
fn the_steps_of_a_destructor_interleave_while_its_thread_panics() {
    for model in engines() {
        let is_whole = |end: &curfew_sim::Ending| !end.has("truncate") || end.has("rewrite");
        let model = model.signal(Signal::TERM).allow_panics().always("it is whole", is_whole);
        let main = |_: &Runtime| {
            let _rollback = Rollback;
            panic!("the job failed");
        };
        assert_fails(model, main, &["not always so that it is whole"]);
    }
}

#[test]
fn a_panic_counts_even_if_a_destructor_exits_before_it_is_caught() {
    struct ExitOnPanic;
    impl Drop for ExitOnPanic {
        fn drop(&mut self) {
            process::exit(1);
        }
    }
    for model in engines() {
        let main = |_: &Runtime| {
            let _guard = ExitOnPanic;
            panic!("the sum is wrong");
        };
        assert_says(&model.explore(main), &["main panicked: the sum is wrong"]);
    }
}

#[test]
fn a_hook_is_run_with_each_value_that_it_can_capture_and_each_cause() {
    let verdict = Model::exhaustive().signal(Signal::TERM).explore(|rt| {
        let count = Arc::new(Mutex::new(0));
        let other = Arc::clone(&count);
        thread::spawn(move || *other.lock().unwrap() += 1);
        let seen = *count.lock().unwrap();
        _ = rt.add_hook("hook", move |cause| record(format!("{seen} {cause}")));
    });
    let expected =
        [": 143", "0 SIGTERM: 143", "1 SIGTERM: 143", "0 natural end: 0", "1 natural end: 0"];
    assert_endings(&verdict, &expected);
}

#[test]
fn code_that_is_generic_over_the_platform_may_remember_anything() {
    let verdict = Model::exhaustive().explore(|rt| {
        let runtime = rt.clone();
        let watch = move || {
            let had_begun = runtime.is_shutting_down();
            record("looked");
            record(had_begun.to_string());
        };
        Sim::spawn("watcher", watch).unwrap();
    });
    assert_endings(&verdict, &[": 0", "looked: 0", "looked false: 0", "looked true: 0"]);
}
