//! The ways into shutdown: the natural end, exits and signals, and the halt that skips it.

use std::mem;
use std::panic::Location;

use crate::cause::{Cause, End, Phase, Signal};
use crate::error::{Denied, NoThread, RequestError};
use crate::identity::{Awaited, Identity, Site};
use crate::options::Action;
use crate::panic::swallow;
use crate::runtime::Runtime;
use crate::seam::{Event, Platform};
use crate::state::{Section, Wakers};

/// What a thread that wants to end the process has to do.
#[derive(Hash)]
enum Entry {
    /// Run what is left of the sequence, for the first cause.
    Slots(Cause, Wakers),
    /// Run the remaining finalizers.
    Finalizers,
    Halt(End),
    TooLate(TooLate),
}

/// Another thread runs the sequence, and will end the process.
#[derive(Hash)]
pub(crate) struct TooLate {
    pub runner: Identity,
    /// The latecomer is a hook, so the runner waits for it in turn.
    in_hook: bool,
}

/// The sequence has run, and all that is left is to end the process.
pub(crate) struct Finished {
    /// The status that was set in place of the cause's.
    pub status: Option<i32>,
}

impl Finished {
    fn exit<P: Platform>(self, otherwise: End) -> ! {
        P::exit(self.status.map_or(otherwise, End::Status))
    }
}

impl<P: Platform> Runtime<P> {
    /// Runs `main` on the calling thread, as the thread "main". When no non-daemon thread is left,
    /// shuts down with status 0, or 1 if `main` panicked.
    pub fn run(&self, main: impl FnOnce(&Self)) -> ! {
        let thread = Identity::hidden::<P>("main");
        self.lock(|s| s.threads.admit(&thread));
        let main_panicked = P::act_as(&thread, || {
            let panicked = self.run_body(&thread, || main(self));
            self.die(&thread, panicked);
            panicked
        });
        let me = Identity::hidden::<P>("natural end");
        P::act_as(&me, || {
            // To a model this is a new thread, which knows only what it is told here.
            let main_panicked = P::summarised(|| main_panicked);
            let waiting = me.awaiting(Awaited::NonDaemons, None, None);
            let is_natural_end = self.wait(Self::is_natural_end);
            drop(waiting);
            if is_natural_end {
                // `exit-status`
                let end = End::Status(if main_panicked { 1 } else { 0 });
                self.end_unless_too_late(Cause::NaturalEnd { main_panicked }, end);
            }
            P::stall()
        })
    }

    /// `natural-end`. Undecided until the last non-daemon thread ends or another cause comes first.
    fn is_natural_end(s: &mut Section) -> Option<bool> {
        if s.progress.has_begun() {
            return Some(false);
        }
        if s.threads.non_daemons > 0 {
            return None;
        }
        P::observe(Event::NoThreadLeft);
        Some(true)
    }

    /// Runs the hooks and the rest of the sequence, then ends the process with `status`.
    ///
    /// If shutdown has begun, this blocks until the process ends. Like [`std::process::exit`] it
    /// unwinds nothing, so locks stay held. In a hook, in a thread that a hook joins, or under a
    /// lock that a hook needs, that is a deadlock: use [`request_exit`](Self::request_exit).
    ///
    /// # Panics
    ///
    /// If the policy denies it.
    #[track_caller]
    pub fn exit(&self, status: i32) -> ! {
        let denied = self.try_exit(status);
        panic!("{denied}")
    }

    /// As [`exit`](Self::exit), but returns if the policy denies it.
    #[track_caller]
    #[must_use]
    pub fn try_exit(&self, status: i32) -> Denied {
        if let Err(denied) = self.check(Action::Exit) {
            return denied;
        }
        // `exit-never-returns`
        let (me, end) = (P::current(), End::Status(status));
        match self.shut_down_blocking(&me, Cause::Exit(status), end, Some(Location::caller())) {
            Ok(finished) => finished.exit::<P>(end),
            Err(too_late) => Self::stall(&me, too_late),
        }
    }

    /// Begins shutdown with `status` and returns, leaving the sequence to a new thread. If it has
    /// begun already, nothing changes. So this is safe in a hook and under any lock.
    pub fn request_exit(&self, status: i32) -> Result<(), RequestError> {
        self.check(Action::Exit)?;
        let (cause, runner) = (Cause::Exit(status), Identity::hidden::<P>("exit request"));
        let (runtime, me) = (self.clone(), runner.clone());
        let run_sequence = move || {
            P::act_as(&me, || {
                let finished = Finished { status: runtime.run_sequence(cause) };
                finished.exit::<P>(End::Status(status))
            })
        };
        let mut spawned = Ok(());
        // `request-never-blocks`: shutdown begins here, so a natural end cannot overtake it.
        let wakers = self.lock(|s| {
            if s.progress.has_begun() {
                return Some(Wakers::new());
            }
            spawned = P::spawn("exit request", run_sequence);
            if spawned.is_err() {
                return None;
            }
            if cause.is_non_zero_exit() {
                s.finalizers.switched_on = false;
            }
            Some(Self::begin(s, cause, &runner))
        });
        spawned.map_err(NoThread)?;
        Self::wake(wakers.unwrap_or_default());
        Ok(())
    }

    /// Has the process end with `status`, whatever begins the shutdown. It begins none, so a hook can
    /// call it. The last call counts, a hook's failure replaces only a 0, and a halt ignores it.
    pub fn set_exit_status(&self, status: i32) -> Result<(), Denied> {
        self.check(Action::Exit)?;
        self.lock(|s| s.progress.status = Some(status));
        Ok(())
    }

    /// Ends the process with `status` at once. Nothing runs, and nothing is flushed.
    ///
    /// # Panics
    ///
    /// If the policy denies it.
    #[track_caller]
    pub fn halt(&self, status: i32) -> ! {
        let denied = self.try_halt(status);
        panic!("{denied}")
    }

    /// As [`halt`](Self::halt), but returns if the policy denies it.
    #[must_use]
    pub fn try_halt(&self, status: i32) -> Denied {
        if let Err(denied) = self.check(Action::Exit) {
            return denied;
        }
        // `halt-is-immediate`
        P::halt(End::Status(status))
    }

    /// Shuts down as `signal` asks, on the calling thread, or returns if another thread already
    /// does. The process's runtime calls this for real signals. Never call it in a signal handler.
    pub fn exit_by_signal(&self, signal: Signal) {
        // `signal-exits`: a thread of its own, and no word with the policy.
        let end = self.options().after_signal.end(signal);
        P::act_as(&Identity::hidden::<P>(signal.to_string()), || {
            self.end_unless_too_late(Cause::Signal(signal), end);
        });
    }

    /// Runs the sequence for a process that something else is about to end, and returns. If
    /// shutdown has begun, it blocks as [`exit`](Self::exit) does. If a status was
    /// [set](Self::set_exit_status), or a hook failed, it ends the process with that.
    pub fn before_process_exit(&self) {
        let me = P::current();
        match self.shut_down_for_process_exit(&me) {
            Ok(Finished { status: None }) => {}
            Ok(Finished { status: Some(status) }) => P::exit(End::Status(status)),
            Err(too_late) => Self::stall(&me, too_late),
        }
    }

    /// `process-exit-runs-hooks`
    pub(crate) fn shut_down_for_process_exit(&self, me: &Identity) -> Result<Finished, TooLate> {
        self.shut_down_blocking(me, Cause::ProcessExit, End::Status(0), None)
    }

    /// Returns only if another thread runs the sequence.
    pub(crate) fn end_unless_too_late(&self, cause: Cause, end: End) {
        if let Ok(finished) = self.shut_down(cause, end) {
            finished.exit::<P>(end);
        }
    }

    /// For an exit on one of the program's own threads, which will never go back to its work.
    fn shut_down_blocking(
        &self,
        me: &Identity,
        cause: Cause,
        end: End,
        at: Option<Site>,
    ) -> Result<Finished, TooLate> {
        me.note_exit(at);
        P::observe(Event::Exiting);
        // Pinned, because a platform need not give the same identity twice to a foreign thread.
        let result = P::act_as(me, || self.shut_down(cause, end));
        if let Err(TooLate { in_hook: true, .. }) = result {
            let place = at.map(|at| format!(" at {at}")).unwrap_or_default();
            self.warn(|| {
                format!(
                    "hook {me:?} stalls in {cause}{place}: an exit waits for the shutdown under \
                     way, which waits for this hook. Return from the hook, or call \
                     set_exit_status, request_exit or halt."
                )
            });
        }
        result
    }

    /// `later-exit-stalls`
    fn stall(me: &Identity, too_late: TooLate) -> ! {
        let _waiting = me.awaiting(Awaited::Sequence(too_late.runner), None, None);
        P::stall()
    }

    fn shut_down(&self, cause: Cause, end: End) -> Result<Finished, TooLate> {
        let me = P::current();
        let status = match self.lock(|s| self.enter(s, cause, end, &me)) {
            Entry::Slots(first, wakers) => {
                Self::wake(wakers);
                self.run_sequence(first)
            }
            Entry::Finalizers => self.run_finalizers(),
            Entry::Halt(end) => P::halt(end),
            Entry::TooLate(too_late) => return Err(too_late),
        };
        Ok(Finished { status })
    }

    fn enter(&self, s: &mut Section, cause: Cause, end: End, me: &Identity) -> Entry {
        // `second-signal-halts`
        if let Cause::Signal(signal) = cause {
            if s.progress.next_signal_halts {
                return Entry::Halt(self.options().after_signal.end_in_haste(signal));
            }
            s.progress.next_signal_halts = self.options().second_signal_halts;
        }
        if cause.is_non_zero_exit() {
            s.finalizers.switched_on = false;
        }
        // `sequence-runs-once`: only the first to get here finds nothing.
        let Some((first, runner)) = s.progress.first.clone() else {
            return Entry::Slots(cause, Self::begin(s, cause, me));
        };
        match s.progress.phase {
            // The runner calls out only to slot routines.
            Phase::Hooks if runner == *me => Entry::Slots(first, Wakers::new()),
            Phase::Finalizers if cause.is_non_zero_exit() => Entry::Halt(end),
            Phase::Finalizers if s.finalizers.thread.as_ref() == Some(me) => Entry::Finalizers,
            _ => {
                let in_hook = s.threads.alive.get(&me.id()).is_some_and(|entry| entry.hook);
                Entry::TooLate(TooLate { runner, in_hook })
            }
        }
    }

    /// The one step in which shutdown begins, which also closes the registry (`closed-registry`).
    fn begin(s: &mut Section, cause: Cause, runner: &Identity) -> Wakers {
        s.progress.first = Some((cause, runner.clone()));
        P::observe(Event::Began(cause));
        s.progress.advance::<P>(Phase::Hooks);
        // `shutdown-visible`
        s.notify_all();
        mem::take(&mut s.wakers)
    }

    fn wake(wakers: Wakers) {
        for waker in wakers.into_values() {
            swallow::<P>(|| waker.value.wake());
        }
    }
}
