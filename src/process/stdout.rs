//! The last flush of Rust's standard output, whose buffer may hold an unfinished line.
//!
//! The standard library leaves it out when C code calls `exit`, and when another thread happens to be
//! printing.

use std::io::{self, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

/// Enough for a print to finish. A program that holds the lock for good ends this much later.
const PATIENCE: Duration = Duration::from_millis(25);

/// On a thread of its own, since the lock cannot be tried.
pub(super) fn flush() {
    let (step, steps) = mpsc::channel();
    let flush = move || {
        _ = step.send(());
        let mut stdout = io::stdout().lock();
        _ = step.send(());
        _ = stdout.flush();
    };
    // If no thread can be created, the closure is dropped and nothing below waits.
    _ = thread::Builder::new().name("flush".into()).spawn(flush);
    // Only the wait for the lock has a limit. The thread may be slow to start, and the reader to read.
    _ = steps.recv();
    if steps.recv_timeout(PATIENCE) != Err(RecvTimeoutError::Timeout) {
        _ = steps.recv();
    }
}
