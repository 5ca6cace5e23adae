//! Threads: start, join, interrupt and death.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::panic::Location;

use crate::identity::{Awaited, Name};
use crate::platform::{Event, Identity, Native, Platform};
use crate::runtime::{Section, catch};
use crate::{Cause, Group, Interrupted, NoThread, Phase, Runtime, StartError};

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

/// Where a thread is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ThreadState {
    /// It has not been started.
    New,
    /// It is running its code or its panic handler, or is inside an exit.
    Alive,
    /// It has ended.
    Finished,
}

#[derive(Default, Hash)]
pub(crate) struct Threads {
    pub alive: BTreeMap<u64, Alive>,
    /// How many of `alive` hold the natural end up.
    pub non_daemons: usize,
    /// The threads with an interrupt pending, unstarted ones included.
    pub interrupted: BTreeSet<u64>,
}

#[derive(Hash)]
pub(crate) struct Alive {
    pub identity: Identity,
    /// Someone joins it, so its death has to wake the waiters.
    joined: bool,
    /// The sequence waits for it.
    pub hook: bool,
}

impl Threads {
    pub fn admit(&mut self, thread: &Identity) {
        thread.mark_started();
        self.non_daemons += usize::from(!thread.is_daemon());
        let entry = Alive { identity: thread.clone(), joined: false, hook: false };
        self.alive.insert(thread.id(), entry);
    }

    pub fn state(&self, thread: &Identity) -> ThreadState {
        if self.alive.contains_key(&thread.id()) {
            ThreadState::Alive
        } else if thread.was_started() {
            ThreadState::Finished
        } else {
            ThreadState::New
        }
    }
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
        self.lock(|s| s.threads.alive.contains_key(&identity.id()))
            .then(|| Thread { runtime: self.clone(), identity })
    }

    /// Consumes the calling thread's interrupt, and says whether it had one.
    pub fn take_interrupt(&self) -> bool {
        let me = P::current().id();
        self.lock(|s| s.threads.interrupted.remove(&me))
    }

    /// Runs `body` as `thread`, which is alive, then its handler if need be. Says whether it
    /// panicked.
    pub(crate) fn run_body(&self, thread: &Identity, body: impl FnOnce()) -> bool {
        // `uncaught-ends-one-thread`
        catch::<P>(body).map(|payload| self.handle_panic(thread, payload)).is_some()
    }

    /// Carries `thread`, which was just admitted, to its death. Says whether hooks wait to start.
    pub(crate) fn carry(&self, thread: &Identity, cause: Option<Cause>) -> bool {
        P::act_as(thread, || {
            let body = thread.take_body().expect("a thread is admitted once");
            self.run_body(thread, || body(cause));
            self.die(thread)
        })
    }

    /// The last step of `thread`. Says whether hooks wait to start.
    pub(crate) fn die(&self, thread: &Identity) -> bool {
        let (handler, hooks_wait) = self.lock(|s| {
            let entry = s.threads.alive.remove(&thread.id()).expect("a thread dies once");
            s.threads.non_daemons -= usize::from(!thread.is_daemon());
            s.threads.interrupted.remove(&thread.id());
            s.hooks.running -= usize::from(entry.hook);
            P::observe(Event::Died(thread));
            let was_last = s.threads.non_daemons == 0 && s.progress.phase == Phase::Running;
            if entry.joined || was_last || (entry.hook && s.hooks.all_ended()) {
                s.notify_all();
            }
            (s.handlers.remove(thread), s.hooks.any_unstarted())
        });
        Self::discard(handler);
        hooks_wait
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
        let identity =
            Identity::new::<P>(self.name, self.daemon, self.group, Some(Box::new(|_| body())));
        Thread { runtime: self.runtime.clone(), identity }
    }

    /// Makes the thread and starts it.
    pub fn spawn(self, body: impl FnOnce() + Send + 'static) -> Result<Thread<P>, StartError> {
        let thread = self.build(body);
        thread.start().map(|()| thread)
    }
}

impl<P: Platform> Thread<P> {
    /// Starts the thread. That works once, and at any point of shutdown too.
    pub fn start(&self) -> Result<(), StartError> {
        let mut failure = None;
        let was_new = self.runtime.lock(|s| {
            // `start-once`
            if self.identity.was_started() {
                return None;
            }
            // `no-thread-loses-nothing`: creating and counting are one step, so a failure leaves
            // nothing to undo and the thread cannot die uncounted.
            let Self { runtime, identity } = self.clone();
            failure = P::spawn(self.name(), move || _ = runtime.carry(&identity, None)).err();
            if failure.is_none() {
                s.threads.admit(&self.identity);
                P::observe(Event::Started(&self.identity));
            }
            Some(failure.is_none())
        });
        was_new.ok_or(StartError::AlreadyStarted)?;
        failure.map_or(Ok(()), |error| Err(NoThread(error).into()))
    }

    /// Waits until the thread is not alive, or the caller is interrupted. For a thread that is
    /// unstarted or finished it returns at once, and leaves an interrupt pending (`join-waits`).
    #[track_caller]
    pub fn join(&self) -> Result<(), Interrupted> {
        let (me, target) = (P::current(), self.identity.id());
        let is_alive = |s: &mut Section| {
            s.threads.alive.get_mut(&target).map(|entry| entry.joined = true).is_some()
        };
        if !self.runtime.lock(is_alive) {
            return Ok(());
        }
        me.awaiting(Awaited::Thread(self.identity.clone()), Some(Location::caller()), || {
            self.runtime.wait(|s| {
                if s.threads.interrupted.remove(&me.id()) {
                    return Some(Err(Interrupted));
                }
                (!is_alive(s)).then_some(Ok(()))
            })
        })
    }

    /// Ends the thread's current or next [`join`](Self::join). An unstarted thread keeps the
    /// interrupt.
    pub fn interrupt(&self) {
        self.runtime.lock(|s| {
            if s.threads.state(&self.identity) != ThreadState::Finished {
                s.threads.interrupted.insert(self.identity.id());
                s.notify_all();
            }
        });
    }

    /// Where the thread is in its life.
    pub fn state(&self) -> ThreadState {
        self.runtime.lock(|s| s.threads.state(&self.identity))
    }

    /// Whether the thread has started and not yet ended.
    pub fn is_alive(&self) -> bool {
        self.runtime.lock(|s| s.threads.state(&self.identity) == ThreadState::Alive)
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
