//! The bookkeeping of one execution, which is the same under every engine.

use std::hash::Hash;
use std::sync::Weak;

use curfew::platform::{End, Identity};

use super::{Fingerprinter, Finish, Probe, fingerprint};

/// A model's thread of control. It may carry several of curfew's threads, one inside another.
pub(super) struct Task {
    pub status: Status,
    /// Outermost first, and never empty.
    frames: Vec<Frame>,
    /// Lines written since its last step, with their numbers. Nobody can tell yet whether they
    /// were, so they are no steps, and the end of the process may overtake any tail of them.
    pub unsettled_lines: Vec<(usize, u128)>,
    /// It cannot create threads.
    pub starved: bool,
    /// It is unwinding out of a process that has ended, so what it does counts for nothing.
    pub leaving: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Status {
    /// Between steps, where nothing may pre-empt it.
    Running,
    /// Before a step.
    Ready,
    /// Until this monitor is notified.
    Waiting(usize),
    Stalled,
    Finished,
}

/// One of curfew's threads, or the bare task beneath them.
struct Frame {
    identity: Option<Identity>,
    /// The ids that it hands out depend on this and their count, never on the schedule.
    id: u64,
    ids_made: u64,
    /// With `last`, all that it has learnt, which decides all that it will do.
    history: u128,
    /// The result of its last step.
    last: u128,
}

/// A monitor's data, for hashing.
pub(super) trait Data: Send + Sync {
    fn fingerprint(&self, id: u64) -> u128;
}

struct MonitorEntry {
    id: u64,
    data: Weak<dyn Data>,
    /// Unknown since its last step.
    fingerprint: Option<u128>,
}

pub(super) struct World {
    pub tasks: Vec<Task>,
    monitors: Vec<MonitorEntry>,
    pub probe: Box<dyn Probe>,
    /// The sum of the histories of the threads that have ended.
    retired: u128,
    /// The sum of the hashes of the lines that are certain.
    pub settled_lines: u128,
    lines_written: usize,
    pub steps: usize,
    /// The task that took the last step.
    pub last_task: usize,
    /// The id of the thread that it carried. A hook worker's step belongs to the hook it starts.
    pub last_thread: Option<u64>,
    pub switches: u32,
    pub finish: Option<Finish>,
    /// No more steps will be taken. With no `finish`, the execution was abandoned.
    pub over: bool,
    pub choices: Vec<u8>,
}

impl Frame {
    fn new(identity: Option<Identity>, id: u64, history: u128) -> Self {
        Self { identity, id, ids_made: 0, history, last: 0 }
    }
}

impl Task {
    pub fn identity(&self) -> Option<&Identity> {
        self.frames.last()?.identity.as_ref()
    }

    fn top(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a task has a frame")
    }

    pub fn fresh_id(&mut self) -> u64 {
        let frame = self.top();
        frame.ids_made += 1;
        fingerprint(&(frame.id, frame.ids_made)) as u64
    }

    /// Takes note of a step's result. A bare task remembers only the last, as the core promises.
    pub fn learn(&mut self, result: u128) {
        let frame = self.top();
        frame.history =
            if frame.identity.is_some() { fingerprint(&(frame.history, frame.last)) } else { 0 };
        frame.last = result;
    }

    pub fn history(&mut self) -> (u128, u128) {
        (self.top().history, self.top().last)
    }

    pub fn set_history(&mut self, history: (u128, u128)) {
        (self.top().history, self.top().last) = history;
    }

    pub fn enter(&mut self, thread: &Identity) {
        self.frames.push(Frame::new(Some(thread.clone()), thread.id(), thread.id().into()));
    }

    /// Which worker carries a thread makes no difference, so a bare frame beneath one is left out.
    fn fingerprint(&self, monitors: &[MonitorEntry]) -> u128 {
        let mut hasher = Fingerprinter::default();
        for frame in &self.frames[usize::from(self.frames.len() > 1)..] {
            (frame.history, frame.last).hash(&mut hasher);
        }
        match self.status {
            Status::Waiting(monitor) => monitors[monitor].id.hash(&mut hasher),
            status => status.hash(&mut hasher),
        }
        self.starved.hash(&mut hasher);
        hasher.finish128()
    }
}

impl World {
    pub fn new(probe: Box<dyn Probe>) -> Self {
        let mut world = Self {
            tasks: Vec::with_capacity(8),
            monitors: Vec::with_capacity(8),
            probe,
            retired: 0,
            settled_lines: 0,
            lines_written: 0,
            steps: 0,
            last_task: 0,
            last_thread: None,
            switches: 0,
            finish: None,
            over: false,
            choices: Vec::with_capacity(64),
        };
        world.add_task(0, 0, false);
        world
    }

    fn add_task(&mut self, id: u64, history: u128, starved: bool) -> usize {
        let frames = vec![Frame::new(None, id, history)];
        let unsettled_lines = Vec::new();
        self.tasks.push(Task {
            status: Status::Running,
            frames,
            unsettled_lines,
            starved,
            leaving: false,
        });
        self.tasks.len() - 1
    }

    /// A task's first history is its name: until it acts as a thread, it is one of a kind.
    pub fn spawn(&mut self, parent: usize, name: &str) -> usize {
        let parent = &mut self.tasks[parent];
        let (id, starved) = (parent.fresh_id(), parent.starved);
        self.add_task(id, fingerprint(name), starved)
    }

    pub fn add_monitor(&mut self, id: u64, data: Weak<dyn Data>) -> usize {
        self.monitors.push(MonitorEntry { id, data, fingerprint: None });
        self.monitors.len() - 1
    }

    /// Ends the innermost thread that `task` carries.
    pub fn leave_frame(&mut self, task: usize) {
        let task = &mut self.tasks[task];
        let frame = task.frames.pop().expect("it entered this frame");
        // Its last result can matter only to the frame beneath, so it need not be kept for good.
        self.retired = self.retired.wrapping_add(fingerprint(&frame.history));
        task.learn(frame.last);
    }

    pub fn write_line(&mut self, task: usize, line: u128) {
        self.tasks[task].unsettled_lines.push((self.lines_written, line));
        self.lines_written += 1;
    }

    pub fn settle_line(&mut self, line: u128) {
        self.settled_lines = self.settled_lines.wrapping_add(line);
    }

    /// `task` takes a step, on `monitor` if any.
    pub fn step(&mut self, task: usize, monitor: Option<usize>) {
        self.steps += 1;
        let thread = self.tasks[task].identity().map(Identity::id);
        let is_other_thread = self.last_thread.is_some() && self.last_thread != thread;
        self.switches += u32::from(self.last_task != task || is_other_thread);
        (self.last_task, self.last_thread) = (task, thread);
        self.tasks[task].status = Status::Running;
        for (_, line) in self.tasks[task].unsettled_lines.drain(..) {
            self.settled_lines = self.settled_lines.wrapping_add(line);
        }
        if let Some(monitor) = monitor {
            self.monitors[monitor].fingerprint = None;
        }
    }

    /// Wakes the monitor's waiters, and says whether it had any.
    pub fn notify(&mut self, monitor: usize) -> bool {
        let waiters = self.tasks.iter_mut().filter(|task| task.status == Status::Waiting(monitor));
        waiters.map(|task| task.status = Status::Ready).count() > 0
    }

    pub fn end(&mut self, by: Identity, end: End, orderly: bool) {
        self.finish = Some(Finish::Ended { by, end, orderly });
        self.over = true;
    }

    /// Ends the execution as a hang if no task can go on, and says whether it did.
    pub fn end_if_hung(&mut self) -> bool {
        let can_go_on = |task: &Task| matches!(task.status, Status::Running | Status::Ready);
        if self.over || self.tasks.iter().any(can_go_on) {
            return false;
        }
        let blocked = self.tasks.iter().filter(|task| task.status != Status::Finished);
        let threads = blocked.flat_map(|task| &task.frames).filter_map(|f| f.identity.as_ref());
        self.finish = Some(Finish::Hang(threads.map(|t| (t.clone(), t.wait())).collect()));
        self.over = true;
        true
    }

    pub fn task_fingerprint(&self, task: usize) -> u128 {
        self.tasks[task].fingerprint(&self.monitors)
    }

    /// Equal for states with the same futures. It is a sum, so the order of tasks plays no part.
    pub fn fingerprint(&mut self) -> u128 {
        let mut hasher = Fingerprinter::default();
        (self.retired, self.settled_lines).hash(&mut hasher);
        self.probe.fingerprint(&mut hasher);
        let mut sum = hasher.finish128();
        for MonitorEntry { id, data, fingerprint } in &mut self.monitors {
            let known = fingerprint
                .get_or_insert_with(|| data.upgrade().map_or(0, |data| data.fingerprint(*id)));
            sum = sum.wrapping_add(*known);
        }
        let unfinished = self.tasks.iter().filter(|task| task.status != Status::Finished);
        unfinished.fold(sum, |sum, task| sum.wrapping_add(task.fingerprint(&self.monitors)))
    }
}
