//! Bug: the lock file is made before the handler that would remove it is set.
//! Options: --check 'test ! -e running.lock'
//! Verdict: the check fails

use std::fs;
use std::sync::mpsc;

fn main() {
    let is_fixed = std::env::args().any(|word| word == "fixed");
    let (stop, stopped) = mpsc::channel();
    if !is_fixed {
        fs::write("running.lock", "").unwrap();
    }
    ctrlc::set_handler(move || _ = stop.send(())).unwrap();
    if is_fixed {
        fs::write("running.lock", "").unwrap();
    }
    stopped.recv().unwrap();
    fs::remove_file("running.lock").unwrap();
}
