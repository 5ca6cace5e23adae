//! How a search is told what it is after.

use std::hash::Hash;

use super::commute::Moves;
use crate::event::Event;
use crate::heap::OnHeap;
use crate::ids::Actor;
use crate::line::Line;
use crate::machine::{State, Thread};
use crate::op::{Op, Reply};

/// Follows executions on behalf of a search, and may rule some out.
pub(crate) trait Watcher {
    /// What it has to remember of an execution. Part of what makes two nodes equal.
    type Notes: Clone + Eq + Hash + OnHeap;

    /// How the death of a thread moves, if others can only wait for it.
    const QUIET_DEATH: Moves;

    fn notes(&self) -> Self::Notes;

    /// How the writing of a line moves, unless it may not be written now.
    fn writing(&self, notes: &Self::Notes, line: Line) -> Option<Moves>;

    fn see(&mut self, node: &mut Node<Self::Notes>, thread: usize, event: Event);

    /// What it holds that grows as the search goes on.
    fn bytes(&self) -> usize {
        0
    }

    /// The result that an operation has in every execution of interest.
    fn expected(&self, _actor: Actor, _step: u16) -> Option<Reply> {
        None
    }

    /// Whether an operation that can have its expected result now loses nothing by having it.
    fn may_hurry(&self, _state: &State, _op: Op, _actor: Actor, _step: u16) -> bool {
        false
    }

    /// The thread to try first.
    fn favourite(&self, _notes: &Self::Notes) -> usize {
        0
    }

    /// Whether to try a thread only after the others.
    fn is_unlikely(&self, _thread: &Thread) -> bool {
        false
    }

    /// Replaces a node by one that it stands for.
    fn canonicalise(&self, _node: &mut Node<Self::Notes>) {}
}

/// A state, with what is remembered of the way to it.
#[derive(Clone)]
pub(crate) struct Node<Notes> {
    pub state: State,
    pub notes: Notes,
    /// The last of its steps in the search's trail, from 1.
    pub(super) trail: u32,
}

impl<Notes> Node<Notes> {
    pub(super) fn new(state: State, notes: Notes) -> Self {
        Node { state, notes, trail: 0 }
    }

    pub(super) fn is_over(&self) -> bool {
        self.state.shared.ended.is_some() || self.state.shared.beyond.is_some()
    }
}

impl<Notes: OnHeap> OnHeap for Node<Notes> {
    fn heap_bytes(&self) -> usize {
        self.state.heap_bytes() + self.notes.heap_bytes()
    }
}
