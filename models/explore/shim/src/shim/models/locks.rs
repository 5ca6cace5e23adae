//! Locks on files. They belong to an open file or to the process, so any thread can take one for another.

use super::*;

pub fn flock(call: Call, fd: i32, operation: u32) -> Result {
    if operation & LOCK_NB != 0 { call.forward() } else { io::until_possible(call, fd, try_lock) }
}

/// Only its commands for locks are steps. Linux would notice a deadlock with another process in
/// `F_SETLKW`, and this does not.
pub fn fcntl(call: Call, fd: i32, command: u32) -> Result {
    match command {
        F_SETLKW | F_OFD_SETLKW => call.step(|| io::until_possible(call, fd, try_lock)),
        F_SETLK | F_OFD_SETLK | F_GETLK | F_OFD_GETLK => call.step(|| call.forward()),
        _ => call.forward(),
    }
}

fn try_lock(call: Call, fd: i32) -> Result {
    call.on(fd).without_waiting().forward()
}
