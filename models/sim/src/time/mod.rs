//! A model's clock, in place of [`std::time`].
//!
//! A real thread can be held up for any time, so each reading of the clock is a choice: as little
//! time has passed as the sleeps and time-outs allow, or a very long time has. Times in between are
//! not tried, so a verdict on code that reads the clock is bounded.

mod system;

use std::ops::{Add, AddAssign, Sub, SubAssign};
pub use std::time::{Duration, SystemTimeError, TryFromFloatSecsError};

pub use system::{SystemTime, UNIX_EPOCH};

use crate::engine::object::Object;
use crate::engine::step::{Shown, Site, State, Step};
use crate::engine::tasks;

const YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);
/// What the first reading gives. It leaves room to subtract.
const BOOT: Duration = YEAR;
/// Time does pass, so after so many readings the next is late.
const MAX_EARLY_READINGS: u8 = 12;

/// Like [`std::time::Instant`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instant(Duration);

#[derive(Default, Hash)]
struct Clock {
    /// `None` until it is first read. Until then a sleep changes nothing, and so can be repeated.
    now: Option<Duration>,
    early_readings: u8,
}

impl State for Clock {}

static CLOCK: Object<Clock> = Object::global("");

/// Lets `duration` pass, which ends a round of the loop at the step's site.
pub(crate) fn pass(duration: Duration, step: Step) {
    tasks::pause(step.site);
    CLOCK.step(step, |clock, _| {
        clock.now = clock.now.map(|now| now.saturating_add(duration));
        clock.now
    });
}

/// Lets the time of the wait at `site` pass.
pub(crate) fn time_out(limit: Duration, site: Site) {
    pass(limit, Step::at("times out", site));
}

/// The time that is left until `deadline`, without a choice.
#[track_caller]
pub(crate) fn until(deadline: Instant) -> Duration {
    let now = CLOCK.step(Step::here("reads the clock"), |clock, turn| {
        turn.show(Shown::Hidden);
        clock.now
    });
    deadline.0.saturating_sub(now.unwrap_or(BOOT))
}

impl Instant {
    /// Reads the clock.
    #[track_caller]
    #[must_use]
    pub fn now() -> Self {
        CLOCK.step(Step::here("reads the clock"), |clock, turn| {
            turn.bound("each reading of the clock is either as early as can be or very late");
            let mut now = clock.now.unwrap_or(BOOT);
            let is_due = clock.early_readings == MAX_EARLY_READINGS;
            if clock.now.is_some() && (is_due || turn.pick(2) == 1) {
                turn.show(Shown::Word("much later"));
                now = now.saturating_add(YEAR);
                clock.early_readings = 0;
            } else {
                clock.early_readings += 1;
            }
            clock.now = Some(now);
            Self(now)
        })
    }

    /// The time from this instant to now.
    #[track_caller]
    #[must_use]
    pub fn elapsed(&self) -> Duration {
        Self::now() - *self
    }

    /// The time from `earlier` to this instant, or zero.
    #[must_use]
    pub fn duration_since(&self, earlier: Self) -> Duration {
        self.0.saturating_sub(earlier.0)
    }

    /// The time from `earlier` to this instant, if that is earlier.
    #[must_use]
    pub fn checked_duration_since(&self, earlier: Self) -> Option<Duration> {
        self.0.checked_sub(earlier.0)
    }

    /// The same as [`duration_since`](Self::duration_since).
    #[must_use]
    pub fn saturating_duration_since(&self, earlier: Self) -> Duration {
        self.duration_since(earlier)
    }

    /// A later instant, if there is one.
    pub fn checked_add(&self, duration: Duration) -> Option<Self> {
        self.0.checked_add(duration).map(Self)
    }

    /// An earlier instant, if there is one.
    pub fn checked_sub(&self, duration: Duration) -> Option<Self> {
        self.0.checked_sub(duration).map(Self)
    }
}

impl Add<Duration> for Instant {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0 + duration)
    }
}

impl AddAssign<Duration> for Instant {
    fn add_assign(&mut self, duration: Duration) {
        *self = *self + duration;
    }
}

impl Sub<Duration> for Instant {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0 - duration)
    }
}

impl SubAssign<Duration> for Instant {
    fn sub_assign(&mut self, duration: Duration) {
        *self = *self - duration;
    }
}

impl Sub for Instant {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        self.duration_since(earlier)
    }
}
