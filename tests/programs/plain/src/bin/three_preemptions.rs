//! Bug: at shutdown main samples a counter with no lock, and fails if it sees 0, 3 and 5.
//! Options: --after ready
//! Verdict: panics
//!
//! Main has to be preempted after its first look, and the worker after its third and its fifth store.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::mpsc;
use std::{env, thread};

static COUNTER: AtomicU64 = AtomicU64::new(0);

fn main() {
    let is_fixed = env::args().any(|word| word == "fixed");
    let (stop, stopped) = mpsc::channel();
    ctrlc::set_handler(move || _ = stop.send(())).unwrap();
    println!("ready");
    stopped.recv().unwrap();
    let mut worker = Some(thread::spawn(|| (1..=8).for_each(|count| COUNTER.store(count, SeqCst))));
    if is_fixed {
        worker.take().unwrap().join().unwrap();
    }
    let seen: Vec<_> = (0..8).map(|_| COUNTER.load(SeqCst)).collect();
    worker.into_iter().for_each(|worker| worker.join().unwrap());
    assert!(![0, 3, 5].iter().all(|count| seen.contains(count)), "{seen:?}");
}
