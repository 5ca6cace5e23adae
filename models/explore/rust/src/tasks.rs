//! The lives of Tokio's tasks in a traced execution, as the shim told them.

use std::collections::BTreeMap;

use curfew_shim::{TaskChange, TaskState};

/// Tokio's own number for a task. It counts spawns, so it is never used again.
pub(crate) type TaskId = u64;

pub(crate) struct Task {
    /// The stack of its spawn.
    pub frames: Vec<u64>,
    /// The task that spawned it.
    pub parent: Option<TaskId>,
    /// The latest. There is none until it is polled, awaited or aborted.
    pub change: Option<TaskChange>,
    pub is_started: bool,
    /// Whether a thread has taken it up only to drop its future.
    is_dropped: bool,
}

impl Task {
    pub fn state(&self) -> TaskState {
        self.change.map_or(TaskState::SPAWNED, |change| change.state)
    }

    /// Whether it has more to do, and no thread is at it.
    pub fn is_waiting(&self) -> bool {
        let state = self.state();
        !(state.is_running() || state.is_complete() || state.is_cancelled())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Milestone {
    Started,
    Ended,
    Cancelled,
}

#[derive(Default)]
pub(crate) struct Tasks {
    pub all: BTreeMap<TaskId, Task>,
    /// The tasks that each thread is in, from the outermost on. A worker is itself a task.
    running: BTreeMap<usize, Vec<TaskId>>,
}

impl Tasks {
    pub fn spawn(&mut self, id: TaskId, thread: usize, frames: &[u64]) {
        let (frames, parent) = (frames.to_vec(), self.on(thread));
        self.all.insert(
            id,
            Task { frames, parent, change: None, is_started: false, is_dropped: false },
        );
    }

    pub fn change(&mut self, change: TaskChange) -> Option<Milestone> {
        let (task, state) = (self.all.get_mut(&change.id)?, change.state);
        let old = task.state();
        task.change = Some(change);
        let running = self.running.entry(change.thread).or_default();
        match (old.is_running(), state.is_running()) {
            (false, true) => {
                running.push(change.id);
                task.is_dropped = state.is_cancelled();
                if !task.is_dropped && !std::mem::replace(&mut task.is_started, true) {
                    return Some(Milestone::Started);
                }
            }
            (true, false) => running.retain(|&id| id != change.id),
            _ => {}
        }
        let end = if task.is_dropped { Milestone::Cancelled } else { Milestone::Ended };
        (state.is_complete() && !old.is_complete()).then_some(end)
    }

    /// The innermost task that a thread is in.
    pub fn on(&self, thread: usize) -> Option<TaskId> {
        self.running.get(&thread)?.last().copied()
    }

    /// The task whose header is at this address now.
    pub fn at(&self, header: u64) -> Option<TaskId> {
        let is_there = |task: &Task| task.change.is_some_and(|change| change.header == header);
        let mut alive = self.all.iter().filter(|(_, task)| !task.state().is_complete());
        alive.find(|(_, task)| is_there(task)).map(|(&id, _)| id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const IDLE: u64 = 0;
    const RUNNING: u64 = 1;
    const COMPLETE: u64 = 2;
    const NOTIFIED: u64 = 4;
    const CANCELLED: u64 = 32;

    fn change(tasks: &mut Tasks, thread: usize, id: TaskId, state: u64) -> Option<Milestone> {
        let state = TaskState::of(state);
        tasks.change(TaskChange { thread, id, header: 128, poll: 0, state })
    }

    #[test]
    fn a_task_moves_between_workers_which_are_tasks_too() {
        let mut tasks = Tasks::default();
        (1..=3).for_each(|id| tasks.spawn(id, 0, &[]));
        change(&mut tasks, 1, 1, RUNNING);
        change(&mut tasks, 2, 2, RUNNING);
        assert_eq!(change(&mut tasks, 1, 3, RUNNING), Some(Milestone::Started));
        change(&mut tasks, 2, 3, RUNNING | NOTIFIED);
        assert_eq!([tasks.on(1), tasks.on(2)], [Some(3), Some(2)]);
        change(&mut tasks, 1, 3, NOTIFIED);
        assert_eq!(change(&mut tasks, 2, 3, RUNNING), None);
        assert_eq!([tasks.on(1), tasks.on(2)], [Some(1), Some(3)]);
        change(&mut tasks, 2, 3, IDLE);
        assert!(tasks.all[&3].is_waiting());
    }

    #[test]
    fn an_abort_cancels_only_a_task_that_does_not_finish_first() {
        let mut tasks = Tasks::default();
        (1..=2).for_each(|id| tasks.spawn(id, 0, &[]));
        assert!(tasks.all[&1].is_waiting());
        change(&mut tasks, 0, 1, NOTIFIED | CANCELLED);
        assert!(!tasks.all[&1].is_waiting());
        change(&mut tasks, 1, 1, RUNNING | CANCELLED);
        assert_eq!(change(&mut tasks, 1, 1, COMPLETE | CANCELLED), Some(Milestone::Cancelled));

        change(&mut tasks, 1, 2, RUNNING);
        assert_eq!(tasks.at(128), Some(2));
        change(&mut tasks, 0, 2, RUNNING | CANCELLED);
        assert_eq!(change(&mut tasks, 1, 2, COMPLETE | CANCELLED), Some(Milestone::Ended));
    }
}
