//! Steers one execution: along its plan's path, through its errand, and on to whatever is unknown.

use std::collections::VecDeque;

use fastrand::Rng;

use super::knowledge::{Knowledge, Lookup, NodeId, TransitionId};
use super::loops::{Loops, Stance, Trial};
use super::plan::{Errand, Plan};
use super::witness::Witness;
use crate::engine::step::Site;
use crate::engine::strategies::fair;
use crate::engine::strategy::Refusal;
use crate::engine::world::World;
use crate::engine::world::rounds::LoopId;
use crate::engine::world::task::Status;

/// How many steps a thread runs alone in a trial of its loop.
const TRIAL_STEPS: usize = 100_000;
/// How often each folded round is really repeated, which is called *pumping* it.
const PUMPED_ROUNDS: u32 = 100;
/// A thread that has not paused for so many steps has left its loop.
const LONGEST_ROUND: usize = 2_000;
/// How many steps a fair execution gets before it is a livelock.
const FAIR_STEPS: usize = 20_000;
/// With nothing new for so many steps, an execution stops roaming, and later gives up.
const ROAMING_STEPS: usize = 64;
const IDLE_STEPS: usize = 400;

pub(super) struct Guide {
    path: VecDeque<TransitionId>,
    errand: Option<Errand>,
    /// What the next picks have to be.
    picks: VecDeque<u8>,
    /// `None` once the execution has nothing more to teach.
    witness: Option<Witness>,
    solo: Option<Solo>,
    /// It goes on fairly, however long that takes.
    runs_to_end: bool,
    steps_since_news: usize,
    random: Rng,
    /// The chance, out of 256, that a roaming execution stays with the same task.
    loyalty: u8,
    pub lesson: Option<Lesson>,
}

/// What an execution showed that is more than a transition.
pub(super) enum Lesson {
    Tried(LoopId, Trial),
    /// An idle loop did something else after so many equal rounds.
    Counts(LoopId, u32),
    /// A hook has used a thread-local, so a worker may not be as it was before.
    WorkersRemember,
    /// This thread did not do what it did before, after its step at this place.
    Contradiction(String, Option<Site>),
}

/// One task that runs alone, round its loop.
struct Solo {
    task: usize,
    id: LoopId,
    /// The node whose fold is being pumped. With none, this is a trial.
    pumps: Option<NodeId>,
    steps_before: usize,
    pauses_before: u32,
    folds_before: u32,
}

impl Guide {
    pub fn new(plan: Plan, seed: u64, knowledge: &Knowledge) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut guide = Self {
            path: plan.path.into(),
            errand: Some(plan.errand),
            picks: VecDeque::new(),
            witness: Some(Witness::new()),
            solo: None,
            runs_to_end: false,
            steps_since_news: 0,
            loyalty: random.u8(..),
            random,
            lesson: None,
        };
        // The launch needs no choice of task.
        if guide.follow_path(knowledge).is_none()
            && let Some(Errand::Learn(_, picks)) = guide.errand.take()
        {
            guide.picks = picks.into();
        }
        guide
    }

    pub fn prepare(&self, world: &mut World) {
        match self.errand {
            Some(Errand::Stop) => world.max_steps = self.path.len(),
            Some(Errand::Finish) => world.max_steps = 2 * self.path.len() + FAIR_STEPS,
            _ => {}
        }
    }

    /// The node that moves next on the path, if any of that is left.
    fn follow_path(&mut self, knowledge: &Knowledge) -> Option<NodeId> {
        let transition = knowledge.transition(self.path.pop_front()?);
        self.picks = transition.picks.iter().map(|(choice, _)| *choice).collect();
        Some(transition.from)
    }

    pub fn pick(&mut self, ways: usize) -> usize {
        let choice = match self.picks.pop_front() {
            Some(planned) => usize::from(planned) % ways,
            None if self.solo.is_some() || self.witness.is_none() => 0,
            None => self.random.usize(..ways),
        };
        if let Some(witness) = &mut self.witness {
            witness.note_pick(choice, ways);
        }
        choice
    }

    pub fn observe(&mut self, world: &World, knowledge: &mut Knowledge) {
        self.picks.clear();
        if world.probe.failure().is_some() {
            // A failing execution runs to its end, so that it can be shown and replayed whole.
            self.leave_plan();
            self.runs_to_end = true;
        }
        if world.has_hook_used_thread_locals && self.lesson.is_none() {
            self.lesson = Some(Lesson::WorkersRemember);
            self.leave_plan();
        }
        if let Some(witness) = &mut self.witness {
            let seen = witness.complete(world, knowledge).and_then(|is_new| {
                if self.path.is_empty() {
                    witness.note_blocked(world, knowledge)?;
                }
                Ok(is_new)
            });
            match seen {
                Ok(is_new) => self.count_step(is_new),
                Err(_) => self.contradict(world),
            }
        }
        self.end_solo_if_done(world, knowledge);
    }

    fn count_step(&mut self, is_news: bool) {
        self.steps_since_news += 1;
        if is_news && self.steps_since_news <= ROAMING_STEPS {
            self.steps_since_news = 0;
        }
    }

    fn contradict(&mut self, world: &World) {
        let task = world.last_task;
        self.lesson = Some(match &self.solo {
            Some(solo) => {
                Lesson::Counts(solo.id, world.tasks[task].rounds.folds - solo.folds_before)
            }
            None => Lesson::Contradiction(world.name_of(task), world.tasks[task].last_site),
        });
        self.leave_plan();
    }

    fn leave_plan(&mut self) {
        self.path.clear();
        (self.errand, self.witness, self.solo) = (None, None, None);
        self.steps_since_news = ROAMING_STEPS;
    }

    fn end_solo_if_done(&mut self, world: &World, knowledge: &mut Knowledge) {
        let Some(solo) = &self.solo else { return };
        let task = &world.tasks[solo.task];
        let pauses = task.stamina.pauses_at(solo.id.site);
        let (rounds, folds) = (pauses - solo.pauses_before, task.rounds.folds - solo.folds_before);
        let steps = world.steps - solo.steps_before;
        let has_left = steps > (rounds as usize + 1) * LONGEST_ROUND
            || task.stamina.last_pause.is_none_or(|(at, _)| world.steps - at > LONGEST_ROUND);
        let has_stopped = task.status != Status::Ready || task.is_ending() || has_left;
        match solo.pumps {
            Some(node) if folds >= PUMPED_ROUNDS => knowledge.mark_pumped(node),
            Some(_) if has_stopped || rounds > 2 * PUMPED_ROUNDS => {}
            None if has_stopped => {
                self.lesson = Some(Lesson::Tried(solo.id, Trial::Stopped { pauses }))
            }
            None if steps >= TRIAL_STEPS => {
                self.lesson = Some(Lesson::Tried(solo.id, Trial::Endless { rounds, folds }));
            }
            _ => return,
        }
        self.steps_since_news = 0;
        self.solo = None;
    }

    /// The index in `ready` of the task to step.
    pub fn next_task(
        &mut self,
        world: &mut World,
        ready: &[usize],
        knowledge: &mut Knowledge,
        loops: &Loops,
    ) -> Result<usize, Refusal> {
        let task = match self.planned_task(world, knowledge).or(self.solo.as_ref().map(|s| s.task))
        {
            Some(task) if ready.contains(&task) => task,
            _ => self.unplanned_task(world, ready, knowledge, loops)?,
        };
        if let Some(witness) = &mut self.witness {
            witness.begin(world, task, knowledge);
        }
        Ok(ready.iter().position(|other| *other == task).expect("the task is ready"))
    }

    /// The task that the plan asks for. It may turn out to be blocked, which was what it had to show.
    fn planned_task(&mut self, world: &mut World, knowledge: &Knowledge) -> Option<usize> {
        if let Some(node) = self.follow_path(knowledge) {
            let task = self.task_at(node).filter(|task| world.tasks[*task].status == Status::Ready);
            if task.is_none() {
                self.contradict(world);
            }
            return task;
        }
        let errand = self.errand.take()?;
        self.steps_since_news = 0;
        match errand {
            Errand::Learn(node, picks) => {
                let task =
                    self.task_at(node).filter(|t| world.tasks[*t].status == Status::Ready)?;
                self.picks = picks.into();
                Some(task)
            }
            Errand::End(node) => self.task_at(node?),
            Errand::Try(node) => {
                let task = self.task_at(node)?;
                self.witness = None;
                self.solo = Solo::begin(world, task, None);
                world.idle_loops.push((self.solo.as_ref()?.id, 1));
                world.max_steps += TRIAL_STEPS;
                self.end_solo_if_blocked(world);
                Some(task)
            }
            Errand::Pump(node) => {
                let task =
                    self.task_at(node).filter(|t| world.tasks[*t].status == Status::Ready)?;
                self.solo = Solo::begin(world, task, Some(node));
                Some(task)
            }
            Errand::Finish | Errand::Stop => {
                self.leave_plan();
                self.runs_to_end = true;
                None
            }
            Errand::Audit => None,
        }
    }

    fn end_solo_if_blocked(&mut self, world: &World) {
        let is_blocked = |solo: &mut Solo| world.tasks[solo.task].status != Status::Ready;
        if let Some(solo) = self.solo.take_if(is_blocked) {
            self.lesson =
                Some(Lesson::Tried(solo.id, Trial::Stopped { pauses: solo.pauses_before }));
        }
    }

    fn task_at(&self, node: NodeId) -> Option<usize> {
        self.witness.as_ref()?.nodes.iter().position(|at| *at == Some(node))
    }

    fn unplanned_task(
        &mut self,
        world: &World,
        ready: &[usize],
        knowledge: &mut Knowledge,
        loops: &Loops,
    ) -> Result<usize, Refusal> {
        if self.steps_since_news < ROAMING_STEPS
            && let Some(task) = self.roam(world, ready, knowledge, loops)
        {
            return Ok(task);
        }
        // No news counts from here on, or a loop that was cut would go on for ever.
        self.steps_since_news = self.steps_since_news.max(ROAMING_STEPS) + 1;
        if self.steps_since_news > IDLE_STEPS && !self.runs_to_end {
            return Err(Refusal::Pruned);
        }
        Ok(ready[fair::carry_on(world, ready)])
    }

    /// A task with an unknown step or, failing that, any that does not end the process.
    fn roam(
        &mut self,
        world: &World,
        ready: &[usize],
        knowledge: &mut Knowledge,
        loops: &Loops,
    ) -> Option<usize> {
        let witness = self.witness.as_ref()?;
        let mut free = Vec::with_capacity(ready.len());
        for &task in ready {
            let stance =
                loops.stance(world.tasks[task].thread(), world.tasks[task].rounds.position());
            let Some(situation) = witness.situation(world, task, knowledge) else { continue };
            if matches!(stance, Stance::Untried | Stance::Cut) {
                continue;
            }
            if let Lookup::Unknown(picks) = knowledge.lookup(situation) {
                self.picks = picks.iter().copied().collect();
                return Some(task);
            }
            free.push(task);
        }
        if self.random.u8(..) < self.loyalty {
            return free.first().copied();
        }
        self.random.choice(free)
    }
}

impl Solo {
    fn begin(world: &World, index: usize, pumps: Option<NodeId>) -> Option<Self> {
        let task = &world.tasks[index];
        let site = task.rounds.position()?.site;
        Some(Self {
            task: index,
            id: LoopId { thread: task.thread(), site },
            pumps,
            steps_before: world.steps,
            pauses_before: task.stamina.pauses_at(site),
            folds_before: task.rounds.folds,
        })
    }
}
