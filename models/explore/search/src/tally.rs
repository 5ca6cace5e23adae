//! What the jobs of a search have covered between them.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use curfew_report::suite::Progress;
use curfew_report::suite::style::count;

use crate::budget::Budget;
use crate::executor::Execution;
use crate::failure::{Doubt, Failure};
use crate::floor::Floor;
use crate::ids::Site;
use crate::path::Difference;
use crate::plan::{Record, SignalPoint};
use crate::rules::Rules;

/// A new schedule is drawn only while so many executions are left for each known site. One that lets
/// the program reach its own end before the signal can more than double the sites.
const RESERVE: u64 = 3;
/// A large program would draw no schedule at all if its reserve had no limit.
const MAX_RESERVE: u64 = 100;
/// Other jobs may still have their first executions to make.
const SPARE_RUNS: u64 = 4;

/// What a search has tried.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// How many executions have ended.
    pub executions: u64,
    /// Executions in which a signal was sent.
    pub signalled: u64,
    /// Executions in which every signal was sent.
    pub fully_signalled: u64,
    /// How many schedules were drawn.
    pub schedules: u64,
    /// Schedules that had the signal at each of their points.
    pub whole_schedules: u64,
    /// The points of all the schedules.
    pub points: u64,
    /// The points that had the signal.
    pub points_tried: u64,
    /// When the latest first signal was sent, in the program's own time.
    pub latest_signal: Duration,
    /// How far the longest look ahead has followed the program, in its own time.
    pub looked_ahead: Duration,
    /// Whether one went as far as any does: a day of that time, ten million steps, or until the program
    /// ended or went idle for good.
    pub has_looked_all_the_way: bool,
    /// Why a look ahead could not go on, if that was not the budget. It is no fault of the program's.
    pub obstacle_ahead: Option<Doubt>,
    /// Executions that strayed from their plan.
    pub strays: u64,
    /// Whether so many did that points are found again by their sites, and not by steps.
    pub varies: bool,
    /// Where executions were first seen to part.
    pub difference: Option<Difference>,
    /// How many executions had each end and each failure.
    pub endings: BTreeMap<(String, Option<Failure>), u64>,
    /// From the start of the search to the first failure.
    pub time_to_failure: Option<Duration>,
    /// The sites that were seen and tried.
    pub floor: Floor,
}

impl Coverage {
    pub(crate) fn has_reached_floor(&self) -> bool {
        self.schedules > 0 && self.floor.left() == 0 && self.floor.surveys == 0
    }
}

/// Shares one budget among the jobs of a search, and adds up what they cover.
pub struct Tally<'a> {
    pub(crate) rules: &'a Rules,
    /// The search's budget.
    pub budget: Budget,
    pub(crate) progress: Progress,
    runs_begun: AtomicU64,
    pub(crate) is_over: AtomicBool,
    coverage: Mutex<Coverage>,
}

impl<'a> Tally<'a> {
    /// It keeps `progress` up to date.
    pub fn new(rules: &'a Rules, budget: Budget, progress: Progress) -> Self {
        progress.start(0, budget.runs);
        let (runs_begun, is_over, coverage) = Default::default();
        Self { rules, budget, progress, runs_begun, is_over, coverage }
    }

    /// When an execution that begins now is given up.
    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.budget.deadline(self.coverage().has_reached_floor())
    }

    /// Whether there is room for one more execution, which this then takes.
    pub(crate) fn take_run(&self) -> bool {
        let take = |begun| self.budget.runs.is_none_or(|runs| begun < runs).then_some(begun + 1);
        !self.is_over.load(Ordering::SeqCst)
            && self.deadline().is_none_or(|deadline| Instant::now() < deadline)
            && self.runs_begun.fetch_update(Ordering::SeqCst, Ordering::SeqCst, take).is_ok()
    }

    /// Undoes `take_run`, for an execution that is not counted.
    pub(crate) fn return_run(&self) {
        self.runs_begun.fetch_sub(1, Ordering::SeqCst);
    }

    /// Whether the budget is likely to suffice for the new sites that a schedule may show.
    pub(crate) fn has_room_for_schedule(&self) -> bool {
        let reserve = MAX_RESERVE.min(self.coverage().floor.sites() * RESERVE);
        self.budget.has_room_for(reserve, self.runs_begun.load(Ordering::SeqCst))
    }

    /// Whether an execution that the floor does not need may come before it. It may if the budget has
    /// plenty of room for both, and in the first half of one that cannot reach the floor anyway.
    pub(crate) fn can_spare_run(&self) -> bool {
        let (left, begun) = (self.coverage().floor.left(), self.runs_begun.load(Ordering::SeqCst));
        let fits = |more| self.budget.has_room_for(more, begun);
        self.budget.is_default()
            || left == 0
            || fits(left + left / 4 + SPARE_RUNS)
            || !(fits(left - 1) || self.budget.is_half_used(begun))
    }

    /// The shard's sites among `points` join the floor, unless a budget that cannot grow may be too
    /// short for them. So luck in drawing schedules never decides whether the floor is reached.
    /// Nor does a program that has new sites in every execution.
    pub(crate) fn count_schedule(&self, points: &[SignalPoint]) {
        let mut coverage = self.coverage();
        let is_owed = (self.budget.is_default() && !coverage.varies) || coverage.schedules == 0;
        coverage.schedules += 1;
        coverage.points += points.len() as u64;
        for point in points.iter().filter(|point| self.budget.shard.owns(point.site.0)) {
            if is_owed { coverage.floor.see(point.site) } else { coverage.floor.offer(point.site) }
        }
    }

    /// The signal was aimed at a site that had been claimed.
    pub(crate) fn count_site(&self, site: Site, has_come: bool) {
        let mut coverage = self.coverage();
        coverage.points_tried += u64::from(has_come);
        if has_come { coverage.floor.count_tried(site) } else { coverage.floor.count_missed(site) }
    }

    /// Adds what a look ahead has seen. No site that far off is owed the signal.
    pub(crate) fn count_look_ahead(&self, record: &Record) {
        let mut coverage = self.coverage();
        coverage.schedules += 1;
        coverage.points += record.points.len() as u64;
        coverage.has_looked_all_the_way |= !record.was_cut_off;
        let sites = record.points.iter().map(|point| point.site);
        sites
            .filter(|site| self.budget.shard.owns(site.0))
            .for_each(|site| coverage.floor.offer(site));
    }

    /// Ends the search, and says whether this call was the first to.
    pub fn end(&self) -> bool {
        !self.is_over.swap(true, Ordering::SeqCst)
    }

    pub(crate) fn count<D>(&self, execution: &Execution<D>) {
        let Execution { end, record, failure, .. } = execution;
        let mut coverage = self.coverage();
        coverage.executions += 1;
        coverage.signalled += u64::from(record.signals_sent > 0);
        coverage.fully_signalled += u64::from(record.signals_sent == self.rules.signals.len());
        coverage.latest_signal = coverage.latest_signal.max(record.signal_time);
        coverage.looked_ahead = coverage.looked_ahead.max(record.followed_for);
        *coverage.endings.entry((end.to_string(), *failure)).or_default() += 1;
        if failure.is_some() {
            coverage.time_to_failure.get_or_insert(self.budget.started.elapsed());
        }
        self.progress.advance();
        self.progress.say(&self.message(&coverage));
    }

    fn message(&self, coverage: &Coverage) -> String {
        let Coverage { executions, floor, .. } = coverage;
        if floor.left() == 0 {
            return count(*executions as usize, "run");
        }
        let estimate = self.budget.time_for(floor.left(), *executions).as_secs() + 1;
        let estimate = humantime::format_duration(Duration::from_secs(estimate));
        format!("{} of {} places tried, about {estimate} for the rest", floor.tried, floor.sites())
    }

    /// What the jobs have covered so far.
    pub fn coverage(&self) -> MutexGuard<'_, Coverage> {
        self.coverage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
