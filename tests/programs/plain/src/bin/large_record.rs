//! Bug: each record is one `write`, but a signal that has no handler can cut a large one short.
//! Options: --after ready --check '[ -z "$(tail -c1 log)" ]'
//! Verdict: the check fails

use std::fs::File;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;
use std::{env, thread};

static IS_STOPPING: AtomicBool = AtomicBool::new(false);

fn main() {
    if env::args().any(|argument| argument == "fixed") {
        ctrlc::set_handler(|| IS_STOPPING.store(true, SeqCst)).unwrap();
    }
    let mut log = File::options().create(true).append(true).open("log").unwrap();
    let record = "x".repeat(99_999) + "\n";
    println!("ready");
    while !IS_STOPPING.load(SeqCst) {
        log.write_all(record.as_bytes()).unwrap();
        thread::sleep(Duration::from_millis(1));
    }
}
