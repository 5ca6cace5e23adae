//! Turns the steps of one execution into knowledge, and holds them against what is known.

use super::knowledge::{
    Contradiction, Knowledge, NodeId, Picks, START, Situation, Transition, UNTOUCHED,
};
use crate::engine::world::World;
use crate::engine::world::task::{Pending, Status};

pub(super) struct Witness {
    /// By task. `None` for one that no longer matters.
    pub nodes: Vec<Option<NodeId>>,
    probe: u32,
    under_way: Option<UnderWay>,
}

/// The step that is being taken, and the world before it.
struct UnderWay {
    task: usize,
    situation: Situation,
    picks: Picks,
    settled_lines: u128,
    folds: u32,
}

impl Witness {
    /// Up to its first step, the first task is taken to be in a step of its own.
    pub fn new() -> Self {
        let situation = Situation { node: START, value: UNTOUCHED, probe: UNTOUCHED };
        let launch = UnderWay { task: 0, situation, picks: Vec::new(), settled_lines: 0, folds: 0 };
        Self { nodes: vec![Some(START)], probe: UNTOUCHED, under_way: Some(launch) }
    }

    /// The situation of a task that has announced a step on an object.
    pub fn situation(
        &self,
        world: &World,
        task: usize,
        knowledge: &mut Knowledge,
    ) -> Option<Situation> {
        let object = world.tasks[task].pending.as_ref().and_then(Pending::object)?;
        let value = knowledge.value_id(world.objects.slot_hash(object));
        Some(Situation { node: self.nodes[task]?, value, probe: self.probe })
    }

    /// `task` has been chosen.
    pub fn begin(&mut self, world: &World, task: usize, knowledge: &mut Knowledge) {
        let Some(situation) = self.situation(world, task, knowledge) else {
            return knowledge.learn_end(self.nodes[task].expect("it is ending"), self.probe);
        };
        let (settled_lines, folds) = (world.settled_lines, world.tasks[task].rounds.folds);
        self.under_way =
            Some(UnderWay { task, situation, picks: Vec::new(), settled_lines, folds });
    }

    pub fn note_pick(&mut self, choice: usize, ways: usize) {
        if let Some(step) = &mut self.under_way {
            step.picks.push((choice as u8, ways as u16));
        }
    }

    /// The chosen task, and any that it started, have come to their next steps. Says whether that
    /// was a new transition.
    pub fn complete(
        &mut self,
        world: &World,
        knowledge: &mut Knowledge,
    ) -> Result<bool, Contradiction> {
        let step = self.under_way.take().expect("a step was begun");
        let children = self.nodes.len()..world.tasks.len();
        self.nodes[step.task] = knowledge.node_of(world, step.task);
        self.nodes.extend(children.clone().map(|child| knowledge.node_of(world, child)));
        self.probe = knowledge.value_id(world.probe_fingerprint());
        let value = match step.situation.node {
            START => UNTOUCHED,
            _ => knowledge.value_id(world.objects.slot_hash(world.last_object)),
        };
        let has_folded = world.tasks[step.task].rounds.folds != step.folds;
        let folds_into = self.nodes[step.task].filter(|_| has_folded);
        let movers = std::iter::once(step.task).chain(children);
        let transition = Transition {
            from: step.situation.node,
            picks: step.picks,
            nodes: movers.filter_map(|task| self.nodes[task]).collect(),
            value,
            probe: self.probe,
            settled_lines: world.settled_lines.wrapping_sub(step.settled_lines),
            folds_into,
        };
        knowledge.learn(step.situation, transition)
    }

    pub fn note_blocked(
        &self,
        world: &World,
        knowledge: &mut Knowledge,
    ) -> Result<(), Contradiction> {
        for task in (0..world.tasks.len()).filter(|t| world.tasks[*t].status == Status::Waiting) {
            let situation = self.situation(world, task, knowledge).expect("it waits on an object");
            knowledge.learn_blocked(situation)?;
        }
        Ok(())
    }
}
