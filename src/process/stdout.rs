//! The last flush of Rust's standard output, whose buffer may hold an unfinished line.
//!
//! The standard library leaves it out when C code calls `exit`, and when another thread happens to be
//! printing. The lock cannot be tried and may be held for good, so the flush is left to threads that the
//! process can end without. The hooks' workers do it as they end, since a thread for the purpose would make
//! a shutdown up to half as long again.

use std::io::{self, Write};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// Enough for a print to finish. A program that holds the lock for good ends this much later.
const PATIENCE: Duration = Duration::from_millis(25);

struct Flushes {
    /// From the start of shutdown until the process has waited for them.
    are_wanted: bool,
    awaiting_lock: usize,
    writing: usize,
}

static FLUSHES: Mutex<Flushes> =
    Mutex::new(Flushes { are_wanted: false, awaiting_lock: 0, writing: 0 });
static FLUSHED: Condvar = Condvar::new();

pub(super) fn want_flushes() {
    FLUSHES.lock().are_wanted = true;
}

/// Runs `step`, and then flushes if that is wanted. A thread that `step` wakes can wait for that flush.
pub(super) fn flush_after(step: impl FnOnce()) {
    let mut flushes = FLUSHES.lock();
    let is_wanted = flushes.are_wanted;
    flushes.awaiting_lock += usize::from(is_wanted);
    drop(flushes);
    step();
    if !is_wanted {
        return;
    }
    let mut stdout = io::stdout().lock();
    let mut flushes = FLUSHES.lock();
    flushes.awaiting_lock -= 1;
    flushes.writing += 1;
    drop(flushes);
    _ = stdout.flush();
    drop(stdout);
    FLUSHES.lock().writing -= 1;
    FLUSHED.notify_all();
}

/// Only the wait for the lock has a limit, since a slow reader should get everything.
pub(super) fn await_flushes() {
    let mut flushes = FLUSHES.lock();
    if std::mem::take(&mut flushes.are_wanted) {
        FLUSHED.wait_while_for(&mut flushes, |flushes| flushes.awaiting_lock > 0, PATIENCE);
        FLUSHED.wait_while(&mut flushes, |flushes| flushes.writing > 0);
    }
}

/// For a thread in `exit`, where the standard library has flushed already or never will.
pub(super) fn flush_in_exit() {
    if !FLUSHES.lock().are_wanted {
        return;
    }
    let (starting, started) = mpsc::channel::<()>();
    // If no thread can be created, the closure is dropped and the wait ends as well.
    _ = thread::Builder::new().name("flush".into()).spawn(|| flush_after(|| drop(starting)));
    _ = started.recv();
    await_flushes();
}

#[cfg(test)]
#[test]
fn the_end_waits_for_a_flush_under_way_and_not_for_one_that_is_over() {
    let has_to_wait = || {
        let end = thread::spawn(await_flushes);
        while !end.is_finished() {
            if FLUSHED.notify_all() > 0 {
                return Some(end);
            }
            thread::yield_now();
        }
        None
    };
    want_flushes();
    flush_after(|| {});
    assert!(has_to_wait().is_none());

    want_flushes();
    FLUSHES.lock().writing += 1;
    let end = has_to_wait().expect("a slow reader would lose the line");
    FLUSHES.lock().writing -= 1;
    FLUSHED.notify_all();
    end.join().unwrap();
}
