//! Explains a JVM that does not end: who waits for whom, and by which rule.

use curfew_explore::trace::{Obstacle, Trace, Wait};
use curfew_jdwp::shutdown::{EXIT, MethodName, NATURAL_END, RUN_HOOKS, SHUTDOWN};
use curfew_jdwp::{Object, Place, Value, Vm};
use curfew_spec::Rule;

use crate::carriers::Mount;
use crate::places::{call_into_jdk, is_users, short};
use crate::refusal::Result;
use crate::scope::Depth;
use crate::threads::State;
use crate::tracker::Tracker;

const MAX_FRAMES: usize = 8;
/// Of the virtual threads that wait at the same place, so many are shown.
const MAX_ALIKE: usize = 3;

/// A live thread at the end of the execution.
struct Standing {
    number: usize,
    places: Vec<Place>,
    monitors: Vec<Object>,
    obstacle: Obstacle,
    holder: Option<usize>,
}

fn is_in(stack: &[Place], (class, method): MethodName) -> bool {
    stack.iter().any(|place| place.class == class && place.method == method)
}

impl Standing {
    fn runs_shutdown(&self) -> bool {
        self.obstacle != Obstacle::OtherShutdown
            && (is_in(&self.places, EXIT) || is_in(&self.places, NATURAL_END))
    }

    /// Where the program called `exit`. A signal's call has no frame of the program's.
    fn exit(&self) -> Option<&Place> {
        self.places.iter().find(|place| is_users(place)).filter(|_| is_in(&self.places, EXIT))
    }
}

/// Adds the waits and the stacks that matter to `trace`, and gives the rule that explains them.
pub(crate) fn explain(tracker: &mut Tracker, trace: &mut Trace) -> Result<Option<Rule>> {
    let is_live = |state| !matches!(state, State::Starting | State::Ended);
    let live: Vec<_> =
        tracker.threads.iter().filter(|(_, t)| is_live(t.state)).map(|(n, _)| n).collect();
    let all =
        live.into_iter().map(|number| standing(tracker, number)).collect::<Result<Vec<_>>>()?;
    let chain = chain_from_shutdown(&all);
    // Any carrier would do, and not only that of the thread which the chain follows.
    let ends_in_the_open = chain.last().is_none_or(|last| last.holder.is_none())
        || chain.iter().any(|thread| thread.obstacle == Obstacle::Carrier);
    let (mut shown, mut left_out) = (chain.clone(), 0);
    if ends_in_the_open {
        // Nothing says who should end the last wait, so it may be any thread of the program's.
        let is_idle = |thread: &Standing| !chain.is_empty() && !thread.places.iter().any(is_users);
        let is_new = |thread: &Standing| !chain.iter().any(|t| t.number == thread.number);
        let matters =
            |t: &Standing| t.obstacle == Obstacle::Carrier || !t.places.is_empty() && !is_idle(t);
        for thread in all.iter().filter(|t| is_new(t) && matters(t)) {
            let is_alike =
                |t: &&&Standing| t.places == thread.places && t.obstacle == thread.obstacle;
            let is_virtual = tracker.threads[thread.number].mount.is_some();
            if is_virtual && shown.iter().filter(is_alike).count() >= MAX_ALIKE {
                left_out += 1;
            } else {
                shown.push(thread);
            }
        }
    }
    for thread in shown {
        let own = thread.places.iter().find(|place| is_own(tracker, place));
        let place = own.or(thread.places.iter().find(|place| is_users(place)));
        trace.waits.push(Wait {
            thread: tracker.threads[thread.number].name.clone(),
            obstacle: thread.obstacle.clone(),
            holder: thread.holder.map(|holder| tracker.threads[holder].name.clone()),
            at: place.map(|place| tracker.places.locate(place)),
        });
        trace.notes.extend(place.map(|_| note_on_stack(tracker, thread)).transpose()?);
    }
    match left_out {
        0 => {}
        1 => trace.notes.push("1 more virtual thread waits as those do.".into()),
        _ => trace.notes.push(format!("{left_out} more virtual threads wait as those do.")),
    }
    if !ends_in_the_open && chain.iter().any(|thread| thread.exit().is_some()) {
        let note = "An exit closes this cycle, so the JVM's own thread dump calls it no deadlock.";
        trace.notes.push(note.into());
    }
    Ok(rule(&chain, &all))
}

/// Whether it is the user's code. A jar of their own counts as a library, unless its source is at hand.
pub(crate) fn is_own(tracker: &mut Tracker, place: &Place) -> bool {
    tracker.scope.is_some_and(|scope| scope.depth(&place.class) == Depth::Full)
        || is_users(place) && tracker.places.locate(place).source.is_some()
}

fn standing(Tracker { jvm, threads, places, .. }: &mut Tracker, number: usize) -> Result<Standing> {
    let (vm, id) = (&mut jvm.vm, threads[number].id);
    vm.hold(id)?;
    let stack: Vec<_> = vm.frames(id)?.iter().map(|frame| frame.location).collect();
    let places = match threads[number].state {
        State::Entering { .. } => places.of_entering(vm, &stack)?,
        _ => places.of(vm, &stack)?,
    };
    let call = call_into_jdk(&places);
    let (obstacle, holder) = match threads[number].state {
        _ if threads.is_starved(number) => {
            (Obstacle::Carrier, threads.mounted().next().map(|(holder, _)| holder))
        }
        _ if threads[number].is_ready() => (Obstacle::Nothing, None),
        State::Computing => (Obstacle::Computation, None),
        State::Entering { monitor, owner } => {
            let is_stalled = places.first().is_some_and(|top| top.class == SHUTDOWN);
            let obstacle = if is_stalled {
                Obstacle::OtherShutdown
            } else {
                Obstacle::Monitor(describe(vm, monitor)?)
            };
            (obstacle, owner.and_then(|owner| threads.number(owner)))
        }
        State::Waiting(monitor) => match threads.behind(monitor) {
            Some(hook) if is_in(&places, RUN_HOOKS) => (Obstacle::HookEnd, Some(hook)),
            Some(other) => (Obstacle::ThreadEnd, Some(other)),
            None => (Obstacle::Notification(describe(vm, monitor)?), None),
        },
        State::Parked
            if let Some(Value::Object(lock)) = vm.field(id.object(), "parkBlocker")? =>
        {
            let owner = vm.field(lock, "exclusiveOwnerThread")?.and_then(Value::thread);
            let holder = owner.and_then(|owner| threads.number(owner));
            (if holder.is_some() { Obstacle::Lock(call) } else { Obstacle::Return(call) }, holder)
        }
        _ => (Obstacle::Return(call), None),
    };
    Ok(Standing { number, places, monitors: vm.owned_monitors(id)?, obstacle, holder })
}

/// `Store`, or `Store.class`.
fn describe(vm: &mut Vm, object: Object) -> Result<String> {
    let class = vm.class_of(object)?;
    if vm.class_name(class)? != "java.lang.Class" {
        return Ok(short(vm.class_name(class)?).to_owned());
    }
    let class = vm.class_behind(object)?;
    Ok(format!("{}.class", short(vm.class_name(class)?)))
}

/// The thread's calls outside the JDK, and the monitors that it holds.
fn note_on_stack(tracker: &mut Tracker, thread: &Standing) -> Result<String> {
    let monitors = thread.monitors.iter().map(|&monitor| describe(&mut tracker.jvm.vm, monitor));
    let mut monitors = monitors.collect::<Result<Vec<_>>>()?;
    monitors.retain(|monitor| monitor != "Shutdown.class");
    let is_pinned = tracker.threads[thread.number].mount == Some(Mount::Mounted)
        && !matches!(thread.obstacle, Obstacle::Nothing | Obstacle::Computation);
    let mut note = tracker.threads[thread.number].name.clone();
    match (thread.exit(), tracker.threads[thread.number].status) {
        (Some(_), Some(status)) => note += &format!(" is in exit({status}), which never returns"),
        _ if is_pinned => note += " is pinned to its carrier here",
        _ => note += " is here",
    }
    if !monitors.is_empty() {
        note += &format!(", and holds the monitor of {}", monitors.join(" and of "));
    }
    note += ":";
    for (depth, place) in thread.places.iter().filter(|place| is_users(place)).enumerate() {
        if depth < MAX_FRAMES || depth < 8 * MAX_FRAMES && is_own(tracker, place) {
            let class = place.class.rsplit('.').next().unwrap_or_default().to_owned();
            note += &format!("\n  at {}", Place { class, ..place.clone() });
        }
    }
    Ok(note)
}

/// The thread that runs the shutdown, the one that it waits for, and so on.
fn chain_from_shutdown(all: &[Standing]) -> Vec<&Standing> {
    let mut chain: Vec<&Standing> = Vec::new();
    let mut next = all.iter().find(|thread| thread.runs_shutdown());
    while let Some(thread) = next.filter(|next| chain.iter().all(|t| t.number != next.number)) {
        chain.push(thread);
        next = all.iter().find(|other| Some(other.number) == thread.holder);
    }
    chain
}

fn rule(chain: &[&Standing], all: &[Standing]) -> Option<Rule> {
    let (Some(first), Some(last)) = (chain.first(), chain.last()) else {
        // A deadlock among threads has nothing to do with shutdown.
        return all.iter().all(|thread| thread.holder.is_none()).then_some(Rule::NaturalEnd);
    };
    if last.obstacle == Obstacle::OtherShutdown {
        Some(Rule::LaterExitStalls)
    } else if last.holder == Some(first.number) && first.exit().is_some() {
        Some(Rule::ExitNeverReturns)
    } else {
        is_in(&first.places, RUN_HOOKS).then_some(Rule::HooksJoined)
    }
}
