//! Bug: once the queue is full, the producer blocks on it, and shutdown joins it without draining.
//! Options: --after ready
//! Verdict: never ends
//!
//! A number among the arguments is the queue's room.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

static STOP: AtomicBool = AtomicBool::new(false);

fn main() {
    let is_fixed = env::args().any(|word| word == "fixed");
    let room = env::args().find_map(|word| word.parse().ok()).unwrap_or(100);
    ctrlc::set_handler(|| STOP.store(true, SeqCst)).unwrap();
    let (queue, jobs) = mpsc::sync_channel(room);
    let producer = thread::spawn(move || {
        while !STOP.load(SeqCst) && queue.send("job").is_ok() {
            thread::sleep(Duration::from_millis(10));
        }
    });
    println!("ready");
    while !STOP.load(SeqCst) {
        if jobs.recv_timeout(Duration::from_secs(1)).is_ok() {
            thread::sleep(Duration::from_millis(25));
        }
    }
    if is_fixed {
        drop(jobs);
    }
    producer.join().unwrap();
}
