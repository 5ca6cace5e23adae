//! Bug: the logger leaves at the signal, and a worker that still logs unwraps the error.
//! Options: --after ready
//! Verdict: panics

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

static STOP: AtomicBool = AtomicBool::new(false);

fn main() {
    let is_fixed = std::env::args().any(|word| word == "fixed");
    ctrlc::set_handler(|| STOP.store(true, SeqCst)).unwrap();
    let (log, lines) = mpsc::channel();
    let logger = thread::spawn(move || {
        while is_fixed || !STOP.load(SeqCst) {
            match lines.recv_timeout(Duration::from_millis(20)) {
                Ok(line) => println!("{line}"),
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                Err(mpsc::RecvTimeoutError::Disconnected) => break,
            }
        }
    });
    println!("ready");
    while !STOP.load(SeqCst) {
        log.send("tick").unwrap();
        thread::sleep(Duration::from_millis(50));
    }
    drop(log);
    logger.join().unwrap();
}
