//! Interrupts the tracer's `waitpid`, which has no time limit of its own.
//!
//! SIGCHLD cannot serve, since any job's thread could get it. The timer repeats, so that a tick which
//! comes just before the wait is not the last.

use std::time::Duration;

use nix::libc::c_int;
use nix::sys::signal::{
    SaFlags, SigAction, SigEvent, SigHandler, SigSet, SigevNotify, Signal, sigaction,
};
use nix::sys::timer::{Expiration, Timer, TimerSetTimeFlags};
use nix::time::ClockId;
use nix::unistd::gettid;

const SOONEST: Duration = Duration::from_micros(40);
const PERIOD: Duration = Duration::from_millis(1);
/// Nothing else in curfew uses it, and it ends no process.
const SIGNAL: Signal = Signal::SIGURG;

pub(super) struct Ticker {
    timer: Timer,
    delay: Duration,
}

extern "C" fn wake(_: c_int) {}

impl Ticker {
    /// One for the calling thread.
    pub fn start() -> nix::Result<Self> {
        let action = SigAction::new(SigHandler::Handler(wake), SaFlags::empty(), SigSet::empty());
        // SAFETY: the handler does nothing.
        unsafe { sigaction(SIGNAL, &action) }?;
        SigSet::from(SIGNAL).thread_unblock()?;
        let notify = SigevNotify::SigevThreadId {
            signal: SIGNAL,
            thread_id: gettid().as_raw(),
            si_value: 0,
        };
        let timer = Timer::new(ClockId::CLOCK_MONOTONIC, SigEvent::new(notify))?;
        let mut ticker = Self { timer, delay: PERIOD };
        ticker.set(PERIOD);
        Ok(ticker)
    }

    /// All may be about to be quiet.
    pub fn hurry(&mut self) {
        self.set(SOONEST);
    }

    /// The last tick found something running.
    pub fn relax(&mut self) {
        if self.delay < PERIOD {
            self.set(self.delay * 3);
        }
    }

    /// No tick comes until the next `hurry`.
    pub fn stop(&mut self) {
        let never = Expiration::OneShot(Duration::ZERO.into());
        self.timer.set(never, TimerSetTimeFlags::empty()).expect("the time is valid");
    }

    fn set(&mut self, delay: Duration) {
        self.delay = delay;
        let expiration = Expiration::IntervalDelayed(delay.into(), PERIOD.into());
        self.timer.set(expiration, TimerSetTimeFlags::empty()).expect("the times are valid");
    }
}
