//! How far a search may go.

use std::time::{Duration, Instant};

use crate::limits;

/// The most that one call may spend, however many searches it makes. The default is 1 GiB, and
/// any time.
///
/// To hold several calls to one clock, give them all the same [`started`](Self::started) limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    states: usize,
    memory: usize,
    time: Option<Duration>,
    deadline: Option<Instant>,
    cancel: Option<Cancel>,
}

#[derive(Clone, Copy, Debug, Eq)]
struct Cancel(fn() -> bool);

impl PartialEq for Cancel {
    fn eq(&self, other: &Cancel) -> bool {
        std::ptr::fn_addr_eq(self.0, other.0)
    }
}

impl Default for Limits {
    fn default() -> Self {
        Limits { states: usize::MAX, memory: 1 << 30, time: None, deadline: None, cancel: None }
    }
}

impl Limits {
    /// At most this many stored states, and this many outcomes.
    #[must_use]
    pub fn with_states(self, states: usize) -> Self {
        Limits { states, ..self }
    }

    /// At most this many bytes of states and outcomes, to within a quarter.
    #[must_use]
    pub fn with_memory(self, memory: usize) -> Self {
        Limits { memory, ..self }
    }

    /// At most this long, from the start of the call.
    #[must_use]
    pub fn with_time(self, time: Duration) -> Self {
        Limits { time: Some(time), ..self }
    }

    /// No later than this, nor than any deadline that the limits have already.
    #[must_use]
    pub fn with_deadline(self, deadline: Instant) -> Self {
        let earliest = self.deadline.map_or(deadline, |other| other.min(deadline));
        Limits { deadline: Some(earliest), ..self }
    }

    /// Only until `is_cancelled` says so. It is asked about every hundred steps of the spec.
    #[must_use]
    pub fn with_cancel(self, is_cancelled: fn() -> bool) -> Self {
        Limits { cancel: Some(Cancel(is_cancelled)), ..self }
    }

    /// Starts the clock: the time becomes a deadline, which copies share.
    #[must_use]
    pub fn started(self) -> Self {
        let untimed = Limits { time: None, ..self };
        match self.time.and_then(|time| Instant::now().checked_add(time)) {
            Some(deadline) => untimed.with_deadline(deadline),
            None => untimed,
        }
    }

    /// What is left while the caller holds this many bytes, such as [`Outcomes::bytes`](crate::Outcomes::bytes).
    #[must_use]
    pub fn holding(self, bytes: usize) -> Self {
        Limits { memory: self.memory.saturating_sub(bytes), ..self }
    }

    /// How long a search that begins now may take.
    pub fn time_left(&self) -> Option<Duration> {
        self.started().deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// The limit on memory, in bytes.
    pub fn memory(&self) -> usize {
        self.memory
    }

    /// Whether work that holds `bytes` may go on. The time counts only once it is
    /// [`started`](Self::started).
    ///
    /// # Errors
    /// The limit that has been reached.
    pub fn check(&self, bytes: usize) -> Result<(), CutShort> {
        self.check_memory(bytes)?;
        if self.cancel.is_some_and(|Cancel(is_cancelled)| is_cancelled()) {
            return Err(CutShort::Cancelled);
        }
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(CutShort::Time);
        }
        Ok(())
    }

    /// A table that can take no more says that it holds `usize::MAX` bytes.
    pub(crate) fn check_memory(&self, bytes: usize) -> Result<(), CutShort> {
        if bytes > self.memory || bytes == usize::MAX { Err(CutShort::Memory) } else { Ok(()) }
    }

    pub(crate) fn check_states(&self, states: usize) -> Result<(), CutShort> {
        if states > self.states { Err(CutShort::States) } else { Ok(()) }
    }

    pub(crate) fn with_no_more_states_than(self, states: usize) -> Self {
        self.with_states(self.states.min(states))
    }
}

/// Why a search proves nothing about what it did not find.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum CutShort {
    /// It reached [`Limits::with_states`].
    #[error("the search reached its limit on states")]
    States,
    /// It reached [`Limits::with_memory`].
    #[error("the search reached its limit on memory")]
    Memory,
    /// It reached [`Limits::with_time`] or [`Limits::with_deadline`].
    #[error("the search reached its limit on time")]
    Time,
    /// An execution passed [`limits::MAX_SEQUENCES`].
    #[error("exits in slot routines nest more than {} sequences", limits::MAX_SEQUENCES)]
    Nesting,
    /// An execution passed [`limits::MAX_RENEWALS`].
    #[error("routines make more than {} finalizers", limits::MAX_RENEWALS)]
    Renewals,
    /// An execution passed [`limits::MAX_HIDDEN_THREADS`].
    #[error("more than {} hidden threads are of one kind", limits::MAX_HIDDEN_THREADS)]
    HiddenThreads,
    /// It was told to stop, by [`Limits::with_cancel`].
    #[error("the search was cancelled")]
    Cancelled,
}

/// Counts work, so that the clock is read neither at every step nor too seldom.
///
/// The unit is a step of the spec, or anything that costs about as much, such as looking at a line.
#[derive(Default)]
pub(crate) struct Pace {
    work_until_check: usize,
}

impl Pace {
    pub const WORK_BETWEEN_CHECKS: usize = 128;

    /// For work that is worth finishing if it is brief, even though the time is up.
    pub fn with_grace() -> Pace {
        Pace { work_until_check: Pace::WORK_BETWEEN_CHECKS }
    }

    /// Adds work, and says whether it is time to [check](Limits::check) the limits.
    pub fn is_due_after(&mut self, work: usize) -> bool {
        if work < self.work_until_check {
            self.work_until_check -= work;
            return false;
        }
        self.work_until_check = Pace::WORK_BETWEEN_CHECKS;
        true
    }
}
