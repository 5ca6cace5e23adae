//! What the scheduler is to do in one execution, and its record of what it did.

use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use crate::ids::Site;
use crate::strategy::Strategy;
use crate::token::{Position, Token};

/// The decisions of a token, and a chooser for the rest.
pub struct Plan<'a> {
    /// The decisions to follow.
    pub token: Token,
    /// Without it, the default schedule decides where the token does not.
    pub(crate) strategy: Option<Strategy<'a>>,
    /// Where the strategy takes over, in a search that has no signal to mark the place.
    pub(crate) pause: Option<Position>,
    /// When the first signal is sent, unless the token has one.
    pub(crate) first_signal: Horizon,
    /// When a later signal is sent, counted from the one before.
    pub(crate) later_signal: Horizon,
    /// A later signal comes sooner, at the first site that is not among these. That is then added.
    pub(crate) later_sites: Option<&'a mut FxHashSet<Site>>,
    /// Whether to note the points at which the first signal could have been sent.
    pub(crate) lists_points: bool,
    /// Whether the execution is for the report, which needs its trace.
    pub is_traced: bool,
    /// When to give the execution up.
    pub deadline: Option<Instant>,
}

impl Plan<'_> {
    pub(crate) fn following(token: Token) -> Self {
        Self {
            token,
            strategy: None,
            pause: None,
            first_signal: Horizon::NEAR,
            later_signal: Horizon::NEAR,
            later_sites: None,
            lists_points: false,
            is_traced: false,
            deadline: None,
        }
    }

    /// A recorded token has every signal that was sent, so this adds none.
    pub(crate) fn repeating(token: Token) -> Self {
        Self { first_signal: Horizon::FAR, later_signal: Horizon::FAR, ..Self::following(token) }
    }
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
    /// No search looks further ahead than this many times `NEAR`.
    pub const MAX_TIMES: u64 = 64;

    /// It lies beyond the horizon of any search.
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
    /// How many of the schedule's decisions come before it.
    pub decisions_before: usize,
    pub fingerprint: u64,
}

/// What the scheduler did.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// The token that repeats the execution.
    pub token: Token,
    /// Whether every decision of the plan's token was taken.
    pub fits: bool,
    /// Whether what the signal waits for has happened.
    pub is_ready: bool,
    /// Why the scheduler stopped the execution, if it did.
    pub stop: Option<Stop>,
    pub(crate) points: Vec<SignalPoint>,
    /// How many of the signals were sent.
    pub signals_sent: usize,
    /// A hash of all the thread switches before the first signal, or the pause.
    pub(crate) fingerprint_at_signal: Option<u64>,
    /// A hash of all the thread switches.
    pub(crate) fingerprint: u64,
    pub(crate) steps: u64,
    pub(crate) points_since_signal: u64,
    /// When the first signal was sent, in the program's own time.
    pub(crate) signal_time: Duration,
    /// How long threads that could move were held up while timers ran out.
    pub stalled: Duration,
}
