//! Telling a forked child from the process that curfew watches. It has the handlers, but none of the
//! threads.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{io, process};

use super::sys;

static OWNER: OnceLock<u32> = OnceLock::new();
/// Set in a child, for the calls that cannot afford to ask the kernel.
pub(super) static FORKED: AtomicBool = AtomicBool::new(false);

/// Makes the calling process the owner, unless there is one.
pub(super) fn claim_process() -> io::Result<()> {
    extern "C" fn in_child() {
        FORKED.store(true, Ordering::Relaxed);
    }
    if OWNER.get().is_none() {
        sys::at_fork_in_child(in_child)?;
        OWNER.get_or_init(process::id);
    }
    Ok(())
}

/// It is async-signal-safe.
pub(super) fn is_owner() -> bool {
    OWNER.get() == Some(&process::id())
}
