//! The searches of the spec's executions.
//!
//! They share one way of stepping (here) and two orders: depth first with the reductions
//! (`explore`), and fewest switches first (`simplest`). A [`Watcher`] says what each is after.

mod automaton;
mod breaches;
mod budget;
mod commute;
mod explore;
mod outcomes;
mod script;
mod seen;
mod simplest;
mod symmetry;
mod walk;

use std::hash::Hash;

pub(crate) use automaton::Automaton;
pub use breaches::{Breached, Breaches};
pub(crate) use budget::Budget;
pub use budget::{CutShort, Limits};
pub(crate) use commute::Facts;
use commute::Moves;
pub use outcomes::Outcomes;
pub(crate) use script::Script;
use seen::Seen;
pub(crate) use symmetry::Swap;

use crate::execution::Run;
use crate::machine::{Hook, Machine, Pc, State, Thread};
use crate::{Actor, Awaited, Event, Line, Op, Reply, Spec};

/// Follows executions on behalf of a search, and may rule some out.
pub(crate) trait Watcher {
    /// What it has to remember of an execution. Part of what makes two nodes equal.
    type Notes: Clone + Eq + Hash;

    /// How the death of a thread moves, if others can only wait for it.
    const QUIET_DEATH: Moves;

    fn notes(&self) -> Self::Notes;

    /// How the writing of a line moves, unless it may not be written now.
    fn writing(&self, notes: &Self::Notes, line: Line) -> Option<Moves>;

    fn see(&mut self, node: &mut Node<Self::Notes>, thread: usize, event: Event);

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
    /// The last of its steps in [`Search::trail`], from 1.
    trail: u32,
}

impl<Notes: Clone> Node<Notes> {
    fn copy(&mut self, source: &Self) {
        self.state.clone_from(&source.state);
        self.notes.clone_from(&source.notes);
        self.trail = source.trail;
    }

    fn is_over(&self) -> bool {
        self.state.shared.ended.is_some() || self.state.shared.beyond.is_some()
    }
}

/// Why a step was not taken.
enum Stop {
    /// The thread waits, and the node is unchanged.
    Blocked(Awaited),
    /// Its line may not be written yet, and the node is unchanged.
    Early,
    /// It had the wrong result in this one of so many ways, and the node is of no more use.
    Wrong(usize),
}

pub(crate) struct Search<'a, W: Watcher> {
    machine: &'a Machine,
    /// Absent from the plain search.
    facts: Option<&'a Facts>,
    pub watcher: W,
    budget: Budget,
    seen: Seen<W::Notes>,
    /// Every step taken, if the way is wanted: the one before it, its thread and its way.
    trail: Option<Vec<(u32, u16, u8)>>,
    /// Bytes that the caller holds.
    held: usize,
    events: Vec<Event>,
    /// Nodes whose buffers can be used again.
    spare: Vec<Node<W::Notes>>,
}

impl<'a, W: Watcher> Search<'a, W> {
    pub fn new(spec: &'a Spec, watcher: W, budget: Budget) -> Self {
        Search {
            machine: &spec.machine,
            facts: spec.facts.as_ref(),
            watcher,
            budget,
            seen: Seen::new(),
            trail: None,
            held: 0,
            events: Vec::new(),
            spare: Vec::new(),
        }
    }

    /// Keeps what [`replay`](Self::replay) needs.
    pub fn recording(self) -> Self {
        Search { trail: Some(Vec::new()), ..self }
    }

    pub fn states(&self) -> usize {
        self.seen.len()
    }

    fn root(&self) -> Node<W::Notes> {
        Node { state: self.machine.start(), notes: self.watcher.notes(), trail: 0 }
    }

    fn duplicate(&mut self, node: &Node<W::Notes>) -> Node<W::Notes> {
        let Some(mut copy) = self.spare.pop() else { return node.clone() };
        copy.copy(node);
        copy
    }

    /// `pending` nodes are held unpacked.
    fn check_budget(&mut self, like: &Node<W::Notes>, pending: usize) -> Result<(), CutShort> {
        let node = size_of_val(like) + size_of_val(&like.state.threads[..]);
        let trail = self.trail.as_ref().map_or(0, |trail| size_of_val(&trail[..]));
        let bytes = self.seen.bytes().saturating_add(self.held + pending * node + trail);
        self.budget.check(self.seen.len(), bytes)
    }

    fn moves(&self, node: &Node<W::Notes>, thread: usize) -> Moves {
        let me = &node.state.threads[thread];
        match (self.facts, me.line()) {
            (None, _) if me.is_alive() => Moves::Not,
            (None, _) => Moves::Away,
            (Some(_), Some(line)) => self.watcher.writing(&node.notes, line).unwrap_or(Moves::Not),
            (Some(facts), None) => facts.moves(self.machine, &node.state, me, W::QUIET_DEATH),
        }
    }

    /// One step of the machine, watched. Returns in how many ways it could have gone.
    fn step(
        &mut self,
        node: &mut Node<W::Notes>,
        thread: usize,
        way: usize,
    ) -> Result<usize, Stop> {
        let line = node.state.threads[thread].line();
        if line.is_some_and(|line| self.watcher.writing(&node.notes, line).is_none()) {
            return Err(Stop::Early);
        }
        self.events.clear();
        let ways =
            advance(self.machine, self.facts, &mut node.state, thread, way, &mut self.events)
                .map_err(Stop::Blocked)?;
        if let Some(trail) = &mut self.trail {
            trail.push((node.trail, thread as u16, way as u8));
            node.trail = trail.len() as u32;
        }
        for &event in &self.events {
            self.watcher.see(node, thread, event);
        }
        let expected = |line: Line| self.watcher.expected(line.actor, line.step);
        match node.state.threads[thread].line().filter(|_| self.facts.is_some()) {
            Some(line) if expected(line).is_some_and(|reply| reply != line.reply) => {
                Err(Stop::Wrong(ways))
            }
            _ => Ok(ways),
        }
    }

    /// The execution that led to a node of a [`recording`](Self::recording) search.
    pub fn replay(&self, node: &Node<W::Notes>) -> Run<'a> {
        let trail = self.trail.as_ref().expect("the search was recording");
        let step = |last: u32| last.checked_sub(1).map(|index| trail[index as usize]);
        let steps: Vec<_> = std::iter::successors(step(node.trail), |last| step(last.0)).collect();
        let mut run = Run::new(self.machine, self.machine.start());
        for &(_, thread, way) in steps.iter().rev() {
            let (state, events) = (&mut run.state, &mut run.events);
            advance(self.machine, self.facts, state, thread.into(), way.into(), events)
                .expect("the step was taken before");
        }
        run
    }
}

/// A step, after which the order of joining the hooks is forgotten if nothing can show it.
fn advance(
    machine: &Machine,
    facts: Option<&Facts>,
    state: &mut State,
    thread: usize,
    way: usize,
    events: &mut Vec<Event>,
) -> Result<usize, Awaited> {
    let starts_hook = state.threads[thread].pc == Pc::StartHook;
    let ways = machine.step(state, thread, way, events)?;
    if starts_hook && facts.is_some_and(|facts| !facts.join_order_shows) {
        for thread in &mut state.threads {
            thread.hook = thread.hook.min(Hook::ToJoin { turn: 0 });
        }
    }
    Ok(ways)
}
