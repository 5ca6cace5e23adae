//! What all searches share: taking a watched step, and keeping to the limits.
//!
//! Every step of every search goes through [`Stepper::step`], which is where the limits are checked.
//! So no loop above it can run on, or fill memory, unnoticed.

use super::commute::Moves;
use super::seen::Seen;
use super::space::Space;
use super::tables::Chunks;
use super::watcher::{Node, Watcher};
use crate::budget::{CutShort, Limits, Pace};
use crate::event::Event;
use crate::execution::Awaited;
use crate::heap::{self, OnHeap};
use crate::machine::Pc;
use crate::run::Run;

/// So many nodes are kept for their buffers.
const MAX_SPARE_NODES: usize = 32;

/// What came of trying a step. `ways` is in how many ways it could have gone.
#[derive(Clone, Copy)]
pub(super) enum Attempt {
    Taken {
        ways: usize,
    },
    /// The thread waits, and the node is unchanged.
    Blocked(Awaited),
    /// Its line may not be written yet, and the node is unchanged.
    Early,
    /// It had a result that the watcher rules out, and the node is of no more use.
    Wrong {
        ways: usize,
    },
}

impl Attempt {
    pub fn is_taken(self) -> bool {
        matches!(self, Attempt::Taken { .. })
    }

    /// Whether there is another way to try. A `join` may have the wrong result in its first.
    pub fn has_way_after(self, way: usize) -> bool {
        match self {
            Attempt::Taken { ways } | Attempt::Wrong { ways } => way + 1 < ways,
            Attempt::Blocked(_) | Attempt::Early => false,
        }
    }
}

/// A step that a recording search took.
#[derive(Clone, Copy)]
struct Footprint {
    /// The step before it, from 1.
    previous: u32,
    thread: u16,
    way: u8,
}

pub(crate) struct Stepper<'a, W: Watcher> {
    pub(super) space: &'a Space,
    pub watcher: W,
    pub(super) limits: Limits,
    pace: Pace,
    pub(super) seen: Seen<W::Notes>,
    /// Every step taken, if the way is wanted.
    trail: Option<Chunks<Footprint>>,
    /// Bytes of the nodes that wait in a stack or a queue.
    pub(super) waiting_bytes: usize,
    /// Bytes of what the caller has collected.
    pub collected_bytes: usize,
    events: Vec<Event>,
    spare: Vec<Node<W::Notes>>,
}

impl<'a, W: Watcher> Stepper<'a, W> {
    pub fn new(space: &'a Space, watcher: W, limits: &Limits) -> Self {
        Stepper {
            space,
            watcher,
            limits: limits.started(),
            pace: Pace::default(),
            seen: Seen::new(),
            trail: None,
            waiting_bytes: 0,
            collected_bytes: 0,
            events: Vec::new(),
            spare: Vec::new(),
        }
    }

    /// Keeps what [`replay`](Self::replay) needs.
    pub(super) fn recording(self) -> Self {
        Stepper { trail: Some(Chunks::default()), ..self }
    }

    pub fn states(&self) -> usize {
        self.seen.len()
    }

    pub(super) fn root(&self) -> Node<W::Notes> {
        Node::new(self.space.machine.start(), self.watcher.notes())
    }

    pub(super) fn duplicate(&mut self, node: &Node<W::Notes>) -> Node<W::Notes> {
        let Some(mut copy) = self.spare.pop() else { return node.clone() };
        copy.state.clone_from(&node.state);
        copy.notes.clone_from(&node.notes);
        copy.trail = node.trail;
        copy
    }

    /// Lets [`duplicate`](Self::duplicate) use the node's buffers.
    pub(super) fn recycle(&mut self, node: Node<W::Notes>) {
        if self.spare.len() < MAX_SPARE_NODES {
            self.spare.push(node);
        }
    }

    /// All that the search holds, if the nodes in hand are about as large as `current`.
    pub(super) fn bytes(&self, current: &Node<W::Notes>) -> usize {
        heap::total([
            self.seen.bytes(),
            self.watcher.bytes(),
            self.trail.as_ref().map_or(0, Chunks::bytes),
            self.waiting_bytes,
            self.collected_bytes,
            (self.spare.len() + 1) * (size_of_val(current) + current.heap_bytes()),
        ])
    }

    /// Accounts for work on a node, and now and then checks memory, time and cancellation.
    pub(super) fn spend(&mut self, work: usize, node: &Node<W::Notes>) -> Result<(), CutShort> {
        if self.pace.is_due_after(work) { self.limits.check(self.bytes(node)) } else { Ok(()) }
    }

    /// Accounts for a node that is stored, which costs more the more threads it has.
    pub(super) fn spend_on_storing(&mut self, node: &Node<W::Notes>) -> Result<(), CutShort> {
        self.limits.check_states(self.seen.len())?;
        self.spend(node.state.threads.len(), node)
    }

    pub(super) fn moves(&self, node: &Node<W::Notes>, thread: usize) -> Moves {
        let me = &node.state.threads[thread];
        let Some(facts) = &self.space.facts else {
            return if me.is_alive() { Moves::Not } else { Moves::Away };
        };
        match me.line() {
            Some(line) => self.watcher.writing(&node.notes, line).unwrap_or(Moves::Not),
            None => facts.moves(&self.space.machine, &node.state, me, W::QUIET_DEATH),
        }
    }

    /// One step of the machine, watched.
    pub(super) fn step(
        &mut self,
        node: &mut Node<W::Notes>,
        thread: usize,
        way: usize,
    ) -> Result<Attempt, CutShort> {
        self.spend(1, node)?;
        if let Some(line) = node.state.threads[thread].line()
            && self.watcher.writing(&node.notes, line).is_none()
        {
            return Ok(Attempt::Early);
        }
        self.events.clear();
        let ways = match self.space.step(&mut node.state, thread, way, &mut self.events) {
            Ok(ways) => ways,
            Err(awaited) => return Ok(Attempt::Blocked(awaited)),
        };
        if let Some(trail) = &mut self.trail {
            trail.push(Footprint { previous: node.trail, thread: thread as u16, way: way as u8 });
            node.trail = u32::try_from(trail.len()).map_err(|_| CutShort::Memory)?;
        }
        for &event in &self.events {
            self.watcher.see(node, thread, event);
        }
        if self.space.is_reduced()
            && let Some(line) = node.state.threads[thread].line()
            && self.watcher.expected(line.actor, line.step).is_some_and(|due| due != line.reply)
        {
            return Ok(Attempt::Wrong { ways });
        }
        Ok(Attempt::Taken { ways })
    }

    /// The execution that led to a node of a [`recording`](Self::recording) search.
    pub(super) fn replay(self, node: &Node<W::Notes>) -> Result<Run<'a>, CutShort> {
        let Stepper { space, limits, trail, seen, .. } = self;
        drop(seen);
        let trail = trail.expect("the search was recording");
        let mut path = Chunks::default();
        let mut last = node.trail as usize;
        while last > 0 {
            let footprint = *trail.get(last - 1);
            path.push(footprint);
            last = footprint.previous as usize;
        }
        drop(trail);

        let mut run = Run::new(&space.machine, space.machine.start());
        let mut pace = Pace::with_grace();
        while let Some(Footprint { thread, way, .. }) = path.pop() {
            let starts_hook = run.state.threads[usize::from(thread)].pc == Pc::StartHook;
            run.step(thread.into(), way.into()).expect("the step was taken before");
            if starts_hook {
                space.forget_join_order(&mut run.state);
            }
            if pace.is_due_after(1) {
                limits.check(path.bytes() + run.bytes())?;
            }
        }
        Ok(run)
    }
}
