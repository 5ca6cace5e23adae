//! How far a search may go.

use std::time::{Duration, Instant};

use crate::limits;

/// The most that one search may spend. The default is 1 GiB, and any time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    states: usize,
    memory: usize,
    time: Option<Duration>,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { states: usize::MAX, memory: 1 << 30, time: None }
    }
}

impl Limits {
    /// At most this many stored states, and this many outcomes.
    #[must_use]
    pub fn with_states(self, states: usize) -> Self {
        Limits { states, ..self }
    }

    /// At most about this many bytes of states and outcomes.
    #[must_use]
    pub fn with_memory(self, memory: usize) -> Self {
        Limits { memory, ..self }
    }

    /// At most this long.
    #[must_use]
    pub fn with_time(self, time: Duration) -> Self {
        Limits { time: Some(time), ..self }
    }

    /// Starts the clock.
    pub(crate) fn start(&self) -> Budget {
        let deadline = self.time.and_then(|time| Instant::now().checked_add(time));
        Budget { states: self.states, memory: self.memory, deadline, checks: 0 }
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
    /// It reached [`Limits::with_time`].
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
}

/// Limits whose clock runs. Its copies share the deadline.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    states: usize,
    memory: usize,
    deadline: Option<Instant>,
    checks: u8,
}

impl Budget {
    pub fn at_most(self, states: usize) -> Budget {
        Budget { states: self.states.min(states), ..self }
    }

    pub fn check(&mut self, states: usize, bytes: usize) -> Result<(), CutShort> {
        let reads_clock = self.checks.is_multiple_of(64);
        self.checks = self.checks.wrapping_add(1);
        if states > self.states {
            Err(CutShort::States)
        } else if bytes > self.memory {
            Err(CutShort::Memory)
        } else if reads_clock && self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(CutShort::Time)
        } else {
            Ok(())
        }
    }
}
