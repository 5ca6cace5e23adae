//! Bug: after every 5,000 items the old checkpoint is removed before the new one takes its name.
//! Options: --after ready --check 'test -s checkpoint'
//! Verdict: the check fails
//!
//! A number among the arguments is that count. The program is never idle.

use std::sync::mpsc;
use std::{env, fs, thread};

fn main() {
    let is_fixed = env::args().any(|word| word == "fixed");
    let count: u64 = env::args().find_map(|word| word.parse().ok()).unwrap_or(5000);
    fs::write("checkpoint", "0\n").unwrap();
    println!("ready");
    let (queue, items) = mpsc::sync_channel(64);
    thread::spawn(move || (1_u64..).try_for_each(|item| queue.send(item)));
    for item in items.iter().filter(|item| item % count == 0) {
        fs::write("checkpoint.new", format!("{item}\n")).unwrap();
        if !is_fixed {
            fs::remove_file("checkpoint").unwrap();
        }
        fs::rename("checkpoint.new", "checkpoint").unwrap();
    }
}
