//! How much of a job's work may go into looking ahead.
//!
//! It is a share of what the other executions have cost, so it fits any budget and any runner. The cost
//! is counted and not timed, so that a seed repeats its search. Real time is only a guard against
//! programs whose steps are far dearer than their number says.

use std::time::Duration;

/// Starting a program costs about as much as so many returns of its runner, in Rust and in Java.
pub(crate) const EFFORT_TO_START: u64 = 250;
/// Real time may exceed its share so many times, and by so much more.
const TIME_FACTOR: u32 = 2;
const SPARE_TIME: Duration = Duration::from_millis(500);
/// So many other executions come for each one that samples or looks ahead.
const OTHER_RUNS: u64 = 4;

/// What some executions have cost together.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    pub runs: u64,
    pub effort: u64,
    pub time: Duration,
}

impl Cost {
    pub fn add(&mut self, effort: u64, time: Duration) {
        self.runs += 1;
        self.effort += EFFORT_TO_START + effort;
        self.time += time;
    }

    /// What looking ahead may still cost after `spent`, if it gets one part for so many `parts` of this.
    pub fn allowance(self, parts: u32, spent: Self) -> Self {
        Self {
            runs: (self.runs / OTHER_RUNS).saturating_sub(spent.runs),
            effort: (self.effort / u64::from(parts)).saturating_sub(spent.effort),
            time: (self.time * TIME_FACTOR / parts + SPARE_TIME).saturating_sub(spent.time),
        }
    }
}

#[cfg(test)]
#[test]
fn dear_steps_use_up_the_time_while_effort_is_left() {
    let others = Cost { runs: 400, effort: 100_000, time: Duration::from_secs(8) };
    let left = |seconds| {
        others.allowance(4, Cost { runs: 1, effort: 5000, time: Duration::from_secs(seconds) })
    };
    assert_eq!((left(1).effort, left(1).time.as_millis()), (20_000, 3500));
    assert_eq!((left(5).effort, left(5).time.as_millis()), (20_000, 0));
}
