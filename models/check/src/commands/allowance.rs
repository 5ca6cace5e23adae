//! The time and memory of a whole command, and what is left of them for each search.
//!
//! Searches get nine tenths of the time, and the rest is kept for reports. Scenarios that run side by
//! side share the memory, and one that is inconclusive with its share is tried again alone.

use std::time::{Duration, Instant};

use curfew_spec::Limits;

// What each search gets if the command as a whole has no limit.
const SEARCH_TIME: Duration = Duration::from_secs(120);
const SEARCH_BYTES: usize = 1 << 30;

/// What a command may spend on all of its searches and reports. The clock starts when it is made.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    started: Instant,
    time: Option<Duration>,
    mebibytes: Option<u32>,
    states: Option<usize>,
    /// The part of the memory that is free for the search at hand.
    free_bytes: Option<usize>,
}

impl Allowance {
    /// With no `time`, each search has two minutes, and with no `mebibytes`, 1024 of its own.
    /// `states` limits each search of the spec.
    pub fn new(time: Option<Duration>, mebibytes: Option<u32>, states: Option<usize>) -> Self {
        let mut allowance =
            Self { started: Instant::now(), time, mebibytes, states, free_bytes: None };
        allowance.free_bytes = allowance.bytes();
        allowance
    }

    /// When the time is up, if it is limited.
    pub fn deadline(&self) -> Option<Instant> {
        self.started.checked_add(self.time?)
    }

    pub(crate) fn time(&self) -> Option<Duration> {
        self.time
    }

    /// The memory, if it is limited.
    pub fn bytes(&self) -> Option<usize> {
        self.mebibytes.map(|mebibytes| (mebibytes as usize).saturating_mul(1 << 20))
    }

    /// The share of one of `searches` that are in memory at once.
    pub(crate) fn shared_by(self, searches: usize) -> Self {
        Self { free_bytes: self.free_bytes.map(|bytes| bytes / searches.max(1)), ..self }
    }

    /// What is left while `held` bytes stay in use. That is never nothing, since even a search that
    /// filled the memory needs its report.
    pub(crate) fn holding(self, held: usize) -> Self {
        let less = |bytes: usize| bytes.saturating_sub(held).max(bytes / 16);
        Self { free_bytes: self.free_bytes.map(less), ..self }
    }

    /// The time for a search that begins now. A tenth of the whole is kept back for the reports.
    pub(crate) fn search_time(&self) -> Duration {
        let Some(time) = self.time else { return SEARCH_TIME };
        let left = (time - time / 10).saturating_sub(self.started.elapsed());
        // In whole milliseconds, since a search that runs out of it says how long it had.
        Duration::new(left.as_secs(), left.subsec_millis() * 1_000_000)
    }

    /// The time for one part of a report. It has several, so none gets all that is left.
    pub(crate) fn report_time(&self) -> Duration {
        self.time.map_or(SEARCH_TIME, |time| time.saturating_sub(self.started.elapsed()) / 3)
    }

    /// For a search that decides a verdict.
    pub(crate) fn for_verdict(&self) -> Limits {
        self.limits(self.search_time())
    }

    /// For a search that only explains one.
    pub(crate) fn for_report(&self) -> Limits {
        self.limits(self.report_time())
    }

    fn limits(&self, time: Duration) -> Limits {
        let limits = Limits::default().with_time(time);
        let limits = limits.with_memory(self.free_bytes.unwrap_or(SEARCH_BYTES));
        self.states.map_or(limits, |states| limits.with_states(states))
    }

    /// `arguments`, and then the flags that give a command this allowance.
    pub(crate) fn flags_after(&self, arguments: &[&str]) -> Vec<String> {
        let time =
            self.time.map(|time| humantime::format_duration(time).to_string().replace(' ', ""));
        let flags = [
            ("--time", time),
            ("--memory", self.mebibytes.map(|mebibytes| mebibytes.to_string())),
            ("--max-states", self.states.map(|states| states.to_string())),
        ];
        let given = flags.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?]));
        arguments.iter().map(ToString::to_string).chain(given.flatten()).collect()
    }
}
