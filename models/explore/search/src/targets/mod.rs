//! Where to aim first, when executions are too dear to try every site soon.
//!
//! One *survey* follows the program until its timers have run, and then through its shutdown, while the
//! runner reports the locks and fields of each step. That shows which thread to hold where:
//!
//! 1. at a lock that would close a [cycle](cycles) of locks, waits and exits;
//! 2. around a [field](fields) that the shutdown touches;
//! 3. anywhere else in the user's own code.
//!
//! A target is only a guess. It is run like any other execution, and counts only if that fails.

mod cycles;
mod fields;

use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::{Intent, Lock, Observation};
use crate::ids::Site;
use crate::plan::{Plan, Record};
use crate::strategy::Strategy;
use crate::sweep::Visit;
use crate::token::{Hold, Token};

/// Why a thread is held, the best reason first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    Cycle,
    CycleInLibraries,
    Field,
    /// The shutdown may want that lock where the runner cannot see it.
    UnderLock,
    OwnCode,
    /// A server has too many of these to give each an execution of its own.
    FieldInLibraries,
}

/// A guess, whose points are the numbers of observations.
#[derive(Clone, Copy, Debug)]
struct Guess {
    reason: Reason,
    /// Among those of one reason, the lowest comes first.
    rank: u8,
    holds_at: usize,
    /// The held thread goes on when another has come here.
    returns_at: Option<usize>,
    hold: Hold,
}

/// One execution to be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Target {
    signal: Visit,
    /// How many steps came before that.
    steps: u64,
    /// Without it, the thread is held that the signal interrupts.
    holds_at: Option<Visit>,
    returns_at: Option<Visit>,
    hold: Hold,
}

impl Target {
    /// The site at which the signal comes.
    pub fn site(self) -> Site {
        self.signal.site
    }

    pub fn plan(self) -> Plan<'static> {
        let mut strategy = Strategy::holding(self.hold);
        (strategy.holds_at, strategy.returns_at) = (self.holds_at, self.returns_at);
        strategy.holds_back = self.holds_at.is_none();
        let token = Token::default().anchored(self.signal, self.steps);
        Plan { strategy: Some(strategy), ..Plan::following(token) }
    }
}

/// What a survey has shown.
#[derive(Default)]
pub(crate) struct Targets {
    /// The best comes last.
    pub queue: Vec<Target>,
    /// The sites of the floor that should come before the others.
    pub promising: FxHashSet<Site>,
}

impl Targets {
    /// The sites of the `floor` need no target just for being the user's own.
    pub fn of(record: &Record, floor: &FxHashSet<Site>, random: &mut Rng) -> Self {
        let survey = Survey::new(&record.observations);
        let mut guesses = [cycles::guesses(&survey), fields::guesses(&survey)].concat();
        guesses.extend(survey.own_points());
        random.shuffle(&mut guesses);
        guesses.sort_by_key(|guess| (guess.reason, !survey.is_before(guess.holds_at), guess.rank));
        let site = |guess: &Guess| survey.points[guess.holds_at].visit.site;
        let promising = guesses.iter().map(site).collect();
        guesses.retain(|guess| match guess.reason {
            Reason::UnderLock | Reason::OwnCode => !floor.contains(&site(guess)),
            reason => reason != Reason::FieldInLibraries,
        });
        let mut seen = FxHashSet::default();
        let targets = guesses.into_iter().filter_map(|guess| survey.target(guess, record));
        let mut queue: Vec<_> = targets.filter(|target| seen.insert(*target)).collect();
        queue.reverse();
        Self { queue, promising }
    }
}

/// The observations of one execution, each linked to its thread's earlier and later ones.
struct Survey<'a> {
    points: &'a [Observation],
    /// The number of the first that belongs to the shutdown.
    shutdown: usize,
    previous: Vec<Option<usize>>,
    next: Vec<Option<usize>>,
}

impl<'a> Survey<'a> {
    fn new(points: &'a [Observation]) -> Self {
        let begins =
            |point: &Observation| point.is_after_signal || point.facts.intent == Intent::Exits;
        let shutdown = points.iter().position(begins).unwrap_or(points.len());
        let (mut previous, mut next) = (Vec::new(), vec![None; points.len()]);
        let mut latest = FxHashMap::default();
        for (number, point) in points.iter().enumerate() {
            let before = latest.insert(point.thread, number);
            before.iter().for_each(|&before| next[before] = Some(number));
            previous.push(before);
        }
        Self { points, shutdown, previous, next }
    }

    fn is_before(&self, point: usize) -> bool {
        point < self.shutdown
    }

    fn held(&self, point: usize) -> &[Lock] {
        &self.points[point].facts.held
    }

    /// The same thread's last point, from `point` back, at which it could go on and held none of `locks`.
    fn back_from(&self, point: usize, locks: &[Lock]) -> Option<usize> {
        self.first_free(point, &self.previous, locks)
    }

    /// The same, from `point` on.
    fn on_from(&self, point: usize, locks: &[Lock]) -> Option<usize> {
        self.first_free(point, &self.next, locks)
    }

    fn first_free(&self, point: usize, links: &[Option<usize>], locks: &[Lock]) -> Option<usize> {
        std::iter::successors(Some(point), |&point| links[point]).find(|&point| {
            !self.points[point].is_blocked && !self.held(point).iter().any(|it| locks.contains(it))
        })
    }

    fn own_points(&self) -> impl Iterator<Item = Guess> {
        let is_new = |&point: &usize| {
            let Observation { visit, is_blocked, facts, .. } = &self.points[point];
            facts.is_own && visit.number == 0 && !is_blocked
        };
        (0..self.shutdown).filter(is_new).map(|point| Guess {
            reason: if self.held(point).is_empty() { Reason::OwnCode } else { Reason::UnderLock },
            rank: 0,
            holds_at: point,
            returns_at: None,
            hold: Hold::UntilEnd,
        })
    }

    fn target(&self, guess: Guess, record: &Record) -> Option<Target> {
        let Guess { holds_at, returns_at, hold, .. } = guess;
        let after_signal = |point: usize| {
            Some(&self.points[point]).filter(|it| it.is_after_signal).map(|it| it.visit)
        };
        let (point, returns_at) = (&self.points[holds_at], returns_at.and_then(after_signal));
        let (signal, steps) = if point.is_after_signal {
            record.interruption.as_ref().map(|it| (it.at, it.steps.values().sum()))?
        } else {
            (point.visit, point.steps)
        };
        Some(Target { signal, steps, holds_at: after_signal(holds_at), returns_at, hold })
    }
}
