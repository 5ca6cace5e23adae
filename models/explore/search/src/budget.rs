//! How long a search goes on.

use std::time::{Duration, Instant};

use curfew_schedule::Shard;

const USUAL_TIME: Duration = Duration::from_secs(60);
const MAX_TIME_TO_FLOOR: Duration = Duration::from_secs(30 * 60);
/// A level that another follows stops at its floor once it has had this long, or this share of `--time`.
const TIME_OF_A_FIRST_LEVEL: Duration = Duration::from_secs(10);
const SHARE_OF_A_FIRST_LEVEL: u32 = 4;
/// How many system calls a look ahead may follow for each run and each second of the budget.
const STEPS_FOR_A_RUN: u64 = 100;
const STEPS_FOR_A_SECOND: f64 = 2000.0;
/// A failure that is found at the last moment gets this long to be shrunk and run again.
const OVERTIME: Duration = Duration::from_secs(5);
/// Slow executions may stretch the overtime to this, unless the user has set a time.
const MAX_OVERTIME: Duration = Duration::from_secs(30);
/// A failure that does not come every time gets the time of so many executions.
const EXECUTIONS_TO_COUNT: u32 = 16;

/// The time and the runs that a search may take.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// When the search began.
    pub started: Instant,
    /// The part of the sites that it has to try.
    pub shard: Shard,
    /// Whether another level follows, which needs some of the time.
    pub is_shared: bool,
    time: Option<Duration>,
    pub(crate) runs: Option<u64>,
}

impl Budget {
    /// With neither, a search lasts a minute or until it has reached the floor.
    pub fn new(time: Option<Duration>, runs: Option<u64>) -> Self {
        Self { started: Instant::now(), shard: Shard::WHOLE, is_shared: false, time, runs }
    }

    pub(crate) fn is_default(&self) -> bool {
        self.time.is_none() && self.runs.is_none()
    }

    pub(crate) fn deadline(&self, has_reached_floor: bool) -> Option<Instant> {
        let default = if has_reached_floor { USUAL_TIME } else { MAX_TIME_TO_FLOOR };
        let time = self.time.or(self.is_default().then_some(default))?;
        let share = (time / SHARE_OF_A_FIRST_LEVEL).min(TIME_OF_A_FIRST_LEVEL);
        self.started.checked_add(if self.is_shared && has_reached_floor { share } else { time })
    }

    pub(crate) fn is_half_used(&self, done: u64) -> bool {
        let is_late = |deadline: Instant| self.started.elapsed() * 2 > deadline - self.started;
        self.runs.is_some_and(|runs| done * 2 > runs) || self.deadline(true).is_some_and(is_late)
    }

    /// Whether it is one of time alone, and most of that is left. The pace is not yet known then.
    pub(crate) fn is_early(&self) -> bool {
        self.runs.is_none() && self.time.is_none_or(|time| self.started.elapsed() < time / 3)
    }

    /// The real time that one survey may take to look ahead. A count of runs covers as much on a slow machine as on a fast one.
    pub(crate) fn time_to_look_ahead(&self) -> Option<Duration> {
        let time = self.time.or(self.is_default().then_some(USUAL_TIME))? / 3;
        Some(if self.is_shared { time / SHARE_OF_A_FIRST_LEVEL } else { time })
    }

    /// How many system calls the level `processes` can afford to follow in one execution.
    pub(crate) fn steps_to_look_ahead(&self) -> u64 {
        let by_time = self.time.map(|time| (time.as_secs_f64() * STEPS_FOR_A_SECOND) as u64);
        let by_runs = self.runs.map(|runs| runs.saturating_mul(STEPS_FOR_A_RUN));
        by_time.into_iter().chain(by_runs).min().unwrap_or(u64::MAX)
    }

    /// By when a failure has to be explained, whose execution `took` so long.
    pub fn deadline_to_explain(&self, took: Duration) -> Option<Instant> {
        let overtime =
            if self.is_default() { (took * 4).clamp(OVERTIME, MAX_OVERTIME) } else { OVERTIME };
        Some(Self { is_shared: false, ..*self }.deadline(true)?.max(Instant::now() + overtime))
    }

    /// The same for one that does not come every time. Only the default budget grows for that.
    pub(crate) fn deadline_to_count(&self, took: Duration) -> Option<Instant> {
        let needed = if self.is_default() { took * EXECUTIONS_TO_COUNT } else { Duration::ZERO };
        Some(self.deadline_to_explain(took)?.max(Instant::now() + needed))
    }

    /// How long `more` executions take at the pace of those that are `done`.
    pub(crate) fn time_for(&self, more: u64, done: u64) -> Duration {
        self.started.elapsed().mul_f64(more as f64 / done.max(1) as f64)
    }

    /// Whether `more` executions fit after those that are `done`. The default budget grows to fit them.
    pub(crate) fn has_room_for(&self, more: u64, done: u64) -> bool {
        let needed = if self.is_default() { Duration::ZERO } else { self.time_for(more, done) };
        self.runs.is_none_or(|runs| done + more < runs)
            && self.deadline(true).is_none_or(|deadline| Instant::now() + needed < deadline)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_default_budget_waits_for_the_floor() {
        let limits = |time, runs| {
            let budget = Budget::new(time, runs);
            [true, false]
                .map(|floor| budget.deadline(floor).map(|end| (end - budget.started).as_secs()))
        };
        assert_eq!(limits(None, None), [Some(60), Some(1800)]);
        assert_eq!(limits(Some(Duration::from_secs(7)), None), [Some(7); 2]);
        assert_eq!(limits(None, Some(7)), [None; 2]);
    }
}
