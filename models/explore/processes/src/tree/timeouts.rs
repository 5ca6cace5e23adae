//! The calls that wait with a time limit.
//!
//! The kernel gets each limit as it is. Its own timer then runs out no sooner than it should, since
//! the shared clock is only ever ahead. If that clock gets there first, the tracer interrupts the call,
//! and has it return what it would have on a time-out.

use std::time::Duration;

use nix::libc::{self, c_long};

use super::clock::{Clock, MICROS, NANOS, from_words, to_words};
use super::tracee::{Call, Tracee};

#[derive(Clone, Copy, Debug)]
pub(super) struct Timeout {
    pub deadline: Duration,
    /// How long the wait was to be.
    pub length: Duration,
    /// What the call returns when its time is up.
    pub result: i64,
}

#[derive(Clone, Copy)]
enum Limit {
    Millis(usize),
    /// The argument has the address of a time in this unit.
    Relative(usize, u64),
    Futex,
    /// Arguments have the clock and the address of the time.
    Absolute {
        clock: usize,
        time: usize,
    },
    /// The argument has the address of a date.
    Date(usize),
    Sleep,
}

/// Each call, its limit, and its error on a time-out.
const TABLE: [(c_long, Limit, i32); 17] = [
    (libc::SYS_mq_timedsend, Limit::Date(4), libc::ETIMEDOUT),
    (libc::SYS_mq_timedreceive, Limit::Date(4), libc::ETIMEDOUT),
    (libc::SYS_nanosleep, Limit::Relative(0, NANOS), 0),
    (libc::SYS_clock_nanosleep, Limit::Sleep, 0),
    (libc::SYS_poll, Limit::Millis(2), 0),
    (libc::SYS_ppoll, Limit::Relative(2, NANOS), 0),
    (libc::SYS_select, Limit::Relative(4, MICROS), 0),
    (libc::SYS_pselect6, Limit::Relative(4, NANOS), 0),
    (libc::SYS_epoll_wait, Limit::Millis(3), 0),
    (libc::SYS_epoll_pwait, Limit::Millis(3), 0),
    (libc::SYS_epoll_pwait2, Limit::Relative(3, NANOS), 0),
    (libc::SYS_futex, Limit::Futex, libc::ETIMEDOUT),
    (libc::SYS_futex_waitv, Limit::Absolute { clock: 4, time: 3 }, libc::ETIMEDOUT),
    (libc::SYS_rt_sigtimedwait, Limit::Relative(2, NANOS), libc::EAGAIN),
    (libc::SYS_semtimedop, Limit::Relative(3, NANOS), libc::EAGAIN),
    (libc::SYS_io_getevents, Limit::Relative(4, NANOS), 0),
    (SYS_IO_PGETEVENTS, Limit::Relative(4, NANOS), 0),
];
const SYS_IO_PGETEVENTS: c_long = 333;

/// Each call that may have a limit, with the argument that has to be set for that, if one is enough.
pub(super) fn calls() -> impl Iterator<Item = (c_long, Option<u32>)> {
    TABLE.into_iter().map(|(number, limit, _)| match limit {
        Limit::Futex => (number, Some(3)),
        Limit::Relative(argument, _)
        | Limit::Date(argument)
        | Limit::Absolute { time: argument, .. } => (number, Some(argument as u32)),
        Limit::Millis(_) | Limit::Sleep => (number, None),
    })
}

impl Timeout {
    /// A call that does not wait at all has none.
    pub fn of(tracee: Tracee, call: &Call, clock: Clock) -> Option<Self> {
        let &(_, limit, error) = TABLE.iter().find(|row| row.0 == call.number)?;
        let a = call.arguments;
        let time = |argument: usize, unit| from_words(tracee.words(a[argument])?, unit);
        let (id, time, is_absolute) = match limit {
            Limit::Millis(argument) => {
                let millis = u64::try_from(a[argument] as i32).ok()?;
                (libc::CLOCK_MONOTONIC, Duration::from_millis(millis), false)
            }
            Limit::Relative(argument, unit) => {
                (libc::CLOCK_MONOTONIC, time(argument, unit)?, false)
            }
            Limit::Absolute { clock, time: argument } => {
                (a[clock] as i32, time(argument, NANOS)?, true)
            }
            Limit::Date(argument) => (libc::CLOCK_REALTIME, time(argument, NANOS)?, true),
            Limit::Sleep => (a[0] as i32, time(2, NANOS)?, a[1] as i32 & libc::TIMER_ABSTIME != 0),
            Limit::Futex => {
                let is_of_the_date = a[1] as i32 & libc::FUTEX_CLOCK_REALTIME != 0;
                let id = if is_of_the_date { libc::CLOCK_REALTIME } else { libc::CLOCK_MONOTONIC };
                match a[1] as i32 & libc::FUTEX_CMD_MASK {
                    libc::FUTEX_WAIT => (id, time(3, NANOS)?, false),
                    libc::FUTEX_WAIT_BITSET => (id, time(3, NANOS)?, true),
                    _ => return None,
                }
            }
        };
        let deadline = clock.deadline(id, time, is_absolute).filter(|_| !time.is_zero())?;
        Some(Self {
            deadline,
            length: deadline.saturating_sub(clock.now()),
            result: (-error).into(),
        })
    }

    /// That of a socket which has a limit of its own.
    pub fn of_socket(length: Duration, clock: Clock) -> Option<Self> {
        let deadline = clock.after(length).filter(|_| !length.is_zero())?;
        Some(Self { deadline, length, result: (-libc::EAGAIN).into() })
    }

    /// Corrects what the kernel has written about the time that is left, which knows of no jump.
    pub fn tell_rest(self, tracee: Tracee, call: &Call, is_interrupted: bool, clock: Clock) {
        let (a, rest) = (call.arguments, self.deadline.saturating_sub(clock.now()));
        let (address, unit) = match call.number {
            libc::SYS_nanosleep if is_interrupted => (a[1], NANOS),
            libc::SYS_clock_nanosleep if is_interrupted && a[1] == 0 => (a[3], NANOS),
            libc::SYS_ppoll => (a[2], NANOS),
            libc::SYS_pselect6 => (a[4], NANOS),
            libc::SYS_select => (a[4], MICROS),
            _ => return,
        };
        tracee.write_words(address, &to_words(rest, unit));
    }

    /// Makes an interrupted call look as if its time had run out.
    pub fn expire(self, tracee: Tracee, call: &Call) {
        if matches!(call.number, libc::SYS_select | libc::SYS_pselect6) {
            let nothing = vec![0; (call.arguments[0] as u32).min(1 << 20).div_ceil(64) as usize];
            call.arguments[1..4].iter().for_each(|&set| tracee.write_words(set, &nothing));
        }
        tracee.set(libc::RAX, self.result);
    }
}
