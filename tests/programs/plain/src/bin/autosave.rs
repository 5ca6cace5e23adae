//! Bug: once a minute the state is rewritten in place, and TERM has its default action.
//! Options: --after ready --check 'test -s state'
//! Verdict: the check fails
//!
//! A number among the arguments is the period, in seconds.

use std::time::{Duration, Instant};
use std::{env, fs, thread};

fn main() {
    let is_fixed = env::args().any(|word| word == "fixed");
    let period = Duration::from_secs(env::args().find_map(|word| word.parse().ok()).unwrap_or(60));
    fs::write("state", "0\n").unwrap();
    println!("ready");
    let mut saved = Instant::now();
    for tick in 1.. {
        thread::sleep(Duration::from_millis(100));
        if saved.elapsed() < period {
            continue;
        }
        if is_fixed {
            fs::write("state.new", format!("{tick}\n")).unwrap();
            fs::rename("state.new", "state").unwrap();
        } else {
            fs::write("state", format!("{tick}\n")).unwrap();
        }
        saved = Instant::now();
    }
}
