//! One pass, depth first, through every state that the known transitions lead to.
//!
//! It runs no code of the program's. When it comes to something that is not known, it stops and asks
//! for an execution, and then goes on from the same state.

use std::sync::atomic::Ordering;

use curfew::platform::End;
use foldhash::HashSet;

use super::cycles::{Graph, Vertex};
use super::knowledge::{Knowledge, Lookup, Next, NodeId, TransitionId, bit};
use super::loops::{Loops, Stance};
use super::persistent::{self, Contender};
use super::plan::{Errand, Plan};
use super::state::State;
use crate::engine::findings::Findings;
use crate::engine::fingerprint::fingerprint;
use crate::engine::limits::{Spending, Stop};
use crate::engine::world::rounds::LoopId;

/// What a kept state costs, with the table's slack and the copy made when it grows.
const BYTES_PER_STATE: usize = 48;
const MOVES_BETWEEN_CHECKS: usize = 4096;

/// What the walk reads and notes as it goes.
pub(super) struct Ground<'a> {
    pub knowledge: &'a mut Knowledge,
    pub loops: &'a mut Loops,
    pub findings: &'a Findings,
    pub spending: &'a Spending,
}

pub(super) enum Progress {
    Needs(Plan),
    /// It has to begin again and keep its graph, because a state recurs or a loop was cut.
    NeedsGraph,
    /// It has to begin again, because steps have effects that the reduction does not allow for.
    NeedsEveryOrder,
    Done,
}

pub(super) struct Walk {
    reduces: bool,
    pub graph: Option<Graph>,
    stack: Vec<Level>,
    /// The state to look at next, with its identity.
    arrival: Option<(State, u128)>,
    seen: HashSet<u128>,
    on_stack: HashSet<u128>,
    /// One for each transition that folds a round. They wait until all that can follow is known, so
    /// that they have something to be held against.
    pub pumps: Vec<Plan>,
    /// The endings, pumps and rescues that need no execution, or have had theirs.
    settled: HashSet<u128>,
    moves: usize,
}

struct Level {
    state: State,
    identity: u128,
    transitions: Vec<TransitionId>,
    taken: usize,
}

/// What can happen in one state.
#[derive(Default)]
struct Survey {
    /// Each thread that can step, with its transitions.
    transitions: Vec<(usize, TransitionId)>,
    contenders: Vec<Contender>,
    rusher: Option<usize>,
    deadline: Option<NodeId>,
    vertex: Vertex,
}

impl Walk {
    pub fn new(reduces: bool, keeps_graph: bool) -> Self {
        Self {
            reduces,
            graph: keeps_graph.then(Graph::new),
            stack: Vec::new(),
            arrival: Some((State::start(), 0)),
            seen: HashSet::default(),
            on_stack: HashSet::default(),
            pumps: Vec::new(),
            settled: HashSet::default(),
            moves: 0,
        }
    }

    pub fn states(&self) -> usize {
        self.seen.len()
    }

    pub fn bytes(&self) -> usize {
        let graph = self.graph.as_ref().map_or(0, Graph::bytes);
        (self.seen.len() + self.settled.len()) * BYTES_PER_STATE + graph
    }

    pub fn resume(&mut self, ground: &mut Ground<'_>) -> Result<Progress, Stop> {
        if self.reduces && ground.knowledge.has_side_effects {
            return Ok(Progress::NeedsEveryOrder);
        }
        let mut next = State::start();
        loop {
            if let Some((state, identity)) = self.arrival.take()
                && let Some(progress) = self.arrive(state, identity, ground)
            {
                return Ok(progress);
            }
            let Some(level) = self.stack.last_mut() else { return Ok(Progress::Done) };
            let Some(&transition) = level.transitions.get(level.taken) else {
                self.on_stack.remove(&level.identity);
                self.stack.pop();
                continue;
            };
            level.taken += 1;
            next.become_after(
                &level.state,
                ground.knowledge.transition(transition),
                ground.knowledge,
            );
            let identity = next.identity(ground.knowledge, self.reduces);
            match &mut self.graph {
                Some(graph) => graph.add_edge(level.identity, identity, transition),
                None if self.on_stack.contains(&identity) => return Ok(Progress::NeedsGraph),
                None => {}
            }
            if let Some(node) = ground.knowledge.transition(transition).folds_into
                && self.settled.insert(fingerprint(&("pump", transition)))
            {
                self.pumps.push(Plan { path: self.path(), errand: Errand::Pump(node) });
            }
            if self.seen.insert(identity) {
                self.arrival = Some((next.clone(), identity));
            }
            self.moves += 1;
            if self.moves.is_multiple_of(MOVES_BETWEEN_CHECKS) {
                ground.spending.pulse.states.store(self.states() as u64, Ordering::Relaxed);
                let bytes = self.bytes() + ground.knowledge.bytes() + ground.findings.bytes;
                ground.spending.check(bytes)?;
            }
        }
    }

    fn path(&self) -> Vec<TransitionId> {
        self.stack.iter().map(|level| level.transitions[level.taken - 1]).collect()
    }

    /// Puts a new state on the stack, unless something else has to happen first.
    fn arrive(
        &mut self,
        state: State,
        identity: u128,
        ground: &mut Ground<'_>,
    ) -> Option<Progress> {
        let survey = match self.survey(&state, ground) {
            Ok(survey) => survey,
            Err(errand) => {
                self.arrival = Some((state, identity));
                return Some(Progress::Needs(Plan { path: self.path(), errand }));
            }
        };
        let Survey { mut transitions, contenders, rusher, mut vertex, .. } = survey;
        let all = transitions.len();
        if let Some(rusher) = rusher {
            transitions.retain(|(thread, _)| *thread == rusher);
        } else if self.reduces {
            let is_tried = persistent::smallest_set(&contenders);
            transitions.retain(|(thread, _)| is_tried[*thread]);
            vertex.is_reduced = transitions.len() < all;
        }
        vertex.settled_lines = state.settled_lines;
        match &mut self.graph {
            Some(graph) => graph.describe(identity, vertex),
            None if vertex.has_cut => return Some(Progress::NeedsGraph),
            None => _ = self.on_stack.insert(identity),
        }
        let transitions = transitions.into_iter().map(|(_, transition)| transition).collect();
        self.stack.push(Level { state, identity, transitions, taken: 0 });
        None
    }

    fn survey(&mut self, state: &State, ground: &mut Ground<'_>) -> Result<Survey, Errand> {
        let mut survey = Survey::default();
        for &id in &state.nodes {
            let node = ground.knowledge.node(id);
            let may_recur = node.position.is_some_and(|position| position.may_recur);
            let mut contender =
                Contender { next: 0, future: node.future, can_step: false, may_recur };
            match node.next {
                Next::Nothing => {}
                // The end is never taken. It stays possible, and each state on the way is an ending.
                Next::End { end, is_deadline } => {
                    if !ground.knowledge.has_ended(id, state.probe)
                        || self.is_new_ending(state, Some((id, end)), ground)
                    {
                        return Err(Errand::End(Some(id)));
                    }
                    if is_deadline {
                        survey.deadline = Some(id);
                    } else {
                        survey.vertex.can_end = true;
                    }
                }
                Next::Step => self.survey_step(state, id, &mut survey, &mut contender, ground)?,
            }
            survey.contenders.push(contender);
        }
        if survey.transitions.is_empty() && !survey.vertex.can_end && !survey.vertex.has_cut {
            let is_new = match survey.deadline {
                Some(_) => self.settled.insert(fingerprint(&("rescue", state.settled_lines))),
                None => self.is_new_ending(state, None, ground),
            };
            if is_new {
                return Err(Errand::End(survey.deadline));
            }
        }
        Ok(survey)
    }

    fn survey_step(
        &mut self,
        state: &State,
        id: NodeId,
        survey: &mut Survey,
        contender: &mut Contender,
        ground: &mut Ground<'_>,
    ) -> Result<(), Errand> {
        let knowledge = &*ground.knowledge;
        let node = knowledge.node(id);
        let stance = ground.loops.stance(node.thread, node.position);
        if let (Stance::Cut | Stance::Rushing, Some(position)) = (stance, node.position) {
            ground.loops.note_limited(LoopId { thread: node.thread, site: position.site });
        }
        match stance {
            Stance::Untried => return Err(Errand::Try(id)),
            Stance::Cut => {
                survey.vertex.has_cut = true;
                return Ok(());
            }
            Stance::Free | Stance::Rushing => {}
        }
        contender.next = bit(node.slot);
        let transitions = match knowledge.lookup(state.situation(id, knowledge)) {
            Lookup::Blocked => return Ok(()),
            Lookup::Unknown(picks) => return Err(Errand::Learn(id, picks.to_vec())),
            Lookup::Known(transitions) => transitions,
        };
        contender.can_step = true;
        let thread = survey.contenders.len();
        survey.transitions.extend(transitions.iter().map(|transition| (thread, *transition)));
        if stance == Stance::Rushing {
            survey.rusher = Some(thread);
        }
        if let Some(graph) = &mut self.graph {
            survey.vertex.enabled |= graph.bit_of(node.thread);
        }
        Ok(())
    }

    /// Whether the process, if it ends here or hangs, may have an outcome that no execution has had.
    fn is_new_ending(
        &mut self,
        state: &State,
        ender: Option<(NodeId, End)>,
        ground: &Ground<'_>,
    ) -> bool {
        let (ender, end) = ender.unzip();
        let (settled_lines, tails) = state.lines(ender, ground.knowledge);
        let tails_key = tails.iter().fold(0u128, |sum, tail| sum.wrapping_add(fingerprint(tail)));
        self.settled.insert(fingerprint(&(end, settled_lines, tails_key)))
            && !ground.findings.knows(end, settled_lines, &tails)
    }
}
