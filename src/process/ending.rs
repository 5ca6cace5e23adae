//! Ending the real process, which [`std::process::exit`] may be doing too.
//!
//! The C library's `exit` lets one thread in and blocks the rest for good. That thread may be a
//! stranger waiting in [`on_exit`] for the sequence, so an orderly end goes through `exit` only if
//! no stranger is there, and a stranger who slips in ahead of it finishes the job.

use std::cell::Cell;
use std::sync::OnceLock;
use std::{io, process};

use parking_lot::Mutex;
use signal_hook::low_level;

use super::{RUNTIME, sys};
use crate::platform::End;

struct Exits {
    /// How the sequence decided to end.
    decided: Option<End>,
    /// A thread that curfew did not send is inside `exit`.
    stranger_inside: bool,
}

static EXITS: Mutex<Exits> = Mutex::new(Exits { decided: None, stranger_inside: false });
/// The process that registered [`on_exit`]. A forked child has another id.
static OWNER: OnceLock<Option<u32>> = OnceLock::new();

thread_local! {
    static IS_ENDING: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn watch_exits() -> io::Result<()> {
    let owner = OWNER.get_or_init(|| sys::at_exit(on_exit).then(process::id));
    owner.map(drop).ok_or_else(|| io::ErrorKind::OutOfMemory.into())
}

/// Goes through `exit` where it can, which flushes standard output and runs others' `atexit` work.
pub(super) fn exit(end: End) -> ! {
    let can_exit = watch_exits().is_ok() && {
        let mut exits = EXITS.lock();
        exits.decided = Some(end);
        !exits.stranger_inside
    };
    if !can_exit {
        finish(end);
    }
    IS_ENDING.set(true);
    process::exit(status(end))
}

pub(super) fn halt(end: End) -> ! {
    // A container's first process is immune to its own signals, and would go on to `abort`.
    if let End::Killed(signal) = end
        && process::id() != 1
    {
        _ = low_level::emulate_default_handler(signal.number());
    }
    low_level::exit(status(end))
}

/// For when `exit` has already flushed Rust's standard output, and has to be cut short.
fn finish(end: End) -> ! {
    sys::flush_c_streams();
    halt(end)
}

/// A signal whose default action ends nothing leaves the shell's convention.
fn status(end: End) -> i32 {
    match end {
        End::Status(status) => status,
        End::Killed(signal) => signal.number().wrapping_add(128),
    }
}

extern "C" fn on_exit() {
    if OWNER.get() != Some(&Some(process::id())) {
        return;
    }
    let decided = {
        let mut exits = EXITS.lock();
        exits.stranger_inside = !IS_ENDING.get();
        exits.decided
    };
    match (decided, RUNTIME.get()) {
        (Some(End::Status(_)), _) if IS_ENDING.get() => {}
        (Some(end), _) => finish(end),
        (None, Some(runtime)) => runtime.before_process_exit(),
        (None, None) => {}
    }
}
