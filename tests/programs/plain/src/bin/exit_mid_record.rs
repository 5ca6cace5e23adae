//! Bug: the handler exits the process while main has written half of a record.
//! Options: --after ready --check 'test -z "$(tail -c 1 journal)"'
//! Verdict: the check fails

use std::fs::File;
use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{process, thread};

fn main() {
    let is_fixed = std::env::args().any(|word| word == "fixed");
    let journal = Arc::new(Mutex::new(File::create("journal").unwrap()));
    let to_close = journal.clone();
    let exit = move || {
        let _closed = is_fixed.then(|| to_close.lock().unwrap());
        process::exit(0);
    };
    ctrlc::set_handler(exit).unwrap();
    println!("ready");
    for number in 0.. {
        writeln!(journal.lock().unwrap(), "order {number}").unwrap();
        thread::sleep(Duration::from_millis(50));
    }
}
