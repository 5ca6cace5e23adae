//! Bug: the flag is set without the lock, so the notification can come just before the wait.
//! Options: --after ready
//! Verdict: never ends

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Condvar, Mutex};
use std::thread;

use signal_hook::consts::SIGTERM;
use signal_hook::iterator::Signals;

static STOP: AtomicBool = AtomicBool::new(false);
static QUEUE: Mutex<Vec<u32>> = Mutex::new(Vec::new());
static CHANGED: Condvar = Condvar::new();

fn main() {
    let is_fixed = std::env::args().any(|word| word == "fixed");
    let mut signals = Signals::new([SIGTERM]).unwrap();
    println!("ready");
    let worker = thread::spawn(|| {
        let mut queue = QUEUE.lock().unwrap();
        while !STOP.load(SeqCst) {
            queue = CHANGED.wait(queue).unwrap();
        }
    });
    signals.forever().next();
    let queue = is_fixed.then(|| QUEUE.lock().unwrap());
    STOP.store(true, SeqCst);
    CHANGED.notify_all();
    drop(queue);
    worker.join().unwrap();
}
