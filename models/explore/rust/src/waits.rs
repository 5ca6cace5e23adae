//! What each thread and each task waits for, once the scheduler has stopped the program.

use std::collections::{BTreeMap, BTreeSet};

use curfew_explore::trace::{Action, Obstacle, Wait};
use curfew_shim::{Operation, Waiting, Waits};

use crate::awaits::{Await, Awaited, Awaits};
use crate::lanes::{Lane, Lanes, MAX_ALIKE};
use crate::log::{Act, Log};
use crate::steps;
use crate::symbols::{Line, Symbols};
use crate::tasks::TaskId;

pub(crate) struct Waiters<'a> {
    pub log: &'a Log,
    pub lanes: &'a Lanes<'a>,
    pub symbols: &'a Symbols,
    pub awaits: &'a Awaits,
}

impl Waiters<'_> {
    /// The waits, and notes on those that are left out.
    pub fn all(&self) -> (Vec<Wait>, Vec<String>) {
        let mut waits: Vec<_> = self.log.waits.iter().flat_map(|it| self.of_thread(it)).collect();
        let is_waiting = |id| !self.log.waits.is_empty() && self.log.tasks.all[id].is_waiting();
        let tasks = self.lanes.tasks.iter().filter(|(id, _)| is_waiting(*id));
        let tasks: Vec<_> = tasks.map(|(&id, origin)| (id, origin, self.of_task(id))).collect();
        let all = waits.iter().chain(tasks.iter().flat_map(|(.., own)| own));
        let holders: BTreeSet<_> = all.filter_map(|wait| wait.holder.clone()).collect();
        let mut alike = BTreeMap::<_, Vec<_>>::new();
        for (id, origin, own) in tasks {
            let places: Vec<_> = own.iter().map(|it| Some(it.at.as_ref()?.name.clone())).collect();
            let group = alike.entry((origin, places)).or_default();
            let name = self.lanes.name(Lane::Task(id));
            if group.len() < MAX_ALIKE || holders.contains(&name) {
                waits.extend(own);
            }
            group.push(name);
        }
        let notes = alike.into_values().filter(|group| group.len() > MAX_ALIKE).map(|group| {
            let (count, first) = (group.len(), &group[0]);
            format!("In all, {count} tasks wait like {first}. Only the first are listed.")
        });
        (waits, notes.collect())
    }

    fn wait(
        &self,
        lane: Lane,
        obstacle: Obstacle,
        holder: Option<Lane>,
        at: Option<&Line>,
    ) -> Wait {
        Wait {
            thread: self.lanes.name(lane),
            obstacle,
            holder: holder.map(|holder| self.lanes.name(holder)),
            at: at.map(|line| self.symbols.locate(line)),
        }
    }

    fn of_task(&self, id: TaskId) -> Vec<Wait> {
        let (task, lane) = (&self.log.tasks.all[&id], Lane::Task(id));
        let awaits = self.awaits.of_tasks.get(&id).map_or(&[][..], Vec::as_slice);
        let line = awaits.first().and_then(|first| first.line.as_ref());
        let origin = &self.lanes.tasks[&id];
        let obstacle = match &origin.library {
            _ if !task.is_started && !origin.is_blocking => Obstacle::FirstPoll,
            _ if task.state().is_notified() => Obstacle::Poll,
            Some(library) if line.is_none() => Obstacle::Work(library.clone()),
            _ => return self.at_awaits(lane, awaits),
        };
        vec![self.wait(lane, obstacle, None, line)]
    }

    fn at_awaits(&self, lane: Lane, awaits: &[Await]) -> Vec<Wait> {
        if awaits.is_empty() {
            let own = self.log.acts().rev().filter(|act| self.lanes.of(act) == lane);
            let mut folded = own.map(|act| self.lanes.fold(act));
            let last = folded.find(|it| !it.is_in_executor()).and_then(|it| it.line);
            let obstacle = Obstacle::WakeUp(last.map(|line| self.symbols.locate(&line).name));
            return vec![self.wait(lane, obstacle, None, None)];
        }
        let mut awaits = awaits.to_vec();
        awaits.dedup();
        let wait = |Await { line, awaited }| {
            let (obstacle, holder) = match awaited {
                Awaited::Function(name) => (Obstacle::Return(name), None),
                Awaited::Future(name) => (Obstacle::Future(name), None),
                Awaited::Task(id) => (Obstacle::ThreadEnd, Some(Lane::Task(id))),
            };
            self.wait(lane, obstacle, holder.filter(|&it| self.lanes.has(it)), line.as_ref())
        };
        awaits.into_iter().map(wait).collect()
    }

    /// A thread that is in a task speaks for that, and one in `block_on` for its future.
    fn of_thread(&self, waits: &Waits) -> Vec<Wait> {
        let act = self.log.latest.get(&waits.thread);
        let Some(act) = act.map(|act| Act { task: self.log.tasks.on(act.thread), ..act.clone() })
        else {
            return vec![self.of_call(waits, None)];
        };
        let (lane, folded) = (self.lanes.of(&act), self.lanes.fold(&act));
        let awaits = self.awaits.of_threads.get(&act.thread).map_or(&[][..], Vec::as_slice);
        let is_executors = self.lanes.is_executors(&act, &folded);
        if waits.waiting != Waiting::Handler {
            if folded.is_in_block_on() && (is_executors || !awaits.is_empty()) {
                return self.at_awaits(lane, awaits);
            } else if is_executors && folded.line.is_none() && lane == Lane::Thread(act.thread) {
                let outer = self.symbols.fold_beneath_task(&act.frames);
                return if outer.is_in_block_on() { self.at_awaits(lane, awaits) } else { vec![] };
            }
        }
        let mut all = vec![self.of_call(waits, Some(&act))];
        // A runtime with one thread runs its tasks inside `block_on`, whose future they keep waiting.
        if lane != Lane::Thread(act.thread)
            && self.symbols.fold_beneath_task(&act.frames).is_in_block_on()
        {
            let line = awaits.first().and_then(|first| first.line.as_ref());
            all.insert(0, self.wait(Lane::Thread(act.thread), Obstacle::Poll, Some(lane), line));
        }
        all
    }

    fn of_call(&self, &Waits { thread, waiting, other, .. }: &Waits, act: Option<&Act>) -> Wait {
        let folded = act.map(|act| self.lanes.fold(act)).unwrap_or_default();
        let is_lock = |call: &str| call.contains("Mutex::") || call.contains("RwLock::");
        let obstacle = match (waiting, act.map(|act| steps::action(act, &folded))) {
            (Waiting::Thread, _) => Obstacle::ThreadEnd,
            (Waiting::Handler, _) => Obstacle::HandlerReturn,
            (Waiting::Nothing, _) => Obstacle::Nothing,
            (Waiting::Time, _) => Obstacle::Sleep,
            (Waiting::Signal, _) => Obstacle::Signal,
            (Waiting::Child, _) => Obstacle::Child,
            (_, Some(Action::In(call))) if is_lock(&call) => Obstacle::Lock(call),
            (_, Some(Action::In(call))) => Obstacle::Return(call),
            _ => Obstacle::Work(folded.library_name()),
        };
        // The last thread to take a futex holds it only if that is a lock.
        let holder = other.and_then(|other| match obstacle {
            Obstacle::Return(_) | Obstacle::Work(_) => None,
            Obstacle::Lock(_) => Some(self.taker(thread, other)),
            _ => Some(Lane::Thread(other)),
        });
        let lane = act.map_or(Lane::Thread(thread), |act| self.lanes.of(act));
        self.wait(lane, obstacle, holder, folded.line.as_ref())
    }

    /// The task that `holder` is in, if that has taken the lock on which `waiter` waits.
    fn taker(&self, waiter: usize, holder: usize) -> Lane {
        let tried = self.log.acts().rfind(|act| act.thread == waiter && act.is_atomic());
        let takes = |act: &&Act| {
            (act.thread, act.operation) == (holder, Operation::Write)
                && act.task == self.log.tasks.on(holder)
                && tried.is_some_and(|tried| tried.object == act.object)
        };
        self.log.acts().rfind(takes).map_or(Lane::Thread(holder), |act| self.lanes.of(act))
    }
}
