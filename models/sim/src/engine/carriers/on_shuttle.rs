//! Running on shuttle's coroutines, which is the fastest, for code with no thread-locals.
//!
//! To shuttle every task is always runnable. The world knows which are blocked, so a hang is an
//! outcome rather than shuttle's panic.

use std::thread;
use std::time::Duration;

use shuttle::scheduler::{Schedule, Scheduler, Task, TaskId};
use shuttle::{Config, FailurePersistence, MaxSteps, Runner};

use super::{abandon, turns};
use crate::engine::carrier::{Attempt, Body, Carrier, Root};
use crate::engine::session::{self, Session};
use crate::engine::world::task::Status;

/// The core and the interpreter need far less.
const STACK_BYTES: usize = 1 << 20;

pub(crate) struct OnShuttle;

impl Carrier for OnShuttle {
    fn drive(&self, root: Root) {
        let mut config = Config::new();
        config.stack_size = STACK_BYTES;
        config.max_steps = MaxSteps::None;
        config.failure_persistence = FailurePersistence::None;
        Runner::new(FollowSession, config).run(move || {
            root();
            turns::give_up_turn(Some(Status::Finished));
        });
    }

    fn spawn(&self, _task: usize, _stack_bytes: usize, body: Body) {
        shuttle::thread::spawn(move || {
            if let Some(farewell) = body() {
                farewell();
            }
            turns::give_up_turn(Some(Status::Finished));
        });
    }

    fn step(&self, _object: usize, attempt: &mut dyn FnMut() -> Attempt) -> bool {
        turns::step(switch, attempt)
    }

    fn end_process(&self, end: &mut dyn FnMut()) {
        turns::end_process(switch, end);
    }

    fn retire(&self, status: Status) {
        turns::wait_for_turn(switch, Some(status));
    }

    fn leave(&self) {
        session::with_task(|world, task| world.tasks[task].leaving = true);
        if !thread::panicking() {
            abandon::unwind();
        }
    }

    fn strand(&self) -> ! {
        abandon::abort()
    }
}

fn switch(_me: usize, next: Option<usize>) -> bool {
    if next.is_none() {
        return false;
    }
    // To shuttle, sleeping is a plain scheduling point.
    shuttle::thread::sleep(Duration::ZERO);
    !session::with(|session| session.world().over)
}

/// Runs the task that the session has chosen, and at the end each that is left, so that it unwinds.
struct FollowSession;

impl Scheduler for FollowSession {
    fn new_execution(&mut self) -> Option<Schedule> {
        session::with(Session::begin).then(|| Schedule::new(0))
    }

    fn next_task(&mut self, tasks: &[&Task], current: Option<TaskId>, _: bool) -> Option<TaskId> {
        let current = current.filter(|current| tasks.iter().any(|task| task.id() == *current));
        session::with(|session| {
            if session.world().over {
                session.chosen = current.or(tasks.first().map(|task| task.id()))?.into();
            }
            // shuttle has scheduling points of its own after a task's last step.
            let is_done = |task: &TaskId| {
                session.world().tasks[usize::from(*task)].status == Status::Finished
            };
            current.filter(is_done).or(Some(session.chosen.into()))
        })
    }

    fn next_u64(&mut self) -> u64 {
        0
    }
}
