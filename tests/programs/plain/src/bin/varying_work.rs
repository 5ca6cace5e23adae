//! Its amount of work comes from where no token reaches: `rdrand`, or with `child`, another process.
//!
//! Bug: after that work, it takes two locks in the opposite order from shutdown.

use std::arch::x86_64::_rdrand16_step;
use std::process::{self, Command};
use std::sync::Mutex;
use std::time::Duration;
use std::{env, thread};

static ACCOUNTS: Mutex<u32> = Mutex::new(0);
static JOURNAL: Mutex<Vec<u32>> = Mutex::new(Vec::new());

fn has_argument(word: &str) -> bool {
    env::args().any(|argument| argument == word)
}

fn random_byte() -> u8 {
    let mut number = 0;
    // SAFETY: the processor has the instruction.
    if !has_argument("child")
        && is_x86_feature_detected!("rdrand")
        && unsafe { _rdrand16_step(&mut number) } == 1
    {
        return number as u8;
    }
    Command::new("head").args(["-c1", "/dev/urandom"]).output().unwrap().stdout[0]
}

fn main() {
    let (is_fixed, payments) = (has_argument("fixed"), 1 + random_byte() % 16);
    let save = move || {
        let accounts = is_fixed.then(|| ACCOUNTS.lock().unwrap());
        let journal = JOURNAL.lock().unwrap();
        let accounts = accounts.unwrap_or_else(|| ACCOUNTS.lock().unwrap());
        println!("saved {accounts} and {journal:?}");
        process::exit(0);
    };
    ctrlc::set_handler(save).unwrap();
    println!("ready");
    for _ in 0..payments {
        *ACCOUNTS.lock().unwrap() += 1;
    }
    let accounts = ACCOUNTS.lock().unwrap();
    JOURNAL.lock().unwrap().push(*accounts);
    drop(accounts);
    thread::sleep(Duration::MAX);
}
