//! Bug: a job is accepted after the worker's last look at the queue.
//! Options: --after ready --check ./nothing-lost.sh
//! Verdict: the check fails

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

static STOP: AtomicBool = AtomicBool::new(false);
static JOBS: Mutex<Vec<u32>> = Mutex::new(Vec::new());

fn drain() {
    JOBS.lock().unwrap().drain(..).for_each(|job| println!("done {job}"));
}

fn main() {
    let is_fixed = std::env::args().any(|word| word == "fixed");
    ctrlc::set_handler(|| STOP.store(true, SeqCst)).unwrap();
    println!("ready");
    let worker = thread::spawn(|| {
        loop {
            let is_stopping = STOP.load(SeqCst);
            drain();
            if is_stopping {
                break;
            }
            thread::sleep(Duration::from_millis(500));
        }
    });
    for job in (0..2).take_while(|_| !STOP.load(SeqCst)) {
        JOBS.lock().unwrap().push(job);
        println!("accepted {job}");
    }
    worker.join().unwrap();
    if is_fixed {
        drain();
    }
}
