//! Futexes, on which all locks, channels and joins block.

use super::call::Call;
use super::global::{Variable, variable};
use super::linux::{EAGAIN, EINTR, ETIMEDOUT, FUTEX_PRIVATE, FUTEX_WAIT, FUTEX_WAKE};
use super::threads::{self, Wait};
use super::turns::Woken;
use super::{clock, signals, trace};
use crate::Refusal;

const WAIT_BITSET: usize = 9;
const WAKE_BITSET: usize = 10;
const CLOCK_REALTIME: usize = 256;

static TICKETS: Variable<u64> = variable(0);

pub fn operate(call: Call) -> isize {
    let operation = call.int(1) as usize;
    let (address, count, bits) = (call.argument(0), call.int(2) as usize, call.int(5) as u32);
    match operation & !(FUTEX_PRIVATE | CLOCK_REALTIME) {
        FUTEX_WAIT => wait(call, u32::MAX, call.nanos(3).map(clock::from_now)),
        WAIT_BITSET => {
            let is_wall_time = operation & CLOCK_REALTIME != 0;
            wait(call, bits, call.nanos(3).map(|time| clock::own_time(time, is_wall_time)))
        }
        FUTEX_WAKE => wake(address, u32::MAX, count),
        WAKE_BITSET => wake(address, bits, count),
        other => trace::refuse(Refusal::FutexOperation, other),
    }
}

fn wait(call: Call, bits: u32, deadline: Option<u64>) -> isize {
    while call.read(0) == Some(call.int(2)) {
        TICKETS.set(TICKETS.get() + 1);
        let wait = Wait::Futex { address: call.argument(0), bits, ticket: TICKETS.get() };
        match call.block(wait, deadline) {
            Woken::Event => return 0,
            Woken::Timeout => return ETIMEDOUT,
            Woken::Signal(signal) if deadline.is_none() && signals::restarts(signal) => {}
            Woken::Signal(_) => return EINTR,
        }
    }
    EAGAIN
}

/// Wakes the waiters that came first, and returns how many.
pub fn wake(futex: usize, wanted: u32, most: usize) -> isize {
    let mut woken = 0;
    while woken < most {
        let waiters = threads::alive().filter_map(|(_, thread)| match thread.wait.get() {
            Wait::Futex { address, bits, ticket } if address == futex && bits & wanted != 0 => {
                Some((ticket, thread))
            }
            _ => None,
        });
        let Some((_, first)) = waiters.min_by_key(|(ticket, _)| *ticket) else { break };
        first.wake();
        woken += 1;
    }
    woken as isize
}
