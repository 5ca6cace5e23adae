//! Who ends the process, when C's `exit` and the sequence both want to.
//!
//! A thread gets into `exit` by returning from `main`, by [`std::process::exit`] or from C. There it
//! takes handlers off a shared stack, and ends the process when it finds none. What happens to a
//! second thread depends on the C library: glibc from 2.41 on blocks it for good, older ones let it
//! share the stack, and Rust's standard library blocks it on Linux if both came from Rust.
//!
//! So curfew puts checkpoints on that stack. A thread that takes one puts another back, and waits
//! there until the sequence has ended. Then exactly one thread, the leaver, goes on through the
//! remaining handlers. If any thread is inside `exit`, the leaver is one of those, since no other can
//! be sure to get in.

use std::collections::BTreeSet;

use super::installer::Installer;
use super::system::System;
use crate::cause::End;
use crate::identity::Awaited;
use crate::runtime::Runtime;
use crate::seam::Monitor;

/// The threads that are on their way out of the process.
pub struct Exits<S: System>(S::Monitor<State>);

#[derive(Default, Hash)]
struct State {
    /// The threads that have reached a checkpoint, or that the sequence has sent into `exit`.
    inside: BTreeSet<u64>,
    /// The thread that the sequence sent, and so the only one whose status is known.
    sent: Option<u64>,
    /// How the process is to end, unless that is left to a thread's own call of `exit`.
    end: Option<End>,
    leaver: Option<u64>,
}

/// What the thread that has run the sequence does.
#[derive(Clone, Copy, Debug, Hash)]
pub enum Departure {
    /// It calls `exit`.
    Enter,
    /// It is inside `exit` already, as when a slot routine exits, and ends the process from there.
    FromInside,
    /// It blocks for good, and another thread ends the process.
    Stay,
}

#[derive(PartialEq, Hash)]
enum Arrival {
    Leaver,
    AfterTheSequence,
    BeforeItsEnd,
}

impl<S: System> Default for Exits<S> {
    fn default() -> Self {
        Self(Monitor::new(State::default()))
    }
}

impl<S: System> Exits<S> {
    /// The calling thread has run the sequence, and wants the process to end as `end`.
    pub fn depart(&self, end: End) -> Departure {
        let me = S::os_thread();
        self.0.lock(|s| {
            if s.leaver.is_some_and(|leaver| leaver != me) {
                return Departure::Stay;
            }
            if s.inside.contains(&me) {
                s.leaver = Some(me);
                return Departure::FromInside;
            }
            if s.end.is_some() {
                return Departure::Stay;
            }
            s.end = Some(end);
            if !s.inside.is_empty() {
                s.notify_all();
                return Departure::Stay;
            }
            s.inside.insert(me);
            s.sent = Some(me);
            Departure::Enter
        })
    }

    /// The calling thread is in `exit`, at a checkpoint. This returns only to the leaver, with the end
    /// to give the process if the thread's own status is not right.
    pub fn arrive(&self, installer: &Installer<S>) -> Option<End> {
        let me = S::os_thread();
        let arrival = self.0.lock(|s| {
            s.inside.insert(me);
            if s.leaver == Some(me) {
                Arrival::Leaver
            } else if s.leaver.is_some() || s.end.is_some() {
                Arrival::AfterTheSequence
            } else {
                Arrival::BeforeItsEnd
            }
        });
        if arrival == Arrival::Leaver {
            return None;
        }
        // There are spare ones, so a refusal costs little.
        _ = S::add_checkpoint();
        let mut status = None;
        if arrival == Arrival::BeforeItsEnd
            && let Some(runtime) = installer.settled()
        {
            status = self.run_or_await_sequence(runtime);
        }
        let is_leaver = self.0.lock(|s| *s.leaver.get_or_insert(me) == me);
        if !is_leaver {
            S::stall();
        }
        status.map(End::Status).or_else(|| self.end_for(me))
    }

    /// Returns the status that was set in place of the thread's own, if this thread ran the sequence.
    fn run_or_await_sequence(&self, runtime: &Runtime<S>) -> Option<i32> {
        let me = S::current();
        match runtime.shut_down_for_process_exit(&me) {
            Ok(finished) => finished.status,
            Err(too_late) => {
                // `later-exit-stalls`
                let _waiting = me.awaiting(Awaited::Sequence(too_late.runner), None, None);
                self.0.wait(|s| s.end.is_some().then_some(()));
                None
            }
        }
    }

    fn end_for(&self, leaver: u64) -> Option<End> {
        self.0.lock(|s| match s.end {
            Some(End::Status(_)) if s.sent == Some(leaver) => None,
            end => end,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seam::Native;

    #[test]
    fn the_thread_that_was_sent_keeps_its_status_and_alone_may_exit_again() {
        let exits = Exits::<Native>::default();
        assert!(matches!(exits.depart(End::Status(3)), Departure::Enter));
        assert!(exits.arrive(&Installer::default()).is_none());
        let other = std::thread::scope(|s| s.spawn(|| exits.depart(End::Status(4))).join());
        assert!(matches!(other.unwrap(), Departure::Stay));
        assert!(matches!(exits.depart(End::Status(5)), Departure::FromInside));
    }
}
