//! A scenario's states, kept from one trace to the next.
//!
//! Traces are the words of an automaton whose states are sets of the spec's states. It is built
//! only as far as traces lead, and then costs one look-up a line.

use foldhash::{HashMap, HashSet};

use super::commute::Moves;
use super::space::Space;
use super::stepper::Stepper;
use super::tables::Numbering;
use super::watcher::{Node, Watcher};
use crate::budget::Limits;
use crate::event::{Event, What};
use crate::heap::{self, OnHeap, allocation};
use crate::ids::FileId;
use crate::line::{End, Line};
use crate::machine::State;
use crate::trace::Trace;

/// So few traces are judged faster one by one.
const FIRST_TRACES: usize = 64;
const MAX_BYTES: usize = 12 << 20;

/// The ways to finish: the files left, and the end.
type Finishes = Vec<(Vec<FileId>, End)>;

#[derive(Default)]
pub(crate) struct Automaton {
    traces: usize,
    /// States that it may still expand. Each trace that needs a search of its own adds some, so a
    /// scenario too large for it loses only a fixed share of its time.
    credit: usize,
    /// What the lists within its maps take.
    listed_bytes: usize,
    states: Numbering<State>,
    moves: HashMap<u32, Edges>,
    /// Each is closed under the moves that write nothing.
    sets: Numbering<Vec<u32>>,
    next: HashMap<(Option<u32>, Option<Line>), u32>,
    finishes: HashMap<u32, Finishes>,
}

/// What can happen next in one state.
#[derive(Default)]
struct Edges {
    silent: Vec<u32>,
    writing: Vec<(Line, u32)>,
    finishes: Finishes,
}

fn bytes_of(finishes: &Finishes) -> usize {
    let lists: usize = finishes.iter().map(OnHeap::heap_bytes).sum();
    lists + allocation(finishes.capacity() * size_of::<(Vec<FileId>, End)>())
}

/// Its notes are the line that a move wrote.
struct Labeller;

impl Watcher for Labeller {
    type Notes = Option<Line>;
    const QUIET_DEATH: Moves = Moves::Freely;

    fn notes(&self) -> Option<Line> {
        None
    }

    fn writing(&self, _: &Option<Line>, _: Line) -> Option<Moves> {
        Some(Moves::Not)
    }

    fn see(&mut self, node: &mut Node<Option<Line>>, _: usize, event: Event) {
        if let What::Wrote(line) = event.what {
            node.notes = Some(line);
        }
    }
}

/// The part of a call's memory that the automaton may grow to.
fn share(limits: &Limits) -> usize {
    MAX_BYTES.min(limits.memory() / 4)
}

impl Automaton {
    /// Whether the trace is known to be allowed. A refusal is left to the trace's own search.
    pub fn accepts(&mut self, space: &Space, trace: &Trace, limits: &Limits) -> bool {
        self.traces += 1;
        if self.traces <= FIRST_TRACES {
            return false;
        }
        let is_same = |left: &[FileId]| {
            let mut files = space.machine.scenario.files();
            files.all(|file| left.contains(&file) == trace.left.contains(&file))
        };
        let set = self.follow(space, trace, &limits.with_memory(share(limits)));
        let accepted = set.is_some_and(|set| {
            self.finishes[&set].iter().any(|(left, end)| *end == trace.end && is_same(left))
        });
        if !accepted {
            self.credit += 1 + trace.lines.len() / 2;
        }
        accepted
    }

    /// What is left of the limits for a search beside it.
    pub fn leaves(&self, limits: Limits) -> Limits {
        limits.holding(self.bytes().min(share(&limits)))
    }

    fn bytes(&self) -> usize {
        let maps = self.moves.heap_bytes() + self.next.heap_bytes() + self.finishes.heap_bytes();
        heap::total([self.states.bytes(), self.sets.bytes(), maps, self.listed_bytes])
    }

    fn follow(&mut self, space: &Space, trace: &Trace, limits: &Limits) -> Option<u32> {
        let mut set = None;
        for line in std::iter::once(None).chain(trace.lines.iter().copied().map(Some)) {
            set = Some(match self.next.get(&(set, line)) {
                Some(&next) => next,
                None => self.add_edge(space, set, line, limits)?,
            });
        }
        set
    }

    /// The edge from no set, with no line, leads to the first set.
    fn add_edge(
        &mut self,
        space: &Space,
        from: Option<u32>,
        line: Option<Line>,
        limits: &Limits,
    ) -> Option<u32> {
        if self.credit == 0 || limits.check(self.bytes()).is_err() {
            return None;
        }
        let reached = match from {
            None => {
                let mut search = Stepper::new(space, Labeller, limits);
                let mut root = search.root();
                search.settle(&mut root).ok()?;
                vec![self.states.number(&root.state)]
            }
            Some(from) => {
                let writing =
                    self.sets.get(from).iter().flat_map(|state| &self.moves[state].writing);
                writing.filter(|edge| Some(edge.0) == line).map(|edge| edge.1).collect()
            }
        };
        let set = self.closure(space, reached, limits)?;
        let number = self.sets.number(&set);
        self.finishes.entry(number).or_insert_with(|| {
            let mut finishes: Finishes =
                set.iter().flat_map(|state| self.moves[state].finishes.clone()).collect();
            finishes.sort_unstable();
            finishes.dedup();
            finishes.shrink_to_fit();
            self.listed_bytes += bytes_of(&finishes);
            finishes
        });
        self.next.insert((from, line), number);
        Some(number)
    }

    /// The states, with all that they lead to without writing. Sorted.
    fn closure(
        &mut self,
        space: &Space,
        mut pending: Vec<u32>,
        limits: &Limits,
    ) -> Option<Vec<u32>> {
        let mut set = HashSet::default();
        while let Some(state) = pending.pop() {
            if set.insert(state) {
                pending.extend(&self.edges(space, state, limits)?.silent);
            }
        }
        let mut set = Vec::from_iter(set);
        set.sort_unstable();
        Some(set)
    }

    /// `None` if the credit or the limits run out, in which case no part of them is kept.
    fn edges(&mut self, space: &Space, state: u32, limits: &Limits) -> Option<&Edges> {
        if !self.moves.contains_key(&state) {
            self.credit = self.credit.checked_sub(1)?;
            let node = Node::new(self.states.get(state).clone(), None);
            let mut edges = Edges::default();
            let mut search = Stepper::new(space, Labeller, &limits.holding(self.bytes()));
            let expanded = search.expand(node, |next, end| match (end, next.notes) {
                (Some(end), _) => {
                    edges.finishes.push((next.state.left(&space.machine.scenario), end));
                }
                (None, Some(line)) => edges.writing.push((line, self.states.number(&next.state))),
                (None, None) => edges.silent.push(self.states.number(&next.state)),
            });
            expanded.ok()?;
            self.listed_bytes +=
                edges.silent.heap_bytes() + edges.writing.heap_bytes() + bytes_of(&edges.finishes);
            self.moves.insert(state, edges);
        }
        self.moves.get(&state)
    }
}

impl std::fmt::Debug for Automaton {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Automaton").field("states", &self.moves.len()).finish_non_exhaustive()
    }
}
