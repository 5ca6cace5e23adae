//! One job's search: draw a schedule, send the signal to each of its points, and draw the next. With
//! no signal to send, the running thread is held back at each point instead.
//!
//! To save time, threads are not switched at an object that one thread alone touches, or that nobody
//! writes. The executions themselves show which those are.

use std::convert::Infallible;
use std::time::Duration;

use curfew_report::suite::{Error, Result};
use curfew_schedule::{Chooser, Delays, Pct};
use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::executor::{Execution, Executor};
use crate::failure::{Doubt, End};
use crate::ids::{ProcessId, Site};
use crate::plan::{Horizon, Plan, Record, SignalPoint, Stop};
use crate::strategy::{Onset, Strategy};
use crate::tally::Tally;
use crate::token::{Action, Decision, Token};

/// How many choices a chooser makes after the signal, before the fair default takes over.
const CHOICES_AFTER_SIGNAL: u64 = 3000;
const STEPS_TO_LEARN_FROM: u64 = 50_000;
/// One execution in so many is run twice, to see that the program repeats itself to its end.
const REPEAT_EVERY: u64 = 64;
/// A busy machine can disturb one execution, but not so many in a row.
const TRIES: usize = 3;
/// An execution that is cut short is no pass if it took this long, and so many times the longest.
const SUSPICIOUS: Duration = Duration::from_secs(1);
const SUSPICIOUS_TIMES: u32 = 20;

/// Why a job stops searching.
enum Halt<D> {
    /// The time or the runs are used up, or another job has found something.
    Over,
    Found(Box<Execution<D>>),
    Error(Error),
}

type Searched<T, X> = std::result::Result<T, Halt<<X as Executor>::Details>>;

/// The shared choosers, each with its own memory of how long an execution is.
struct Choosers([Box<dyn Chooser>; 2]);

impl Choosers {
    fn new(random: &mut Rng) -> Self {
        let delays = Delays::new(random.u64(..), u64::MAX);
        Self([Box::new(delays), Box::new(Pct::new(random.u64(..), u64::MAX))])
    }
}

struct Sweeper<'a, X> {
    runs: Runs<'a, X>,
    random: Rng,
    before_signal: Choosers,
    after_signal: Choosers,
    /// The most points that an execution has had after its first signal.
    longest_ending: u64,
    /// The sites that have had a signal other than the first.
    later_sites: FxHashSet<Site>,
}

/// Searches as job number `job` until the budget is used up. Gives the failure that has ended the
/// search, if this job was the first to find one.
pub fn search<X: Executor>(
    executor: &mut X,
    tally: &Tally,
    seed: u64,
    job: usize,
) -> Result<Option<Execution<X::Details>>> {
    let mut random = (0..job).fold(Rng::with_seed(seed).fork(), |mut random, _| random.fork());
    let mut sweeper = Sweeper {
        before_signal: Choosers::new(&mut random),
        after_signal: Choosers::new(&mut random),
        runs: Runs { executor, tally, count: 0, longest: Duration::ZERO },
        random,
        longest_ending: 0,
        later_sites: FxHashSet::default(),
    };
    let Err(halt) = sweeper.sweep_schedules();
    match halt {
        Halt::Found(found) => Ok(tally.end().then_some(*found)),
        Halt::Over => Ok(None),
        Halt::Error(error) => Err(error),
    }
}

impl<X: Executor> Sweeper<'_, X> {
    /// A runner may have to see an execution before it knows which steps are points.
    fn learn_points(&mut self) -> Searched<(), X> {
        let first_signal = Horizon { steps: STEPS_TO_LEARN_FROM, ..Horizon::NEAR };
        let first = self.runs.once(Plan { first_signal, ..Plan::following(Token::default()) })?;
        self.runs.refuse_if_broken(&first)
    }

    fn sweep_schedules(&mut self) -> Searched<Infallible, X> {
        self.learn_points()?;
        let tally = self.runs.tally;
        let mut number = 0;
        loop {
            self.runs.executor.begin_schedule();
            let Record { token, points, .. } = self.draw_schedule(number)?;
            tally.count_schedule(&points);
            let rest = self.reach_floor(&token, &points, number == 0)?;
            for point in in_order_of_trying(rest, &mut self.random) {
                self.signal_at(&token, point, number == 0)?;
                tally.coverage().points_tried += 1;
            }
            tally.coverage().whole_schedules += 1;
            // A new schedule may show sites that the end of the budget would leave untried.
            while !points.is_empty() && !tally.has_room_for_schedule() {
                let point = points[self.random.usize(..points.len())];
                self.signal_at(&token, point, false)?;
            }
            number += 1;
        }
    }

    /// Tries the first visit of each site that no job has tried, and gives the other points.
    fn reach_floor(
        &mut self,
        schedule: &Token,
        points: &[SignalPoint],
        is_first: bool,
    ) -> Searched<Vec<SignalPoint>, X> {
        let (tally, mut sites) = (self.runs.tally, FxHashSet::default());
        let (mut first_visits, mut rest): (Vec<SignalPoint>, Vec<_>) =
            points.iter().partition(|point| sites.insert(point.site));
        self.random.shuffle(&mut first_visits);
        for point in first_visits {
            if !tally.coverage().floor.claim(point.site) {
                rest.push(point);
                continue;
            }
            self.signal_at(schedule, point, is_first)?;
            let mut coverage = tally.coverage();
            coverage.points_tried += 1;
            coverage.floor.tried += 1;
        }
        Ok(rest)
    }

    /// Runs a new schedule, with the signal as late as it will come.
    fn draw_schedule(&mut self, number: u64) -> Searched<Record, X> {
        let reach = reach(number);
        let seed = if number == 0 { 0 } else { self.random.u32(..1000) };
        // Most of start-up has nothing to do with shutdown, so most schedules leave it alone.
        let onset = if number % 4 == 3 { Onset::Start } else { Onset::Ready };
        let chooser = &mut *self.before_signal.0[number as usize / 4 % 2];
        let mut strategy =
            Strategy::new(chooser, onset, CHOICES_AFTER_SIGNAL * reach, self.random.fork());
        strategy.stalls = self.random.bool();
        strategy.lingers = self.random.bool();
        let execution = self.runs.once(Plan {
            strategy: Some(strategy).filter(|_| number > 0),
            first_signal: Horizon::NEAR.times(reach),
            lists_points: true,
            ..Plan::following(Token { seed, decisions: Vec::new() })
        })?;
        if number == 0 {
            self.runs.refuse_if_broken(&execution)?;
        }
        Ok(execution.record)
    }

    fn signal_at(
        &mut self,
        schedule: &Token,
        point: SignalPoint,
        is_first: bool,
    ) -> Searched<(), X> {
        let mut token = schedule.clone();
        token.decisions.truncate(point.decisions_before);
        let pause = self.runs.tally.rules.signals.is_empty().then_some(point.at);
        if pause.is_none() {
            token
                .decisions
                .push(Decision { at: point.at, action: Action::Signal(ProcessId::MAIN) });
        }
        let mut tries = 0;
        loop {
            let chooser = &mut *self.after_signal.0[self.random.usize(..2)];
            let mut strategy =
                Strategy::new(chooser, Onset::Signal, CHOICES_AFTER_SIGNAL, self.random.fork());
            // Most bugs are a window in the interrupted thread, so that is tried first and most.
            strategy.holds_back = is_first || self.random.u8(..3) > 0;
            // The window does its harm if that thread goes on after the hooks, or in the midst of them.
            strategy.lingers = self.random.u8(..3) > 0;
            if strategy.holds_back && !is_first && self.random.bool() {
                let latest = self.longest_ending.min(CHOICES_AFTER_SIGNAL);
                strategy.comes_back_after = Some(self.random.u64(..=latest));
            }
            strategy.stalls = self.random.bool();
            let points = self.random.u64(..=self.longest_ending.min(Horizon::NEAR.points));
            let execution = self.runs.once(Plan {
                strategy: Some(strategy),
                pause,
                later_signal: Horizon { points, ..Horizon::NEAR },
                later_sites: Some(&mut self.later_sites),
                ..Plan::following(token.clone())
            })?;
            self.longest_ending = self.longest_ending.max(execution.record.points_since_signal);
            if execution.record.fingerprint_at_signal == Some(point.fingerprint) {
                return Ok(());
            }
            self.runs.strayed(execution, &mut tries)?;
        }
    }
}

/// How many times the nearest horizon a schedule looks ahead: mostly once, and twice as far half as
/// often. A program that never goes idle for good has no last point.
fn reach(schedule: u64) -> u64 {
    let ruler = 1 << ((schedule + 1).trailing_zeros() / 2);
    Horizon::MAX_TIMES.min(ruler)
}

/// Each site has one visit tried before any has another, since a loop repeats its windows.
fn in_order_of_trying(mut points: Vec<SignalPoint>, random: &mut Rng) -> Vec<SignalPoint> {
    random.shuffle(&mut points);
    let mut visits = FxHashMap::<Site, u32>::default();
    points
        .sort_by_cached_key(|point| *visits.entry(point.site).and_modify(|n| *n += 1).or_default());
    points
}

/// Runs plans within the search's budget.
struct Runs<'a, X> {
    executor: &'a mut X,
    tally: &'a Tally<'a>,
    count: u64,
    /// The longest that an execution has taken to end.
    longest: Duration,
}

impl<X: Executor> Runs<'_, X> {
    /// An execution that has no failure.
    fn once(&mut self, plan: Plan) -> Searched<Execution<X::Details>, X> {
        if !self.tally.take_run() {
            return Err(Halt::Over);
        }
        let execution = self.uncounted(plan)?;
        self.tally.count(&execution);
        if execution.failure.is_some() {
            return Err(Halt::Found(Box::new(execution)));
        }
        if self.count < 2 || self.count.is_multiple_of(REPEAT_EVERY) {
            self.repeat(&execution)?;
        }
        self.count += 1;
        Ok(execution)
    }

    fn uncounted(&mut self, plan: Plan) -> Searched<Execution<X::Details>, X> {
        let plan = Plan { deadline: self.tally.deadline(), ..plan };
        let execution = self.executor.execute(plan).map_err(Halt::Error)?;
        if execution.record.stop != Some(Stop::Abandoned) {
            self.longest = self.longest.max(execution.took);
            return Ok(execution);
        }
        // It may be a hang that the grace period would have shown, given more time.
        if self.count > 0 && execution.took > SUSPICIOUS.max(self.longest * SUSPICIOUS_TIMES) {
            return Err(no_verdict(execution, Doubt::CutShort));
        }
        Err(Halt::Over)
    }

    fn repeat(&mut self, first: &Execution<X::Details>) -> Searched<(), X> {
        let (mut earlier, mut tries) = (first.clone(), 0);
        loop {
            let again = self.uncounted(Plan::repeating(first.record.token.clone()))?;
            if again.failure.is_some() {
                self.tally.count(&again);
                return Err(Halt::Found(Box::new(again)));
            }
            let is_same =
                again.record.fingerprint == earlier.record.fingerprint && again.end == earlier.end;
            if is_same {
                return Ok(());
            }
            self.strayed(again.clone(), &mut tries)?;
            earlier = again;
        }
    }

    fn strayed(&self, execution: Execution<X::Details>, tries: &mut usize) -> Searched<(), X> {
        *tries += 1;
        let mut coverage = self.tally.coverage();
        coverage.strays += 1;
        let is_rare = coverage.strays < TRIES as u64 + coverage.executions / 100;
        if *tries < TRIES && is_rare {
            return Ok(());
        }
        Err(no_verdict(execution, Doubt::NotRepeated))
    }

    fn refuse_if_broken(&self, first: &Execution<X::Details>) -> Searched<(), X> {
        let is_failing =
            |status| status != 0 && !self.tally.rules.allowed_statuses.contains(&status);
        match first.end {
            End::Exit(status) if is_failing(status) && first.record.signals_sent == 0 => {
                Err(no_verdict(first.clone(), Doubt::FailsByItself))
            }
            _ => Ok(()),
        }
    }
}

fn no_verdict<D>(execution: Execution<D>, doubt: Doubt) -> Halt<D> {
    Halt::Found(Box::new(execution.doubted(doubt)))
}
