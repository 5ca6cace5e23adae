//! What the jobs of a search have covered between them.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::budget::Budget;
use crate::floor::Floor;
use crate::job::Judged;
use crate::plan::SignalPoint;
use crate::settings::Settings;
use crate::surroundings::Surroundings;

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
    pub floor: Floor,
    pub surroundings: Surroundings,
}

impl Coverage {
    pub fn has_reached_floor(&self) -> bool {
        self.schedules > 0 && self.floor.left() == 0
    }
}

pub(crate) struct Tally<'a> {
    settings: &'a Settings,
    pub budget: Budget,
    runs_begun: AtomicU64,
    is_over: AtomicBool,
    coverage: Mutex<Coverage>,
}

impl<'a> Tally<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        settings.progress.start(0, settings.runs);
        Self {
            settings,
            budget: Budget::new(settings.time, settings.runs),
            runs_begun: AtomicU64::new(0),
            is_over: AtomicBool::new(false),
            coverage: Mutex::default(),
        }
    }

    /// When an execution that begins now is given up.
    pub fn deadline(&self) -> Option<Instant> {
        self.budget.deadline(self.coverage().has_reached_floor())
    }

    /// Whether there is room for one more execution, which this then takes.
    pub fn take_run(&self) -> bool {
        let begun = self.runs_begun.fetch_add(1, Ordering::SeqCst);
        !self.is_over.load(Ordering::SeqCst)
            && self.settings.runs.is_none_or(|runs| begun < runs)
            && self.deadline().is_none_or(|deadline| Instant::now() < deadline)
    }

    /// Whether the budget would still reach the floor if a schedule doubled the number of sites.
    pub fn has_room_for_schedule(&self) -> bool {
        let sites = self.coverage().floor.sites();
        self.budget.has_room_for(sites, self.runs_begun.load(Ordering::SeqCst))
    }

    pub fn count_schedule(&self, points: &[SignalPoint]) {
        let mut coverage = self.coverage();
        coverage.schedules += 1;
        coverage.points += points.len() as u64;
        points.iter().for_each(|point| coverage.floor.see(point.site));
    }

    /// Ends the search, and says whether this call was the first to.
    pub fn end(&self) -> bool {
        !self.is_over.swap(true, Ordering::SeqCst)
    }

    pub fn count(&self, judged: &Judged) {
        let Judged { execution, record, failure, surroundings, .. } = judged;
        let mut coverage = self.coverage();
        coverage.executions += 1;
        coverage.surroundings.add(surroundings);
        coverage.signalled += u64::from(record.signals_sent > 0);
        coverage.fully_signalled += u64::from(record.signals_sent == self.settings.signals.len());
        coverage.latest_signal = coverage.latest_signal.max(record.signal_time);
        let ending = (execution.end.to_string(), failure.as_ref().map(|failure| failure.label()));
        *coverage.endings.entry(ending).or_default() += 1;
        if failure.is_some() {
            coverage.time_to_failure.get_or_insert(self.budget.started.elapsed());
        }
        self.settings.progress.advance();
        self.settings.progress.say(&self.progress(&coverage));
    }

    fn progress(&self, coverage: &Coverage) -> String {
        let Coverage { executions, schedules, floor, .. } = coverage;
        if floor.left() == 0 {
            return format!("{executions} executions of {schedules} schedules");
        }
        let estimate = self.budget.time_for(floor.left(), *executions).as_secs() + 1;
        let estimate = humantime::format_duration(Duration::from_secs(estimate));
        format!("{} of {} sites tried, about {estimate} for the rest", floor.tried, floor.sites())
    }

    pub fn coverage(&self) -> MutexGuard<'_, Coverage> {
        self.coverage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
