//! The bookkeeping of one execution, which is the same under every engine.

mod ids;
pub(crate) mod objects;
pub(crate) mod rounds;
pub(crate) mod stamina;
mod standstill;
pub(crate) mod task;

use std::any::Any;
use std::collections::BTreeSet;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::Arc;

use curfew::platform::{End, Identity};
use parking_lot::Mutex;

use self::ids::Ids;
use self::objects::Objects;
use self::rounds::LoopId;
use self::task::{Pending, Status, Task};
use super::fingerprint::{Fingerprinter, fingerprint};
use super::probe::{Finish, Probe};
use super::step::Site;

/// The number of the process's own monitor, on which lines are written.
pub(crate) const PROCESS: usize = 0;

/// The core's name for the tasks that carry one hook after another.
const HOOK_WORKER: &str = "hooks";

/// The data of that monitor.
#[derive(Default, Hash)]
pub(crate) struct Written {
    /// How many lines have been written in steps of their own.
    pub lines: usize,
    pub deleted: BTreeSet<PathBuf>,
    pub created: BTreeSet<PathBuf>,
}

pub(crate) struct World {
    pub written: Arc<Mutex<Written>>,
    /// The process's runtime, if the program has said which that is.
    pub runtime: Option<&'static (dyn Any + Send + Sync)>,
    pub tasks: Vec<Task>,
    pub objects: Objects,
    pub ids: Ids,
    pub probe: Box<dyn Probe>,
    /// Whether the search looks at the hashes of objects.
    pub keeps_hashes: bool,
    /// The sum of the hashes of the lines that are certain.
    pub settled_lines: u128,
    lines_written: usize,
    pub steps: usize,
    pub max_steps: usize,
    /// The task that took the last step, and the object of that step.
    pub last_task: usize,
    pub last_object: usize,
    /// The task that was chosen or called into the engine last, and so is the one running.
    pub latest_user: usize,
    /// The id of the thread that it carried. A hook worker's step belongs to the hook it starts.
    pub last_thread: Option<u64>,
    pub switches: u32,
    pub finish: Option<Finish>,
    /// No more steps will be taken. With no `finish`, the execution was abandoned.
    pub over: bool,
    pub choices: Vec<u8>,
    /// Takes in the task and the object of each step, for the checksum of a token.
    pub trail: Fingerprinter,
    /// Each idle loop, with the number of repeats that it takes to fold a round of it.
    pub idle_loops: Vec<(LoopId, u32)>,
    /// How often a thread may pause at one place before it tires.
    pub free_pauses: u32,
    /// Where a thread first tired.
    pub tired_at: Option<Site>,
    /// How many steps destructors have taken since the process ended.
    pub late_steps: usize,
    /// The latest section has released a `Lock`.
    pub has_unlocked: bool,
    /// Stands for what began shutdown.
    pub cause: Option<u128>,
    /// Whether hook workers forget their hooks, and so are all alike. That holds as long as no hook
    /// leaves anything in a thread-local for the next.
    pub forgets_workers: bool,
    pub has_hook_used_thread_locals: bool,
}

impl World {
    pub fn new(probe: Box<dyn Probe>, max_steps: usize, forgets: bool) -> Self {
        let mut tasks = Vec::with_capacity(8);
        tasks.push(Task::new(0, "main", 0, forgets.then_some(0)));
        Self {
            written: Arc::default(),
            runtime: None,
            tasks,
            objects: Objects::default(),
            ids: Ids::default(),
            probe,
            keeps_hashes: false,
            settled_lines: 0,
            lines_written: 0,
            steps: 0,
            max_steps,
            last_task: 0,
            last_object: PROCESS,
            latest_user: 0,
            last_thread: None,
            switches: 0,
            finish: None,
            over: false,
            choices: Vec::with_capacity(64),
            trail: Fingerprinter::default(),
            idle_loops: Vec::new(),
            free_pauses: stamina::FREE_PAUSES,
            tired_at: None,
            late_steps: 0,
            has_unlocked: false,
            cause: None,
            forgets_workers: false,
            has_hook_used_thread_locals: false,
        }
    }

    pub fn name_of(&self, task: usize) -> String {
        let task = &self.tasks[task];
        task.identity().map_or(&*task.name, Identity::name).to_owned()
    }

    pub fn fresh_id(&mut self, task: usize) -> u64 {
        let id = self.tasks[task].next_id();
        if self.keeps_hashes {
            self.ids.define(id, self.tasks[task].knowledge());
        }
        id
    }

    pub fn is_hook_worker(&self, task: usize) -> bool {
        self.tasks[task].name == HOOK_WORKER
    }

    pub fn spawn(&mut self, parent: usize, name: &str, is_ours: bool) -> usize {
        let is_clean_worker = self.forgets_workers && name == HOOK_WORKER;
        // A worker hands the cause to each hook.
        let forgets = if is_ours { Some(0) } else { self.cause.filter(|_| is_clean_worker) };
        let id = self.tasks[parent].next_id();
        let parent = &self.tasks[parent];
        let mut task = Task::new(id, name, parent.knowledge(), forgets);
        task.starved = parent.starved;
        task.stepped_at = self.steps;
        self.tasks.push(task);
        self.tasks.len() - 1
    }

    pub fn enter(&mut self, task: usize, thread: &Identity) {
        let meaning = self.ids.fingerprint(&thread.id());
        self.tasks[task].enter(thread, meaning);
    }

    pub fn write_line(&mut self, task: usize, line: u128) {
        self.tasks[task].unsettled_lines.push((self.lines_written, line));
        self.lines_written += 1;
    }

    pub fn settle_line(&mut self, line: u128) {
        self.settled_lines = self.settled_lines.wrapping_add(line);
    }

    /// Whether the step that `task` has announced can be taken now. A section can always be tried.
    pub fn is_enabled(&self, task: usize) -> bool {
        let Some(Pending::Step(object, _, Some(guard))) = &self.tasks[task].pending else {
            return true;
        };
        let (_, state) = self.objects.get(*object).primitive.as_ref().expect("it is no monitor");
        guard(&**state)
    }

    /// `task` takes the step that it announced.
    pub fn begin_step(&mut self, task: usize) {
        self.steps += 1;
        let thread = self.tasks[task].identity().map(Identity::id);
        let is_other_thread = self.last_thread.is_some() && self.last_thread != thread;
        if self.last_task != task || is_other_thread {
            self.switches += 1;
        }
        (self.last_task, self.last_thread) = (task, thread);
        let task = &mut self.tasks[task];
        self.last_object = task.pending.as_ref().and_then(Pending::object).unwrap_or(PROCESS);
        (self.last_task, self.last_object).hash(&mut self.trail);
        task.status = Status::Running;
        task.stepped_at = self.steps;
        task.stamina.is_tired = false;
        for (_, line) in task.unsettled_lines.drain(..) {
            self.settled_lines = self.settled_lines.wrapping_add(line);
        }
    }

    /// The tasks that have announced a step on `object`, and have yet to take it.
    fn users(&self, object: usize) -> impl Iterator<Item = usize> + use<'_> {
        (0..self.tasks.len()).filter(move |&task| {
            let Task { status, pending, .. } = &self.tasks[task];
            matches!(status, Status::Ready | Status::Waiting)
                && pending.as_ref().and_then(Pending::object) == Some(object)
        })
    }

    /// Wakes the monitor's waiters, and says whether it had any.
    pub fn notify(&mut self, monitor: usize) -> bool {
        let mut woke = false;
        for task in &mut self.tasks {
            let object = task.pending.as_ref().and_then(Pending::object);
            if task.status == Status::Waiting && object == Some(monitor) {
                task.status = Status::Ready;
                woke = true;
            }
        }
        woke
    }

    /// Takes note of a monitor's `data` after a section. Who waits there is part of its state, so
    /// that a missing notification shows as a hang.
    pub fn rehash_monitor(&mut self, monitor: usize, data: &impl Hash, will_wait: Option<usize>) {
        let is_waiting = |task: &usize| self.tasks[*task].status == Status::Waiting;
        let waiters = self.users(monitor).filter(is_waiting).chain(will_wait);
        let waiters =
            waiters.fold(0u128, |sum, task| sum.wrapping_add(self.task_fingerprint(task)));
        let contents = (self.ids.fingerprint(data), waiters);
        self.objects.rehash(monitor, contents, 0);
    }

    /// Asks again who can take a step on a primitive that has changed. Says whether any woke.
    pub fn review(&mut self, object: usize) -> bool {
        let mut woke = false;
        for task in self.users(object).collect::<Vec<_>>() {
            let status = if self.is_enabled(task) { Status::Ready } else { Status::Waiting };
            woke |= status == Status::Ready && self.tasks[task].status == Status::Waiting;
            self.tasks[task].status = status;
        }
        woke
    }

    /// A round that writes a line or sends a message has the same results as the last, and yet is
    /// no repeat. `before` is the hash of the slot before the step.
    pub fn learn_change_if_polling(&mut self, task: usize, object: usize, before: u128) {
        let (task, after) = (&mut self.tasks[task], self.objects.slot_hash(object));
        if after != before && task.rounds.position().is_some_and(|position| position.may_recur) {
            task.learn(after);
        }
    }

    /// `task` ends a round of the loop at `site`.
    pub fn pause(&mut self, task: usize, site: Site) {
        let task = &mut self.tasks[task];
        let id = LoopId { thread: task.thread(), site };
        let patience = self.idle_loops.iter().find(|(idle, _)| *idle == id).map(|(_, n)| *n);
        task.learn(fingerprint(site));
        let history = task.rounds.pause(site, patience, task.history());
        task.set_history(history);
        task.stamina.pause(site, self.free_pauses, self.steps);
        if task.stamina.is_tired {
            self.tired_at.get_or_insert(site);
        }
    }

    pub fn end(&mut self, task: usize, by: Identity, end: End, orderly: bool) {
        let is_rescue = self.tasks[task].is_deadline && self.only_deadlines_can_move();
        let rescued = is_rescue.then(|| standstill::describe(&self.tasks, &self.objects));
        self.finish_with(Finish::Ended { by, end, orderly, rescued });
    }

    pub fn only_deadlines_can_move(&self) -> bool {
        let can_move = |task: &&Task| task.can_go_on() || task.status == Status::Resting;
        self.tasks.iter().filter(can_move).all(|task| task.is_deadline)
    }

    /// Ends the execution as a hang if no task can go on, and says whether it did.
    pub fn end_if_hung(&mut self) -> bool {
        if self.over || self.tasks.iter().any(Task::can_go_on) {
            return false;
        }
        self.finish_with(Finish::Hang(standstill::describe(&self.tasks, &self.objects)));
        true
    }

    /// Ends an execution that has used up its steps, and says whether it is a livelock: in the
    /// later half of it some thread polled, and every thread that can move had a turn.
    pub fn end_as_endless(&mut self) -> bool {
        let is_recent = |step: usize| step >= self.steps / 2;
        let polls = |task: &Task| task.stamina.last_pause.is_some_and(|(at, _)| is_recent(at));
        let is_starved = |task: &Task| {
            let could_move = task.can_go_on() || is_recent(task.offered_at);
            could_move && !task.is_deadline && (task.is_ending() || !is_recent(task.stepped_at))
        };
        let is_livelock = self.tasks.iter().any(polls) && !self.tasks.iter().any(is_starved);
        if is_livelock {
            let threads = standstill::describe_livelock(&self.tasks, &self.objects, polls);
            self.finish_with(Finish::Livelock(threads));
        }
        self.over = true;
        is_livelock
    }

    fn finish_with(&mut self, finish: Finish) {
        self.finish = Some(finish);
        self.over = true;
    }

    pub fn task_fingerprint(&self, task: usize) -> u128 {
        let task = &self.tasks[task];
        let object = task.pending.as_ref().and_then(Pending::object);
        task.fingerprint(object.map_or(0, |object| self.objects.slot_name(object)))
    }

    pub fn probe_fingerprint(&self) -> u128 {
        let mut hasher = Fingerprinter::default();
        self.probe.fingerprint(&mut hasher);
        hasher.finish128()
    }

    /// Equal for states with the same futures. It is a sum, so the order of tasks plays no part.
    pub fn fingerprint(&self) -> u128 {
        let shared = fingerprint(&(self.settled_lines, self.probe_fingerprint()));
        let unfinished =
            (0..self.tasks.len()).filter(|t| self.tasks[*t].status != Status::Finished);
        let tasks = unfinished.map(|task| self.task_fingerprint(task));
        tasks.fold(shared.wrapping_add(self.objects.fingerprint()), u128::wrapping_add)
    }
}
