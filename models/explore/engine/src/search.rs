//! One job's search: draw a schedule, send the signal to each of its points, and draw the next. With
//! no signal to send, the running thread is held back at each point instead.
//!
//! To save time, threads are not switched at an object that one thread alone touches, or that nobody
//! writes. The executions themselves show which those are.

use std::convert::Infallible;
use std::time::Duration;

use curfew_report::suite::Error;
use curfew_schedule::{Chooser, Delays, Pct};
use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::failure::Failure;
use crate::job::{Job, Judged};
use crate::plan::{Horizon, Plan, Record, SignalPoint, Stop};
use crate::program::End;
use crate::steering::{Onset, Steering};
use crate::tally::Tally;
use crate::token::{Action, Token, Turn};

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
pub(crate) enum Halt {
    /// The time or the runs are used up, or another job has found something.
    Over,
    Found(Box<Judged>),
    Error(Error),
}

type Searched<T> = Result<T, Halt>;

/// The shared choosers, each with its own memory of how long an execution is.
struct Choosers([Box<dyn Chooser>; 2]);

impl Choosers {
    fn new(random: &mut Rng) -> Self {
        let delays = Delays::new(random.u64(..), u64::MAX);
        Self([Box::new(delays), Box::new(Pct::new(random.u64(..), u64::MAX))])
    }
}

pub(crate) struct Search<'a, 'job> {
    runs: Runs<'a, 'job>,
    random: Rng,
    before_signal: Choosers,
    after_signal: Choosers,
    /// The most points that an execution has had after its first signal.
    longest_ending: u64,
    /// The sites that have had a signal other than the first.
    later_sites: FxHashSet<u64>,
}

impl<'a, 'job> Search<'a, 'job> {
    pub fn new(job: &'a mut Job<'job>, tally: &'a Tally<'a>, number: usize) -> Self {
        let mut random = Rng::with_seed(job.settings.seed);
        let mut random = (0..number).fold(random.fork(), |mut random, _| random.fork());
        Self {
            before_signal: Choosers::new(&mut random),
            after_signal: Choosers::new(&mut random),
            runs: Runs { job, tally, count: 0, longest: Duration::ZERO },
            random,
            longest_ending: 0,
            later_sites: FxHashSet::default(),
        }
    }

    pub fn run(mut self) -> Halt {
        let Err(halt) = self.sweep_schedules();
        halt
    }

    /// A runner may have to see an execution before it knows which steps are points.
    fn learn_points(&mut self) -> Searched<()> {
        let first_signal = Horizon { steps: STEPS_TO_LEARN_FROM, ..Horizon::NEAR };
        let first = self.runs.once(Plan { first_signal, ..Plan::following(Token::default()) })?;
        self.runs.refuse_if_broken(&first)
    }

    fn sweep_schedules(&mut self) -> Searched<Infallible> {
        self.learn_points()?;
        let tally = self.runs.tally;
        let mut number = 0;
        loop {
            self.runs.job.update_date();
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
    ) -> Searched<Vec<SignalPoint>> {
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
    fn draw_schedule(&mut self, number: u64) -> Searched<Record> {
        let reach = reach(number);
        let seed = if number == 0 { 0 } else { self.random.u32(..1000) };
        // Most of start-up has nothing to do with shutdown, so most schedules leave it alone.
        let onset = if number % 4 == 3 { Onset::Start } else { Onset::Armed };
        let chooser = &mut *self.before_signal.0[number as usize / 4 % 2];
        let mut steering =
            Steering::new(chooser, onset, CHOICES_AFTER_SIGNAL * reach, self.random.fork());
        steering.stalls = self.random.bool();
        steering.lingers = self.random.bool();
        let judged = self.runs.once(Plan {
            steering: Some(steering).filter(|_| number > 0),
            first_signal: Horizon::NEAR.times(reach),
            lists_points: true,
            ..Plan::following(Token { seed, turns: Vec::new() })
        })?;
        if number == 0 {
            self.runs.refuse_if_broken(&judged)?;
        }
        Ok(judged.record)
    }

    fn signal_at(&mut self, schedule: &Token, point: SignalPoint, is_first: bool) -> Searched<()> {
        let mut token = schedule.clone();
        token.turns.truncate(point.turns_before);
        let pause = self.runs.job.settings.signals.is_empty().then_some(point.at);
        if pause.is_none() {
            token.turns.push(Turn { at: point.at, action: Action::Signal });
        }
        let mut tries = 0;
        loop {
            let chooser = &mut *self.after_signal.0[self.random.usize(..2)];
            let mut steering =
                Steering::new(chooser, Onset::Signal, CHOICES_AFTER_SIGNAL, self.random.fork());
            // Most bugs are a window in the interrupted thread, so that is tried first and most.
            steering.holds_back = is_first || self.random.u8(..3) > 0;
            // The window does its harm if that thread goes on after the hooks, or in the midst of them.
            steering.lingers = self.random.u8(..3) > 0;
            if steering.holds_back && !is_first && self.random.bool() {
                let latest = self.longest_ending.min(CHOICES_AFTER_SIGNAL);
                steering.comes_back_after = Some(self.random.u64(..=latest));
            }
            steering.stalls = self.random.bool();
            let points = self.random.u64(..=self.longest_ending.min(Horizon::NEAR.points));
            let judged = self.runs.once(Plan {
                steering: Some(steering),
                pause,
                later_signal: Horizon { points, ..Horizon::NEAR },
                later_sites: Some(&mut self.later_sites),
                ..Plan::following(token.clone())
            })?;
            self.longest_ending = self.longest_ending.max(judged.record.points_since_signal);
            if judged.record.fingerprint_at_signal == Some(point.fingerprint) {
                return Ok(());
            }
            self.runs.strayed(judged, &mut tries)?;
        }
    }
}

/// How many times the nearest horizon a schedule looks ahead: mostly once, and twice as far half as
/// often. A program that never goes idle for good has no last point.
fn reach(schedule: u64) -> u64 {
    let ruler = 1 << ((schedule + 1).trailing_zeros() / 2);
    Horizon::MOST_TIMES.min(ruler)
}

/// Each site has one visit tried before any has another, since a loop repeats its windows.
fn in_order_of_trying(mut points: Vec<SignalPoint>, random: &mut Rng) -> Vec<SignalPoint> {
    random.shuffle(&mut points);
    let mut visits = FxHashMap::<u64, u32>::default();
    points
        .sort_by_cached_key(|point| *visits.entry(point.site).and_modify(|n| *n += 1).or_default());
    points
}

/// Runs plans within the search's budget.
struct Runs<'a, 'job> {
    job: &'a mut Job<'job>,
    tally: &'a Tally<'a>,
    count: u64,
    /// Of the executions that have ended.
    longest: Duration,
}

impl Runs<'_, '_> {
    /// An execution that has no failure.
    fn once(&mut self, plan: Plan) -> Searched<Judged> {
        if !self.tally.take_run() {
            return Err(Halt::Over);
        }
        let judged = self.uncounted(plan)?;
        self.tally.count(&judged);
        if judged.failure.is_some() {
            return Err(Halt::Found(Box::new(judged)));
        }
        if self.count < 2 || self.count.is_multiple_of(REPEAT_EVERY) {
            self.repeat(&judged)?;
        }
        self.count += 1;
        Ok(judged)
    }

    fn uncounted(&mut self, plan: Plan) -> Searched<Judged> {
        let plan = Plan { deadline: self.tally.deadline(), ..plan };
        let judged = self.job.run(plan).map_err(Halt::Error)?;
        if judged.record.stop != Some(Stop::Abandoned) {
            self.longest = self.longest.max(judged.took);
            return Ok(judged);
        }
        // It may be a hang that the grace period would have shown, given more time.
        if self.count > 0 && judged.took > SUSPICIOUS.max(self.longest * SUSPICIOUS_TIMES) {
            let why = "The time ran out in an execution that went on far longer than any other";
            return Err(no_verdict(judged, why.into()));
        }
        Err(Halt::Over)
    }

    fn repeat(&mut self, first: &Judged) -> Searched<()> {
        let (mut earlier, mut tries) = (first.clone(), 0);
        loop {
            let again = self.uncounted(Plan::repeating(first.record.token.clone()))?;
            if again.failure.is_some() {
                self.tally.count(&again);
                return Err(Halt::Found(Box::new(again)));
            }
            let is_same = again.record.fingerprint == earlier.record.fingerprint
                && again.execution.end == earlier.execution.end;
            if is_same {
                return Ok(());
            }
            self.strayed(again.clone(), &mut tries)?;
            earlier = again;
        }
    }

    fn strayed(&self, judged: Judged, tries: &mut usize) -> Searched<()> {
        *tries += 1;
        let mut coverage = self.tally.coverage();
        coverage.strays += 1;
        let is_rare = coverage.strays < TRIES as u64 + coverage.executions / 100;
        if *tries < TRIES && is_rare {
            return Ok(());
        }
        let why = "The program does not repeat itself: the same choices led to other steps";
        Err(no_verdict(judged, why.into()))
    }

    /// A program that fails by itself, as for want of a file, would pass with every signal.
    fn refuse_if_broken(&self, first: &Judged) -> Searched<()> {
        let settings = self.job.settings;
        match first.execution.end {
            End::Exit(status)
                if status != 0
                    && first.record.signals_sent == 0
                    && !settings.allowed_statuses.contains(&status) =>
            {
                let why = format!(
                    "The program fails before any signal, with status {status}; \
                     if it is meant to, give `--allow {status}`"
                );
                Err(no_verdict(first.clone(), why))
            }
            _ => Ok(()),
        }
    }
}

fn no_verdict(judged: Judged, why: String) -> Halt {
    Halt::Found(Box::new(Judged { failure: Some(Failure::NoVerdict(why)), ..judged }))
}
