//! One job's search: draw a schedule, send the signal to each of its new sites and to a sample of its
//! other points, and draw the next. Between schedules it looks ahead. With no signal to send, the running
//! thread is held back at each of those points instead.
//!
//! Sweeping every point of each schedule was rejected: a service has thousands, most of them repeat a few
//! sites, and one budget then covers two schedules.
//!
//! To save time, threads are not switched at an object that one thread alone touches, or that nobody
//! writes. The executions themselves show which those are.

use std::convert::Infallible;

use curfew_report::suite::Result;
use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::aim::{Aim, By, CHOICES, Choosers, Ending};
use crate::aiming::Aiming;
use crate::executor::{Execution, Executor};
use crate::ids::Site;
use crate::look_ahead::LookAhead;
use crate::plan::{Horizon, Listing, Plan, Record, SignalPoint};
use crate::runs::{Halt, Runs, Searched};
use crate::strategy::{Onset, Strategy};
use crate::stray::TRIES;
use crate::tally::Tally;
use crate::token::Token;

const STEPS_TO_LEARN_FROM: u64 = 50_000;
/// So many points of a schedule get the signal, besides its new sites.
const SAMPLES: usize = 16;
/// The first schedule of a small program that comes to rest is swept whole, in up to half of the budget.
/// One visit of a site may differ from all the others, as in a loop over the signals.
const MAX_SWEPT: usize = 512;
/// With more sites than this, most are those of libraries, and the user's own would seldom be sampled.
const MANY_SITES: u64 = 4 * SAMPLES as u64;

struct Search<'a, X> {
    runs: Runs<'a, X>,
    random: Rng,
    before_signal: Choosers,
    aim: Aim<'a>,
    look_ahead: LookAhead,
    /// Only the first job aims, and only if its runner reports facts.
    aiming: Option<Aiming>,
    /// How often this job has sampled each site.
    samples: FxHashMap<Site, u32>,
    /// These get up to half of the samples.
    own_sites: FxHashSet<Site>,
}

/// Searches as job number `job` until the budget is used up. Gives the failure that has ended the
/// search, if this job was the first to find one.
pub fn search<X: Executor>(
    executor: &mut X,
    tally: &Tally,
    seed: u64,
    job: usize,
) -> Result<Option<Execution<X::Details>>> {
    let mut random =
        nth_fork(nth_fork(Rng::with_seed(seed), tally.budget.shard.index as usize), job);
    let mut search = Search {
        before_signal: Choosers::new(&mut random),
        aim: Aim::new(tally.rules, random.fork()),
        look_ahead: LookAhead::new(random.fork()),
        runs: Runs::new(executor, tally),
        aiming: None,
        random,
        samples: FxHashMap::default(),
        own_sites: FxHashSet::default(),
    };
    let Err(halt) = search.try_schedules(job == 0);
    match halt {
        Halt::Found(found) => Ok(tally.end().then_some(*found)),
        Halt::Over => Ok(None),
        Halt::Error(error) => Err(error),
    }
}

fn nth_fork(mut random: Rng, number: usize) -> Rng {
    (0..number).for_each(|_| _ = random.fork());
    random.fork()
}

impl<X: Executor> Search<'_, X> {
    /// A runner may have to see an execution before it knows which steps are points.
    fn learn_points(&mut self) -> Searched<(), X> {
        let first_signal = Horizon { steps: STEPS_TO_LEARN_FROM, ..Horizon::NEAR };
        let first = self.runs.once(Plan { first_signal, ..Plan::following(Token::default()) })?;
        self.runs.refuse_if_broken(&first)
    }

    /// A window in the user's code may do harm only in a few schedules. On Tokio, for one, a signal is
    /// not seen while the worker that polls for it is held.
    fn learn_own_sites(&mut self) -> Searched<(), X> {
        if !self.runs.executor.reports_facts() {
            let plan =
                Plan { is_observed: true, is_traced: true, ..Plan::following(Token::default()) };
            let observations = self.runs.once(plan)?.record.observations;
            let own = observations.iter().filter(|point| point.facts.is_own);
            self.own_sites = own.map(|point| point.visit.site).collect();
        }
        Ok(())
    }

    fn try_schedules(&mut self, is_first_job: bool) -> Searched<Infallible, X> {
        self.learn_points()?;
        let tally = self.runs.tally;
        let (mut number, mut goes_on) = (0, false);
        loop {
            self.runs.executor.begin_schedule();
            let schedule = self.draw_schedule(number)?;
            let points = &schedule.points;
            tally.count_schedule(points);
            if number == 0 {
                goes_on = schedule.was_cut_off;
                tally.coverage().has_looked_all_the_way |= !goes_on;
            }
            if number == 0 && is_first_job && self.runs.executor.reports_facts() {
                self.aiming
                    .insert(Aiming::new(&schedule, self.random.fork()))
                    .go_on(&mut self.runs)?;
            }
            let ending = if number == 0 { Ending::Held } else { Ending::Varied };
            let (rest, have_all_come) = self.try_new_sites(&schedule, ending)?;
            self.aiming.iter_mut().try_for_each(|aiming| aiming.go_on(&mut self.runs))?;
            let is_swept = number == 0 && !goes_on && rest.len() <= MAX_SWEPT;
            let count = if is_swept { MAX_SWEPT } else { SAMPLES };
            let mut is_whole = have_all_come && rest.len() <= count;
            for (tried, point) in self.sample(rest, count).into_iter().enumerate() {
                let executions = tally.coverage().executions;
                if tried >= SAMPLES && tally.budget.is_half_used(executions) {
                    is_whole = false;
                    break;
                }
                let has_hit = self.signal_at(&schedule, point, ending)?;
                tally.coverage().points_tried += u64::from(has_hit);
                is_whole &= has_hit;
            }
            tally.coverage().whole_schedules += u64::from(is_whole);
            if number == 0 && tally.coverage().floor.sites() > MANY_SITES {
                self.learn_own_sites()?;
            }
            // A new schedule may show sites that the end of the budget would leave untried.
            while !points.is_empty() && !tally.has_room_for_schedule() {
                let point = points[self.random.usize(..points.len())];
                self.signal_at(&schedule, point, Ending::Varied)?;
            }
            if goes_on {
                self.look_ahead.go_on(&mut self.runs, &mut self.aim)?;
            }
            number += 1;
        }
    }

    /// Tries the first visit of each of the shard's sites that no job has tried. Gives the other points,
    /// and whether all of those sites came.
    fn try_new_sites(
        &mut self,
        schedule: &Record,
        ending: Ending,
    ) -> Searched<(Vec<SignalPoint>, bool), X> {
        let (tally, mut sites) = (self.runs.tally, FxHashSet::default());
        let (mut first_visits, mut rest): (Vec<SignalPoint>, Vec<_>) = schedule
            .points
            .iter()
            .partition(|point| tally.budget.shard.owns(point.site.0) && sites.insert(point.site));
        self.random.shuffle(&mut first_visits);
        first_visits.sort_by_key(|point| !self.aiming.iter().any(|it| it.is_promising(point.site)));
        let mut have_all_come = true;
        for point in first_visits {
            if !tally.coverage().floor.claim(point.site) {
                rest.push(point);
                continue;
            }
            let mut has_hit = false;
            for _ in 0..TRIES {
                has_hit = has_hit || self.signal_at(schedule, point, ending)?;
            }
            tally.count_site(point.site, has_hit);
            have_all_come &= has_hit;
        }
        Ok((rest, have_all_come))
    }

    /// The sites that were sampled least come first, since a loop repeats its windows.
    fn sample(&mut self, mut points: Vec<SignalPoint>, count: usize) -> Vec<SignalPoint> {
        self.random.shuffle(&mut points);
        let mut samples = self.samples.clone();
        points.sort_by_cached_key(|point| {
            *samples.entry(point.site).and_modify(|count| *count += 1).or_insert(1)
        });
        let is_own = |point: &mut SignalPoint| self.own_sites.contains(&point.site);
        let own: Vec<_> = points.extract_if(.., is_own).take(count / 2).collect();
        points.splice(..0, own);
        points.truncate(count);
        points.iter().for_each(|point| *self.samples.entry(point.site).or_default() += 1);
        points
    }

    /// Runs a new schedule, with the signal as late as it will come. The first is the default one, so
    /// that all jobs and shards divide the same sites.
    fn draw_schedule(&mut self, number: u64) -> Searched<Record, X> {
        let reach = reach(number);
        let seed = if number == 0 { 0 } else { self.random.u32(..1000) };
        // Most of start-up has nothing to do with shutdown, so most schedules leave it alone.
        let onset = if number % 4 == 3 { Onset::Start } else { Onset::Ready };
        let chooser = self.before_signal.get(number as usize / 4);
        let mut strategy = Strategy::new(chooser, onset, CHOICES * reach, self.random.fork());
        strategy.stalls = self.random.bool();
        strategy.lingers = self.random.bool();
        let execution = self.runs.once(Plan {
            strategy: Some(strategy).filter(|_| number > 0),
            first_signal: Horizon::NEAR.times(reach),
            listing: Listing::All,
            ..Plan::following(Token::of_seed(seed))
        })?;
        if number == 0 {
            self.runs.refuse_if_broken(&execution)?;
        }
        Ok(execution.record)
    }

    /// Says whether the point came. In a program that repeats itself, it does.
    fn signal_at(
        &mut self,
        schedule: &Record,
        point: SignalPoint,
        ending: Ending,
    ) -> Searched<bool, X> {
        let mut tries = 0;
        loop {
            let by = self.runs.by();
            let execution = self.runs.once(self.aim.plan(&schedule.token, point, by, ending))?;
            let has_hit = self.aim.has_hit(point, by, &execution.record);
            if has_hit || by == By::Visit {
                return Ok(has_hit);
            }
            self.runs.strayed(schedule, &execution, &mut tries)?;
        }
    }
}

/// How many times the nearest horizon a schedule is followed: mostly once, and twice as far half as
/// often. A program that never goes idle for good has no last point.
fn reach(schedule: u64) -> u64 {
    let ruler = 1 << ((schedule + 1).trailing_zeros() / 2);
    Horizon::MAX_TIMES.min(ruler)
}
