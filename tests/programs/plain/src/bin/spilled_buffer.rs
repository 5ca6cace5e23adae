//! Bug: the handler exits with no flush, and a `BufWriter` that has spilled has left half a line.
//! Options: --after ready --check 'test -z "$(tail -c 1 log)"'
//! Verdict: the check fails
//!
//! A number among the arguments is the buffer's size. The usual one spills after some 400 lines.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, process, thread};

fn main() {
    let is_fixed = env::args().any(|word| word == "fixed");
    let size = env::args().find_map(|word| word.parse().ok()).unwrap_or(8192);
    let log = Arc::new(Mutex::new(BufWriter::with_capacity(size, File::create("log").unwrap())));
    let at_exit = Arc::clone(&log);
    ctrlc::set_handler(move || {
        let mut log = at_exit.lock().unwrap();
        if is_fixed {
            log.flush().unwrap();
        }
        process::exit(0);
    })
    .unwrap();
    println!("ready");
    for request in 1_u64.. {
        writeln!(log.lock().unwrap(), "request {request} took {} ms", request % 7).unwrap();
        thread::sleep(Duration::from_millis(20));
    }
}
