//! Futexes, on which all locks, channels and joins block.

use super::*;
use crate::Refusal;
use crate::shim::{sharing, trace};

static TICKETS: Variable<u64> = variable(0);

/// Only the operations that wait read `timeout`. For others its register may hold anything.
pub fn futex(
    call: Call,
    word: In<i32>,
    operation: u32,
    value: i32,
    timeout: In<Timespec>,
    _other_word: usize,
    bits: u32,
) -> Result {
    // Code that is not instrumented, such as std's `Condvar`, has just used an atomic. So the moment
    // after the last step that the shim saw differs from the moment before this one.
    sharing::learn(sharing::after(threads::current().site.get()));
    call.step(|| match operation & FUTEX_CMD_MASK as u32 {
        FUTEX_WAIT => {
            wait(call, word, value, FUTEX_BITSET_MATCH_ANY, timeout.read().map(clock::deadline_in))
        }
        FUTEX_WAIT_BITSET => {
            let is_wall_time = operation & FUTEX_CLOCK_REALTIME != 0;
            let deadline = timeout.read().map(|time| clock::deadline_at(time, is_wall_time));
            wait(call, word, value, bits, deadline)
        }
        FUTEX_WAKE => Ok(wake(word.address(), FUTEX_BITSET_MATCH_ANY, value as usize)),
        FUTEX_WAKE_BITSET => Ok(wake(word.address(), bits, value as usize)),
        other => trace::refuse(Refusal::FutexOperation, other),
    })
}

fn wait(call: Call, word: In<i32>, expected: i32, bits: u32, deadline: Option<u64>) -> Result {
    while word.read() == Some(expected) {
        TICKETS.set(TICKETS.get() + 1);
        let wait = Wait::Futex { address: word.address(), bits, ticket: TICKETS.get() };
        match call.block(wait, deadline) {
            Woken::Event => return Ok(0),
            Woken::Timeout => return Err(Errno::ETIMEDOUT),
            Woken::Signal { restarts: true } => {}
            Woken::Signal { restarts: false } => return Err(Errno::EINTR),
        }
    }
    Err(Errno::EAGAIN)
}

/// Wakes up to `max` waiters that have any of the `wanted` bits, oldest first. Returns how many.
pub fn wake(futex: usize, wanted: u32, max: usize) -> usize {
    for woken in 0..max {
        let waiters = threads::alive().filter_map(|(_, thread)| match thread.wait.get() {
            Wait::Futex { address, bits, ticket } if address == futex && bits & wanted != 0 => {
                Some((ticket, thread))
            }
            _ => None,
        });
        let Some((_, oldest)) = waiters.min_by_key(|(ticket, _)| *ticket) else { return woken };
        oldest.wake();
    }
    max
}
