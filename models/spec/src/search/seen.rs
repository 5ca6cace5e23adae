//! An exact set of states, at a few bytes each.
//!
//! The parts of states repeat far more often than states do. Each distinct part is kept once and
//! numbered, and a state is stored as its parts' numbers.

use std::hash::Hash;

use super::tables::{Numbering, Rows};
use crate::heap::{self, OnHeap};
use crate::machine::{Shared, State, Thread};

/// States, each with a search's notes on how it was reached.
pub(super) struct Seen<Notes> {
    notes: Numbering<Notes>,
    shared: Numbering<Shared>,
    threads: Numbering<Thread>,
    /// The last state's threads with their numbers. A step changes few of them.
    recent: Vec<(Thread, u32)>,
    rows: Rows,
}

impl<Notes: Clone + Eq + Hash + OnHeap> Seen<Notes> {
    pub fn new() -> Self {
        let (notes, shared, threads, recent, rows) = Default::default();
        Seen { notes, shared, threads, recent, rows }
    }

    /// Says whether the pair is new.
    pub fn insert(&mut self, state: &State, notes: &Notes) -> bool {
        self.recent.truncate(state.threads.len());
        for (index, thread) in state.threads.iter().enumerate() {
            match self.recent.get_mut(index) {
                Some(recent) if recent.0 == *thread => {}
                Some(recent) => *recent = (*thread, self.threads.number(thread)),
                None => self.recent.push((*thread, self.threads.number(thread))),
            }
        }
        let head = [self.notes.number(notes), self.shared.number(&state.shared)];
        self.rows.insert(head.into_iter().chain(self.recent.iter().map(|recent| recent.1)))
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn bytes(&self) -> usize {
        heap::total([
            self.notes.bytes(),
            self.shared.bytes(),
            self.threads.bytes(),
            self.rows.bytes(),
        ])
    }
}
