//! Closing a descriptor. A call that is blocked on it keeps the file open on Linux, and is not woken.
//! So each such thread gets a copy of the descriptor, which it holds until its call ends.

use super::*;
use crate::{LINK_DESCRIPTOR, ORDERS_DESCRIPTOR};

pub fn close(call: Call, fd: i32) -> Result {
    if matches!(fd, LINK_DESCRIPTOR | ORDERS_DESCRIPTOR) {
        return Err(Errno::EBADF);
    }
    for (_, thread) in threads::alive() {
        let mut wait = thread.wait.get();
        // The copy's number is high, so the program's own descriptors have their usual ones.
        if let Wait::Descriptor { fd: awaited, .. } | Wait::Retry { fd: awaited, .. } = &mut wait
            && *awaited == fd
            && let Ok(copy) = sys::duplicate(fd, LINK_DESCRIPTOR)
        {
            *awaited = copy;
            thread.held_fd.set(Some(copy));
            thread.wait.set(wait);
            timers::renumber(fd, copy);
        }
    }
    timers::forget(fd);
    call.forward()
}

/// The descriptor on which the current thread's call on `fd` goes on.
pub fn held_or(fd: i32) -> i32 {
    threads::current().held_fd.get().unwrap_or(fd)
}

/// Does the work of a call that may block on a descriptor.
pub fn holding(work: impl FnOnce() -> Result) -> Result {
    let result = work();
    release();
    result
}

/// Closes the current thread's copy, if it has one.
pub fn release() {
    if let Some(copy) = threads::current().held_fd.take() {
        timers::forget(copy);
        sys::close(copy);
    }
}
