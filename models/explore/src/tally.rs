//! What the jobs of a search have covered between them.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::job::Judged;
use crate::settings::Settings;

#[derive(Clone, Debug, Default)]
pub(crate) struct Coverage {
    pub executions: u64,
    /// Executions in which a signal was sent.
    pub signalled: u64,
    /// Executions in which every signal was sent.
    pub fully_signalled: u64,
    pub schedules: u64,
    /// Schedules that had the signal at each of their points.
    pub whole_schedules: u64,
    /// The points of all the schedules, and those that had the signal.
    pub points: u64,
    pub points_tried: u64,
    /// In the program's own time.
    pub latest_signal: Duration,
    /// Executions that strayed from their plan.
    pub strays: u64,
    /// By how it ended, and what was wrong with it.
    pub endings: BTreeMap<(String, Option<&'static str>), u64>,
    /// From the start of the search to the first failure.
    pub time_to_failure: Option<Duration>,
}

pub(crate) struct Tally<'a> {
    settings: &'a Settings,
    pub started: Instant,
    pub deadline: Option<Instant>,
    runs_begun: AtomicU64,
    is_over: AtomicBool,
    coverage: Mutex<Coverage>,
}

impl<'a> Tally<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        let started = Instant::now();
        settings.progress.start(0, settings.runs);
        Self {
            settings,
            started,
            deadline: settings.time.and_then(|time| started.checked_add(time)),
            runs_begun: AtomicU64::new(0),
            is_over: AtomicBool::new(false),
            coverage: Mutex::default(),
        }
    }

    /// Whether there is room for one more execution, which this then takes.
    pub fn take_run(&self) -> bool {
        let begun = self.runs_begun.fetch_add(1, Ordering::SeqCst);
        !self.is_over.load(Ordering::SeqCst)
            && self.settings.runs.is_none_or(|runs| begun < runs)
            && self.deadline.is_none_or(|deadline| Instant::now() < deadline)
    }

    /// Ends the search, and says whether this call was the first to.
    pub fn end(&self) -> bool {
        !self.is_over.swap(true, Ordering::SeqCst)
    }

    pub fn count(&self, judged: &Judged) {
        let Judged { execution, record, failure } = judged;
        let mut coverage = self.coverage();
        coverage.executions += 1;
        coverage.signalled += u64::from(record.signals_sent > 0);
        coverage.fully_signalled += u64::from(record.signals_sent == self.settings.signals.len());
        coverage.latest_signal = coverage.latest_signal.max(record.signal_time);
        let ending = (execution.end.to_string(), failure.as_ref().map(|failure| failure.label()));
        *coverage.endings.entry(ending).or_default() += 1;
        if failure.is_some() {
            coverage.time_to_failure.get_or_insert(self.started.elapsed());
        }
        self.settings.progress.advance();
        let Coverage { executions, schedules, .. } = *coverage;
        self.settings.progress.say(&format!("{executions} executions of {schedules} schedules"));
    }

    pub fn coverage(&self) -> MutexGuard<'_, Coverage> {
        self.coverage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
