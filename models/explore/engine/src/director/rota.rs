//! The default schedule, which is fair.
//!
//! A thread runs until it blocks, yields or has had its share of steps, and then the one that has waited
//! longest goes next. None of this depends on how often the runner asks, so a token needs only the
//! departures from it.

use crate::token::Place;

/// The fewest steps that a thread may take in a row. A long execution gives longer shares.
const SHARE: u64 = 1000;

#[derive(Clone, Copy, Default)]
struct Thread {
    steps: u64,
    /// The number of steps of all threads when this one last ran.
    ran_at: u64,
}

pub(super) struct Rota {
    threads: Vec<Thread>,
    /// The thread that ran last.
    pub last: usize,
    /// Of all threads.
    pub steps: u64,
    /// The number of steps at which the last thread's share ends.
    share_ends: u64,
}

impl Rota {
    pub fn new() -> Self {
        Self { threads: vec![Thread::default()], last: 0, steps: 0, share_ends: SHARE }
    }

    pub fn place(&self) -> Place {
        Place { thread: self.last, steps: self.threads[self.last].steps }
    }

    pub fn count(&mut self, steps: u64) {
        self.steps += steps;
        self.threads[self.last].steps += steps;
        self.threads[self.last].ran_at = self.steps;
    }

    pub fn share_left(&self) -> u64 {
        self.share_ends.saturating_sub(self.steps)
    }

    pub fn end_share(&mut self) {
        self.share_ends = self.steps;
    }

    pub fn begin_share(&mut self, thread: usize) {
        if self.threads.len() <= thread {
            self.threads.resize(thread + 1, Thread::default());
        }
        self.last = thread;
        self.share_ends = self.steps + SHARE.max(self.steps / 100);
    }

    /// The one of `ready` that goes next.
    pub fn choose(&self, ready: &[usize]) -> Option<usize> {
        if self.share_left() > 0 && ready.contains(&self.last) {
            return Some(self.last);
        }
        let ran_at = |thread: usize| self.threads.get(thread).map_or(0, |thread| thread.ran_at);
        ready.iter().copied().min_by_key(|&thread| (ran_at(thread), thread))
    }
}
