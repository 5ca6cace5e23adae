//! curfew's platform, simulated.

use std::cell::Cell;
use std::hash::Hash;
use std::io;
use std::panic::Location;
use std::path::Path;
use std::time::Duration;

use curfew::platform::{End, Event, Identity, Locked, Monitor, Platform};
use curfew_schedule::Format;
use parking_lot::Mutex;

use crate::engine::carrier::Farewell;
use crate::engine::steps::{self, ObjectNumber};
use crate::engine::tasks::{self, with_session, with_task};
use crate::engine::thread_locals::Snapshot;
use crate::engine::{Program, Stop, fingerprint, output};
use crate::local::LocalKey;

/// The platform of models. Code that is generic over [`Platform`] runs on it unchanged.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Sim;

/// The monitor of [`Sim`].
#[derive(Debug)]
pub struct SimMonitor<T> {
    place: ObjectNumber,
    /// Never contended: the engine lets one task in at a time.
    data: Mutex<T>,
}

/// What a thread of the runtime's has left to do after the destructors of its thread-locals.
static FAREWELL: LocalKey<Cell<Farewell>> = LocalKey::new(Cell::default);

fn runs_users_code() -> bool {
    with_session("the runtime", |session, _| !session.runs_our_code())
}

/// Runs a hook that its worker is to forget, and tells the search if that would be wrong.
fn watching_thread_locals<R>(hook: impl FnOnce() -> R) -> R {
    let before = Snapshot::take();
    let result = hook();
    let is_unchanged = before.is_some_and(|before| before.is_unchanged());
    with_task(|world, task| {
        world.has_hook_used_thread_locals |= !is_unchanged || !world.tasks[task].locals.is_empty();
    });
    result
}

/// A program whose first task runs `main`, under an identity of its own.
pub fn program<T>(
    new_probe: impl Fn() -> T + Send + Sync + 'static,
    main: impl Fn() + Send + Sync + 'static,
) -> Program<T> {
    Program::new(new_probe, move || Sim::act_as(&Identity::hidden::<Sim>("launcher"), &main))
}

impl Platform for Sim {
    type Monitor<T: Hash + Send + 'static> = SimMonitor<T>;

    fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
        tasks::ask_for_thread()?;
        let has_thread_locals = runs_users_code();
        tasks::spawn(name, None, |_| {
            move || {
                body();
                if has_thread_locals { FAREWELL.take() } else { None }
            }
        });
        Ok(())
    }

    fn exit(end: End) -> ! {
        let me = Self::current();
        tasks::destroy_locals_then(move || tasks::end_process(me, end, true))
    }

    fn halt(end: End) -> ! {
        tasks::end_process(Self::current(), end, false)
    }

    fn stall() -> ! {
        tasks::stall()
    }

    #[track_caller]
    fn sleep(_duration: Duration) {
        tasks::pause(Location::caller());
    }

    fn pick(count: usize) -> usize {
        tasks::pick(count)
    }

    fn fresh_id() -> u64 {
        with_task(|world, task| world.fresh_id(task))
    }

    fn current() -> Identity {
        with_task(|world, task| world.tasks[task].identity().cloned())
            .unwrap_or_else(|| Identity::hidden::<Self>("unnamed"))
    }

    fn act_as<R>(thread: &Identity, body: impl FnOnce() -> R) -> R {
        let is_already = with_task(|world, task| {
            let is_already = world.tasks[task].identity() == Some(thread);
            if !is_already {
                world.enter(task, thread);
            }
            is_already
        });
        if is_already {
            return body();
        }
        let result = body();
        with_task(|world, task| world.tasks[task].leave());
        result
    }

    fn after_thread_locals(last: impl FnOnce() + 'static) {
        if !runs_users_code() {
            return last();
        }
        let me = Self::current();
        let kept = with_task(|world, task| {
            // A hook can also fail by returning an error, which shows only in its history.
            let history = world.is_hook_worker(task).then(|| world.tasks[task].history());
            // `act_as` is about to leave the thread, which has to stay for its destructors.
            world.enter(task, &me);
            (world.ids.fingerprint(&me), world.tasks[task].has_panicked, history)
        });
        FAREWELL.set(tasks::farewell(kept, last));
    }

    fn delete(path: &Path) {
        output::delete(path);
    }

    fn warn(_message: impl FnOnce() -> String) {}

    fn stops_at_empty_slots() -> bool {
        with_session("the runtime", |session, _| session.spending.search.late_slots)
    }

    fn summarised<R: Hash>(body: impl FnOnce() -> R) -> R {
        if !with_task(|world, task| world.keeps_hashes && world.tasks[task].forgets.is_some()) {
            return body();
        }
        let before = with_task(|world, task| {
            let before = world.tasks[task].history();
            // Results of different types can hash alike, and a state inside must never pass for the
            // state after.
            world.tasks[task].set_history((before.0.wrapping_add(1), before.1));
            before
        });
        let result = if runs_users_code() { watching_thread_locals(body) } else { body() };
        with_task(|world, task| {
            let learnt = world.ids.fingerprint(&result);
            world.tasks[task].set_history(before);
            world.tasks[task].forget_loops();
            world.tasks[task].learn(learnt);
        });
        result
    }

    fn observe(event: Event<'_>) {
        tasks::observe(event);
        match event {
            Event::Died(thread) => with_task(|world, _| {
                let monitor = world.objects.get_mut(world.last_object);
                monitor.deaths = monitor.deaths.wrapping_add(fingerprint(thread));
            }),
            Event::Began(cause) => with_task(|world, _| world.cause = Some(fingerprint(&cause))),
            Event::HookStarted(_) => {
                with_session("the runtime", |session, _| session.outdate(Format::Two));
            }
            Event::Unlocked(_) => with_task(|world, _| world.has_unlocked = true),
            Event::DeadlineArmed => with_task(|world, task| world.tasks[task].is_deadline = true),
            Event::LateSlot if !Self::stops_at_empty_slots() => {
                let reason = "`set_slot_late` needs a model with `late_slots`";
                with_session("the runtime", |session, _| {
                    session.cut_short(Stop::Uncontrolled(reason.into()));
                });
            }
            _ => {}
        }
    }
}

impl<T: Hash + Send + 'static> Monitor<T> for SimMonitor<T> {
    fn new(data: T) -> Self {
        Self { place: steps::add_object(None), data: Mutex::new(data) }
    }

    fn lock<R: Hash>(&self, section: impl FnOnce(&mut Locked<'_, T>) -> R) -> R {
        let mut section = Some(section);
        self.wait(|data| section.take().map(|section| section(data)))
    }

    fn wait<R: Hash>(&self, section: impl FnMut(&mut Locked<'_, T>) -> Option<R>) -> R {
        steps::on_monitor(self.place, &self.data, section)
    }
}
