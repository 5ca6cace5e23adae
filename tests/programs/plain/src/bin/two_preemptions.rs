//! Bug: at shutdown main samples a counter with no lock, and fails if it sees both 0 and 3.
//! Options: --after ready
//! Verdict: panics
//!
//! Both threads poll for the signal, so they overlap only if their timers run out together. Then main
//! has to be preempted after its first look, and the worker after its third store.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::Duration;
use std::{env, thread};

static STOP: AtomicBool = AtomicBool::new(false);
static COUNTER: AtomicU64 = AtomicU64::new(0);

fn await_signal() {
    while !STOP.load(SeqCst) {
        thread::sleep(Duration::from_millis(10));
    }
}

fn main() {
    let is_fixed = env::args().any(|word| word == "fixed");
    ctrlc::set_handler(|| STOP.store(true, SeqCst)).unwrap();
    let mut worker = Some(thread::spawn(|| {
        await_signal();
        (1..=8).for_each(|count| COUNTER.store(count, SeqCst));
    }));
    println!("ready");
    await_signal();
    if is_fixed {
        worker.take().unwrap().join().unwrap();
    }
    let seen: Vec<_> = (0..8).map(|_| COUNTER.load(SeqCst)).collect();
    worker.into_iter().for_each(|worker| worker.join().unwrap());
    assert!(![0, 3].iter().all(|count| seen.contains(count)), "{seen:?}");
}
