//! Locks, condition variables and the other primitives of `sync`, under every engine.

use std::time::Duration;

use curfew_sim::sync::atomic::Ordering::SeqCst;
use curfew_sim::sync::atomic::{AtomicBool, AtomicI8, AtomicPtr, AtomicUsize};
use curfew_sim::sync::{Arc, Barrier, Condvar, Mutex, Once, OnceLock, RwLock, TryLockError, Weak};
use curfew_sim::{Model, Runtime, parking_lot, record, thread};

use crate::support::{assert_endings, assert_fails, assert_says, ends, engines, line_of};

const SOURCE: &str = include_str!("locks.rs");

#[test]
fn a_lost_update_is_found_and_a_mutex_prevents_it() {
    ends(&["1: 0", "2: 0"], |_| {
        let count = AtomicUsize::new(0);
        let add = || count.store(count.load(SeqCst) + 1, SeqCst);
        thread::scope(|scope| {
            scope.spawn(add);
            add();
        });
        record(count.into_inner().to_string());
    });
    ends(&["ab: 0", "ba: 0"], |_| {
        let text = Mutex::new(String::new());
        thread::scope(|scope| {
            scope.spawn(|| text.lock().unwrap().push('a'));
            text.lock().unwrap().push('b');
        });
        record(text.into_inner().unwrap());
    });
}

#[test]
fn a_deadlock_names_the_users_own_lines() {
    fn main(_: &Runtime) {
        let first = Mutex::new(()); // made
        let second = Mutex::new(());
        thread::scope(|scope| {
            let other = thread::Builder::new().name("other".into());
            let in_reverse = || {
                let _second = second.lock(); // taken
                drop(first.lock()); // wanted
            };
            other.spawn_scoped(scope, in_reverse).unwrap();
            let _both = (first.lock(), second.lock());
        });
    }
    let [made, taken, wanted] = ["// made", "// taken", "// wanted"].map(|it| line_of(SOURCE, it));
    for model in engines() {
        let verdict = assert_fails(model, main, &["cycle:", &made, &taken, &wanted]);
        let report = verdict.report().unwrap();
        let steps = &report.interleaving.as_ref().unwrap().steps;
        assert!(steps.iter().any(|step| step.thread == "other" && step.action.contains(&taken)));
        assert!(report.source.is_some() && !report.to_string().contains("sim/src"), "{report}");
    }
}

#[test]
fn a_panic_poisons_a_lock_but_not_one_of_parking_lots() {
    for model in engines() {
        let verdict = model.allow_panics().explore(|_| {
            let locks = Arc::new((Mutex::new(1), RwLock::new(2), parking_lot::Mutex::new(3)));
            let theirs = Arc::clone(&locks);
            let failing = thread::spawn(move || {
                let _held = (theirs.0.lock(), theirs.1.write(), theirs.2.lock());
                panic!("failed");
            });
            assert!(failing.join().is_err());
            let mutex = *locks.0.lock().unwrap_err().into_inner();
            let rw_lock = *locks.1.read().unwrap_err().into_inner();
            record(format!("{mutex} {rw_lock} {}", locks.2.lock()));
        });
        assert_endings(&verdict, &["1 2 3: 0"]);
    }
}

#[test]
fn poison_can_be_cleared_and_outlives_get_mut() {
    Model::exhaustive().check(|_| {
        let mut lock = Mutex::new(0);
        let poison = |lock: &Mutex<i32>| {
            let panics = || {
                let _held = lock.lock();
                std::panic::resume_unwind(Box::new(()));
            };
            assert!(std::panic::catch_unwind(panics).is_err());
        };
        poison(&lock);
        assert!(lock.get_mut().is_err() && lock.is_poisoned());
        assert!(matches!(lock.try_lock(), Err(TryLockError::Poisoned(_))));
        lock.clear_poison();
        assert_eq!(lock.into_inner().unwrap(), 0);
    });
}

#[test]
fn readers_share_a_lock_but_a_waiting_writer_keeps_a_new_one_out() {
    fn read_twice(writes: bool) {
        let lock = RwLock::new(0);
        thread::scope(|scope| {
            scope.spawn(|| if writes { drop(lock.write()) } else { drop(lock.read()) });
            let _both = (lock.read(), lock.read());
        });
    }
    ends(&[": 0"], |_| read_twice(false));
    for model in engines() {
        assert_fails(model, |_| read_twice(true), &["The process hangs", "for RwLock 1"]);
    }
    ends(&[": 0"], |_| {
        let lock = parking_lot::RwLock::new(0);
        thread::scope(|scope| {
            scope.spawn(|| *lock.write() += 1);
            let _both = (lock.read(), lock.read_recursive());
        });
    });
}

/// A worker that waits until it is told to stop.
fn stop_a_worker(wait: fn(&Mutex<bool>, &Condvar), stop: fn(&Mutex<bool>, &Condvar)) {
    let (flag, changed) = (Mutex::new(false), Condvar::new());
    thread::scope(|scope| {
        scope.spawn(|| wait(&flag, &changed));
        stop(&flag, &changed);
    });
}

fn set_and_notify(flag: &Mutex<bool>, changed: &Condvar) {
    *flag.lock().unwrap() = true;
    changed.notify_one();
}

fn wait_in_a_loop(flag: &Mutex<bool>, changed: &Condvar) {
    drop(changed.wait_while(flag.lock().unwrap(), |stops| !*stops));
}

#[test]
fn a_spurious_wake_up_is_tried_and_rescues_no_hang() {
    ends(&[": 0"], |_| stop_a_worker(wait_in_a_loop, set_and_notify));
    for model in engines() {
        let never_notifies =
            |_: &Runtime| stop_a_worker(wait_in_a_loop, |flag, _| *flag.lock().unwrap() = true);
        assert_fails(model.clone(), never_notifies, &["for a notification on Condvar 1"]);
        let waits_once = |_: &Runtime| {
            let wait = |flag: &Mutex<bool>, changed: &Condvar| {
                let stops = flag.lock().unwrap();
                assert!(*stops || *changed.wait(stops).unwrap(), "woken for nothing");
            };
            stop_a_worker(wait, set_and_notify);
        };
        assert_fails(model, waits_once, &["woken for nothing", "spuriously"]);
    }
}

#[test]
fn a_time_out_is_a_choice() {
    ends(&["false: 0", "true: 0"], |_| {
        let wait = |flag: &Mutex<bool>, changed: &Condvar| {
            let hour = Duration::from_secs(3600);
            let (_, result) =
                changed.wait_timeout_while(flag.lock().unwrap(), hour, |it| !*it).unwrap();
            record(result.timed_out().to_string());
        };
        stop_a_worker(wait, set_and_notify);
    });
    ends(&["false: 0", "true: 0"], |_| {
        let lock = parking_lot::Mutex::new(());
        thread::scope(|scope| {
            scope.spawn(|| drop(lock.lock()));
            record(lock.try_lock_for(Duration::from_secs(3600)).is_some().to_string());
        });
    });
}

#[test]
fn notify_one_may_wake_any_waiter_and_parking_lots_never_wake_unasked() {
    let verdict = Model::exhaustive().explore(|_| {
        let shared =
            Arc::new((parking_lot::Mutex::new(0), parking_lot::Condvar::new(), Barrier::new(2)));
        let all_wait = Arc::new(parking_lot::Condvar::new());
        for name in ["a", "b"] {
            let (shared, all_wait) = (Arc::clone(&shared), Arc::clone(&all_wait));
            thread::spawn(move || {
                let mut waiting = shared.0.lock();
                *waiting += 1;
                all_wait.notify_all();
                shared.1.wait(&mut waiting);
                record(name);
                shared.2.wait();
            });
        }
        all_wait.wait_while(&mut shared.0.lock(), |waiting| *waiting < 2);
        assert!(shared.1.notify_one());
        shared.2.wait();
    });
    assert_endings(&verdict, &["a: 0", "b: 0"]);
    assert_eq!(verdict.assumptions(), [""; 0]);
}

#[test]
fn once_runs_once_and_a_barrier_has_one_leader() {
    ends(&["a: 0", "b: 0"], |_| {
        let (once, cell) = (Once::new(), OnceLock::new());
        let init = |name: &'static str| once.call_once(|| cell.set(name).unwrap());
        thread::scope(|scope| {
            scope.spawn(|| init("a"));
            init("b");
            record(*cell.get().unwrap());
        });
    });
    ends(&["a: 0", "b: 0"], |_| {
        let barrier = Barrier::new(2);
        let meet = |name| barrier.wait().is_leader().then(|| record(name));
        thread::scope(|scope| {
            scope.spawn(|| meet("a"));
            meet("b");
        });
    });
}

#[test]
fn a_once_that_panicked_is_poisoned() {
    let verdict = Model::exhaustive().explore(|_| {
        let once = Once::new();
        _ = std::panic::catch_unwind(|| once.call_once(|| std::panic::resume_unwind(Box::new(()))));
        assert!(!once.is_completed());
        once.call_once(|| {});
    });
    assert_says(&verdict, &["Once instance has previously been poisoned"]);
}

#[test]
fn either_of_two_threads_may_drop_an_arc_last() {
    struct Log;
    impl Drop for Log {
        fn drop(&mut self) {
            record(thread::current().name().unwrap());
        }
    }
    ends(&["main: 0", "worker: 0"], |_| {
        let log = Arc::new(Log);
        let theirs = Arc::clone(&log);
        let worker = thread::Builder::new().name("worker".into()).spawn(move || drop(theirs));
        drop(log);
        worker.unwrap().join().unwrap();
    });
}

#[test]
fn an_arcs_counts_race_with_a_drop() {
    ends(&["false: 0", "true: 0"], |_| {
        let value = Arc::new(1);
        let theirs = Arc::clone(&value);
        thread::spawn(move || drop(theirs));
        record(Arc::try_unwrap(value).is_ok().to_string());
    });
    ends(&["None: 0", "Some(1): 0"], |_| {
        let value = Arc::new(1);
        let weak = Arc::downgrade(&value);
        thread::spawn(move || drop(value));
        record(format!("{:?}", weak.upgrade()));
    });
}

#[test]
fn the_rarer_operations_give_what_stds_do() {
    struct Node(Weak<Node>);
    ends(&[": 0"], |_| {
        let node = Arc::new_cyclic(|me| Node(me.clone()));
        assert!(Arc::ptr_eq(&node, &node.0.upgrade().unwrap()) && Arc::weak_count(&node) == 1);
        let (mut text, callback) =
            (Arc::new(String::new()), Box::new(|| 7u8) as Box<dyn Fn() -> u8>);
        let before = Arc::clone(&text);
        Arc::make_mut(&mut text).push('x');
        assert_eq!((Arc::into_inner(text).unwrap(), before.len()), ("x".into(), 0));
        assert_eq!(Arc::<dyn Fn() -> u8>::from(callback)(), 7);

        let mut small = AtomicI8::new(127);
        assert_eq!((small.fetch_add(1, SeqCst), small.fetch_max(-5, SeqCst)), (127, -128));
        assert_eq!(small.fetch_update(SeqCst, SeqCst, |n| Some(n * 2)), Ok(-5));
        *small.get_mut() += 1;
        assert_eq!(small.compare_exchange(0, 1, SeqCst, SeqCst), Err(-9));
        let (mut target, pointer) = (5, AtomicPtr::default());
        assert!(pointer.swap(&raw mut target, SeqCst).is_null());
        assert_eq!(pointer.into_inner(), &raw mut target);
    });
}

#[test]
fn the_only_owner_may_open_what_another_thread_may_or_may_not_have_used() {
    fn open<T: Default + Send + Sync + 'static>(write: fn(&T), read: fn(T) -> bool) {
        let verdict = Model::exhaustive().check(move |_| {
            let (stops, shared) = (Arc::new(AtomicBool::new(false)), Arc::new(T::default()));
            let (is_stopped, theirs) = (Arc::clone(&stops), Arc::clone(&shared));
            let worker = thread::spawn(move || {
                if !is_stopped.load(SeqCst) {
                    write(&theirs);
                }
            });
            stops.store(true, SeqCst);
            worker.join().unwrap();
            record(read(Arc::into_inner(shared).unwrap()).to_string());
        });
        assert_endings(&verdict, &["false: 0", "true: 0"]);
        assert!(verdict.strength().is_exhaustive(), "{verdict}");
    }
    open::<Mutex<bool>>(|it| *it.lock().unwrap() = true, |it| it.into_inner().unwrap());
    open::<RwLock<bool>>(|it| *it.write().unwrap() = true, |mut it| *it.get_mut().unwrap());
    open::<parking_lot::Mutex<bool>>(|it| *it.lock() = true, parking_lot::Mutex::into_inner);
    open::<AtomicBool>(|it| it.store(true, SeqCst), AtomicBool::into_inner);
    open::<OnceLock<()>>(|it| it.set(()).unwrap(), |it| it.into_inner().is_some());
}
