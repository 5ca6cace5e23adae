//! Child processes. They run free, so before anything depends on them, we wait until all are still.

use super::call::Call;
use super::linux::*;
use super::threads::Wait;
use super::turns::Woken;
use super::{Variable, link, signals, system, variable};
use crate::Message;

const NO_HANG: usize = 1;
const EXITED: usize = 4;
const NO_WAIT: usize = 0x0100_0000;
/// The field of a `SignalInfo` that says which child it is about.
const CHILD: usize = 4;

static HAS_FORKED: Variable<bool> = variable(false);
static HAS_JUST_FORKED: Variable<bool> = variable(false);

/// A fork is about to be made.
pub fn note_fork() {
    HAS_FORKED.set(true);
    HAS_JUST_FORKED.set(true);
}

/// A fork is made after its trap has returned, so its child settles at the next trap.
pub fn settle_after_fork(call: Call) {
    if HAS_JUST_FORKED.take() {
        settle(call);
    }
}

/// Called after each system call that could stir a child.
pub fn settle(call: Call) {
    if HAS_FORKED.get() {
        link::send(Message::Settle);
        link::receive();
        signals::route_from(call);
    }
}

/// Whether a wait for these children would return at once.
pub fn has_news(kind: usize, id: usize) -> bool {
    let mut info: SignalInfo = [0; 32];
    let arguments = [kind, id, system::address_mut(&mut info), EXITED | NO_HANG | NO_WAIT];
    // SAFETY: the kernel writes the 128 bytes that `info` has.
    unsafe { system::call(WAITID, arguments) != 0 || info[CHILD] != 0 }
}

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
    while call.argument(options) & NO_HANG == 0 && !has_news(kind, id) {
        if let Woken::Signal(signal) = call.block(Wait::Child { kind, id }, None)
            && !signals::restarts(signal)
        {
            return EINTR;
        }
    }
    call.make()
}
