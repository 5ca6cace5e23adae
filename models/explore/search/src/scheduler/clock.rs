//! The program's own time. It moves with the steps, and jumps when a timer runs out.

use std::time::Duration;

const MAX_LAG: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Clock {
    pub now: Duration,
    /// When the grace period ends.
    pub late_at: Option<Duration>,
    /// How long threads have been held up since the last signal.
    pub stalled: Duration,
    /// How long threads have been held up since the start.
    pub stalled_in_all: Duration,
    /// The time before the latest jump. Whatever was due by then has been done.
    pub last_jump_from: Duration,
    has_jumped: bool,
    /// What files are dated by.
    time_for_files: Duration,
}

impl Clock {
    /// Time for which the scheduler holds a thread up is not the program's fault.
    pub fn jump(&mut self, until: Duration, holds_up_a_thread: bool) {
        if holds_up_a_thread {
            let stall = until - self.now;
            self.stalled += stall;
            self.stalled_in_all += stall;
            self.late_at = self.late_at.map(|late_at| late_at.saturating_add(stall));
        }
        (self.last_jump_from, self.now) = (self.now, until);
        self.has_jumped = true;
    }

    /// It follows the jumps, which come at the same steps in every run of a token, and lags behind the
    /// steps in between by a second at most.
    pub fn time_for_files(&mut self) -> Option<Duration> {
        let is_due =
            std::mem::take(&mut self.has_jumped) || self.now - self.time_for_files > MAX_LAG;
        is_due.then(|| {
            self.time_for_files = self.now;
            self.now
        })
    }

    /// How long threads would have been held up since the last signal, if it jumped to `until`.
    pub fn stalled_by(&self, until: Duration) -> Duration {
        self.stalled.saturating_add(until - self.now)
    }
}
