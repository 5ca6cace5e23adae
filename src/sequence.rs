//! The ways into shutdown: the natural end, exits and signals, and the halt that skips it.

use std::mem;
use std::panic::Location;

use crate::extras::watch::Wakers;
use crate::identity::{Awaited, Site};
use crate::platform::{End, Event, Identity, Platform};
use crate::runtime::Section;
use crate::{Action, Cause, Denied, NoThread, Phase, RequestError, Runtime, Signal};

#[derive(Default, Hash)]
pub(crate) struct Progress {
    /// [`Phase::Running`] exactly as long as `first` is `None`.
    pub phase: Phase,
    /// The first cause, and the one thread that runs the sequence. Set once.
    pub first: Option<(Cause, Identity)>,
    /// A signal has come, and the next is to halt.
    next_signal_halts: bool,
}

/// What a thread that wants to end the process has to do.
#[derive(Hash)]
enum Entry {
    /// Run what is left of the sequence, for the first cause.
    Slots(Cause, Wakers),
    /// Run the remaining finalizers.
    Finalizers,
    Halt,
    /// Leave it to `runner`. If the caller is a hook, `runner` waits for it in turn.
    TooLate {
        runner: Identity,
        in_hook: bool,
    },
}

impl<P: Platform> Runtime<P> {
    /// Runs `main` on the calling thread, as the thread "main". When no non-daemon thread is left,
    /// shuts down with status 0, or 1 if `main` panicked.
    pub fn run(&self, main: impl FnOnce(&Self)) -> ! {
        let thread = Identity::hidden::<P>("main");
        self.lock(|s| s.threads.admit(&thread));
        let main_panicked = P::act_as(&thread, || {
            let panicked = self.run_body(&thread, || main(self));
            self.die(&thread);
            panicked
        });
        let me = Identity::hidden::<P>("natural end");
        P::act_as(&me, || {
            if me.awaiting(Awaited::NonDaemons, None, || self.wait(Self::is_natural_end)) {
                // `exit-status`
                let end = End::Status(main_panicked.into());
                _ = self.shut_down(Cause::NaturalEnd { main_panicked }, end).map(|()| P::exit(end));
            }
            P::stall()
        })
    }

    /// `natural-end`. Undecided until the last non-daemon thread ends or another cause comes first.
    fn is_natural_end(s: &mut Section) -> Option<bool> {
        if s.progress.phase != Phase::Running {
            return Some(false);
        }
        (s.threads.non_daemons == 0).then(|| {
            P::observe(Event::NoThreadLeft);
            true
        })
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
        panic!("{}", self.try_exit(status))
    }

    /// As [`exit`](Self::exit), but returns if the policy denies it.
    #[track_caller]
    #[must_use]
    pub fn try_exit(&self, status: i32) -> Denied {
        if let Err(denied) = self.check(Action::Exit) {
            return denied;
        }
        // `exit-never-returns`
        self.shut_down_or_stall(Cause::Exit(status), status, Some(Location::caller()));
        P::exit(End::Status(status))
    }

    /// Begins shutdown with `status` and returns, leaving the sequence to a new thread. If it has
    /// begun already, nothing changes. So this is safe in a hook and under any lock.
    pub fn request_exit(&self, status: i32) -> Result<(), RequestError> {
        self.check(Action::Exit)?;
        let (cause, runner) = (Cause::Exit(status), Identity::hidden::<P>("exit request"));
        let (runtime, me) = (self.clone(), runner.clone());
        let run_sequence = move || {
            P::act_as(&me, || {
                runtime.run_sequence(cause);
                P::exit(End::Status(status))
            })
        };
        let mut failure = None;
        // `request-never-blocks`: shutdown begins here, so a natural end cannot overtake it.
        let wakers = self.lock(|s| {
            if s.progress.phase != Phase::Running {
                return Ok(Wakers::default());
            }
            P::spawn("exit request", run_sequence).map_err(|error| failure = Some(error))?;
            s.finalizers.switched_on &= !cause.is_non_zero_exit();
            Ok::<_, ()>(Self::begin(s, cause, &runner))
        });
        wakers.unwrap_or_default().wake::<P>();
        failure.map_or(Ok(()), |error| Err(NoThread(error).into()))
    }

    /// Ends the process with `status` at once. Nothing runs, and nothing is flushed.
    ///
    /// # Panics
    ///
    /// If the policy denies it.
    #[track_caller]
    pub fn halt(&self, status: i32) -> ! {
        panic!("{}", self.try_halt(status))
    }

    /// As [`halt`](Self::halt), but returns if the policy denies it.
    #[must_use]
    pub fn try_halt(&self, status: i32) -> Denied {
        // `halt-is-immediate`
        self.check(Action::Exit).err().unwrap_or_else(|| P::halt(End::Status(status)))
    }

    /// Shuts down as `signal` asks, on the calling thread, or returns if another thread already
    /// does. The process's runtime calls this for real signals. Never call it in a signal handler.
    pub fn exit_by_signal(&self, signal: Signal) {
        // `signal-exits`: a thread of its own, and no word with the policy.
        let end = self.options().after_signal.end(signal);
        P::act_as(&Identity::hidden::<P>(signal.to_string()), || {
            _ = self.shut_down(Cause::Signal(signal), end).map(|()| P::exit(end));
        });
    }

    /// Runs the sequence for a process that something else is about to end, and returns. If
    /// shutdown has begun, it blocks as [`exit`](Self::exit) does. The process's runtime calls this
    /// from `atexit` (`process-exit-runs-hooks`).
    pub fn before_process_exit(&self) {
        self.shut_down_or_stall(Cause::ProcessExit, 0, None);
    }

    pub(crate) fn check(&self, action: Action) -> Result<(), Denied> {
        if self.options().denies(action) { Err(Denied) } else { Ok(()) }
    }

    /// `later-exit-stalls`
    fn shut_down_or_stall(&self, cause: Cause, status: i32, at: Option<Site>) {
        let me = P::current();
        me.note_exit(at);
        // Pinned, because under `atexit` the platform may no longer remember the thread.
        let Err((runner, in_hook)) = P::act_as(&me, || self.shut_down(cause, End::Status(status)))
        else {
            return;
        };
        if in_hook {
            P::warn(|| {
                let place = at.map(|at| format!(" at {at}")).unwrap_or_default();
                format!(
                    "hook {me:?} stalls in {cause}{place}: an exit waits for the shutdown under \
                     way, which waits for this hook. Return from the hook, or call request_exit \
                     or halt."
                )
            });
        }
        me.awaiting(Awaited::Sequence(runner), None, || P::stall())
    }

    /// Returns `Ok` when all that is left is to end the process.
    fn shut_down(&self, cause: Cause, end: End) -> Result<(), (Identity, bool)> {
        let me = P::current();
        match self.lock(|s| self.enter(s, cause, &me)) {
            Entry::Slots(first, wakers) => {
                wakers.wake::<P>();
                self.run_sequence(first);
            }
            Entry::Finalizers => self.run_finalizers(),
            Entry::Halt => P::halt(end),
            Entry::TooLate { runner, in_hook } => return Err((runner, in_hook)),
        }
        Ok(())
    }

    fn enter(&self, s: &mut Section, cause: Cause, me: &Identity) -> Entry {
        // `second-signal-halts`
        if matches!(cause, Cause::Signal(_))
            && mem::replace(&mut s.progress.next_signal_halts, self.options().second_signal_halts)
        {
            return Entry::Halt;
        }
        s.finalizers.switched_on &= !cause.is_non_zero_exit();
        // `sequence-runs-once`: only the first to get here finds nothing.
        let Some((first, runner)) = s.progress.first.clone() else {
            return Entry::Slots(cause, Self::begin(s, cause, me));
        };
        match s.progress.phase {
            // The runner calls out only to slot routines.
            Phase::Hooks if runner == *me => Entry::Slots(first, Wakers::default()),
            Phase::Finalizers if cause.is_non_zero_exit() => Entry::Halt,
            Phase::Finalizers if s.finalizers.thread.as_ref() == Some(me) => Entry::Finalizers,
            _ => {
                let in_hook = s.threads.alive.get(&me.id()).is_some_and(|entry| entry.hook);
                Entry::TooLate { runner, in_hook }
            }
        }
    }

    /// The one step in which shutdown begins, which also closes the registry (`closed-registry`).
    fn begin(s: &mut Section, cause: Cause, runner: &Identity) -> Wakers {
        s.progress.first = Some((cause, runner.clone()));
        P::observe(Event::Began(cause));
        Self::advance(s, Phase::Hooks);
        // `shutdown-visible`
        s.notify_all();
        mem::take(&mut s.wakers)
    }

    /// `phases-forward`
    pub(crate) fn advance(s: &mut Section, phase: Phase) {
        s.progress.phase = phase;
        P::observe(Event::Phase(phase));
    }
}
