//! Threads, their stacks and their thread-locals.

use std::cell::{Cell, RefCell};
use std::hint::black_box;
use std::sync::Arc;

use curfew_sim::sync::atomic::{AtomicBool, Ordering::SeqCst};
use curfew_sim::{Model, Runtime, record, thread};

use crate::support::{assert_endings, assert_fails, assert_inconclusive, ends, engines};

/// Records its lines when it is dropped.
struct Buffer(Vec<&'static str>);

impl Drop for Buffer {
    fn drop(&mut self) {
        self.0.drain(..).for_each(record);
    }
}

#[test]
fn threads_are_daemons() {
    ends(&[": 0", "late: 0"], |_| _ = thread::spawn(|| record("late")));
    ends(&["42: 0"], |_| record(thread::spawn(|| 42).join().unwrap().to_string()));
}

#[test]
fn a_thread_that_makes_its_own_lock_still_races_the_end() {
    ends(&[": 0", "late: 0"], |_| {
        thread::spawn(|| {
            drop(curfew_sim::Lock::new("own", ()).lock());
            record("late");
        });
    });
}

#[test]
fn a_panic_on_a_thread_is_a_failure_even_if_nobody_joins_it() {
    for model in engines() {
        let main = |_: &Runtime| _ = thread::spawn(|| panic!("unseen"));
        assert_fails(model, main, &["thread panicked: unseen", "threads.rs:"]);
    }
}

#[test]
fn a_scope_panics_for_a_thread_that_was_not_joined() {
    let verdict = Model::exhaustive().allow_panics().explore(|_| {
        thread::scope(|scope| assert!(scope.spawn(|| panic!("taken")).join().is_err()));
        record("went on");
        thread::scope(|scope| _ = scope.spawn(|| panic!("left")));
        record("unreachable");
    });
    assert_endings(&verdict, &["went on: 1"]);
}

#[test]
fn an_unwanted_result_is_dropped_by_whoever_comes_last() {
    ends(&[": 0", "dropped: 0"], |_| drop(thread::spawn(|| Buffer(vec!["dropped"]))));
}

#[test]
fn park_waits_for_its_token() {
    fn stop(unparks: bool) {
        let stops = AtomicBool::new(false);
        thread::scope(|scope| {
            let worker = scope.spawn(|| {
                while !stops.load(SeqCst) {
                    thread::park();
                }
            });
            stops.store(true, SeqCst);
            if unparks {
                worker.thread().unpark();
            }
        });
    }
    ends(&[": 0"], |_| stop(true));
    for model in engines() {
        assert_fails(model, |_| stop(false), &["for an unpark"]);
    }
}

#[test]
fn creating_a_thread_can_fail() {
    let verdict = Model::exhaustive().thread_faults().explore(|_| {
        record(thread::Builder::new().spawn(|| {}).is_ok().to_string());
    });
    assert_endings(&verdict, &["false: 0", "true: 0"]);
}

#[test]
fn a_large_stack_frame_fits() {
    fn fill<const BYTES: usize>() {
        black_box(&mut [1u8; BYTES]);
    }
    for model in [Model::exhaustive(), Model::loom_bounded(0), Model::pct(3, 0)] {
        model.check(|rt| {
            fill::<1_200_000>();
            rt.add_hook("hook", |_| fill::<1_200_000>()).unwrap();
            let large = thread::Builder::new().stack_size(40 << 20);
            large.spawn(fill::<10_000_000>).unwrap().join().unwrap();
        });
    }
}

macro_rules! thread_local_program {
    ($($macro:ident)::+) => {
        |rt: &Runtime| {
            $($macro)::+! {
                static COUNT: Cell<u32> = const { Cell::new(0) };
                static BUFFER: RefCell<Buffer> = RefCell::new(Buffer(Vec::new()));
            }
            let work = |line| {
                assert_eq!(COUNT.replace(1), 0, "another thread's value");
                BUFFER.with_borrow_mut(|buffer| buffer.0.push(line));
            };
            work("main");
            thread::spawn(move || work("joined")).join().unwrap();
            rt.spawn("worker", move || work("waited for")).unwrap();
        }
    };
}

#[test]
fn each_thread_has_its_own_thread_locals_and_a_join_waits_for_their_destructors() {
    ends(&["joined waited for main: 0"], thread_local_program!(curfew_sim::thread_local));
    for model in [Model::exhaustive(), Model::pct(20, 0)] {
        let verdict = model.explore(thread_local_program!(std::thread_local));
        assert_endings(&verdict, &["joined waited for main: 0"]);
    }
}

#[test]
fn the_end_of_the_process_can_cut_a_thread_locals_destructor_short() {
    let verdict = Model::exhaustive().explore(|_| {
        thread_local!(static BUFFER: Buffer = Buffer(vec!["a", "b"]));
        thread::spawn(|| BUFFER.with(|_| {}));
    });
    assert_endings(&verdict, &[": 0", "a: 0", "a b: 0"]);
}

#[test]
fn a_stage_waits_for_the_thread_locals_of_its_hooks() {
    ends(&["flushed: 0"], |rt| {
        curfew_sim::thread_local!(static BUFFER: Buffer = Buffer(vec!["flushed"]));
        rt.add_hook("hook", |_| BUFFER.with(|_| {})).unwrap();
    });
    for model in [Model::exhaustive(), Model::pct(100, 0)] {
        let verdict = model.explore(|rt| {
            thread_local!(static BUFFER: Buffer = Buffer(vec!["flushed"]));
            for name in ["one", "other"] {
                rt.add_hook(name, |_| BUFFER.with(|_| {})).unwrap();
            }
        });
        assert_endings(&verdict, &["flushed: 0", "flushed flushed: 0"]);
    }
}

#[test]
fn a_hooks_thread_local_whose_destructor_blocks_is_a_hang() {
    struct Stuck;
    impl Drop for Stuck {
        fn drop(&mut self) {
            let (_kept, never) = curfew_sim::sync::mpsc::channel::<()>();
            _ = never.recv();
        }
    }
    for model in engines() {
        let verdict = model.allow_hangs().explore(|rt| {
            curfew_sim::thread_local!(static STUCK: Stuck = Stuck);
            rt.add_hook("hook", |_| STUCK.with(|_| {})).unwrap();
        });
        assert_endings(&verdict, &[": hang"]);
    }
}

#[test]
fn a_hooks_failure_is_remembered_while_its_thread_locals_are_destroyed() {
    ends(&[": 0", ": 1"], |rt| {
        let is_full = Arc::new(AtomicBool::new(false));
        let seen = Arc::clone(&is_full);
        let save = move |_| if seen.swap(true, SeqCst) { Err("full") } else { Ok(()) };
        rt.add_fallible_hook("save", save).unwrap();
        rt.add_hook("fill", move |_| is_full.store(true, SeqCst)).unwrap();
    });
}

#[test]
fn a_hook_may_find_the_thread_locals_of_another() {
    let verdict = Model::exhaustive().explore(|rt| {
        thread_local!(static RUNS: Cell<u32> = const { Cell::new(0) });
        for _ in 0..2 {
            rt.add_hook("hook", |_| record(RUNS.replace(1).to_string())).unwrap();
        }
    });
    assert_endings(&verdict, &["0 0: 0", "0 1: 0"]);
}

#[test]
fn loom_passes_no_code_that_is_right_only_because_it_shares_stds_thread_locals() {
    thread_local!(static IS_SET: Cell<bool> = const { Cell::new(false) });
    let asserts = |_: &Runtime| {
        IS_SET.set(true);
        thread::spawn(|| assert!(IS_SET.get(), "it is not set here")).join().unwrap();
    };
    assert_fails(Model::loom(), asserts, &["it is not set here"]);
    let records = |_: &Runtime| {
        IS_SET.set(true);
        thread::spawn(|| record(IS_SET.get().to_string())).join().unwrap();
    };
    assert_inconclusive(&Model::loom().explore(records), "an ending that loom did not find");
    // An assumption makes the search bounded, but cannot account for the missing ending.
    let assumes = move |rt: &Runtime| {
        curfew_sim::sync::atomic::AtomicBool::new(false).load(std::sync::atomic::Ordering::Relaxed);
        records(rt);
    };
    assert_inconclusive(&Model::loom().explore(assumes), "an ending that loom did not find");
}

#[test]
fn an_exit_destroys_the_callers_thread_locals_before_the_hooks_or_after_them() {
    macro_rules! program {
        ($($macro:ident)::+) => {
            |rt: &Runtime| {
                $($macro)::+!(static BUFFER: Buffer = Buffer(vec!["flushed"]));
                BUFFER.with(|_| {});
                rt.add_hook("hook", |_| record("hook")).unwrap();
            }
        };
    }
    let expected = ["flushed hook: 0", "hook flushed: 0"];
    for model in engines() {
        assert_endings(&model.kept_main().explore(program!(curfew_sim::thread_local)), &expected);
    }
    let verdict = Model::exhaustive().kept_main().explore(program!(std::thread_local));
    assert_endings(&verdict, &expected);
}
