//! What a supervisor is to do in one execution, and its notes on what happened.

use std::time::{Duration, Instant};

use curfew_report::suite::Result;

use super::course::{Course, Visit};
use crate::executor::Execution;
use crate::ids::Site;
use crate::plan::{Record, Stop};

/// Runs one plan after another, each from the start.
pub trait Executor {
    /// Whatever else the report needs of an execution.
    type Details: Clone;

    /// An error means bad input, and ends the search.
    fn execute(&mut self, plan: &Plan) -> Result<Run<Self::Details>>;
}

/// One execution, judged.
#[derive(Clone, Debug)]
pub struct Run<D> {
    /// Its record has no token.
    pub execution: Execution<D>,
    /// What the search learns from it.
    pub notes: Notes,
}

/// One execution that is to be made.
#[derive(Clone, Debug)]
pub struct Plan {
    /// What to do to it.
    pub course: Course,
    /// Where the first signal comes if no move has sent it.
    pub horizon: Horizon,
    /// After this much real time, the horizon counts as reached.
    pub patience: Option<Duration>,
    /// What it is for.
    pub purpose: Purpose,
    /// Whether the processor's own counter follows the program's clock, which is slow.
    pub traps_ticks: bool,
    /// Whether timers may run out while a thread is held.
    pub stalls: bool,
    /// When to give it up.
    pub deadline: Option<Instant>,
}

impl Plan {
    pub(super) fn new(course: Course, horizon: Horizon, purpose: Purpose) -> Self {
        Self {
            course,
            horizon,
            patience: None,
            purpose,
            traps_ticks: false,
            stalls: true,
            deadline: None,
        }
    }

    /// The plan that repeats a course, however late its moves come.
    pub fn following(course: &Course, purpose: Purpose, deadline: Option<Instant>) -> Self {
        let beyond = Horizon { time: Horizon::FAR.time * 2, steps: Horizon::FAR.steps * 2 };
        let horizon = if course.moves.is_empty() { Horizon::NEAR } else { beyond };
        Self { deadline, ..Self::new(course.clone(), horizon, purpose) }
    }
}

/// What an execution has to bring back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Only its verdict.
    Try,
    /// Also its sites, before and after the first signal.
    Survey,
    /// Also its steps, for the report.
    Trace,
    /// Only the user's line at its first move. Asking an interpreter for that may end it.
    Locate,
}

/// How long a program is followed once its clients are done. Whichever limit comes first counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Horizon {
    /// In its own time.
    pub time: Duration,
    /// In its system calls. Computing counts too, by what it costs in real time.
    pub steps: u64,
}

impl Horizon {
    /// Far enough for the timers that finish what a request has begun.
    pub const NEAR: Self = Self { time: Duration::from_millis(1500), steps: 1000 };
    /// No search looks further.
    pub const FAR: Self = Self { time: Duration::from_secs(24 * 60 * 60), steps: 120_000 };
}

impl Visit {
    /// Stands in a token for a signal that came at the horizon.
    pub fn at_horizon(horizon: Horizon) -> Self {
        Self { site: Site(0), number: if horizon == Horizon::NEAR { 0 } else { horizon.steps } }
    }

    /// The horizon, if it stands for one.
    pub fn horizon(self) -> Option<Horizon> {
        let far = Horizon { steps: self.number, ..Horizon::FAR };
        (self.site == Site(0)).then_some(if self.number == 0 { Horizon::NEAR } else { far })
    }
}

/// A site, as one execution has seen it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sighting {
    /// The site.
    pub site: Site,
    /// Its first visit, named with no file's name in it. That name may be random.
    pub coarse: Visit,
    /// How many visits it had.
    pub visits: u64,
    /// How many points came before the first. Threads that wait at once share a point.
    pub moment: u64,
    /// When the first came, in the program's own time.
    pub time: Duration,
    /// Whether its call changes something outside the process.
    pub has_effect: bool,
}

/// What a supervisor has done and seen.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    /// The moves that were made, those at the horizon included.
    pub course: Course,
    /// How many of the plan's moves were made.
    pub moves_made: usize,
    /// Whether all else was quiet at the first move, so that waiting for that would change nothing.
    pub was_quiet: bool,
    /// The sites before the first signal, in order.
    pub before: Vec<Sighting>,
    /// Those after it.
    pub after: Vec<Sighting>,
    /// Whether the program has read its standard input, or asked whether it has a terminal.
    pub asks_for_input: bool,
    /// Whether it has counted the processors.
    pub asks_for_processors: bool,
    /// Whether it was seen to read the processor's counter after time had been skipped.
    pub has_read_ticks: bool,
    /// Whether it was still at work when the horizon came.
    pub has_met_horizon: bool,
    /// Whether what the signal waits for has happened.
    pub is_ready: bool,
    /// Why the supervisor stopped the execution, if it did.
    pub stop: Option<Stop>,
    /// Whether it had computed for long since the signal, when it was given up.
    pub is_overdue: bool,
    /// How many of the signals were sent.
    pub signals_sent: usize,
    /// When the first was sent, or else when the program ended, in its own time.
    pub signal_time: Duration,
    /// How long threads were held while timers ran out.
    pub stalled: Duration,
}

impl Notes {
    /// What both levels record.
    pub fn record(&self) -> Record {
        let Self { is_ready, stop, signals_sent, stalled, .. } = *self;
        let signal_time = if signals_sent > 0 { self.signal_time } else { Duration::ZERO };
        Record { is_ready, stop, signals_sent, signal_time, stalled, ..Record::default() }
    }
}
