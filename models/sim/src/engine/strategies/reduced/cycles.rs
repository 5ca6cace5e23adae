//! Livelocks, in the graph of a walk.
//!
//! A livelock is a cycle that is *fair*: each thread that can step anywhere on it takes a step in
//! it. The end of the process is a step that never lies on a cycle, and a deadline does not count.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, EdgeIndex, EdgeReference, NodeIndex};
use petgraph::visit::{EdgeRef, NodeFiltered};

use super::knowledge::{Knowledge, TransitionId};
use super::plan::{Errand, Plan};

/// An execution goes round a cycle this often, to show that the real threads do.
const LAPS: usize = 50;

/// Threads, one bit for each.
type Threads = u128;

#[derive(Clone, Default)]
pub(super) struct Vertex {
    /// The threads that can take a step.
    pub enabled: Threads,
    pub can_end: bool,
    /// A thread could go on, but has had its rounds.
    pub has_cut: bool,
    /// Only some of the threads were tried.
    pub is_reduced: bool,
    pub settled_lines: u128,
}

pub(super) struct Graph {
    graph: DiGraph<Vertex, TransitionId>,
    by_identity: HashMap<u128, NodeIndex>,
    /// For each vertex but the first, the edge by which the walk came to it.
    parents: Vec<Option<EdgeIndex>>,
    threads: Vec<u64>,
}

impl Graph {
    pub fn new() -> Self {
        let mut graph = DiGraph::new();
        let by_identity = HashMap::from_iter([(0, graph.add_node(Vertex::default()))]);
        Self { graph, by_identity, parents: vec![None], threads: Vec::new() }
    }

    pub fn bytes(&self) -> usize {
        self.graph.node_count() * 220 + self.graph.edge_count() * 40
    }

    pub fn bit_of(&mut self, task: u64) -> Threads {
        if !self.threads.contains(&task) {
            self.threads.push(task);
        }
        self.known_bit(task)
    }

    fn known_bit(&self, task: u64) -> Threads {
        let index = self.threads.iter().position(|known| *known == task);
        1 << (index.expect("a thread that steps was enabled") % Threads::BITS as usize)
    }

    pub fn add_edge(&mut self, from: u128, to: u128, transition: TransitionId) {
        let from = self.by_identity[&from];
        let to =
            *self.by_identity.entry(to).or_insert_with(|| self.graph.add_node(Vertex::default()));
        let edge = self.graph.add_edge(from, to, transition);
        if to.index() == self.parents.len() {
            self.parents.push(Some(edge));
        }
    }

    pub fn describe(&mut self, identity: u128, vertex: Vertex) {
        self.graph[self.by_identity[&identity]] = vertex;
    }

    /// The executions that show each livelock, and that finish what the cut loops left open. `None`
    /// if the reduction has put threads off for ever, so that the graph cannot be trusted.
    pub fn errands(&self, knowledge: &Knowledge) -> Option<Vec<Plan>> {
        let mut plans = Vec::new();
        let mut may_be_fair = vec![false; self.graph.node_count()];
        for component in kosaraju_scc(&self.graph) {
            let members = HashSet::from_iter(component.iter().copied());
            let edges = || component.iter().flat_map(|vertex| self.graph.edges(*vertex));
            let is_cyclic = edges().any(|edge| members.contains(&edge.target()));
            let is_closed = edges().all(|edge| members.contains(&edge.target()));
            let any = |test: fn(&Vertex) -> bool| component.iter().any(|v| test(&self.graph[*v]));
            if is_cyclic && any(|vertex| vertex.is_reduced) {
                return None;
            }
            if is_closed && any(|vertex| vertex.has_cut) && !any(|vertex| vertex.can_end) {
                plans.push(Plan { path: self.path_to(component[0]), errand: Errand::Finish });
            }
            for &index in component.iter().filter(|_| is_cyclic) {
                may_be_fair[index.index()] =
                    !self.graph[index].can_end && !self.graph[index].has_cut;
            }
        }
        plans.extend(self.livelocks(may_be_fair, knowledge));
        // They are taken from the back, and a short way in makes a short report.
        plans.sort_by_key(|plan| std::cmp::Reverse(plan.path.len()));
        Some(plans)
    }

    /// Takes out the states in which a thread could step that no cycle through them lets step, until
    /// the cycles that are left are fair.
    fn livelocks(&self, mut may_be_fair: Vec<bool>, knowledge: &Knowledge) -> Vec<Plan> {
        let (mut plans, mut endings) = (Vec::new(), HashSet::default());
        while may_be_fair.contains(&true) {
            let rest = NodeFiltered::from_fn(&self.graph, |vertex| may_be_fair[vertex.index()]);
            for component in kosaraju_scc(&rest) {
                let members = HashSet::from_iter(component.iter().copied());
                let inner_edges = (component.iter().flat_map(|vertex| self.graph.edges(*vertex)))
                    .filter(|edge| members.contains(&edge.target()));
                let stepping = inner_edges.fold(0, |all, edge| all | self.mover(edge, knowledge));
                let starves = |vertex: &NodeIndex| self.graph[*vertex].enabled & !stepping != 0;
                let is_fair = stepping != 0 && !component.iter().any(starves);
                if is_fair && endings.insert(self.graph[component[0]].settled_lines) {
                    plans.push(self.lasso(&members, stepping, knowledge));
                }
                for vertex in component.iter().filter(|v| is_fair || stepping == 0 || starves(v)) {
                    may_be_fair[vertex.index()] = false;
                }
            }
        }
        plans
    }

    fn mover(&self, edge: EdgeReference<'_, TransitionId>, knowledge: &Knowledge) -> Threads {
        self.known_bit(knowledge.node(knowledge.transition(*edge.weight()).from).thread)
    }

    /// A way into a fair component, and many times round a cycle in which each of `threads` steps.
    fn lasso(&self, members: &HashSet<NodeIndex>, threads: Threads, knowledge: &Knowledge) -> Plan {
        let entry = *members.iter().min().expect("a component has a state");
        let (mut cycle, mut at, mut owed) = (Vec::new(), entry, threads);
        while owed != 0 || at != entry {
            let is_goal = |edge: EdgeReference<'_, TransitionId>| match owed {
                0 => edge.target() == entry,
                _ => self.mover(edge, knowledge) & owed != 0,
            };
            for edge in self.shortest_way(at, members, is_goal) {
                owed &= !self.mover(edge, knowledge);
                cycle.push(*edge.weight());
                at = edge.target();
            }
        }
        let mut path = self.path_to(entry);
        // A livelock is judged by the later half of its execution.
        path.extend(cycle.repeat(LAPS + 2 * path.len() / cycle.len()));
        Plan { path, errand: Errand::Stop }
    }

    /// The edges from `start`, inside a component, up to and with the nearest that `is_goal`.
    fn shortest_way(
        &self,
        start: NodeIndex,
        members: &HashSet<NodeIndex>,
        is_goal: impl Fn(EdgeReference<'_, TransitionId>) -> bool,
    ) -> Vec<EdgeReference<'_, TransitionId>> {
        let mut came_by = HashMap::from_iter([(start, None)]);
        let mut queue = VecDeque::from([start]);
        loop {
            let vertex = queue.pop_front().expect("a component is strongly connected");
            for edge in self.graph.edges(vertex).filter(|edge| members.contains(&edge.target())) {
                if is_goal(edge) {
                    let back = std::iter::successors(Some(edge), |edge| came_by[&edge.source()]);
                    let mut way = Vec::from_iter(back);
                    way.reverse();
                    return way;
                }
                came_by.entry(edge.target()).or_insert_with(|| {
                    queue.push_back(edge.target());
                    Some(edge)
                });
            }
        }
    }

    fn path_to(&self, mut vertex: NodeIndex) -> Vec<TransitionId> {
        let mut path = Vec::new();
        while let Some(edge) = self.parents[vertex.index()] {
            path.push(self.graph[edge]);
            vertex = self.graph.edge_endpoints(edge).expect("no edge is removed").0;
        }
        path.reverse();
        path
    }
}
