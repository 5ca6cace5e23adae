//! Ending the real process, as [`Exits`] decides.

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, process};

use parking_lot::Mutex;
use signal_hook::low_level;

use super::exits::{Departure, Exits};
use super::installed::INSTALLER;
use super::{c_streams, current, fork, stdout, sys};
use crate::cause::End;
use crate::seam::{Native, Platform};

/// So many threads can be between taking a checkpoint and putting one back.
const SPARE_CHECKPOINTS: usize = 16;
/// So many hooks get checkpoints of their own. The C library frees none, so there has to be an end.
const HOOKS_WITH_CHECKPOINTS: usize = 256;
const CHECKPOINTS_PER_HOOK: usize = 3;
const LAST_CHECKPOINTS: usize = 3;

/// POSIX leaves an `exit` inside `exit` undefined. glibc and the BSDs go on with the remaining
/// handlers and the new status, and musl crashes on purpose from 1.2.6 on.
const CAN_EXIT_AGAIN: bool = cfg!(not(target_env = "musl"));

static EXITS: LazyLock<Exits<Native>> = LazyLock::new(Exits::default);
static HOOKS_LEFT: AtomicUsize = AtomicUsize::new(0);
/// The end that [`after_handlers`] has to bring about, since `exit` would not.
static OVERRIDE: Mutex<Option<End>> = Mutex::new(None);

/// These lie under the program's own exit handlers, and stop a second thread that comes while the leaver
/// runs those. They do nothing in a process that has no runtime.
pub(super) fn add_last_checkpoints() {
    _ = add_checkpoints(LAST_CHECKPOINTS);
}

pub(super) fn watch_exits() -> io::Result<()> {
    fork::claim_process()?;
    add_checkpoints(SPARE_CHECKPOINTS)?;
    HOOKS_LEFT.store(HOOKS_WITH_CHECKPOINTS, Ordering::Relaxed);
    Ok(())
}

pub(super) fn add_checkpoints(count: usize) -> io::Result<()> {
    (0..count).try_for_each(|_| sys::at_exit(checkpoint))
}

/// The newest exit handler runs first, so this keeps a library that was set up before a hook was
/// added from being torn down before the hook runs.
#[inline]
pub(super) fn get_ahead_for_hook() {
    let take_one = |left: usize| left.checked_sub(1);
    if HOOKS_LEFT.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take_one).is_ok() {
        _ = add_checkpoints(CHECKPOINTS_PER_HOOK);
    }
}

/// From here on no exit tears a library down under the hooks.
pub(super) fn get_ahead_for_shutdown() {
    if fork::is_owner() {
        // Those from the installation are still there.
        _ = add_checkpoints(SPARE_CHECKPOINTS);
    }
}

/// Goes through `exit`, which flushes standard output and runs the other exit handlers.
pub(super) fn exit(end: End) -> ! {
    // A runtime that was never installed has not claimed the process, and a forked child cannot.
    let is_watched = fork::claim_process().is_ok() && fork::is_owner();
    if !is_watched {
        process::exit(end.status());
    }
    match EXITS.depart(end) {
        Departure::Enter => {
            stdout::await_flushes();
            // For a runtime that was never installed, this is the only one.
            _ = add_checkpoints(1);
            if c_streams::exit_would_wait_for_stdin() {
                *OVERRIDE.lock() = Some(end);
            }
            process::exit(end.status())
        }
        Departure::FromInside => {
            stdout::flush_in_exit();
            redirect(end);
            flush_and_halt(end)
        }
        Departure::Stay => Native::stall(),
    }
}

pub(super) fn halt(end: End) -> ! {
    // It returns for a signal that ends nothing, and in a container's first process.
    if let End::Killed(signal) = end {
        sys::take_default_action(signal);
    }
    low_level::exit(end.status())
}

/// The calling thread is inside `exit`.
pub(super) extern "C" fn checkpoint() {
    // The leaver passes hundreds of these, and need not ask each time.
    thread_local!(static IS_LEAVER: Cell<bool> = const { Cell::new(false) });
    if IS_LEAVER.get() || !fork::is_owner() {
        return;
    }
    current::note_exiting();
    let other_end = EXITS.arrive(&INSTALLER);
    IS_LEAVER.set(true);
    stdout::flush_in_exit();
    if let Some(end) = other_end {
        redirect(end);
    }
}

/// Has the `exit` that the calling thread is in end as `end`. If this returns, the caller has to
/// return to that `exit`, or end the process without the remaining handlers.
fn redirect(end: End) {
    let can_exit = CAN_EXIT_AGAIN && matches!(end, End::Status(_));
    if can_exit {
        *OVERRIDE.lock() = None;
        sys::c_exit(end.status());
    }
    if !sys::CAN_RUN_AFTER_EXIT_HANDLERS {
        flush_and_halt(end);
    }
    *OVERRIDE.lock() = Some(end);
}

pub(super) extern "C" fn after_handlers() {
    if !fork::is_owner() {
        return;
    }
    let end = *OVERRIDE.lock();
    if let Some(end) = end {
        flush_and_halt(end);
    }
    c_streams::prepare_for_exit();
}

/// For a thread inside `exit`, where Rust's standard output has been flushed already.
fn flush_and_halt(end: End) -> ! {
    c_streams::flush();
    halt(end)
}
