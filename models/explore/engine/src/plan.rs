//! What the director is to do in one execution, and its record of what it did.

use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use crate::steering::Steering;
use crate::token::{Place, Token};

/// The turns of a token, and a chooser for the rest.
pub(crate) struct Plan<'a> {
    pub token: Token,
    /// Without it, the default schedule decides where the token does not.
    pub steering: Option<Steering<'a>>,
    /// Where the steering takes over, in a search that has no signal to mark the place.
    pub pause: Option<Place>,
    /// When the first signal is sent, unless the token has one.
    pub first_signal: Horizon,
    /// The same for a later one, counted from the one before.
    pub later_signal: Horizon,
    /// A later signal comes sooner, at the first site that is not among these. That is then added.
    pub later_sites: Option<&'a mut FxHashSet<u64>>,
    /// Whether to note the points at which the first signal could have been sent.
    pub lists_points: bool,
    pub is_traced: bool,
    /// When to give the execution up.
    pub deadline: Option<Instant>,
}

impl Plan<'_> {
    pub fn following(token: Token) -> Self {
        Self {
            token,
            steering: None,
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
    pub fn repeating(token: Token) -> Self {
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
    pub const MOST_TIMES: u64 = 64;

    /// Beyond any search.
    pub const FAR: Self = Self::NEAR.times(2 * Self::MOST_TIMES);

    pub const fn times(self, factor: u64) -> Self {
        let Self { rests, points, steps } = self;
        Self { rests: rests * factor, points: points * factor, steps: steps * factor }
    }
}

/// Why the director stopped an execution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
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
    pub at: Place,
    pub site: u64,
    /// How many of the schedule's turns come before it.
    pub turns_before: usize,
    pub fingerprint: u64,
}

/// What the director did.
#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    /// It repeats the execution.
    pub token: Token,
    /// Whether every turn of the plan's token was taken.
    pub fits: bool,
    pub is_armed: bool,
    pub stop: Option<Stop>,
    pub points: Vec<SignalPoint>,
    pub signals_sent: usize,
    /// Of all the switches before the first signal, or the pause.
    pub fingerprint_at_signal: Option<u64>,
    /// Of all the switches.
    pub fingerprint: u64,
    pub steps: u64,
    pub points_since_signal: u64,
    /// When the first signal was sent, in the program's own time.
    pub signal_time: Duration,
    /// How long threads that could move were held up while timers ran out.
    pub stalled: Duration,
}
