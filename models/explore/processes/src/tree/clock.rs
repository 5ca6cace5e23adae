//! The clock that all traced processes share. It runs as the real one does, and jumps.

use std::time::Duration;

use nix::libc::{self, clockid_t};
use nix::time::{ClockId, clock_gettime};

/// A longer wait is one without end, as `sleep infinity` is.
const FOR_EVER: Duration = Duration::from_secs(10 * 365 * 24 * 60 * 60);
pub(super) const NANOS: u64 = 1;
pub(super) const MICROS: u64 = 1000;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clock {
    /// All the time that has been skipped.
    pub lead: Duration,
}

impl Clock {
    /// Deadlines are times of this clock.
    pub fn now(self) -> Duration {
        self.read(libc::CLOCK_MONOTONIC).unwrap_or_default()
    }

    fn read(self, id: clockid_t) -> Option<Duration> {
        let real = clock_gettime(ClockId::from_raw(id)).ok().filter(|_| is_shifted(id))?;
        Some(Duration::from(real) + self.lead)
    }

    pub fn after(self, time: Duration) -> Option<Duration> {
        (time < FOR_EVER).then(|| self.now() + time)
    }

    /// The deadline at which clock `id` shows `time`, or has gone on by that.
    pub fn deadline(self, id: clockid_t, time: Duration, is_absolute: bool) -> Option<Duration> {
        let shown = self.read(id)?;
        self.after(if is_absolute { time.saturating_sub(shown) } else { time })
    }
}

/// The others count processor time.
pub(super) fn is_shifted(id: clockid_t) -> bool {
    matches!(id, 0 | 1 | 4..=11)
}

/// A `timespec` or a `timeval`, unless the kernel would refuse it.
pub(super) fn from_words([seconds, rest]: [u64; 2], unit: u64) -> Option<Duration> {
    let is_valid = seconds.cast_signed() >= 0 && rest < 1_000_000_000 / unit;
    is_valid.then(|| Duration::new(seconds, (rest * unit) as u32))
}

pub(super) fn to_words(time: Duration, unit: u64) -> [u64; 2] {
    [time.as_secs(), u64::from(time.subsec_nanos()) / unit]
}
