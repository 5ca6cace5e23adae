//! The date. The real one would stand still in a model, and hide each time limit that rests on it.

use std::ops::{Add, AddAssign, Sub, SubAssign};
use std::time::{self, Duration, SystemTimeError};

use super::{BOOT, Instant};
use crate::engine::session;

/// The first reading of each execution: the start of the year 2020.
const START: Duration = Duration::from_secs(1_577_836_800);

/// The same as [`SystemTime::UNIX_EPOCH`].
pub const UNIX_EPOCH: SystemTime = SystemTime::UNIX_EPOCH;

/// Like [`std::time::SystemTime`], to and from which it converts. It begins in 2020 and moves with
/// [`Instant`], so it says nothing of a real file's age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SystemTime(time::SystemTime);

impl SystemTime {
    /// The start of 1970.
    pub const UNIX_EPOCH: Self = Self(time::UNIX_EPOCH);

    /// Reads the clock.
    #[track_caller]
    #[must_use]
    pub fn now() -> Self {
        let since_start = Instant::now().0 - BOOT;
        session::with(|session| session.coverage.bound("the date is never set back"));
        UNIX_EPOCH + START + since_start
    }

    /// The time from `earlier` to this one, or by how much that is later.
    pub fn duration_since(&self, earlier: Self) -> Result<Duration, SystemTimeError> {
        self.0.duration_since(earlier.0)
    }

    /// The time from this one to now, or by how much this is later.
    #[track_caller]
    pub fn elapsed(&self) -> Result<Duration, SystemTimeError> {
        Self::now().duration_since(*self)
    }

    /// A later time, if there is one.
    pub fn checked_add(&self, duration: Duration) -> Option<Self> {
        self.0.checked_add(duration).map(Self)
    }

    /// An earlier time, if there is one.
    pub fn checked_sub(&self, duration: Duration) -> Option<Self> {
        self.0.checked_sub(duration).map(Self)
    }
}

impl From<time::SystemTime> for SystemTime {
    fn from(time: time::SystemTime) -> Self {
        Self(time)
    }
}

impl From<SystemTime> for time::SystemTime {
    fn from(time: SystemTime) -> Self {
        time.0
    }
}

impl Add<Duration> for SystemTime {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0 + duration)
    }
}

impl AddAssign<Duration> for SystemTime {
    fn add_assign(&mut self, duration: Duration) {
        self.0 += duration;
    }
}

impl Sub<Duration> for SystemTime {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0 - duration)
    }
}

impl SubAssign<Duration> for SystemTime {
    fn sub_assign(&mut self, duration: Duration) {
        self.0 -= duration;
    }
}
