//! Running on shuttle's coroutines.
//!
//! To shuttle every task is always runnable. The world knows which are blocked, so a hang is an
//! outcome rather than shuttle's panic, and a critical section needs no lock: nothing pre-empts it.

use std::sync::Arc;
use std::time::Duration;

use shuttle::scheduler::{Schedule, Scheduler, Task, TaskId};
use shuttle::{Config, FailurePersistence, MaxSteps, Runner};

use super::platform;
use super::session::{self, Session};
use super::world::Status;

pub(super) const STACK_BYTES: usize = 1 << 20;

/// Runs executions until the session wants no more.
pub(super) fn drive() {
    let mut config = Config::new();
    config.stack_size = STACK_BYTES;
    config.max_steps = MaxSteps::None;
    config.failure_persistence = FailurePersistence::None;
    let main = session::with(|session| Arc::clone(&session.main));
    Runner::new(SessionScheduler::default(), config).run(move || platform::run_root(&*main));
}

pub(super) fn spawn(body: impl FnOnce() + Send + 'static) {
    shuttle::thread::spawn(body);
}

/// Gives the turn up until the scheduler hands it back. Says whether the execution goes on.
pub(super) fn pause(status: Status) -> bool {
    platform::with_task(|world, task| world.tasks[task].status = status);
    hand_over();
    !session::with(|session| session.world().over)
}

/// To shuttle, sleeping is a plain scheduling point.
pub(super) fn hand_over() {
    shuttle::thread::sleep(Duration::ZERO);
}

#[derive(Default)]
struct SessionScheduler {
    ready: Vec<usize>,
}

impl Scheduler for SessionScheduler {
    fn new_execution(&mut self) -> Option<Schedule> {
        session::with(Session::begin).then(|| Schedule::new(0))
    }

    fn next_task(&mut self, tasks: &[&Task], current: Option<TaskId>, _: bool) -> Option<TaskId> {
        session::with(|session| {
            session.current = self.next(session, tasks, current.map(usize::from))?;
            Some(session.current.into())
        })
    }

    fn next_u64(&mut self) -> u64 {
        0
    }
}

impl SessionScheduler {
    fn next(
        &mut self,
        session: &mut Session,
        tasks: &[&Task],
        current: Option<usize>,
    ) -> Option<usize> {
        let mut runnable = tasks.iter().map(|task| usize::from(task.id()));
        let current = current.filter(|current| runnable.clone().any(|task| task == *current));
        let world = session.world();
        if !world.over {
            // What a task does before its next step is invisible to the others, so it goes first.
            let between_steps = |task: &usize| {
                matches!(world.tasks[*task].status, Status::Running | Status::Finished)
            };
            if let Some(task) = current.into_iter().chain(runnable.clone()).find(between_steps) {
                return Some(task);
            }
            if let Some(task) = self.choose(session, tasks) {
                return Some(task);
            }
        }
        // Dropping the tasks where they stand runs no destructor, as in a real process, but leaks.
        session.search.unwinds.then(|| current.or(runnable.next()))?
    }

    /// `None` once the execution is over.
    fn choose(&mut self, session: &mut Session, tasks: &[&Task]) -> Option<usize> {
        if session.world().end_if_hung() {
            return None;
        }
        if session.is_out_of_steps() {
            session.world().over = true;
            return None;
        }
        let (world, chooser) = session.world_and_chooser();
        self.ready.clear();
        self.ready
            .extend((0..world.tasks.len()).filter(|t| world.tasks[*t].status == Status::Ready));
        // Choice 0 is to carry on, so a token of zeroes has no pre-emption.
        if let Some(last) = self.ready.iter().position(|task| *task == world.last_task) {
            self.ready[..=last].rotate_right(1);
        }
        let choice = chooser.next_task(world, &self.ready, tasks);
        let choice = choice.map_err(|refusal| session.refuse(refusal)).ok()?;
        session.note_choice(choice, self.ready.len());
        Some(self.ready[choice])
    }
}
