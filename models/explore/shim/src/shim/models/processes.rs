//! Starting a child process, and waiting for one.

use super::*;
use crate::shim::{dispatch, tearing, tsc};

/// Has a trapped thread make its call again.
pub type Resume = fn(&mut Context);

pub fn fork(call: Call) -> Resume {
    call.step_to_fork();
    tsc::release_for_fork();
    dispatch::repeat
}

pub fn clone(call: Call, flags: u32, _stack: usize, _parent_tid: usize, word: ExitWord) -> Resume {
    if flags & CLONE_THREAD == 0 {
        return fork(call);
    }
    pthreads::note_exit_word(word);
    dispatch::repeat_clone
}

pub fn wait4(call: Call, pid: i32, _status: usize, options: u32) -> Result {
    match pid {
        -1 => waitid(call, P_ALL, 0, 0, options),
        1.. => waitid(call, P_PID, pid, 0, options),
        _ => waitid(call, P_PGID, pid.wrapping_neg(), 0, options),
    }
}

pub fn waitid(call: Call, id_type: u32, id: i32, _info: usize, options: u32) -> Result {
    while options & WNOHANG == 0 && !sys::child_has_exited(id_type, id) {
        if let Woken::Signal { restarts: false } = call.block(Wait::Child { id_type, id }, None) {
            return Err(Errno::EINTR);
        }
    }
    call.forward()
}

/// It kills the other threads, wherever they are.
pub fn exit_group(call: Call) -> Result {
    tearing::cut_writes();
    call.forward()
}
