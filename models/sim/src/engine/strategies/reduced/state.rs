//! A state of the whole program, put together from what is known of its threads.

use super::knowledge::{
    Knowledge, NodeId, START, Situation, Slots, Transition, UNTOUCHED, ValueId, bit,
};
use crate::engine::findings::Tail;
use crate::engine::fingerprint::fingerprint;

#[derive(Clone)]
pub(super) struct State {
    /// In no particular order.
    pub nodes: Vec<NodeId>,
    /// By slot. Those beyond the end are untouched.
    values: Vec<ValueId>,
    pub probe: ValueId,
    pub settled_lines: u128,
}

impl State {
    pub fn start() -> Self {
        Self { nodes: vec![START], values: Vec::new(), probe: UNTOUCHED, settled_lines: 0 }
    }

    pub fn situation(&self, node: NodeId, knowledge: &Knowledge) -> Situation {
        let value = self.values.get(knowledge.node(node).slot).copied().unwrap_or(UNTOUCHED);
        Situation { node, value, probe: self.probe }
    }

    /// Makes this the state that `transition` leads to from `before`.
    pub fn become_after(&mut self, before: &Self, transition: &Transition, knowledge: &Knowledge) {
        self.nodes.clone_from(&before.nodes);
        self.values.clone_from(&before.values);
        let mover = self.nodes.iter().position(|node| *node == transition.from);
        self.nodes.remove(mover.expect("the transition is of this state"));
        // The walk takes the first thread first, and so finds paths with few switches.
        self.nodes.splice(0..0, transition.nodes.iter().copied());
        let slot = knowledge.node(transition.from).slot;
        if self.values.len() <= slot {
            self.values.resize(slot + 1, UNTOUCHED);
        }
        self.values[slot] = transition.value;
        self.probe = transition.probe;
        self.settled_lines = before.settled_lines.wrapping_add(transition.settled_lines);
    }

    /// Equal for states with the same futures. If it `forgets`, a slot that no thread will use again
    /// is left out.
    pub fn identity(&self, knowledge: &mut Knowledge, forgets: bool) -> u128 {
        let mut live = if forgets { 0 } else { Slots::MAX };
        let mut sum = fingerprint(&(self.settled_lines, self.probe));
        for &node in &self.nodes {
            sum = sum.wrapping_add(knowledge.node(node).hash);
            if forgets {
                live |= knowledge.rely_on_future(node);
            }
        }
        if planted!(ObjectsAreNotState) {
            return sum;
        }
        for (slot, &value) in self.values.iter().enumerate() {
            if live & bit(slot) != 0 {
                sum = sum.wrapping_add(knowledge.value_hash(value));
            }
        }
        sum
    }

    /// The lines that are certain and those that are not, if `ender` now ends the process.
    pub fn lines(&self, ender: Option<NodeId>, knowledge: &Knowledge) -> (u128, Vec<Tail>) {
        let (mut settled, mut tails) = (self.settled_lines, Vec::new());
        for &node in &self.nodes {
            let tail = &knowledge.node(node).tail;
            if Some(node) == ender {
                settled = tail.iter().fold(settled, |sum, line| sum.wrapping_add(*line));
            } else if !tail.is_empty() {
                tails.push(tail.clone());
            }
        }
        (settled, tails)
    }
}
