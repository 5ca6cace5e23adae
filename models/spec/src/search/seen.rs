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
    /// The numbers of the last state's notes and of its shared part.
    recent_head: [u32; 2],
    /// The same rows, each with a thread.
    marks: Rows,
}

impl<Notes: Clone + Eq + Hash + OnHeap> Seen<Notes> {
    pub fn new() -> Self {
        let (notes, shared, threads, recent, rows, recent_head, marks) = Default::default();
        Seen { notes, shared, threads, recent, rows, recent_head, marks }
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
        self.recent_head = [self.notes.number(notes), self.shared.number(&state.shared)];
        let threads = self.recent.iter().map(|recent| recent.1);
        self.rows.insert(self.recent_head.into_iter().chain(threads))
    }

    /// Marks the pair that was last inserted with a thread, and says whether that mark is new.
    pub fn mark_last(&mut self, thread: usize) -> bool {
        let threads = self.recent.iter().map(|recent| recent.1);
        self.marks.insert(self.recent_head.into_iter().chain(threads).chain([thread as u32]))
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
            self.marks.bytes(),
        ])
    }
}
