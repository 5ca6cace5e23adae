//! What the core needs of whatever runs it. [`crate::platform`] says what it promises in return.

use std::any::Any;
use std::borrow::Cow;
use std::hash::Hash;
use std::io;
use std::ops::{Deref, DerefMut};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::cause::{Cause, End, Phase};
use crate::identity::{Identity, Kind};

/// Threads, monitors and the end of the process.
pub trait Platform: Sized + Send + Sync + 'static {
    /// This platform's monitor.
    type Monitor<T: Hash + Send + 'static>: Monitor<T>;

    /// Runs `body` on a new thread. It may be called inside a critical section.
    fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()>;

    /// Ends the process in order, with its output flushed.
    fn exit(end: End) -> !;

    /// Ends the process at once.
    fn halt(end: End) -> !;

    /// Blocks the calling thread for good.
    fn stall() -> !;

    /// Lets `duration` pass. In a model it may have passed at any later step.
    fn sleep(duration: Duration);

    /// As [`Monitor::wait`], but gives `None` once `limit` has passed. Every wait with a limit
    /// comes here, so that a model can make the time-out a choice.
    fn wait_for<T: Hash + Send + 'static, R: Hash>(
        monitor: &Self::Monitor<T>,
        limit: Duration,
        mut section: impl FnMut(&mut Locked<'_, T>) -> Option<R>,
    ) -> Option<R> {
        if let Some(result) = monitor.lock(&mut section) {
            return Some(result);
        }
        Self::sleep(limit);
        monitor.lock(section)
    }

    /// Waits for the hooks of a stage by calling `wait`, which takes a limit or none and says whether
    /// they have ended. Between calls the real platform looks at `runtime` for a hang to report.
    #[doc(hidden)]
    fn watch_hooks(_runtime: &dyn Any, mut wait: impl FnMut(Option<Duration>) -> bool) {
        wait(None);
    }

    /// Delays the calling thread for as long as `backlog`, which was `before` and only reads, keeps
    /// shrinking. A model tries every delay anyway.
    fn hang_back(_before: usize, _backlog: impl FnMut() -> usize) {}

    /// Any index below `count`, where the spec leaves the choice open. A model tries them all.
    fn pick(count: usize) -> usize;

    /// A number that no other call returns.
    fn fresh_id() -> u64;

    /// Who the calling thread is.
    fn current() -> Identity;

    /// The id of [`current`](Self::current), where that is quicker to find.
    fn current_id() -> u64 {
        Self::current().id()
    }

    /// Runs `body` with `thread` as the calling thread's identity.
    fn act_as<R>(thread: &Identity, body: impl FnOnce() -> R) -> R;

    /// Runs `last` once the thread-locals of the calling thread have been destroyed. Only a thread
    /// that [`spawn`](Self::spawn) made calls this, as the last thing in its last [`act_as`](Self::act_as).
    fn after_thread_locals(last: impl FnOnce() + 'static) {
        last();
    }

    /// Deletes a file or an empty folder, if it can.
    fn delete(path: &Path);

    /// Deletes a file, or a folder with all that is in it, if it can.
    fn delete_tree(path: &Path) {
        Self::delete(path);
    }

    /// Tells the operator, without waiting for any lock of the program's.
    fn warn(message: impl FnOnce() -> String);

    /// As [`warn`](Self::warn), but through the program's own `receiver`, which may block or panic.
    fn warn_through(_receiver: Arc<dyn Fn(&str) + Send + Sync>, message: impl FnOnce() -> String) {
        Self::warn(message);
    }

    /// Whether a [`Lock`](crate::platform::Lock) is taken and released through a monitor, where a
    /// model sees it. Otherwise it is a plain mutex, which is far quicker.
    fn locks_through_monitors() -> bool {
        true
    }

    /// Whether the handlers and interrupts of dropped threads and groups are thrown away. No program
    /// can tell but by its memory and by destructors, and it rests on reference counts, which a model
    /// cannot see.
    fn sweeps_dropped_handles() -> bool {
        false
    }

    /// Whether an empty system slot is made current in a step of its own. Only a late request for
    /// a slot can tell, so a model of a program with none may spare itself those steps.
    fn stops_at_empty_slots() -> bool {
        true
    }

    /// Runs `body`, of which the core remembers only the result. A model can then take paths that
    /// differ only inside it for one.
    fn summarised<R: Hash>(body: impl FnOnce() -> R) -> R {
        body()
    }

    /// Hears of an event as it happens, possibly inside a critical section.
    fn observe(_event: Event<'_>) {}

    /// Hears that the program is about to use `what`, which the real platform refuses in a model.
    #[doc(hidden)]
    fn before_use(_what: &'static str) {}
}

/// Operating-system threads and parking_lot's locks.
// It is only named here, as the default platform of the core's types. `process` implements it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Native;

impl Identity {
    /// An identity for a thread that no runtime counts: a hidden one, or one made elsewhere.
    pub fn hidden<P: Platform>(name: impl Into<Cow<'static, str>>) -> Self {
        Self::new(P::fresh_id(), name.into(), Kind::NonDaemon, None, None)
    }
}

/// A lock and a condition variable around some data.
pub trait Monitor<T>: Send + Sync {
    /// Wraps `data`.
    fn new(data: T) -> Self;

    /// Runs `section` under the lock, as one atomic step.
    fn lock<R: Hash>(&self, section: impl FnOnce(&mut Locked<'_, T>) -> R) -> R;

    /// Runs `section` under the lock, now and after each notification, until it gives a result.
    fn wait<R: Hash>(&self, section: impl FnMut(&mut Locked<'_, T>) -> Option<R>) -> R;
}

/// A monitor's data, inside a critical section.
#[derive(Debug)]
pub struct Locked<'a, T> {
    data: &'a mut T,
    notified: bool,
}

impl<'a, T> Locked<'a, T> {
    /// For a monitor: runs `section` on `data`, and says whether it asked to wake the waiters.
    pub fn run<R>(data: &'a mut T, section: impl FnOnce(&mut Self) -> R) -> (R, bool) {
        let mut locked = Self { data, notified: false };
        (section(&mut locked), locked.notified)
    }

    /// Wakes every waiter when the section ends.
    pub fn notify_all(&mut self) {
        self.notified = true;
    }
}

impl<T> Deref for Locked<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.data
    }
}

impl<T> DerefMut for Locked<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.data
    }
}

/// Something that the core did, on the calling thread.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A hook was accepted.
    HookAdded(&'a Identity),
    /// A hook was removed.
    HookRemoved(&'a Identity),
    /// A thread was started by hand.
    Started(&'a Identity),
    /// Shutdown started a hook.
    HookStarted(&'a Identity),
    /// The calling thread is a hook, and has returned this error.
    HookFailed(&'a str),
    /// The limit of its stage has passed, and shutdown goes on without this hook.
    HookLeftBehind(&'a Identity),
    /// The calling thread is in an exit, from which it will not return.
    Exiting,
    /// A thread died.
    Died(&'a Identity),
    /// The natural end saw no non-daemon thread alive.
    NoThreadLeft,
    /// Shutdown began.
    Began(Cause),
    /// The phase changed.
    Phase(Phase),
    /// A system slot became the current one.
    Slot(u8),
    /// A late request for a slot is about to be made.
    LateSlot,
    /// A panic with this payload was caught.
    Panicked(&'a (dyn Any + Send)),
    /// The [`Lock`](crate::platform::Lock) of this name was taken.
    Locked(&'a str),
    /// The [`Lock`](crate::platform::Lock) of this name was released.
    Unlocked(&'a str),
    /// Shutdown has begun, and a deadline's thread is about to sleep until its limit.
    DeadlineArmed,
}
