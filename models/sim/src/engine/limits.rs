//! A search's settings, and what it has spent of its limits.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// The main thread and finished ones count.
pub(crate) const LOOM_MAX_THREADS: usize = 5;
/// loom counts a thread's operations in 16 bits.
pub(crate) const LOOM_MAX_STEPS: usize = 10_000;

/// A search's limits and settings.
#[derive(Clone, Debug)]
pub struct Config {
    /// The most executions to begin.
    pub max_runs: u64,
    /// The longest that it may take.
    pub max_time: Option<Duration>,
    /// The most bytes of states and outcomes to keep.
    pub max_memory: usize,
    /// The most steps in one execution.
    pub max_steps: usize,
    /// Whether each thread creation may fail.
    pub thread_faults: bool,
    /// Whether the program may make a late request for a slot, which can see each empty one pass.
    pub late_slots: bool,
    /// Whose code runs.
    pub code: Code,
    /// The most random executions with which an exhaustive search checks what it has learnt.
    pub audits: u64,
}

/// Whose code a search runs, and so what it may assume.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    /// The core and the interpreter of scenarios. They keep the promises of `curfew::platform`, use
    /// no thread-locals and never poll, so they run on coroutines, which unwind at the end.
    Ours,
    /// Anybody's. It runs on real threads unless loom is asked for, and under guard.
    Users,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            max_runs: u64::MAX,
            max_time: None,
            max_memory: 1 << 30,
            max_steps: 10_000,
            thread_faults: false,
            late_slots: false,
            code: Code::Ours,
            audits: 0,
        }
    }
}

/// Why a search ends before its last path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// An execution failed.
    Found,
    /// The program needs more threads than the engine has.
    TooManyThreads,
    /// It used up its executions, time or memory. All that it ran was as it should be.
    Spent(String),
    /// The program did not do the same when it was scheduled the same way.
    Nondeterministic(String),
    /// The program did something that the engine cannot follow.
    Uncontrolled(String),
    /// The same, but real threads could follow it.
    BeyondLoom(String),
}

impl Stop {
    /// Why the search has no verdict, unless it found a failure.
    pub(crate) fn reason(&self) -> Option<String> {
        match self {
            Self::Found => None,
            Self::TooManyThreads => {
                Some(format!("it needs more than loom's {LOOM_MAX_THREADS} threads"))
            }
            Self::Spent(reason)
            | Self::Nondeterministic(reason)
            | Self::Uncontrolled(reason)
            | Self::BeyondLoom(reason) => Some(reason.clone()),
        }
    }
}

/// How far a search has come, for another thread to see.
#[derive(Debug, Default)]
pub(crate) struct Pulse {
    /// It changes as long as the search moves.
    pub beats: AtomicU64,
    pub runs: AtomicU64,
    pub states: AtomicU64,
}

pub(crate) struct Spending {
    pub search: Config,
    pub runs: u64,
    pub pulse: Arc<Pulse>,
    started: Instant,
}

impl Spending {
    pub fn new(search: &Config) -> Self {
        Self { search: search.clone(), runs: 0, pulse: Arc::default(), started: Instant::now() }
    }

    pub fn beat(&self) {
        // Only the thread that holds the session writes it.
        let beats = self.pulse.beats.load(Ordering::Relaxed);
        self.pulse.beats.store(beats + 1, Ordering::Relaxed);
    }

    /// Whether the search may go on while it keeps so many bytes.
    pub fn check(&self, bytes: usize) -> Result<(), Stop> {
        self.beat();
        let Config { max_time, max_memory, .. } = self.search;
        if bytes > max_memory {
            return Err(Stop::Spent(format!("it needs more than {} MiB", max_memory >> 20)));
        }
        match max_time {
            Some(limit) if self.started.elapsed() > limit => {
                Err(Stop::Spent(format!("it needs more than {limit:?}")))
            }
            _ => Ok(()),
        }
    }

    pub fn begin_run(&mut self, bytes: usize) -> Result<(), Stop> {
        if self.runs >= self.search.max_runs {
            return Err(Stop::Spent(format!("it needs more than {} executions", self.runs)));
        }
        self.check(bytes)?;
        self.runs += 1;
        self.pulse.runs.store(self.runs, Ordering::Relaxed);
        Ok(())
    }
}
