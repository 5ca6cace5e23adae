//! Waiting for a child process.

use super::call::Call;
use super::linux::*;
use super::threads::Wait;
use super::turns::Woken;
use super::{signals, system};

pub fn wait(call: Call) -> isize {
    const ANY: usize = 0;
    const PROCESS: usize = 1;
    const GROUP: usize = 2;
    let (kind, id, options) = match (call.number, call.int(0)) {
        (WAITID, kind) => (kind as usize, call.int(1) as usize, 3),
        (_, -1) => (ANY, 0, 2),
        (_, pid @ 1..) => (PROCESS, pid as usize, 2),
        (_, group) => (GROUP, group.unsigned_abs() as usize, 2),
    };
    while call.argument(options) & NO_HANG == 0 && !system::child_has_news(kind, id) {
        if let Woken::Signal(signal) = call.block(Wait::Child { kind, id }, None)
            && !signals::restarts(signal)
        {
            return EINTR;
        }
    }
    call.make()
}
