//! Asks the JVM what the model of the carriers needs to know about a virtual thread.

use std::sync::atomic::Ordering::Relaxed;

use curfew_jdwp::{Location, Object, Op, Thread, Vm};

use crate::carriers::{Carriers, Mount, Pause};
use crate::refusal::{Refusal, Result};
use crate::setup::Java;
use crate::threads::State;
use crate::tracker::Tracker;

/// Each takes a thread of the kernel's. A machine that ran out of those would fail a correct program.
const MAX_LIVE: usize = 1000;
/// The JDK's threads that unpark a virtual thread when its socket is ready.
const POLLERS: [&str; 2] = ["Read-Poller", "Write-Poller"];
/// The class in which a virtual thread parks until then, at most so many calls down.
const POLLER: &str = "sun.nio.ch.Poller";
const POLLER_DEPTH: usize = 8;
/// From this version on, the JVM does not name a virtual thread as the owner of a monitor.
const HIDES_OWNERS: i64 = 23;

/// Notes that a virtual thread is being started. The program may have `configured` so many carriers.
pub(crate) fn add(tracker: &mut Tracker, thread: Thread, configured: Option<usize>) -> Result {
    let Tracker { java, jvm, clock, threads, .. } = tracker;
    if threads.live_virtual().count() >= MAX_LIVE {
        return Err(Refusal::ManyVirtualThreads(MAX_LIVE).into());
    }
    java.has_virtual_threads.store(true, Relaxed);
    let is_fixed = configured.is_some() || java.command.sets_processors();
    let grows = !is_fixed && jvm.context.seed.is_multiple_of(2);
    let count = configured.unwrap_or(clock.processors as usize);
    threads.carriers.get_or_insert_with(|| Carriers::new(count, grows));
    threads.add_virtual(thread, jvm.vm.thread_name(thread)?);
    Ok(())
}

/// The row for the report's list of what was not covered, if any execution had a virtual thread.
pub(crate) fn row(java: &Java) -> Option<(&'static str, String)> {
    let text = "virtual threads ran on a model of them, which pins as this JDK does";
    java.has_virtual_threads.load(Relaxed).then(|| ("real carriers", text.into()))
}

pub(crate) fn is_poller(vm: &mut Vm, thread: Thread, name: &str) -> Result<bool> {
    if !POLLERS.contains(&name) {
        return Ok(false);
    }
    let class = vm.class_of(thread.object())?;
    Ok(vm.class_name(class)? == "jdk.internal.misc.InnocuousThread")
}

/// Whether a virtual thread that parks with this stack does so for a socket.
pub(crate) fn parks_for_socket(vm: &mut Vm, stack: &[Location]) -> Result<bool> {
    for at in stack.iter().take(POLLER_DEPTH) {
        if vm.class_name(at.class)? == POLLER {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The thread of either kind that owns a monitor.
pub(crate) fn monitor_owner(tracker: &mut Tracker, monitor: Object) -> Result<Option<Thread>> {
    let owner = tracker.jvm.vm.monitor_owner(monitor)?;
    if owner.is_some() || tracker.clock.java_version < HIDES_OWNERS {
        return Ok(owner);
    }
    let started = tracker.threads.live_virtual().filter(|(_, it)| it.state != State::Starting);
    let numbers: Vec<_> = started.map(|(number, _)| number).collect();
    for number in numbers {
        if monitors(tracker, number)?.contains(&monitor) {
            return Ok(Some(tracker.threads[number].id));
        }
    }
    Ok(None)
}

fn monitors<'a>(tracker: &'a mut Tracker, number: usize) -> Result<&'a [Object]> {
    let (vm, thread) = (&mut tracker.jvm.vm, &mut tracker.threads[number]);
    if thread.monitors.is_none() {
        vm.hold(thread.id)?;
        let mut monitors = vm.owned_monitors(thread.id)?;
        vm.release(thread.id)?;
        // It may not yet have let go.
        monitors.retain(|&monitor| thread.state != State::Waiting(monitor));
        thread.monitors = Some(monitors);
    }
    Ok(thread.monitors.as_deref().unwrap_or_default())
}

/// Decides whether the current thread keeps its carrier, if it is virtual and its step is over.
pub(crate) fn after_step(tracker: &mut Tracker) -> Result {
    if tracker.threads[tracker.current].mount.is_some() {
        tracker.threads[tracker.current].mount = Some(mount(tracker)?);
    }
    Ok(())
}

fn mount(tracker: &mut Tracker) -> Result<Mount> {
    let (number, now) = (tracker.current, tracker.now);
    let thread = &tracker.threads[number];
    let (state, mut stack) = (thread.state, thread.stack.clone());
    match state {
        State::Ended => return Ok(Mount::Unmounted),
        // The JDK takes no carrier from a thread that neither blocks nor yields.
        State::Computing if !tracker.clock.take_yield(&mut tracker.jvm.vm)? => {
            return Ok(Mount::Mounted);
        }
        State::Computing | State::Polling => return Ok(Mount::Compensated),
        State::Ready if stack.first().is_some_and(|&at| calls_yield(tracker, at)) => {
            let id = thread.id;
            stack = tracker.jvm.vm.frames(id)?.iter().map(|frame| frame.location).collect();
        }
        State::Ready => return Ok(Mount::Mounted),
        State::Parked if thread.has_permit || thread.until == Some(now) => {
            return Ok(Mount::Mounted);
        }
        _ => {}
    }
    let places = tracker.places.of(&mut tracker.jvm.vm, &stack)?;
    let is_in_wait = places.first().is_some_and(|top| top.class == "java.lang.Object");
    // With real carriers, the join of a virtual thread waits on no monitor.
    let joins_virtual = |monitor| {
        tracker.threads.behind(monitor).is_some_and(|other| tracker.threads[other].mount.is_some())
    };
    let pause = match state {
        State::Native if stack.first().is_some_and(|top| !top.is_native()) => Pause::AwaitsClass,
        State::Native => Pause::Native,
        State::Entering { .. } if !is_in_wait => Pause::EntersMonitor,
        State::Entering { monitor, .. } | State::Waiting(monitor) if !joins_virtual(monitor) => {
            Pause::WaitsOnMonitor
        }
        _ => Pause::Parks { holds_monitor: !monitors(tracker, number)?.is_empty() },
    };
    let has_native_caller = stack.iter().skip(1).any(|at| at.is_native());
    Ok(pause.mount(tracker.clock.java_version, &places, has_native_caller))
}

fn calls_yield(tracker: &Tracker, at: Location) -> bool {
    let op = tracker.breakpoints.get(at).and_then(|breakpoint| breakpoint.op.as_deref());
    tracker.breakpoints.yields(at) && matches!(op, Some(Op::Call(call)) if call.name == "yield")
}
