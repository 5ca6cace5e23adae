//! Bug: the hook never ends, so the deadline halts the process, and only its status says so.
//! Options: --after ready
//! Verdict: the program fails with `exit 70`

use std::time::Duration;
use std::{env, thread};

fn main() {
    let is_fixed = env::args().any(|argument| argument == "fixed");
    let runtime = curfew::install().unwrap();
    runtime.set_deadline(Duration::from_secs(25), 70).unwrap();
    let flush = move |_| {
        if !is_fixed {
            thread::sleep(Duration::MAX);
        }
    };
    runtime.add_hook("flush", flush).unwrap();
    println!("ready");
    thread::sleep(Duration::MAX);
}
