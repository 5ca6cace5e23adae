//! A scenario's states, kept from one trace to the next.
//!
//! Traces are the words of an automaton whose states are sets of the spec's states. It is built
//! only as far as traces lead, and then costs one look-up a line.

use foldhash::HashMap;

use super::seen::Numbering;
use super::{Limits, Moves, Node, Search, Watcher};
use crate::machine::State;
use crate::{End, Event, FileId, Line, Spec, Trace, What};

/// So few traces are judged faster one by one.
const FIRST_TRACES: usize = 64;
const MOST_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(crate) struct Automaton {
    traces: usize,
    /// States that it may still expand. Each trace that needs a search of its own adds some, so a
    /// scenario too large for it loses only a fixed share of its time.
    credit: usize,
    /// What the lists within its tables take.
    listed_bytes: usize,
    states: Numbering<State>,
    moves: HashMap<u32, Edges>,
    /// Each is closed under the moves that write nothing.
    sets: Numbering<Vec<u32>>,
    next: HashMap<(Option<u32>, Option<Line>), u32>,
    endings: HashMap<u32, Vec<(Vec<FileId>, End)>>,
}

/// What can happen next in one state.
#[derive(Default)]
struct Edges {
    silent: Vec<u32>,
    writing: Vec<(Line, u32)>,
    endings: Vec<(Vec<FileId>, End)>,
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

impl Automaton {
    /// Whether the trace is known to be allowed. A refusal is left to the trace's own search.
    pub fn accepts(&mut self, spec: &Spec, trace: &Trace) -> bool {
        self.traces += 1;
        if self.traces <= FIRST_TRACES {
            return false;
        }
        let accepted = self.follow(spec, trace).is_some_and(|set| {
            let is_same = |left: &[FileId]| {
                spec.scenario()
                    .files()
                    .all(|file| left.contains(&file) == trace.left.contains(&file))
            };
            self.endings[&set].iter().any(|(left, end)| *end == trace.end && is_same(left))
        });
        if !accepted {
            self.credit += 1 + trace.lines.len() / 2;
        }
        accepted
    }

    fn is_full(&self) -> bool {
        self.states.bytes() + self.listed_bytes > MOST_BYTES
    }

    fn follow(&mut self, spec: &Spec, trace: &Trace) -> Option<u32> {
        let mut set = None;
        for line in std::iter::once(None).chain(trace.lines.iter().copied().map(Some)) {
            set = Some(match self.next.get(&(set, line)) {
                Some(&next) => next,
                None => self.add_edge(spec, set, line)?,
            });
        }
        set
    }

    /// The edge from no set, with no line, leads to the first set.
    fn add_edge(&mut self, spec: &Spec, from: Option<u32>, line: Option<Line>) -> Option<u32> {
        if self.credit == 0 || self.is_full() {
            return None;
        }
        let mut pending = match from {
            None => {
                let mut search = Search::new(spec, Labeller, Limits::default().start());
                let mut root = search.root();
                search.settle(&mut root);
                vec![self.states.number(&root.state)]
            }
            Some(from) => {
                let writing =
                    self.sets.get(from).iter().flat_map(|state| &self.moves[state].writing);
                writing.filter(|edge| Some(edge.0) == line).map(|edge| edge.1).collect()
            }
        };
        let mut set = Vec::new();
        while let Some(state) = pending.pop() {
            if let Err(place) = set.binary_search(&state) {
                set.insert(place, state);
                pending.extend(&self.edges(spec, state)?.silent);
            }
        }
        self.listed_bytes += size_of_val(&set[..]) + 128;
        let number = self.sets.number(&set);
        self.endings.entry(number).or_insert_with(|| {
            let mut endings: Vec<_> =
                set.iter().flat_map(|s| self.moves[s].endings.clone()).collect();
            endings.sort_unstable();
            endings.dedup();
            endings
        });
        self.next.insert((from, line), number);
        Some(number)
    }

    fn edges(&mut self, spec: &Spec, state: u32) -> Option<&Edges> {
        if !self.moves.contains_key(&state) {
            self.credit = self.credit.checked_sub(1).filter(|_| !self.is_full())?;
            let node = Node { state: self.states.get(state).clone(), notes: None, trail: 0 };
            let (mut edges, known) = (Edges::default(), self.states.len());
            let each = size_of_val(&node.state.threads[..]);
            Search::new(spec, Labeller, Limits::default().start()).expand(
                node,
                |next, end| match (end, next.notes) {
                    (Some(end), _) => edges.endings.push((next.state.left(spec.scenario()), end)),
                    (None, Some(line)) => {
                        edges.writing.push((line, self.states.number(&next.state)))
                    }
                    (None, None) => edges.silent.push(self.states.number(&next.state)),
                },
            );
            self.listed_bytes += (self.states.len() - known) * each + 256;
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
