//! What executions have shown each thread to do.
//!
//! A *node* is one thread before one step, with all that it has learnt. A *value* is the state of a
//! slot of objects. The step of a node on a value always has the same *transitions*, one for each
//! way in which its picks can go, whatever the other threads and objects are doing.

use curfew::platform::End;
use foldhash::{HashMap, HashSet};

use crate::engine::findings::Tail;
use crate::engine::world::rounds::Position;
use crate::engine::world::task::{Pending, Status};
use crate::engine::world::{PROCESS, World};

pub(super) type NodeId = u32;
pub(super) type ValueId = u32;
pub(super) type TransitionId = u32;
/// Slots, one bit for each. Those beyond 128 share bits, which only loses reductions.
pub(super) type Slots = u128;

/// The first task before its first step.
pub(super) const START: NodeId = 0;
/// The value of a slot on which no step has been taken.
pub(super) const UNTOUCHED: ValueId = 0;

pub(super) struct Node {
    pub hash: u128,
    pub next: Next,
    pub slot: usize,
    pub thread: u64,
    pub position: Option<Position>,
    pub tail: Tail,
    /// Every slot that it, or a thread that it starts, has been seen to use from here on.
    pub future: Slots,
    predecessors: Vec<NodeId>,
    /// The latest pass of the walk that relied on `future`.
    relied_on_in: u32,
    /// A round that was folded into it has been seen to repeat many times over.
    pub is_pumped: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Next {
    Step,
    End {
        end: End,
        is_deadline: bool,
    },
    /// It matters only for its tail.
    Nothing,
}

/// All that a step depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Situation {
    pub node: NodeId,
    pub value: ValueId,
    pub probe: ValueId,
}

/// Each pick of a step, with its number of ways.
pub(super) type Picks = Vec<(u8, u16)>;

#[derive(PartialEq, Eq)]
pub(super) struct Transition {
    pub from: NodeId,
    pub picks: Picks,
    /// The thread afterwards and then the threads that it started, if they still matter.
    pub nodes: Vec<NodeId>,
    pub value: ValueId,
    pub probe: ValueId,
    /// The sum of the lines that it made certain.
    pub settled_lines: u128,
    /// The node that it folded a round into, if it did.
    pub folds_into: Option<NodeId>,
}

#[derive(Default)]
struct Branches {
    known: Vec<TransitionId>,
    /// The beginnings of the ways of picking that have not been seen.
    missing: Vec<Vec<u8>>,
}

pub(super) enum Lookup<'a> {
    Known(&'a [TransitionId]),
    Blocked,
    /// An execution has to take the step, beginning with these picks.
    Unknown(&'a [u8]),
}

/// An execution did not do what an earlier one did in the same situation.
pub(super) struct Contradiction;

#[derive(Default)]
pub(super) struct Knowledge {
    nodes: Vec<Node>,
    node_ids: HashMap<u128, NodeId>,
    values: Vec<u128>,
    value_ids: HashMap<u128, ValueId>,
    slot_ids: HashMap<u128, usize>,
    transitions: Vec<Transition>,
    branches: HashMap<Situation, Branches>,
    blocked: HashSet<(NodeId, ValueId)>,
    /// The nodes that have been seen to end the process, each with the probe's state.
    ends: HashSet<(NodeId, ValueId)>,
    pub pass: u32,
    /// A future that this pass relied on has grown since.
    pub is_stale: bool,
    /// Some step changes what the end of the process or another step sees, apart from its object.
    pub has_side_effects: bool,
}

pub(super) fn bit(slot: usize) -> Slots {
    1 << (slot % Slots::BITS as usize)
}

impl Knowledge {
    pub fn new() -> Self {
        let mut knowledge = Self::default();
        knowledge.value_id(0);
        let slot = knowledge.slot_id(0);
        knowledge.nodes.push(Node::new(0, Next::Step, slot, 0));
        knowledge
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn mark_pumped(&mut self, id: NodeId) {
        self.nodes[id as usize].is_pumped = true;
    }

    pub fn transition(&self, id: TransitionId) -> &Transition {
        &self.transitions[id as usize]
    }

    pub fn value_hash(&self, id: ValueId) -> u128 {
        self.values[id as usize]
    }

    pub fn value_id(&mut self, hash: u128) -> ValueId {
        *self.value_ids.entry(hash).or_insert_with(|| {
            self.values.push(hash);
            self.values.len() as ValueId - 1
        })
    }

    fn slot_id(&mut self, name: u128) -> usize {
        let next = self.slot_ids.len();
        *self.slot_ids.entry(name).or_insert(next)
    }

    /// The node that `task` is at, or `None` if it no longer matters.
    pub fn node_of(&mut self, world: &World, index: usize) -> Option<NodeId> {
        let task = &world.tasks[index];
        let is_done = matches!(task.status, Status::Finished | Status::Stalled);
        if is_done && task.unsettled_lines.is_empty() {
            return None;
        }
        let hash = world.task_fingerprint(index);
        if let Some(id) = self.node_ids.get(&hash) {
            return Some(*id);
        }
        let next = match task.pending {
            _ if is_done => Next::Nothing,
            Some(Pending::End(end)) => Next::End { end, is_deadline: task.is_deadline },
            _ => Next::Step,
        };
        // The end of the process decides which lines were written, so it is a use of their object.
        let object = task.pending.as_ref().and_then(Pending::object).unwrap_or(PROCESS);
        let mut node =
            Node::new(hash, next, self.slot_id(world.objects.slot_name(object)), task.thread());
        if task.is_ending() && planted!(TheEndReadsNoLines) {
            node.future = 0;
        }
        node.position = task.rounds.position();
        node.tail = task.unsettled_lines.iter().map(|(_, line)| *line).collect();
        self.has_side_effects |= !node.tail.is_empty();
        self.nodes.push(node);
        let id = self.nodes.len() as NodeId - 1;
        self.node_ids.insert(hash, id);
        Some(id)
    }

    pub fn lookup(&self, situation: Situation) -> Lookup<'_> {
        match self.branches.get(&situation) {
            Some(branches) => match branches.missing.first() {
                Some(picks) => Lookup::Unknown(picks),
                None => Lookup::Known(&branches.known),
            },
            None if self.blocked.contains(&(situation.node, situation.value)) => Lookup::Blocked,
            None => Lookup::Unknown(&[]),
        }
    }

    pub fn has_ended(&self, node: NodeId, probe: ValueId) -> bool {
        self.ends.contains(&(node, probe))
    }

    pub fn learn_end(&mut self, node: NodeId, probe: ValueId) {
        self.ends.insert((node, probe));
    }

    pub fn learn_blocked(&mut self, situation: Situation) -> Result<(), Contradiction> {
        let is_new = self.blocked.insert((situation.node, situation.value));
        if is_new && self.branches.contains_key(&situation) { Err(Contradiction) } else { Ok(()) }
    }

    /// Says whether the transition is new.
    pub fn learn(&mut self, situation: Situation, seen: Transition) -> Result<bool, Contradiction> {
        let choices: Vec<u8> = seen.picks.iter().map(|(choice, _)| *choice).collect();
        let branches = (self.branches.entry(situation))
            .or_insert_with(|| Branches { known: Vec::new(), missing: vec![Vec::new()] });
        if branches.known.iter().any(|id| self.transitions[*id as usize] == seen) {
            return Ok(false);
        }
        let was_missing = branches.missing.iter().position(|picks| choices.starts_with(picks));
        let begun = branches.missing.remove(was_missing.ok_or(Contradiction)?).len();
        if self.blocked.contains(&(situation.node, situation.value)) {
            return Err(Contradiction);
        }
        for (at, &(choice, ways)) in seen.picks.iter().enumerate().skip(begun) {
            let others = (0..ways).map(|way| way as u8).filter(|way| *way != choice);
            branches.missing.extend(others.map(|way| [&choices[..at], &[way]].concat()));
        }
        branches.known.push(self.transitions.len() as TransitionId);
        self.has_side_effects |= situation.node != START && seen.probe != situation.probe;
        for &node in &seen.nodes {
            let is_child = self.node(node).thread != self.node(seen.from).thread;
            if !(is_child && planted!(ChildrenHaveNoFuture)) {
                self.link(seen.from, node);
            }
        }
        self.transitions.push(seen);
        Ok(true)
    }

    /// `to` can follow `from`, so its future is part of the future of `from` and all before it.
    fn link(&mut self, from: NodeId, to: NodeId) {
        let predecessors = &mut self.nodes[to as usize].predecessors;
        if predecessors.contains(&from) {
            return;
        }
        predecessors.push(from);
        let future = self.node(to).future;
        let mut growing = vec![from];
        while let Some(id) = growing.pop() {
            let node = &mut self.nodes[id as usize];
            if node.future | future != node.future {
                node.future |= future;
                self.is_stale |= node.relied_on_in == self.pass;
                growing.extend(&node.predecessors);
            }
        }
    }

    /// The future of a node, on which this pass now relies.
    pub fn rely_on_future(&mut self, id: NodeId) -> Slots {
        let node = &mut self.nodes[id as usize];
        node.relied_on_in = self.pass;
        node.future
    }

    pub fn begin_pass(&mut self) {
        self.pass += 1;
        self.is_stale = false;
    }

    /// With the slack of the tables, and the copy made when one grows.
    pub fn bytes(&self) -> usize {
        self.nodes.len() * 400
            + self.values.len() * 110
            + self.transitions.len() * 420
            + self.blocked.len() * 24
    }
}

impl Node {
    fn new(hash: u128, next: Next, slot: usize, thread: u64) -> Self {
        Self {
            hash,
            next,
            slot,
            thread,
            position: None,
            tail: Vec::new(),
            future: bit(slot),
            predecessors: Vec::new(),
            relied_on_in: 0,
            is_pumped: false,
        }
    }
}
