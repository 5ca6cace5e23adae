//! Bug: the handler wakes one worker, which is all that there are on up to two processors.
//! Options: --after ready
//! Verdict: never ends

use std::sync::{Condvar, Mutex};
use std::{env, thread};

static IS_STOPPING: Mutex<bool> = Mutex::new(false);
static CHANGED: Condvar = Condvar::new();

fn main() {
    let is_fixed = env::args().any(|argument| argument == "fixed");
    ctrlc::set_handler(move || {
        *IS_STOPPING.lock().unwrap() = true;
        if is_fixed { CHANGED.notify_all() } else { CHANGED.notify_one() }
    })
    .unwrap();
    let processors = thread::available_parallelism().unwrap().get();
    let work = || drop(CHANGED.wait_while(IS_STOPPING.lock().unwrap(), |stops| !*stops));
    let workers: Vec<_> = (1..processors.max(2)).map(|_| thread::spawn(work)).collect();
    println!("ready");
    workers.into_iter().for_each(|worker| worker.join().unwrap());
}
