//! Bug: the signal handler takes a lock that the thread which it interrupts may hold.
//! Options: --after ready
//! Verdict: never ends

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

static STOP: AtomicBool = AtomicBool::new(false);
static EVENTS: Mutex<u32> = Mutex::new(0);

fn main() {
    let is_fixed = std::env::args().any(|word| word == "fixed");
    let handler = move || {
        if !is_fixed {
            *EVENTS.lock().unwrap() += 1;
        }
        STOP.store(true, SeqCst);
    };
    // SAFETY: none, unless it is fixed. That is the bug.
    unsafe { signal_hook::low_level::register(libc::SIGTERM, handler) }.unwrap();
    println!("ready");
    while !STOP.load(SeqCst) {
        *EVENTS.lock().unwrap() += 1;
        thread::sleep(Duration::from_millis(10));
    }
}
