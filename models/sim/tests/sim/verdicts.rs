//! A verdict is never stronger than its search.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use curfew_sim::{Lock, Model, Runtime, Signal, Strength, record};

use crate::support::assert_inconclusive;

fn workers(count: usize) -> impl Fn(&Runtime) + Copy {
    move |rt| {
        for n in 0..count {
            rt.spawn("worker", move || record(n.to_string())).unwrap();
        }
    }
}

#[test]
fn each_engine_states_its_strength() {
    let strength = |model: Model| model.check(workers(2)).strength().clone();
    assert_eq!(strength(Model::exhaustive()), Strength::Exhaustive);
    assert_eq!(strength(Model::loom()), Strength::Exhaustive);
    assert_eq!(strength(Model::loom_bounded(1)), Strength::bounded("at most 1 preemptions"));
    assert_eq!(strength(Model::pct(7, 0)), Strength::sampled(7));
}

#[test]
fn the_exhaustive_engine_has_no_limit_of_five_threads_and_loom_admits_its_own() {
    assert_eq!(Model::exhaustive().check(workers(5)).endings().len(), 120);
    assert_inconclusive(&Model::loom().explore(workers(5)), "loom's 5 threads");
}

#[test]
fn a_search_that_outgrows_its_budget_is_no_pass() {
    for model in [Model::exhaustive(), Model::loom()] {
        assert_inconclusive(&model.clone().max_executions(3).explore(workers(3)), "3 executions");
        assert_inconclusive(&model.max_time(Duration::ZERO).explore(workers(3)), "more than 0ns");
    }
}

#[test]
#[should_panic = "no verdict"]
fn check_panics_on_a_search_that_was_cut_short() {
    Model::exhaustive().max_executions(1).check(workers(2));
}

#[test]
fn polling_with_no_pause_is_inconclusive() {
    for model in [Model::exhaustive(), Model::loom()] {
        assert_inconclusive(&model.explore(|rt| while !rt.is_shutting_down() {}), "polls");
    }
}

#[test]
fn a_program_that_does_not_repeat_itself_is_inconclusive() {
    let runs = AtomicUsize::new(0);
    let fickle = move |rt: &Runtime| {
        if runs.fetch_add(1, Ordering::Relaxed) == 0 {
            curfew_sim::raise(rt, Signal::TERM);
        }
        workers(2)(rt);
    };
    assert_inconclusive(&Model::exhaustive().explore(fickle), "did not repeat itself");
}

#[test]
fn a_destructor_that_blocks_during_a_panic_is_beyond_loom_alone() {
    struct Joins(curfew_sim::Thread);
    impl Drop for Joins {
        fn drop(&mut self) {
            self.0.join().unwrap();
        }
    }
    let main = |rt: &Runtime| {
        let _joins = Joins(rt.spawn("worker", || {}).unwrap());
        panic!("unwinding");
    };
    assert!(Model::exhaustive().allow_panics().check(main).strength().is_exhaustive());
    assert_inconclusive(&Model::loom().allow_panics().explore(main), "during a panic");
}

#[test]
fn a_late_slot_in_a_model_that_skips_empty_slots_is_inconclusive() {
    let main = |rt: &Runtime| rt.set_slot_late(4, || {}).unwrap();
    assert_inconclusive(&Model::exhaustive().explore(main), "late_slots");
    Model::exhaustive().late_slots().check(main);
}

#[test]
fn no_destructor_runs_when_the_process_ends() {
    struct MustNotDrop;
    impl Drop for MustNotDrop {
        fn drop(&mut self) {
            std::process::abort();
        }
    }
    let verdict = Model::exhaustive().check(|rt| {
        let _held = MustNotDrop;
        rt.exit(2);
    });
    assert_eq!(verdict.endings()[0].status(), Some(2));
}

#[test]
fn unwinding_out_of_an_ended_process_releases_no_lock_to_another_thread() {
    Model::loom().check(|rt| {
        let lock = Arc::new(Lock::new("lock", ()));
        let (wanted, halter) = (Arc::clone(&lock), rt.clone());
        let _held = lock.lock();
        rt.spawn("waiter", move || panic!("it took {:?}", wanted.lock())).unwrap();
        rt.spawn("halter", move || halter.halt(0)).unwrap();
        record("still held");
        rt.halt(1);
    });
}

#[test]
fn a_signal_arrives_at_every_point() {
    for model in [Model::exhaustive(), Model::loom()] {
        let verdict = model.signal(Signal::INT).check(|_| ["a", "b"].into_iter().for_each(record));
        let mut seen: Vec<_> =
            verdict.endings().iter().map(|e| (e.lines().len(), e.status())).collect();
        seen.sort_unstable();
        assert_eq!(seen, [(0, Some(130)), (1, Some(130)), (2, Some(0)), (2, Some(130))]);
    }
}

#[test]
fn states_that_differ_only_under_a_lock_are_not_merged() {
    let verdict = Model::exhaustive().check(|rt| {
        let text = Arc::new(Lock::new("text", String::new()));
        for letter in ['a', 'b', 'c'] {
            let text = Arc::clone(&text);
            rt.spawn("writer", move || text.lock().push(letter)).unwrap();
        }
        rt.add_hook("reader", move |_| record(text.lock().clone())).unwrap();
    });
    assert_eq!(verdict.endings().len(), 6);
}

#[test]
fn a_broken_claim_is_shown_with_the_fewest_switches() {
    let model = Model::pct(200, 3).always("0 comes first", |ending| ending.lines()[0] == "0");
    let verdict = model.explore(|rt| {
        for n in ["0", "1"] {
            rt.spawn(n, move || [n; 3].into_iter().for_each(record)).unwrap();
        }
    });
    let report = verdict.report().unwrap();
    assert!(report.verdict.contains("not always so that 0 comes first"), "{report}");
    // main, 1, 0 and the natural end.
    assert_eq!(report.interleaving.as_ref().unwrap().switches(), 3, "{report}");
}

#[test]
fn a_token_for_another_program_is_refused() {
    assert_inconclusive(
        &Model::exhaustive().replay("s1-9").explore(workers(2)),
        "different program",
    );
    assert_inconclusive(
        &Model::loom().replay("l1-u-9999-").explore(workers(1)),
        "different program",
    );
    assert_inconclusive(&Model::exhaustive().replay("?").explore(workers(2)), "not a replay token");
}

#[test]
fn pct_can_starve_a_thread_for_the_whole_of_the_longest_execution() {
    let verdict = Model::pct(100, 0).check(|rt| {
        let runtime = rt.clone();
        let work = move || {
            (0..50).for_each(|_| _ = runtime.is_shutting_down());
            runtime.halt(0)
        };
        rt.spawn("worker", work).unwrap();
        record("main went on");
    });
    assert!(verdict.endings().iter().any(|end| !end.has("main went on")));
}

#[test]
fn three_workers_a_hook_and_a_signal_take_few_executions() {
    let verdict = Model::exhaustive().signal(Signal::TERM).max_executions(2_500).check(|rt| {
        let count = Arc::new(Lock::new("count", 0));
        let start = |count: Arc<Lock<u32>>| {
            rt.spawn("worker", move || (0..2).for_each(|_| *count.lock() += 1))
        };
        let workers: Vec<_> = (0..3).map(|_| start(Arc::clone(&count)).unwrap()).collect();
        _ = rt.add_hook("join", move |_| workers.iter().for_each(|worker| worker.join().unwrap()));
    });
    assert!(verdict.strength().is_exhaustive());
}
