//! Tokens that f781deb printed, each with the ending that it had then.

use std::sync::Arc;
use std::time::Duration;

use curfew_sim::{Lock, Model, Runtime, Signal, record};

use crate::support::describe;

struct Rollback;

impl Drop for Rollback {
    fn drop(&mut self) {
        record("undo");
        record("redo");
    }
}

/// Has hooks, a lock, a deadline, a signal and a destructor that runs in a panic.
fn service(rt: &Runtime) {
    rt.set_deadline(Duration::from_secs(5), 9).unwrap();
    let jobs = Arc::new(Lock::new("jobs", 0));
    for name in ["a", "b"] {
        let jobs = Arc::clone(&jobs);
        _ = rt.add_hook(name, move |_| record(format!("{name}{}", *jobs.lock())));
    }
    let worker = rt.spawn("worker", move || {
        let _rollback = Rollback;
        *jobs.lock() += 1;
        panic!("failed");
    });
    record(worker.is_ok().to_string());
}

/// Is small enough for loom, and ends while a thread holds a lock.
fn small(rt: &Runtime) {
    let jobs = Arc::new(Lock::new("jobs", 0));
    let theirs = Arc::clone(&jobs);
    let work = move || record(format!("w{}", std::mem::replace(&mut *theirs.lock(), 1)));
    rt.spawn("worker", work).unwrap();
    record(format!("m{}", std::mem::replace(&mut *jobs.lock(), 2)));
    rt.exit(3);
}

#[test]
fn each_replays_to_the_same_ending() {
    let lines = include_str!("released-tokens.tsv").lines();
    assert!(lines.clone().count() > 20);
    for line in lines {
        let [program, token, ending] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let model = Model::exhaustive().allow_panics().replay(token);
        let verdict = match program {
            "service" => model.signal(Signal::TERM).explore(service),
            "faults" => model.signal(Signal::TERM).thread_faults().explore(service),
            _ => model.signal(Signal::TERM).explore(small),
        };
        assert!(verdict.passed(), "{line}: {verdict}");
        assert_eq!(describe(&verdict.endings()[0]), ending, "{line}");
    }
}
