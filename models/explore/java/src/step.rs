//! Releases the current thread, and follows the JVM until that thread has stopped again.

use std::time::Duration;

use curfew_jdwp::Next;
use curfew_search::End;

use crate::jdk::JdkEvent;
use crate::refusal::{Refusal, Result};
use crate::threads::State;
use crate::tracker::{TIME_TO_SETTLE, Tracker};
use crate::{outside, virtual_threads};

/// A thread that computes for so long without a breakpoint is held, and that much of the program's time
/// passes. Where it is then held is a matter of chance, so start-up, which has none, gets longer.
const SLICE: Duration = Duration::from_secs(1);
const SLICE_OF_START_UP: Duration = Duration::from_secs(10);

/// Lets the current thread run to its next point.
pub(crate) fn take(tracker: &mut Tracker) -> Result {
    tracker.begin_step();
    tracker.threads.mount(tracker.current);
    resume(tracker)?;
    tracker.is_stepping = true;
    let followed = follow(tracker);
    tracker.is_stepping = false;
    followed.and_then(|()| virtual_threads::after_step(tracker))
}

fn follow(tracker: &mut Tracker) -> Result {
    let mut blocked_since = None;
    while let state @ (State::Running | State::Polling | State::AwaitsSocket) =
        tracker.threads[tracker.current].state
    {
        let polls = state != State::Running;
        let next = if polls {
            tracker.jvm.vm.next_if_any(TIME_TO_SETTLE)?
        } else {
            tracker.jvm.vm.next(slice(tracker))?
        };
        match next {
            Next::Quiet if tracker.jvm.read_output()? => {}
            Next::Quiet if outside::may_answer(tracker, &mut blocked_since) => tracker.listen()?,
            Next::Quiet if polls => break,
            Next::Quiet => tracker.note_native()?,
            Next::Busy if polls => return Err(Refusal::NeverRests.into()),
            Next::Busy => tracker.note_computing(slice(tracker))?,
            other => tracker.take(other)?,
        }
        tracker.pass_if_answered()?;
        if polls && tracker.threads[tracker.current].state == State::Running {
            // It has had its answer, and the next one is worth as long a wait.
            blocked_since = None;
        }
    }
    Ok(())
}

fn slice(tracker: &Tracker) -> Duration {
    if tracker.has_started_up() { SLICE } else { SLICE_OF_START_UP }
}

/// How the process ends, if the current thread's next step ends it.
pub(crate) fn end_ahead(tracker: &Tracker) -> Option<End> {
    let thread = &tracker.threads[tracker.current];
    match tracker.jdk.get(*thread.stack.first()?)? {
        JdkEvent::Halts => Some(End::Exit((thread.status? & 0xff) as i32)),
        JdkEvent::Finishes => {
            Some(End::Exit(tracker.uncaught.iter().any(|it| it.thread == 0).into()))
        }
        _ => None,
    }
}

fn resume(tracker: &mut Tracker) -> Result {
    // The JVM's own exit would let go of every thread, so the process is killed in its place.
    if let Some(end) = end_ahead(tracker) {
        return Err(tracker.jvm.end(end).unwrap_or_else(|interruption| interruption).into());
    }
    let thread = &mut tracker.threads[tracker.current];
    let (id, state) = (thread.id, thread.state);
    match state {
        State::Waiting(_) => {
            thread.is_timed_out = true;
            tracker.jvm.vm.interrupt(id)?;
            wait_until_it_leaves(tracker, state)?;
            tracker.look_at_monitors()?;
            return if tracker.threads[tracker.current].is_ready() {
                resume(tracker)
            } else {
                Ok(())
            };
        }
        State::Polling => {
            tracker.clock.time_out(&mut tracker.jvm.vm, id)?;
            wait_until_it_leaves(tracker, state)?;
            return resume(tracker);
        }
        State::Parked => thread.has_permit = false,
        State::AwaitsSocket => thread.has_answer = false,
        _ => {}
    }
    if std::mem::take(&mut thread.is_timed_out) {
        tracker.clock.time_out(&mut tracker.jvm.vm, id)?;
    }
    (thread.state, thread.until, thread.has_own_hold) = (State::Running, None, false);
    Ok(tracker.jvm.vm.release(id)?)
}

/// Waits for the current thread to notice that its time is up.
fn wait_until_it_leaves(tracker: &mut Tracker, state: State) -> Result {
    while tracker.threads[tracker.current].state == state {
        match tracker.jvm.vm.next_within(u16::MAX)? {
            Next::Quiet => {
                return Err(
                    Refusal::DoesNotWake(tracker.threads[tracker.current].name.clone()).into()
                );
            }
            other => tracker.take(other)?,
        }
    }
    Ok(())
}
