//! What a model cannot control never passes, and is named.

use std::sync::mpsc;
use std::time::Duration;

use curfew_sim::sync::atomic::{AtomicBool, Ordering};
use curfew_sim::sync::{Arc, Mutex};
use curfew_sim::{Model, Runtime, record, thread};

use crate::support::{assert_inconclusive, assert_says, engines};

#[test]
fn the_real_runtime_and_the_real_lock_are_refused_by_name() {
    let uses: [(fn(), &str); 4] = [
        (|| _ = curfew::runtime(), "curfew::runtime()"),
        (|| _ = curfew::install(), "install()"),
        (|| _ = curfew::Lock::new("real", 0), "curfew::Lock"),
        (|| _ = std::panic::catch_unwind(curfew::runtime), "curfew::runtime()"),
    ];
    for (real_use, name) in uses {
        for model in engines() {
            let verdict = model.allow_panics().explore(move |rt| _ = rt.spawn("worker", real_use));
            assert_inconclusive(&verdict, name);
            assert_says(&verdict, &["on thread \"worker\""]);
        }
    }
    assert!(curfew::try_runtime().is_none(), "the test's own process is untouched");
}

#[test]
fn a_real_runtime_that_was_made_before_the_model_is_refused_too() {
    let real = curfew::Runtime::new();
    let verdict = Model::exhaustive().explore(move |_| _ = real.is_shutting_down());
    assert_inconclusive(&verdict, "is real and so outside the model");
}

#[test]
fn a_thread_that_blocks_outside_the_model_is_named() {
    let blocks: [fn(); 3] = [
        || _ = std::mem::ManuallyDrop::new(mpsc::channel::<()>()).1.recv(),
        || {
            let lock = parking_lot::Mutex::new(());
            let _twice = (lock.lock(), lock.lock());
        },
        || loop {
            std::thread::sleep(Duration::from_secs(1));
        },
    ];
    for (block, model) in blocks.into_iter().zip(engines()) {
        // A slow machine may use the time up before the thread has blocked.
        let explore = |seconds| {
            let model = model.clone().max_time(Duration::from_secs(seconds));
            model.explore(move |rt| _ = rt.spawn("reader", block))
        };
        let is_named = |verdict: &curfew_sim::Verdict| verdict.to_string().contains("\"reader\"");
        let verdict = [1, 20].into_iter().map(explore).find(is_named).expect("it is named");
        assert_inconclusive(&verdict, "thread \"reader\" is blocked or busy outside the model");
    }
}

#[test]
fn blocking_outside_the_model_ends_with_no_limit_set() {
    let verdict = Model::exhaustive().explore(|_| {
        let (_sender, receiver) = mpsc::channel::<()>();
        _ = receiver.recv();
    });
    assert_inconclusive(&verdict, "more than 10s, and thread \"main\" is blocked");
}

#[test]
fn a_foreign_thread_that_takes_part_is_no_pass() {
    let parts: [fn(&Runtime); 3] = [
        |_| _ = std::thread::spawn(|| record("lost")).join(),
        |rt| {
            let rt = rt.clone();
            _ = std::thread::spawn(move || rt.is_shutting_down()).join();
        },
        |_| {
            let lock = Mutex::new(0);
            std::thread::scope(|scope| _ = scope.spawn(|| drop(lock.lock())).join());
        },
    ];
    for part in parts {
        for model in engines() {
            assert_inconclusive(&model.explore(part), "a thread that is not the model's");
        }
    }
}

#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
#[test]
fn a_foreign_thread_that_is_only_created_is_no_pass() {
    let (_keep, waiting) = mpsc::channel::<()>();
    let waiting = std::sync::Arc::new(std::sync::Mutex::new(waiting));
    let verdict = Model::exhaustive().explore(move |_| {
        let (waiting, (started, has_started)) = (waiting.clone(), mpsc::channel());
        let body = move || {
            started.send(()).unwrap();
            _ = waiting.lock().unwrap().recv();
        };
        std::thread::Builder::new().name("appender".into()).spawn(body).unwrap();
        has_started.recv().unwrap();
    });
    assert_inconclusive(&verdict, "created a thread that is not the model's, named \"appender\"");
}

#[test]
fn acting_on_an_atomic_of_stds_is_noticed_when_two_executions_differ() {
    let verdict = Model::exhaustive().explore(|_| {
        let hidden = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false));
        let (theirs, own) = (hidden.clone(), AtomicBool::new(false));
        thread::spawn(move || {
            thread::yield_now();
            theirs.store(true, Ordering::SeqCst);
        });
        own.store(true, Ordering::SeqCst);
        record(hidden.load(Ordering::SeqCst).to_string());
        if hidden.load(Ordering::SeqCst) {
            own.store(false, Ordering::SeqCst);
        }
    });
    assert_inconclusive(&verdict, "thread \"main\" did two different things");
}

#[test]
fn a_verdict_lists_what_it_saw() {
    let verdict = Model::exhaustive().check(|rt| {
        let (shared, private) = (Arc::new(AtomicBool::new(false)), Mutex::new(0));
        let theirs = Arc::clone(&shared);
        rt.spawn("worker", move || theirs.store(true, Ordering::SeqCst)).unwrap();
        *private.lock().unwrap() += u32::from(shared.load(Ordering::SeqCst));
    });
    assert_eq!(verdict.threads(), ["main", "natural end", "worker"]);
    let kinds: Vec<_> =
        verdict.shared_objects().iter().map(|it| it.split(' ').next().unwrap()).collect();
    assert_eq!(kinds, ["Arc", "AtomicBool"]);
    assert_says(&verdict, &["threads: main, natural end, worker", "AtomicBool at", "outside.rs:"]);
    assert_eq!(verdict.assumptions(), [""; 0]);

    let blind = Model::exhaustive().check(|rt| {
        let (sender, receiver) = mpsc::channel();
        rt.add_hook("close", move |_| drop(receiver)).unwrap();
        sender.send(1).unwrap();
    });
    assert_says(&blind, &["shared: only the runtime (a model cannot see std's types)"]);
}
