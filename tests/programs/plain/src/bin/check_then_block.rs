//! Bug: the signal can come between the look at the flag and the wait that it should interrupt.
//! Options: --after ready
//! Verdict: never ends

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

fn main() {
    let is_fixed = std::env::args().any(|word| word == "fixed");
    let stop = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(libc::SIGTERM, stop.clone()).unwrap();
    println!("ready");
    while !stop.load(SeqCst) {
        let milliseconds = if is_fixed { 1000 } else { -1 };
        // SAFETY: there are no descriptors to read.
        unsafe { libc::poll(std::ptr::null_mut(), 0, milliseconds) };
    }
}
