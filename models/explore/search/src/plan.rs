//! What the scheduler is to do in one execution, and its record of what it did.

use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::Observation;
use crate::ids::{Site, ThreadId};
use crate::path::Path;
use crate::strategy::Strategy;
use crate::sweep::{Repeats, Visit};
use crate::token::{Anchor, Decision, Hold, Position, Token};

/// The decisions of a token, and a chooser for the rest.
pub struct Plan<'a> {
    /// The decisions to follow.
    pub token: Token,
    /// Without it, the default schedule decides where the token does not.
    pub(crate) strategy: Option<Strategy<'a>>,
    /// Where the strategy takes over, in a search that has no signal to mark the place.
    pub(crate) pause: Option<Position>,
    /// The visit at which the token's first signal is meant to come. An execution that lists no points
    /// cannot count all the visits itself.
    pub(crate) expected: Option<Visit>,
    /// It goes through the turn of this number step by step, and is then given up.
    pub(crate) probed_turn: Option<usize>,
    /// When the first signal is sent, unless the token has one.
    pub(crate) first_signal: Horizon,
    /// When a later signal is sent, counted from the one before.
    pub(crate) later_signal: Horizon,
    /// A later signal comes sooner, at the first site that is not among these. That is then added.
    pub(crate) later_sites: Option<&'a mut FxHashSet<Site>>,
    /// Which of the points to note at which the first signal could have been sent.
    pub(crate) listing: Listing,
    /// With it, the first signal waits for this and not for `first_signal`.
    pub(crate) far_limit: Option<FarLimit>,
    /// Whether the runner's facts are noted at every point.
    pub(crate) is_observed: bool,
    /// The execution is given up once this is set.
    pub(crate) is_over: Option<&'a AtomicBool>,
    /// Whether the execution is for the report, which needs its trace.
    pub is_traced: bool,
    /// When to give the execution up.
    pub deadline: Option<Instant>,
}

impl Plan<'_> {
    /// It makes those decisions of `token` that it can.
    pub fn following(token: Token) -> Self {
        Self {
            strategy: token.anchor.as_ref().and_then(|anchor| anchor.hold).map(Strategy::holding),
            token,
            pause: None,
            expected: None,
            probed_turn: None,
            first_signal: Horizon::NEAR,
            later_signal: Horizon::NEAR,
            later_sites: None,
            listing: Listing::None,
            far_limit: None,
            is_observed: false,
            is_over: None,
            is_traced: false,
            deadline: None,
        }
    }

    /// A recorded token has every signal that was sent, so this adds none.
    pub(crate) fn repeating(token: Token) -> Self {
        Self { first_signal: Horizon::FAR, later_signal: Horizon::FAR, ..Self::following(token) }
    }
}

/// Which points an execution notes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Listing {
    None,
    All,
    /// The first visits of each site, and ever fewer of the later ones, which the seed picks.
    Sparse {
        seed: u64,
    },
}

/// Where a look ahead ends if the program has not gone as far as any does.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FarLimit {
    /// As [`Record::effort`] counts it.
    pub effort: u64,
    /// In the program's own time.
    pub time: Duration,
    pub until: Instant,
}

impl FarLimit {
    /// How much of the program's own time any look ahead covers at most. The extra hour lets a daily
    /// timer run out.
    pub const TIME: Duration = Duration::from_secs(25 * 60 * 60);
    /// How many steps it covers at most, once the program is ready.
    pub const STEPS: u64 = 10_000_000;
}

/// A signal is sent once the program has been idle so often, or has passed so many points or steps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Horizon {
    pub rests: u64,
    pub points: u64,
    pub steps: u64,
}

impl Horizon {
    pub const NEAR: Self = Self { rests: 3, points: 1000, steps: 1_000_000 };
    /// No schedule is followed further than this many times `NEAR`.
    pub const MAX_TIMES: u64 = 64;

    /// It lies beyond the horizon of any schedule. Only a look ahead goes further.
    pub const FAR: Self = Self::NEAR.times(2 * Self::MAX_TIMES);

    pub const fn times(self, factor: u64) -> Self {
        let Self { rests, points, steps } = self;
        Self { rests: rests * factor, points: points * factor, steps: steps * factor }
    }
}

/// Why the scheduler stopped an execution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// No thread can move, and no timer is set.
    Deadlock,
    /// The grace period is over.
    Late,
    /// It went on and on, and no signal could be sent.
    Endless,
    /// The search is over.
    Abandoned,
}

/// A moment at which the first signal could be sent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SignalPoint {
    pub at: Position,
    pub site: Site,
    /// How many visits to that came before.
    pub number: u64,
    /// How many steps all threads have taken.
    pub steps: u64,
    /// How many of the schedule's decisions come before it.
    pub decisions_before: usize,
    pub fingerprint: u64,
    /// What it took to get there, as [`Record::effort`] counts it.
    pub effort: u64,
    /// The `wait` of a token that has its signal here.
    pub wait: u32,
}

impl SignalPoint {
    /// The part of `schedule` that leads here.
    pub fn way_in(&self, schedule: &Token) -> Token {
        let decisions = schedule.decisions[..self.decisions_before].to_vec();
        Token { wait: self.wait, decisions, ..Token::of_seed(schedule.seed) }
    }

    pub fn visit(&self) -> Visit {
        Visit { site: self.site, number: self.number }
    }
}

/// The moment of the first signal, or of the pause.
#[derive(Clone, Debug)]
pub(crate) struct Interruption {
    pub at: Visit,
    /// A hash of all the thread switches before it.
    pub fingerprint: u64,
    /// How many of the execution's decisions came before it.
    pub decisions_before: usize,
    /// How many steps each thread had taken.
    pub steps: FxHashMap<ThreadId, u64>,
}

/// What the scheduler did.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// The token that repeats the execution.
    pub token: Token,
    /// How often that has failed in the same way, if it is inexact and was run again.
    pub repeats: Repeats,
    /// Whether every decision of the plan's token was taken, or if that has an anchor, whether it came.
    pub fits: bool,
    /// Whether what the signal waits for has happened.
    pub is_ready: bool,
    /// Why the scheduler stopped the execution, if it did.
    pub stop: Option<Stop>,
    pub(crate) points: Vec<SignalPoint>,
    /// How many of the signals were sent.
    pub signals_sent: usize,
    pub(crate) interruption: Option<Interruption>,
    pub(crate) path: Path,
    pub(crate) observations: Vec<Observation>,
    /// A hash of all the thread switches.
    pub(crate) fingerprint: u64,
    pub(crate) steps: u64,
    pub(crate) points_since_signal: u64,
    /// When the first signal was sent, in the program's own time.
    pub(crate) signal_time: Duration,
    /// When it was sent in real time.
    pub(crate) signalled_at: Option<Instant>,
    /// Whether it was sent only because the plan would wait no longer.
    pub(crate) was_cut_off: bool,
    /// The program's own time at the last point at which the first signal could be sent.
    pub(crate) followed_for: Duration,
    /// What it cost, in returns of a runner. Unlike real time, that is the same in every search of a
    /// seed.
    pub(crate) effort: u64,
    /// How long threads that could move were held up while timers ran out.
    pub stalled: Duration,
}

impl Record {
    /// The tokens that may repeat the execution though its steps differ, the most faithful first.
    pub(crate) fn inexact_tokens(&self) -> Vec<Token> {
        let by_steps = Token { is_inexact: true, ..self.token.clone() };
        let Some(Interruption { at, decisions_before, steps, .. }) = &self.interruption else {
            return vec![by_steps];
        };
        let (before, after) = self.token.decisions.split_at(*decisions_before);
        let from_anchor = |&(mut decision): &Decision| {
            decision.at.steps -= steps.get(&decision.at.thread).copied().unwrap_or_default();
            decision
        };
        let after = after.iter().skip(usize::from(self.signals_sent > 0)).map(from_anchor);
        let way_in = Token { decisions: before.to_vec(), ..Token::of_seed(self.token.seed) };
        let way_in = way_in.anchored(*at, steps.values().sum());
        let with = |hold, decisions| Token {
            anchor: Some(Anchor { at: *at, hold, decisions }),
            ..way_in.clone()
        };
        let held = [Hold::UntilEnd, Hold::ForGood].map(|hold| with(Some(hold), Vec::new()));
        [with(None, after.collect())].into_iter().chain(held).chain([by_steps]).collect()
    }
}
