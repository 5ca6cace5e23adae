//! Threads: start, join, interrupt and death.

use std::borrow::Cow;
use std::fmt;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

use crate::error::{Interrupted, JoinTimeoutError, NoThread, StartError};
use crate::group::Group;
use crate::identity::{Awaited, Body, Identity, Kind, Name};
use crate::panic::{Panic, catch, discard};
use crate::runtime::Runtime;
use crate::seam::{Event, Native, Platform};
use crate::state::threads::ThreadState;
use crate::state::{Handler, Section};

/// A thread that its runtime counts. Clones are handles to the same thread, and dropping them
/// does nothing to it.
pub struct Thread<P: Platform = Native> {
    pub(crate) runtime: Runtime<P>,
    pub(crate) identity: Identity,
}

/// A thread that is yet to be made, from [`Runtime::thread`].
#[must_use]
pub struct ThreadBuilder<'a, P: Platform = Native> {
    runtime: &'a Runtime<P>,
    name: Name,
    daemon: bool,
    group: Option<Group>,
}

/// What came of trying to start a thread.
#[derive(PartialEq, Hash)]
enum Start {
    Started,
    StartedBefore,
    NoThread,
}

impl<P: Platform> Runtime<P> {
    /// Begins to make a thread, with the daemon status and group of the calling thread.
    pub fn thread(&self, name: impl Into<Cow<'static, str>>) -> ThreadBuilder<'_, P> {
        Self::before_use();
        // `start-once`: these come from the thread that constructs, not the one that starts.
        let parent = P::current();
        let (daemon, group) = (parent.is_daemon(), parent.group().cloned());
        ThreadBuilder { runtime: self, name: name.into(), daemon, group }
    }

    /// Makes a thread and starts it.
    pub fn spawn(
        &self,
        name: impl Into<Cow<'static, str>>,
        body: impl FnOnce() + Send + 'static,
    ) -> Result<Thread<P>, StartError> {
        self.thread(name).spawn(body)
    }

    /// The calling thread, if it is one of this runtime's.
    pub fn current(&self) -> Option<Thread<P>> {
        let identity = P::current();
        let is_ours = self.lock(|s| s.threads.is_alive(&identity));
        is_ours.then(|| Thread { runtime: self.clone(), identity })
    }

    /// Consumes the calling thread's interrupt, and says whether it had one.
    pub fn take_interrupt(&self) -> bool {
        let me = P::current();
        self.lock(|s| s.threads.take_interrupt(&me))
    }

    /// Runs `body` as `thread`, which is alive, then its handler if need be. Says whether it
    /// panicked.
    pub(crate) fn run_body(&self, thread: &Identity, body: impl FnOnce()) -> bool {
        // `uncaught-ends-one-thread`
        let Err(payload) = catch::<P, ()>(body) else { return false };
        self.handle_panic(Panic { thread: thread.clone(), payload });
        true
    }

    /// Carries `thread`, which was started by hand, to its death.
    fn carry(self, thread: Identity) {
        P::act_as(&thread.clone(), || {
            let body = thread.take_body();
            let panicked = self.run_body(&thread, || _ = body(None));
            // As with the standard library's threads, a join waits for those destructors.
            P::after_thread_locals(move || _ = self.die(&thread, panicked));
        });
    }

    /// The last step of `thread`. Says whether hooks wait to start.
    pub(crate) fn die(&self, thread: &Identity, has_failed: bool) -> bool {
        let failure = if has_failed { self.status_for_failed_hook(thread) } else { None };
        let (handler, hooks_wait) = self.lock(|s| {
            let entry = s.threads.dismiss(thread);
            if entry.hook {
                s.hooks.running -= 1;
                if let Some(status) = failure {
                    s.progress.fail(status);
                }
            }
            P::observe(Event::Died(thread));
            let was_last = s.threads.non_daemons == 0 && !s.progress.has_begun();
            let was_last_hook = entry.hook && s.hooks.all_ended();
            if entry.joined || was_last || was_last_hook {
                s.notify_all();
            }
            (s.handlers.remove(thread.id()), s.hooks.any_unstarted())
        });
        discard::<P, _>(handler);
        hooks_wait
    }

    fn status_for_failed_hook(&self, hook: &Identity) -> Option<i32> {
        if hook.is_fallible_hook() {
            Some(self.options().failure_status())
        } else {
            self.options().hook_failure_status
        }
    }
}

impl<P: Platform> ThreadBuilder<'_, P> {
    /// A daemon thread does not hold the natural end up.
    pub fn daemon(mut self, daemon: bool) -> Self {
        self.daemon = daemon;
        self
    }

    /// Puts the thread in `group`, whose handler then hears of its panic.
    pub fn group(mut self, group: &Group) -> Self {
        self.group = Some(group.clone());
        self
    }

    /// Makes the thread without starting it.
    pub fn build(self, body: impl FnOnce() + Send + 'static) -> Thread<P> {
        let kind = if self.daemon { Kind::Daemon } else { Kind::NonDaemon };
        let body: Body = Box::new(|_cause| {
            body();
            Ok(())
        });
        let identity = Identity::new(P::fresh_id(), self.name, kind, self.group, Some(body));
        Thread { runtime: self.runtime.clone(), identity }
    }

    /// Makes the thread and starts it.
    pub fn spawn(self, body: impl FnOnce() + Send + 'static) -> Result<Thread<P>, StartError> {
        let thread = self.build(body);
        thread.start()?;
        Ok(thread)
    }
}

impl<P: Platform> Thread<P> {
    /// Starts the thread. That works once, and at any point of shutdown too.
    pub fn start(&self) -> Result<(), StartError> {
        let mut spawned = Ok(());
        let start = self.runtime.lock(|s| {
            // `start-once`
            if self.identity.was_started() {
                return Start::StartedBefore;
            }
            // `no-thread-loses-nothing`: creating and counting are one step, so a failure leaves
            // nothing to undo and the thread cannot die uncounted.
            let Self { runtime, identity } = self.clone();
            spawned = P::spawn(self.name(), move || runtime.carry(identity));
            if spawned.is_err() {
                return Start::NoThread;
            }
            s.threads.admit(&self.identity);
            P::observe(Event::Started(&self.identity));
            Start::Started
        });
        if start == Start::StartedBefore {
            return Err(StartError::AlreadyStarted);
        }
        spawned.map_err(NoThread)?;
        Ok(())
    }

    /// Waits until the thread is not alive, or the caller is interrupted. For a thread that is
    /// unstarted or finished it returns at once, and leaves an interrupt pending (`join-waits`).
    #[track_caller]
    pub fn join(&self) -> Result<(), Interrupted> {
        self.join_within(None).map_err(|_| Interrupted)
    }

    /// As [`join`](Self::join), but waits at most `limit` (`timed-wait`).
    #[track_caller]
    pub fn join_timeout(&self, limit: Duration) -> Result<(), JoinTimeoutError> {
        self.join_within(Some(limit))
    }

    #[track_caller]
    fn join_within(&self, limit: Option<Duration>) -> Result<(), JoinTimeoutError> {
        let me = P::current();
        if !self.runtime.lock(|s| self.ask_to_be_woken(s)) {
            return Ok(());
        }
        let awaited = Awaited::Thread(self.identity.clone());
        let _waiting = me.awaiting(awaited, Some(Location::caller()), limit);
        let result = self.runtime.wait_within(limit, |s| {
            if s.threads.take_interrupt(&me) {
                return Some(Err(JoinTimeoutError::Interrupted));
            }
            if s.threads.is_alive(&self.identity) { None } else { Some(Ok(())) }
        });
        result.unwrap_or(Err(JoinTimeoutError::TimedOut))
    }

    /// Has the thread's death wake the waiters. Says whether it is alive.
    fn ask_to_be_woken(&self, s: &mut Section) -> bool {
        let Some(entry) = s.threads.alive.get_mut(&self.identity.id()) else { return false };
        entry.joined = true;
        true
    }

    /// Ends the thread's current or next [`join`](Self::join). An unstarted thread keeps the
    /// interrupt.
    pub fn interrupt(&self) {
        self.runtime.lock(|s| {
            if s.threads.state(&self.identity) != ThreadState::Finished {
                s.threads.interrupted.insert::<P>(
                    self.identity.id(),
                    self.identity.downgrade(),
                    (),
                );
                s.notify_all();
            }
        });
    }

    /// Sets the handler that is first to hear if this thread panics.
    pub fn set_handler(&self, handler: impl Fn(&Panic) + Send + Sync + 'static) {
        let handler = Handler::new::<P>(Arc::new(handler));
        let displaced = self.runtime.lock(|s| {
            if s.threads.state(&self.identity) == ThreadState::Finished {
                return vec![handler];
            }
            s.handlers.insert::<P>(self.identity.id(), self.identity.downgrade(), handler)
        });
        discard::<P, _>(displaced);
    }

    /// Where the thread is in its life.
    pub fn state(&self) -> ThreadState {
        self.runtime.lock(|s| s.threads.state(&self.identity))
    }

    /// Whether the thread has started and not yet ended.
    pub fn is_alive(&self) -> bool {
        self.runtime.lock(|s| s.threads.is_alive(&self.identity))
    }

    /// Whether the natural end goes ahead without this thread.
    pub fn is_daemon(&self) -> bool {
        self.identity.is_daemon()
    }

    /// The thread's name.
    pub fn name(&self) -> &str {
        self.identity.name()
    }

    /// The thread's group.
    pub fn group(&self) -> Option<&Group> {
        self.identity.group()
    }
}

impl<P: Platform> Clone for Thread<P> {
    fn clone(&self) -> Self {
        Self { runtime: self.runtime.clone(), identity: self.identity.clone() }
    }
}

impl<P: Platform> fmt::Debug for Thread<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Thread").field(&self.identity).finish()
    }
}
