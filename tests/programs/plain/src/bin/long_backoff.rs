//! Bug: a worker that finds its queue closed backs off for longer than the grace period.
//! Options: --after ready
//! Verdict: is still running

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

static STOP: AtomicBool = AtomicBool::new(false);
static UPSTREAM: Mutex<Option<u32>> = Mutex::new(Some(0));

fn main() {
    let is_fixed = std::env::args().any(|word| word == "fixed");
    let close = || {
        STOP.store(true, SeqCst);
        UPSTREAM.lock().unwrap().take();
    };
    ctrlc::set_handler(close).unwrap();
    println!("ready");
    while !STOP.load(SeqCst) {
        let is_connected = UPSTREAM.lock().unwrap().is_some();
        if is_fixed && STOP.load(SeqCst) {
            break;
        }
        thread::sleep(if is_connected {
            Duration::from_millis(10)
        } else {
            Duration::from_secs(60)
        });
    }
}
