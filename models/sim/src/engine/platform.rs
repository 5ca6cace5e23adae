//! curfew's platform, simulated.

use std::any::Any;
use std::collections::BTreeSet;
use std::hash::Hash;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{io, process, thread};

use curfew::platform::{End, Event, Identity, Locked, Monitor, Platform};
use parking_lot::Mutex;

use super::session::{self, Stop};
use super::world::{Data, Status, World};
use super::{Probe, fingerprint, on_loom, on_shuttle, take_panic_site};

/// The platform of models. Code that is generic over [`Platform`] runs on it unchanged.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Sim;

/// The monitor of [`Sim`].
#[derive(Debug)]
pub struct SimMonitor<T> {
    index: usize,
    /// Never contended: the engine lets one task in at a time.
    data: Arc<Mutex<T>>,
}

/// The monitor of the process itself, around the files that were deleted.
pub(super) type Process = Arc<SimMonitor<BTreeSet<PathBuf>>>;

/// One run of a critical section.
pub(super) struct Attempt {
    pub done: bool,
    pub notified: bool,
}

/// Unwinds a task out of a process that has ended. The core may catch it as a user's panic, and
/// then meets it again at its next step.
struct Leave;

pub(super) fn with_task<R>(use_it: impl FnOnce(&mut World, usize) -> R) -> R {
    session::with(|session| {
        let task = if session.loom.is_some() { on_loom::current_task() } else { session.current };
        use_it(session.world(), task)
    })
}

fn is_on_loom() -> bool {
    session::with(|session| session.loom.is_some())
}

fn process() -> Process {
    session::with(|session| session.process.clone()).expect("the root task made it")
}

fn leave() -> ! {
    if thread::panicking() {
        // It can neither return nor unwind.
        eprintln!("curfew-sim: under loom, a destructor must not block once the process has ended");
        process::abort();
    }
    if is_on_loom() {
        on_loom::wait_to_leave();
    }
    with_task(|world, task| world.tasks[task].leaving = true);
    panic::resume_unwind(Box::new(Leave))
}

pub(super) fn run_root(main: &(dyn Fn() + Send + Sync)) {
    let process = Arc::new(SimMonitor::new(BTreeSet::new()));
    session::with(|session| session.process = Some(process));
    run_task(|| Sim::act_as(&Identity::hidden::<Sim>("launcher"), main));
}

fn run_task(body: impl FnOnce()) {
    if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(body)) {
        // Not one that the core caught: it came from the core itself, or from outside its threads.
        Sim::observe(Event::Panicked(&*payload));
    }
    if is_on_loom() {
        on_loom::retire(Status::Finished);
    } else {
        with_task(|world, task| world.tasks[task].status = Status::Finished);
    }
}

fn spawn_task(name: &str, body: impl FnOnce() + Send + 'static) {
    if is_on_loom() && with_task(|world, _| world.tasks.len() == on_loom::MAX_THREADS) {
        return session::with(|session| session.stop = Some(Stop::TooManyThreads));
    }
    let task = with_task(|world, parent| world.spawn(parent, name));
    if is_on_loom() {
        on_loom::spawn(task, move || run_task(body));
    } else {
        on_shuttle::spawn(move || run_task(body));
    }
}

fn end_process(end: End, orderly: bool) -> ! {
    let by = Sim::current();
    let finish = || {
        with_task(|world, task| {
            world.step(task, None);
            world.end(by, end, orderly);
        });
    };
    if is_on_loom() {
        on_loom::end_process(finish);
    } else if on_shuttle::pause(Status::Ready) {
        finish();
        on_shuttle::hand_over();
    }
    leave()
}

impl Platform for Sim {
    type Monitor<T: Hash + Send + 'static> = SimMonitor<T>;

    fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
        let may_fail = session::with(|session| session.search.thread_faults);
        if with_task(|world, task| world.tasks[task].starved) || (may_fail && Self::pick(2) == 1) {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        spawn_task(name, body);
        Ok(())
    }

    fn exit(end: End) -> ! {
        end_process(end, true)
    }

    fn halt(end: End) -> ! {
        end_process(end, false)
    }

    fn stall() -> ! {
        if is_on_loom() {
            on_loom::retire(Status::Stalled);
        } else {
            on_shuttle::pause(Status::Stalled);
        }
        leave()
    }

    fn sleep(_duration: Duration) {}

    fn pick(count: usize) -> usize {
        session::with(|session| session.pick(count))
    }

    fn fresh_id() -> u64 {
        with_task(|world, task| world.tasks[task].fresh_id())
    }

    fn current() -> Identity {
        with_task(|world, task| world.tasks[task].identity().cloned())
            .unwrap_or_else(|| Identity::hidden::<Self>("unnamed"))
    }

    fn act_as<R>(thread: &Identity, body: impl FnOnce() -> R) -> R {
        if with_task(|world, task| world.tasks[task].identity() == Some(thread)) {
            return body();
        }
        with_task(|world, task| world.tasks[task].enter(thread));
        let result = body();
        with_task(World::leave_frame);
        result
    }

    fn delete(path: &Path) {
        process().lock(|deleted| {
            deleted.insert(path.to_owned());
            with_task(|world, task| {
                world.settle_line(fingerprint(path));
                world.probe.deleted(world.tasks[task].identity(), path);
            });
        });
    }

    fn warn(_message: impl FnOnce() -> String) {}

    fn stops_at_empty_slots() -> bool {
        session::with(|session| session.search.late_slots)
    }

    fn summarised<R: Hash>(body: impl FnOnce() -> R) -> R {
        let before = with_task(|world, task| world.tasks[task].history());
        // Results of different types can hash alike, and a state inside must never pass for the
        // state after.
        with_task(|world, task| {
            world.tasks[task].set_history((before.0.wrapping_add(1), before.1));
        });
        let result = body();
        let learnt = fingerprint(&result);
        with_task(|world, task| {
            world.tasks[task].set_history(before);
            world.tasks[task].learn(learnt);
        });
        result
    }

    fn observe(event: Event<'_>) {
        with_task(|world, task| {
            if !world.tasks[task].leaving {
                world.probe.observe(world.tasks[task].identity(), event);
            }
        });
        match event {
            Event::Panicked(_) => drop(take_panic_site()),
            Event::LateSlot if !Self::stops_at_empty_slots() => session::with(|session| {
                session.cut_short("`set_slot_late` needs a model with `late_slots`");
            }),
            _ => {}
        }
    }
}

impl<T: Hash + Send> Data for Mutex<T> {
    fn fingerprint(&self, id: u64) -> u128 {
        fingerprint(&(id, &*self.lock()))
    }
}

impl<T: Hash + Send + 'static> Monitor<T> for SimMonitor<T> {
    fn new(data: T) -> Self {
        let (id, data) = (Sim::fresh_id(), Arc::new(Mutex::new(data)));
        let weak = Arc::downgrade(&data);
        let (index, is_over) = with_task(|world, _| (world.add_monitor(id, weak), world.over));
        if is_on_loom() {
            on_loom::add_gate(is_over);
        }
        Self { index, data }
    }

    fn lock<R: Hash>(&self, section: impl FnOnce(&mut Locked<'_, T>) -> R) -> R {
        let mut section = Some(section);
        self.wait(|data| section.take().map(|section| section(data)))
    }

    fn wait<R: Hash>(&self, mut section: impl FnMut(&mut Locked<'_, T>) -> Option<R>) -> R {
        let mut result = None;
        run_section(self.index, &mut || {
            let notified;
            (result, notified) = Locked::run(&mut *self.data.lock(), &mut section);
            if let Some(result) = &result {
                let learnt = fingerprint(result);
                with_task(|world, task| world.tasks[task].learn(learnt));
            }
            Attempt { done: result.is_some(), notified }
        });
        result.expect("the section returned when it was done")
    }
}

/// Takes steps on `monitor` until `attempt` is done.
fn run_section(monitor: usize, attempt: &mut dyn FnMut() -> Attempt) {
    let mut step = || {
        with_task(|world, task| world.step(task, Some(monitor)));
        let attempt = attempt();
        let notified = attempt.notified && with_task(|world, _| world.notify(monitor));
        Attempt { notified, ..attempt }
    };
    // All tasks share one `panicking` flag, so a destructor's step is taken on the spot. That
    // loses nothing for the release of a lock, which is what destructors do.
    if thread::panicking() {
        if is_on_loom() {
            on_loom::owe(monitor);
        }
        if step().done {
            return;
        }
        session::with(|session| session.cut_short("a destructor blocked during a panic"));
    }
    if is_on_loom() {
        if on_loom::section(monitor, &mut step) {
            return;
        }
    } else {
        let mut status = Status::Ready;
        while on_shuttle::pause(status) {
            if step().done {
                return;
            }
            status = Status::Waiting(monitor);
        }
    }
    leave()
}

/// Writes a line of output, which the end of the process may overtake until the next step.
pub fn write_line(line: &impl Hash) {
    let line = fingerprint(line);
    with_task(|world, task| {
        if !world.tasks[task].leaving {
            world.write_line(task, line);
        }
    });
}

/// Writes a line of output in a step of its own. `line` runs inside that step.
pub fn write_line_now<L: Hash>(line: impl FnOnce() -> L) {
    process().lock(|_| {
        let line = fingerprint(&line());
        with_task(|world, _| world.settle_line(line));
    });
}

/// Gives `use_it` the execution's probe, which is a `T`, and the calling thread.
pub fn with_probe<T: Probe>(use_it: impl FnOnce(&mut T, Option<&Identity>)) {
    with_task(|world, task| {
        let probe: &mut dyn Any = &mut *world.probe;
        if !world.tasks[task].leaving {
            let probe = probe.downcast_mut().expect("the program knows its own probe");
            use_it(probe, world.tasks[task].identity());
        }
    });
}

/// Takes a step that starts `body` on a thread of the system's, which never fails to appear.
pub fn fork_signal_thread(name: &str, body: impl FnOnce() + Send + 'static) {
    process().lock(|_| spawn_task(name, body));
}

/// Takes a step that asks whether the core has deleted `path`.
pub fn is_deleted(path: &Path) -> bool {
    process().lock(|deleted| deleted.contains(path))
}

/// Makes every later thread creation fail on the calling task, and on signal threads that it forks.
pub fn starve() {
    with_task(|world, task| world.tasks[task].starved = true);
}
