//! Bug: the state is rewritten in place, and TERM has its default action.
//! Options: --after ready --check 'grep -q "^count" state'
//! Verdict: the check fails

use std::time::Duration;
use std::{fs, thread};

fn main() {
    let is_fixed = std::env::args().any(|word| word == "fixed");
    fs::write("state", "count 0\n").unwrap();
    println!("ready");
    for count in 1.. {
        thread::sleep(Duration::from_millis(100));
        if is_fixed {
            fs::write("state.new", format!("count {count}\n")).unwrap();
            fs::rename("state.new", "state").unwrap();
        } else {
            fs::write("state", format!("count {count}\n")).unwrap();
        }
    }
}
