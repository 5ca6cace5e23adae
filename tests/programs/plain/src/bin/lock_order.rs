//! Bug: shutdown takes two locks in the opposite order from the work.
//! Options: --after ready
//! Verdict: never ends

use std::sync::Mutex;
use std::time::Duration;
use std::{process, thread};

static ACCOUNTS: Mutex<u32> = Mutex::new(0);
static JOURNAL: Mutex<Vec<u32>> = Mutex::new(Vec::new());

fn record() {
    let mut accounts = ACCOUNTS.lock().unwrap();
    *accounts += 1;
    JOURNAL.lock().unwrap().push(*accounts);
}

fn main() {
    let is_fixed = std::env::args().any(|word| word == "fixed");
    let save = move || {
        let accounts = is_fixed.then(|| ACCOUNTS.lock().unwrap());
        let journal = JOURNAL.lock().unwrap();
        let accounts = accounts.unwrap_or_else(|| ACCOUNTS.lock().unwrap());
        println!("saved {accounts} and {journal:?}");
        process::exit(0);
    };
    ctrlc::set_handler(save).unwrap();
    println!("ready");
    loop {
        record();
        thread::sleep(Duration::from_millis(10));
    }
}
