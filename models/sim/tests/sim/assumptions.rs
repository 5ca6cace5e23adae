//! Code that breaks what a search takes for granted. Each false claim here has to fail or be bounded.

use std::cell::Cell;
use std::collections::HashMap;
use std::time::Duration;

use curfew_sim::sync::atomic::Ordering::{self, Acquire, Relaxed, Release, SeqCst};
use curfew_sim::sync::atomic::{AtomicBool, AtomicU32};
use curfew_sim::sync::{Condvar, Mutex};
use curfew_sim::{Model, Runtime, Verdict, thread};

use crate::support::{assert_says, engines};

#[track_caller]
fn assert_bounded(verdict: &Verdict, bound: &str, assumption: &str) {
    let strength = verdict.strength().to_string();
    assert!(strength.starts_with("bounded") && strength.contains(bound), "{verdict}");
    assert!(verdict.assumptions().iter().any(|text| text.contains(assumption)), "{verdict}");
}

/// Calls `round` until another thread says to stop.
fn poll(mut round: impl FnMut()) {
    let stops = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| stops.store(true, SeqCst));
        while !stops.load(SeqCst) {
            round();
            thread::sleep(Duration::from_millis(1));
        }
    });
}

#[test]
fn a_loop_may_count_its_rounds_where_a_model_cannot_look() {
    std::thread_local!(static ROUNDS: Cell<u32> = const { Cell::new(0) });
    let on_the_heap = || {
        let counts = Mutex::new(HashMap::from([("rounds", 0)]));
        poll(|| *counts.lock().unwrap().get_mut("rounds").unwrap() += 1);
        counts.lock().unwrap()["rounds"]
    };
    let in_a_capture = || {
        let mut rounds = 0;
        poll(|| rounds += 1);
        rounds
    };
    let in_a_thread_local = || {
        poll(|| ROUNDS.set(ROUNDS.get() + 1));
        ROUNDS.take()
    };
    for count in [on_the_heap, in_a_capture, in_a_thread_local] {
        let verdict = Model::exhaustive().check(move |_| assert_ne!(count(), 1000));
        assert_bounded(&verdict, "repeated rounds of the loop at", "does not count its rounds");
    }
}

#[test]
fn a_call_may_return_spuriously_more_than_once() {
    let exchanges = |_: &Runtime| {
        let owner = AtomicU32::new(0);
        assert!((0..3).any(|_| owner.compare_exchange_weak(0, 1, SeqCst, SeqCst).is_ok()));
    };
    let waits = |_: &Runtime| {
        let (is_ready, changed) = (Mutex::new(false), Condvar::new());
        thread::scope(|scope| {
            scope.spawn(|| {
                *is_ready.lock().unwrap() = true;
                changed.notify_one();
            });
            let mut looks = 0;
            drop(changed.wait_while(is_ready.lock().unwrap(), |is_ready| {
                looks += 1;
                !*is_ready
            }));
            assert!(looks <= 3);
        });
    };
    let parks = |_: &Runtime| {
        let (is_done, main) = (AtomicBool::new(false), thread::current());
        thread::scope(|scope| {
            scope.spawn(|| {
                is_done.store(true, SeqCst);
                main.unpark();
            });
            (0..2).take_while(|_| !is_done.load(SeqCst)).for_each(|_| thread::park());
            assert!(is_done.load(SeqCst));
        });
    };
    for main in [exchanges, waits, parks] {
        for model in [Model::exhaustive(), Model::loom()] {
            assert_bounded(&model.check(main), "at most 1 spurious return", "assumptions.rs:");
        }
    }
}

#[test]
fn a_call_that_is_made_only_once_needs_no_assumption() {
    let verdict = Model::exhaustive()
        .check(|_| _ = AtomicU32::new(0).compare_exchange_weak(0, 1, SeqCst, SeqCst));
    assert!(verdict.strength().is_exhaustive() && verdict.assumptions().is_empty(), "{verdict}");
}

/// Each of two threads raises its flag and looks at the other's. Only `SeqCst` makes one see it.
fn one_sees_the_other(store: Ordering, load: Ordering) -> impl Fn(&Runtime) {
    move |_| {
        let flags = [AtomicBool::new(false), AtomicBool::new(false)];
        let sees_other = |me: usize| {
            flags[me].store(true, store);
            flags[1 - me].load(load)
        };
        thread::scope(|scope| {
            let other = scope.spawn(|| sees_other(0));
            assert!(sees_other(1) | other.join().unwrap());
        });
    }
}

#[test]
fn a_weak_ordering_allows_more_than_is_searched() {
    for model in [Model::exhaustive(), Model::loom()] {
        let verdict = model.check(one_sees_the_other(Release, Acquire));
        assert_bounded(&verdict, "only what SeqCst atomics can do", "asks for Release at");
        let verdict = model.check(one_sees_the_other(SeqCst, SeqCst));
        assert!(verdict.strength().is_exhaustive(), "{verdict}");
    }
    for model in engines() {
        let verdict = model.check(one_sees_the_other(Relaxed, SeqCst));
        assert_says(&verdict, &["assumed: atomics are SeqCst, but the code asks for Relaxed at"]);
    }
}
