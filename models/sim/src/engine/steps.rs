//! Taking a step: the one way in which a task reaches anything that it shares.

use std::hash::Hash;
use std::thread;

use curfew::platform::Locked;
use curfew_schedule::Format;
use parking_lot::Mutex;

use super::carrier::Attempt;
use super::fingerprint::fingerprint;
use super::guard::real_use;
use super::limits::Stop;
use super::session::Session;
use super::step::{Kind, Label, Shown, Site, State, Step, Taken};
use super::tasks::{self, with_session, with_task};
use super::world::objects::AnyState;
use super::world::task::{Guard, Pending};

/// The most steps that destructors may take once the process has ended.
const MAX_LATE_STEPS: usize = 10_000;

/// An object's number, in the execution with this serial number.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ObjectNumber {
    pub serial: u64,
    pub number: usize,
}

/// What a step can know and do, beside its object.
pub(crate) struct StepContext<'a> {
    session: &'a mut Session,
    task: usize,
    shown: Shown,
}

impl StepContext<'_> {
    /// The id of the calling thread.
    pub fn me(&mut self) -> u64 {
        self.session.world().tasks[self.task].thread()
    }

    /// Stands for all that the calling task has learnt, and so for any value that it hands over.
    pub fn stamp(&mut self) -> u128 {
        self.session.world().tasks[self.task].knowledge()
    }

    /// Any number below `ways`.
    pub fn pick(&mut self, ways: usize) -> usize {
        tasks::pick_for(self.session, self.task, ways)
    }

    /// Says that a lock is being taken at `site`, and whether an idle loop is only taking it again.
    pub fn take_lock(&mut self, site: Site) -> bool {
        self.session.world().tasks[self.task].rounds.take_lock(site)
    }

    /// Says that the search covers only what is within `bound`.
    pub fn bound(&mut self, bound: &str) {
        self.session.coverage.bound(bound);
    }

    pub fn show(&mut self, shown: Shown) {
        self.shown = shown;
    }
}

/// Adds an object that has an id of its own. A monitor has no `primitive`.
pub(crate) fn add_object(primitive: Option<(Label, Box<dyn AnyState>)>) -> ObjectNumber {
    let (carrier, place) = with_session("a monitor", |session, task| {
        let world = session.world();
        let id = world.fresh_id(task);
        let number = world.objects.add_named(id, primitive);
        (session.carrier, ObjectNumber { serial: session.serial, number })
    });
    carrier.add_object();
    place
}

/// Takes `step` on a primitive, once `guard` lets it.
pub(super) fn on_primitive<S: State, R: Hash>(
    object: usize,
    step: Step,
    guard: Option<Guard>,
    apply: impl FnOnce(&mut S, &mut StepContext<'_>) -> R,
) -> R {
    let (mut apply, mut result) = (Some(apply), None);
    let is_out_of_turn = run(object, Pending::Step(object, step, guard), &mut || {
        with_session(step.verb, |session, task| {
            if !session.world().is_enabled(task) {
                return Attempt { done: false, woke: false };
            }
            let apply = apply.take().expect("a step is applied once");
            let (applied, woke) = apply_step(session, task, object, step, apply);
            result = Some(applied);
            Attempt { done: true, woke }
        })
    });
    if is_out_of_turn || step.kind == Kind::Peek {
        with_session(step.verb, |session, _| session.note_kind(step.kind, is_out_of_turn));
    }
    result.expect("the step was applied")
}

fn apply_step<S: State, R: Hash>(
    session: &mut Session,
    task: usize,
    object: usize,
    step: Step,
    apply: impl FnOnce(&mut S, &mut StepContext<'_>) -> R,
) -> (R, bool) {
    let world = session.world();
    let (is_leaving, knowledge) = (world.tasks[task].leaving, world.tasks[task].knowledge());
    if !is_leaving {
        world.begin_step(task);
    }
    let (label, mut state) =
        world.objects.get_mut(object).primitive.take().expect("it is no monitor");
    let mut turn = StepContext { session, task, shown: Shown::Nothing };
    let result = apply(state.downcast_mut(), &mut turn);
    let shown = turn.shown;
    if let Some(ordering) = step.weak_ordering.filter(|_| !is_leaving) {
        session.coverage.weak_orderings.insert(step.site, ordering);
    }

    let world = session.world();
    if world.keeps_hashes {
        let before = world.objects.slot_hash(object);
        world.objects.rehash(object, state.fingerprint(), knowledge);
        if !S::SETTLES {
            world.learn_change_if_polling(task, object, before);
        }
    }
    world.objects.get_mut(object).primitive = Some((label, state));
    if is_leaving {
        return (result, false);
    }
    let learnt = if planted!(ResultsAreForgotten) { 0 } else { fingerprint(&result) };
    let slot = world.objects.slot_name(object);
    world.tasks[task].learn(fingerprint(&(step, slot, learnt)));
    world.tasks[task].last_site = Some(step.site);
    world.probe.stepped(world.tasks[task].identity(), Taken { step, object, label, shown });
    (result, world.review(object))
}

/// Runs `section` on a monitor's `data`, now and after each notification, until it gives a result.
pub(crate) fn on_monitor<T: Hash, R: Hash>(
    place: ObjectNumber,
    data: &Mutex<T>,
    mut section: impl FnMut(&mut Locked<'_, T>) -> Option<R>,
) -> R {
    if with_session("the runtime", |session, _| session.serial) != place.serial {
        real_use::give_up("it uses a runtime or a Lock of an earlier execution".into());
    }
    let (monitor, mut result) = (place.number, None);
    let is_out_of_turn = run(monitor, Pending::Section(monitor), &mut || {
        with_task(|world, task| {
            if !world.tasks[task].leaving {
                world.begin_step(task);
                world.has_unlocked = false;
            }
        });
        let notified;
        let mut data = data.lock();
        (result, notified) = Locked::run(&mut *data, &mut section);
        with_task(|world, task| {
            let woke = notified && world.notify(monitor);
            if world.keeps_hashes {
                if let Some(result) = &result {
                    let learnt = world.ids.fingerprint(result);
                    world.tasks[task].learn(learnt);
                }
                let before = world.objects.slot_hash(monitor);
                world.rehash_monitor(monitor, &*data, result.is_none().then_some(task));
                if result.is_some() {
                    world.learn_change_if_polling(task, monitor, before);
                }
            }
            Attempt { done: result.is_some(), woke }
        })
    });
    if is_out_of_turn {
        with_session("the runtime", |session, _| {
            let kind = if session.world().has_unlocked { Kind::Release } else { Kind::Plain };
            session.note_kind(kind, true);
        });
    }
    result.expect("the section returned when it was done")
}

/// Runs `attempt` until it is done. Says whether a live task had to do so without taking a turn.
fn run(object: usize, pending: Pending, attempt: &mut dyn FnMut() -> Attempt) -> bool {
    let (carrier, manner) = with_session("the runtime", |session, task| {
        session.world().tasks[task].pending = Some(pending);
        (session.carrier, manner(session, task))
    });
    match manner {
        Manner::InTurn => {
            if carrier.step(object, attempt) {
                return false;
            }
            carrier.leave();
        }
        Manner::OutOfTurn => {
            carrier.stepped_out_of_turn(object);
            if !attempt().done {
                let reason = "a destructor blocked during a panic, which loom cannot follow";
                real_use::give_up_as(Stop::BeyondLoom, reason.into());
            }
            return true;
        }
        Manner::Late => carrier.stepped_out_of_turn(object),
    }
    let has_steps_left = with_task(|world, _| {
        world.late_steps += 1;
        world.late_steps < MAX_LATE_STEPS
    });
    if !(has_steps_left && attempt().done) {
        carrier.strand();
    }
    false
}

enum Manner {
    InTurn,
    /// On the spot, because a switch would make the other tasks seem to panic too.
    OutOfTurn,
    /// The process has ended, and this is a destructor that cannot be stopped.
    Late,
}

fn manner(session: &mut Session, task: usize) -> Manner {
    if !thread::panicking() {
        Manner::InTurn
    } else if session.world().tasks[task].leaving {
        Manner::Late
    } else if session.carrier.has_own_panics() {
        session.outdate(Format::One);
        Manner::InTurn
    } else {
        Manner::OutOfTurn
    }
}
