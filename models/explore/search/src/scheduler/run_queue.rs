//! The default schedule, which is fair.
//!
//! A thread runs until it blocks, yields or has had its share of steps, and then the one that has waited
//! longest goes next. None of this depends on how often a runner returns, so a token needs only the
//! departures from it.

use rustc_hash::FxHashMap;

use crate::ids::ThreadId;
use crate::token::Position;

/// The fewest steps that a thread may take in a row. A long execution gives longer shares.
const SHARE: u64 = 1000;

#[derive(Clone, Copy, Default)]
struct Thread {
    steps: u64,
    /// The number of steps of all threads when this one last ran.
    ran_at: u64,
}

pub(super) struct RunQueue {
    threads: FxHashMap<ThreadId, Thread>,
    /// The thread that ran last.
    pub last: ThreadId,
    /// How many steps all threads have taken.
    pub steps: u64,
    /// The number of steps at which the last thread's share ends.
    share_ends: u64,
}

impl RunQueue {
    pub fn new() -> Self {
        Self {
            threads: FxHashMap::default(),
            last: ThreadId::default(),
            steps: 0,
            share_ends: SHARE,
        }
    }

    pub fn position(&self) -> Position {
        Position { thread: self.last, steps: self.thread(self.last).steps }
    }

    pub fn count(&mut self, steps: u64) {
        self.steps += steps;
        let thread = self.threads.entry(self.last).or_default();
        (thread.steps, thread.ran_at) = (thread.steps + steps, self.steps);
    }

    fn thread(&self, id: ThreadId) -> Thread {
        self.threads.get(&id).copied().unwrap_or_default()
    }

    pub fn steps_of_each(&self) -> FxHashMap<ThreadId, u64> {
        self.threads.iter().map(|(&id, thread)| (id, thread.steps)).collect()
    }

    pub fn share_left(&self) -> u64 {
        self.share_ends.saturating_sub(self.steps)
    }

    pub fn end_share(&mut self) {
        self.share_ends = self.steps;
    }

    pub fn begin_share(&mut self, thread: ThreadId) {
        self.last = thread;
        self.share_ends = self.steps + SHARE.max(self.steps / 100);
    }

    /// The one of `ready` that goes next.
    pub fn choose(&self, ready: &[ThreadId]) -> Option<ThreadId> {
        if self.share_left() > 0 && ready.contains(&self.last) {
            return Some(self.last);
        }
        ready.iter().copied().min_by_key(|&thread| (self.thread(thread).ran_at, thread))
    }
}
