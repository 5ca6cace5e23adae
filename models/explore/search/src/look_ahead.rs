//! Late signals. Queues fill, buffers spill and long timers run out only far beyond a schedule's horizon.
//!
//! A round follows the default schedule as far as the allowance goes, and sends the signal there. It then
//! aims at each site that was new on the way, and samples late visits of the old ones. Each round goes
//! several times as far as the last, until one has gone all the way.
//!
//! A round is done in one go, since its executions have to share their date.

use std::collections::BTreeMap;
use std::time::Instant;

use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::aim::{Aim, By, Ending};
use crate::allowance::{Cost, EFFORT_TO_START};
use crate::executor::Executor;
use crate::ids::Site;
use crate::plan::{FarLimit, Listing, Plan, Record, SignalPoint};
use crate::runs::{Runs, Searched};
use crate::token::Token;

const EFFORT_OF_FIRST_ROUND: u64 = 8 * EFFORT_TO_START;
/// Each round may cost so many times as much as the one before.
const GROWTH: u64 = 4;
/// A visit that costs less to reach is not late: the schedules have it.
const MIN_EFFORT: u64 = EFFORT_TO_START / 4;
/// Once it can go no further, and all along under `--runs`, looking ahead gets one part of the work for
/// so many of the rest. Otherwise it gets as much as the rest.
const PARTS_WHEN_SPARING: u32 = 4;
/// The way ahead takes at most one part in so many of the time that is left, to leave some for its sites.
const PARTS_OF_TIME_LEFT: u32 = 2;

pub(crate) struct LookAhead {
    random: Rng,
    spent: Cost,
    /// What the next round may spend on its way.
    effort: u64,
    can_go_further: bool,
    /// What the samples of each site have cost.
    sampled: FxHashMap<Site, u64>,
}

impl LookAhead {
    pub fn new(random: Rng) -> Self {
        let (spent, sampled) = Default::default();
        Self { random, spent, effort: EFFORT_OF_FIRST_ROUND, can_go_further: true, sampled }
    }

    /// Does the next round, if the other executions have earned it.
    pub fn go_on<X: Executor>(&mut self, runs: &mut Runs<X>, aim: &mut Aim) -> Searched<(), X> {
        let allowance = self.allowance(runs);
        if allowance.effort < self.effort || allowance.runs == 0 || allowance.time.is_zero() {
            return Ok(());
        }
        runs.executor.begin_schedule();
        let Some(way) = self.follow(runs, allowance)? else { return Ok(()) };
        let has_tried_all = self.aim_at_new_sites(runs, aim, &way)?;
        self.can_go_further &= way.was_cut_off;
        if has_tried_all {
            self.sample(runs, aim, &way)?;
        }
        // If real time has ended the way, more effort would not take the next one further.
        if has_tried_all && self.can_go_further && way.effort >= self.effort {
            self.effort *= GROWTH;
        }
        Ok(())
    }

    fn parts<X>(&self, runs: &Runs<X>) -> u32 {
        let has_limit = runs.tally.budget.runs.is_some();
        if has_limit || !self.can_go_further { PARTS_WHEN_SPARING } else { 1 }
    }

    fn allowance<X>(&self, runs: &Runs<X>) -> Cost {
        runs.cost.allowance(self.parts(runs), self.spent)
    }

    /// A round may run into debt, up to twice the share. The next one then waits the longer.
    fn can_borrow<X>(&self, runs: &Runs<X>, effort: u64) -> bool {
        let Cost { runs: count, effort: earned, time } = runs.cost;
        let twice = Cost { runs: 2 * count, effort: 2 * earned, time: 2 * time };
        let left = twice.allowance(self.parts(runs), self.spent);
        left.effort >= effort && !left.time.is_zero()
    }

    /// Gives nothing if the execution had no verdict. Later rounds then stop short of that.
    fn follow<X: Executor>(
        &mut self,
        runs: &mut Runs<X>,
        allowance: Cost,
    ) -> Searched<Option<Record>, X> {
        let now = Instant::now();
        let left = runs.tally.deadline().map(|end| end.saturating_duration_since(now));
        let time =
            left.map_or(allowance.time, |left| allowance.time.min(left / PARTS_OF_TIME_LEFT));
        let execution = runs.far(Plan {
            listing: Listing::Sparse { seed: self.random.u64(..) },
            far_limit: Some(FarLimit {
                effort: self.effort,
                time: FarLimit::TIME,
                until: now + time,
            }),
            ..Plan::following(Token::of_seed(self.random.u32(..1000)))
        })?;
        let record = execution.record;
        self.spent.add(record.effort, execution.took);
        if execution.failure.is_some() {
            (self.effort, self.can_go_further) = (self.effort.min(record.effort) / 2, false);
            return Ok(None);
        }
        runs.tally.count_look_ahead(&record);
        Ok(Some(record))
    }

    /// Says whether the allowance was enough for all of them.
    fn aim_at_new_sites<X: Executor>(
        &mut self,
        runs: &mut Runs<X>,
        aim: &mut Aim,
        way: &Record,
    ) -> Searched<bool, X> {
        let mut sites = FxHashSet::default();
        let is_first: Vec<_> = way.points.iter().map(|point| sites.insert(point.site)).collect();
        let mut firsts: Vec<_> = (0..is_first.len()).filter(|&index| is_first[index]).collect();
        self.random.shuffle(&mut firsts);
        for index in firsts {
            let point = way.points[index];
            if !runs.tally.coverage().floor.is_on_offer(point.site) {
                continue;
            } else if !self.can_borrow(runs, point.effort) {
                return Ok(false);
            } else if !runs.tally.coverage().floor.claim(point.site) {
                continue;
            }
            // The site may get no other chance, so luck must not decide between its two endings.
            let mut by = runs.by();
            let mut record = self.signal_at(runs, aim, way, point, by, Ending::Abrupt)?;
            if record.is_none() {
                by = By::Visit;
                record = self.signal_at(runs, aim, way, point, by, Ending::Abrupt)?;
            }
            let Some(record) = record else {
                runs.tally.coverage().floor.count_missed(point.site);
                continue;
            };
            runs.tally.coverage().floor.count_tried(point.site);
            let has_died_at_once = record.points_since_signal == 0;
            if !has_died_at_once {
                self.signal_at(runs, aim, way, point, by, Ending::Lingering)?;
            }
            // A point lies before its step, so what a new step has done shows only at the next.
            if is_first.get(index + 1) == Some(&false) {
                self.signal_at(runs, aim, way, way.points[index + 1], By::Steps, Ending::Abrupt)?;
            }
        }
        Ok(true)
    }

    /// Each site gets the same effort, and so does each doubling of the distance.
    fn sample<X: Executor>(
        &mut self,
        runs: &mut Runs<X>,
        aim: &mut Aim,
        way: &Record,
    ) -> Searched<(), X> {
        let mut visits = BTreeMap::<u64, Vec<SignalPoint>>::new();
        for point in way.points.iter().filter(|point| point.effort >= MIN_EFFORT) {
            visits.entry(point.site.0).or_default().push(*point);
        }
        let mut sites: Vec<_> = visits.into_values().collect();
        self.random.shuffle(&mut sites);
        // A site with few visits is nearly new, as the first write to a second file is.
        sites.sort_by_key(Vec::len);
        let effort = if self.can_go_further { way.effort / 2 } else { way.effort * 2 };
        let end = self.spent.effort + effort.max(EFFORT_OF_FIRST_ROUND);
        while self.spent.effort < end && self.allowance(runs).runs > 0 {
            let cost = |visits: &&Vec<SignalPoint>| self.sampled.get(&visits[0].site).copied();
            let Some(visits) = sites.iter().min_by_key(cost) else { break };
            let distance = (MIN_EFFORT as f64 / self.random.f64()) as u64;
            let index = visits.partition_point(|visit| visit.effort < distance);
            let point = visits[index.min(visits.len() - 1)];
            if !self.can_borrow(runs, point.effort) {
                break;
            }
            *self.sampled.entry(point.site).or_default() += EFFORT_TO_START + point.effort;
            // The way has passed most visits of an old site without counting them.
            self.signal_at(runs, aim, way, point, By::Steps, Ending::Varied)?;
        }
        Ok(())
    }

    /// Gives nothing if the signal missed the point. A program may repeat its first seconds and not its hours, so
    /// a miss does not count against it.
    fn signal_at<X: Executor>(
        &mut self,
        runs: &mut Runs<X>,
        aim: &mut Aim,
        way: &Record,
        point: SignalPoint,
        by: By,
        ending: Ending,
    ) -> Searched<Option<Record>, X> {
        let execution = runs.far(aim.plan(&way.token, point, by, ending))?;
        // A JVM stops at every step, even where its runner does not return.
        self.spent.add(execution.record.effort.max(point.effort), execution.took);
        let has_hit = aim.has_hit(point, by, &execution.record) && execution.failure.is_none();
        if !has_hit && by == By::Steps && execution.failure.is_none() {
            runs.strayed_far_ahead(way, &execution)?;
        }
        runs.tally.coverage().points_tried += u64::from(has_hit);
        Ok(has_hit.then_some(execution.record))
    }
}
