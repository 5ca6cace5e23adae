//! What a running task asks of the engine, apart from steps on objects.

use std::any::Any;
use std::hash::Hash;
use std::panic::{self, AssertUnwindSafe};
use std::{io, mem, thread};

use curfew::platform::{End, Event, Identity};
use curfew_schedule::Format;

use super::carrier::{Farewell, STACK_BYTES};
use super::fingerprint::fingerprint;
use super::guard::{foreign, panic_hook, real_use};
use super::limits::Stop;
use super::probe::Probe;
use super::session::{self, Session};
use super::step::Site;
use super::world::World;
use super::world::task::{Local, Pending, Status};

/// Gives `use_it` the session and the calling task, which wants to use `what`.
///
/// # Panics
///
/// On a thread that is not a model's, after telling the search that it may belong to.
pub(crate) fn with_session<R>(what: &str, use_it: impl FnOnce(&mut Session, usize) -> R) -> R {
    let result = session::try_with(|session| {
        let task = session.current_task();
        use_it(session, task)
    });
    result.unwrap_or_else(|| {
        foreign::report_use(what);
        panic!("curfew-sim's types work only on the threads of a model")
    })
}

/// As [`with_session`], for the platform beneath the runtime.
pub(crate) fn with_task<R>(use_it: impl FnOnce(&mut World, usize) -> R) -> R {
    with_session("the runtime", |session, task| use_it(session.world(), task))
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

/// Tells the probe of `event`.
pub(crate) fn observe(event: Event<'_>) {
    with_task(|world, task| {
        if !world.tasks[task].leaving {
            world.probe.observe(world.tasks[task].identity(), event);
        }
        if let Event::Panicked(_) = event {
            panic_hook::take_panic_site();
            world.tasks[task].has_panicked = true;
        }
    });
}

/// Runs `code`, and tells the probe if it panics.
pub(crate) fn catch<R>(code: impl FnOnce() -> R) -> thread::Result<R> {
    panic::catch_unwind(AssertUnwindSafe(code))
        .inspect_err(|payload| observe(Event::Panicked(&**payload)))
}

/// Any number below `ways`. The search tries each.
pub(crate) fn pick(ways: usize) -> usize {
    with_session("a choice", |session, task| pick_for(session, task, ways))
}

pub(super) fn pick_for(session: &mut Session, task: usize, ways: usize) -> usize {
    let choice = session.pick(ways);
    if ways > 1 && !planted!(PicksAreForgotten) {
        session.world().tasks[task].learn(fingerprint(&("pick", choice)));
    }
    choice
}

/// Whether the wait or the weak exchange at `site` is to come back for no reason, as it may. That
/// is a pick, so the search also tries the way on which it does not. A thread does so only once at
/// each place, or a loop around the call would give the search no end.
pub(crate) fn spuriously(site: Site) -> bool {
    with_session("a wait", |session, task| {
        if session.world().tasks[task].spurious_at.contains(&site) {
            session.coverage.spurious_sites.insert(site);
            return false;
        }
        let is_spurious = pick_for(session, task, 2) == 1;
        if is_spurious {
            session.world().tasks[task].spurious_at.push(site);
        }
        is_spurious
    })
}

/// Stands for all that the calling task has learnt.
pub(crate) fn stamp() -> u128 {
    with_task(|world, task| world.tasks[task].knowledge())
}

/// Ends a round of the loop at `site`.
pub(crate) fn pause(site: Site) {
    with_session("a sleep", |session, task| {
        if !session.runs_our_code() && !session.world().tasks[task].leaving {
            session.world().pause(task, site);
        }
    });
}

/// Fails as the creation of a thread can.
pub(crate) fn ask_for_thread() -> io::Result<()> {
    let is_refused = with_session("thread::spawn", |session, task| {
        let may_fail = session.spending.search.thread_faults;
        session.world().tasks[task].starved || (may_fail && pick_for(session, task, 2) == 1)
    });
    if is_refused { Err(io::ErrorKind::WouldBlock.into()) } else { Ok(()) }
}

/// Starts a task with the code that `make_body` gives for its id. A panic in it goes to the probe.
pub(crate) fn spawn<B>(name: &str, stack_bytes: Option<usize>, make_body: impl FnOnce(u64) -> B)
where
    B: FnOnce() -> Farewell + Send + 'static,
{
    let added = with_session("thread::spawn", |session, parent| {
        if session.world().tasks.len() == session.carrier.max_tasks() {
            session.stop = Some(Stop::TooManyThreads);
            return None;
        }
        let (carrier, is_ours) = (session.carrier, session.runs_our_code());
        let world = session.world();
        let task = (!world.tasks[parent].leaving).then(|| world.spawn(parent, name, is_ours))?;
        Some((carrier, task, world.tasks[task].id))
    });
    let Some((carrier, task, id)) = added else {
        // Its destructor is the program's code, which may not run inside a critical section.
        return mem::forget(make_body(0));
    };
    let body = make_body(id);
    let body = move || {
        let farewell = catch(body).unwrap_or(None);
        destroy_locals();
        farewell
    };
    carrier.spawn(task, stack_bytes.unwrap_or(0).max(STACK_BYTES), Box::new(body));
}

/// What a task does after the destructors of its thread-locals. Nothing that it has learnt can
/// matter then, but for what `kept` stands for.
pub(crate) fn farewell(kept: impl Hash, act: impl FnOnce() + 'static) -> Farewell {
    let kept = fingerprint(&kept);
    Some(Box::new(move || {
        with_task(|world, task| world.tasks[task].forget_all_but(kept));
        _ = catch(act);
    }))
}

/// The address of the calling task's value for `key`: `None` if it has none yet, and `Some(None)`
/// if that has been destroyed.
pub(crate) fn local(key: usize) -> Option<Option<usize>> {
    with_session("a thread-local", |session, task| {
        let locals = &session.world().tasks[task].locals;
        locals.iter().rfind(|local| local.key == key).map(|local| local.value)
    })
}

pub(crate) fn add_local(key: usize, value: usize, destroy: Option<fn(usize)>) {
    with_task(|world, task| {
        world.tasks[task].locals.push(Local { key, value: Some(value), destroy })
    });
}

fn destroy_locals() {
    let take_newest = |world: &mut World, task: usize| {
        let mut newest_first = world.tasks[task].locals.iter_mut().rev();
        newest_first.find_map(|local| {
            local.destroy.and_then(|destroy| Some((local.value.take()?, destroy)))
        })
    };
    while let Some((value, destroy)) = with_task(take_newest) {
        _ = catch(|| destroy(value));
    }
}

/// Whether the calling task may have a thread-local with a destructor.
pub(crate) fn may_have_destructors() -> bool {
    with_session("an exit", |session, task| {
        let has_ours =
            session.world().tasks[task].locals.iter().any(|local| local.destroy.is_some());
        has_ours || session.carrier.has_own_panics()
    })
}

/// Runs the destructors of the calling task's thread-locals, as C's `exit` does, and then `rest`,
/// which does not return. Nothing is unwound.
pub(crate) fn destroy_locals_then(rest: impl FnOnce() + 'static) -> ! {
    let (carrier, steps, applies) = with_session("an exit", |session, _| {
        (session.carrier, session.world().steps, !session.runs_our_code())
    });
    if applies && !thread::panicking() {
        destroy_locals();
        carrier.destroy_thread_locals_then(Box::new(move || {
            session::with(|session| {
                if session.world().steps != steps {
                    session.outdate(Format::One);
                }
            });
            _ = catch(rest);
        }));
    } else {
        rest();
    }
    stall()
}

/// Ends the process, in a step of its own.
pub(crate) fn end_process(by: Identity, end: End, orderly: bool) -> ! {
    if thread::panicking() {
        observe_panic_in_flight();
    }
    let carrier = with_session("an exit", |session, task| {
        session.world().tasks[task].pending = Some(Pending::End(end));
        session.carrier
    });
    carrier.end_process(&mut || {
        with_task(|world, task| {
            world.begin_step(task);
            world.end(task, by.clone(), end, orderly);
        });
    });
    carrier.leave();
    carrier.strand()
}

/// Blocks the calling task for good.
pub(crate) fn stall() -> ! {
    if thread::panicking() {
        observe_panic_in_flight();
    }
    let carrier = with_session("the runtime", |session, _| session.carrier);
    carrier.retire(Status::Stalled);
    carrier.leave();
    carrier.strand()
}

/// A destructor will never return, so nothing will catch the panic that runs it.
fn observe_panic_in_flight() {
    if let Some(message) = panic_hook::message_in_flight() {
        observe(Event::Panicked(&message));
    }
    if with_session("an exit", |session, _| !session.carrier.has_own_panics()) {
        let reason = "a destructor exited during a panic, which loom cannot follow";
        real_use::give_up_as(Stop::BeyondLoom, reason.into());
    }
}

/// Makes every later thread creation fail on the calling task, and on signal threads that it forks.
pub fn starve() {
    with_task(|world, task| world.tasks[task].starved = true);
}
