//! What runs a model's tasks: shuttle's coroutines, loom's threads, or real threads.

use std::sync::Arc;

use super::world::task::Status;

/// As much as a process's main thread usually has. Only the pages that are used cost memory.
pub(crate) const STACK_BYTES: usize = 8 << 20;

/// A task's code. It returns what is left to do after its thread-local destructors.
pub(crate) type Body = Box<dyn FnOnce() -> Farewell + Send>;
pub(crate) type Farewell = Option<Box<dyn FnOnce()>>;
/// The code of each execution's first task.
pub(crate) type Root = Arc<dyn Fn() + Send + Sync>;

/// One try at a step.
pub(crate) struct Attempt {
    pub done: bool,
    /// It let a waiting task go on.
    pub woke: bool,
}

pub(crate) trait Carrier: Sync {
    /// Runs executions until the session wants no more.
    fn drive(&self, root: Root);

    /// The most tasks in one execution, finished ones included.
    fn max_tasks(&self) -> usize {
        usize::MAX
    }

    /// Whether each task has a real thread, so that panics and thread-locals are its own.
    fn has_own_panics(&self) -> bool {
        false
    }

    /// Whether it decides the order of steps itself, so that tokens do not.
    fn schedules(&self) -> bool {
        false
    }

    /// The calling task, given the one that the session chose last.
    fn current_task(&self, chosen: usize) -> usize {
        chosen
    }

    /// Starts `task`, which the world has just added.
    fn spawn(&self, task: usize, stack_bytes: usize, body: Body);

    /// Hears that the world has added an object.
    fn add_object(&self) {}

    /// Gives the calling task turns at `attempt` until it is done. False if the process ends first.
    fn step(&self, object: usize, attempt: &mut dyn FnMut() -> Attempt) -> bool;

    /// Hears that the calling task has changed `object` without a turn.
    fn stepped_out_of_turn(&self, _object: usize) {}

    /// Runs the destructors of the real thread's thread-locals, if the calling task has one of its
    /// own, and then `rest`.
    fn destroy_thread_locals_then(&self, rest: Box<dyn FnOnce()>) {
        rest();
    }

    /// Runs `end` in a turn of the calling task, unless the process ends first.
    fn end_process(&self, end: &mut dyn FnMut());

    /// The calling task takes no further step.
    fn retire(&self, status: Status);

    /// Takes the calling task out of a process that has ended. It returns only to a destructor that
    /// cannot be stopped.
    fn leave(&self);

    /// Disposes of such a destructor when it cannot go on either.
    fn strand(&self) -> !;
}
