//! The seam between the core and whatever runs it: real threads, or a model checker.
//!
//! Programs need nothing from here but, to be generic, the [`Platform`] bound.
//!
//! A model checker can take the core's state for the hash of every monitor's data and of every
//! value that a monitor has returned to each thread. The core keeps two promises to make that so:
//! a thread learns nothing in a critical section but what the section returns, and a thread that
//! [`Platform::spawn`] made remembers, outside [`Platform::act_as`], only its last such result.

use std::any::Any;
use std::hash::Hash;
use std::io;
use std::ops::{Deref, DerefMut};
use std::path::Path;
use std::time::Duration;

pub use crate::extras::lock::Lock;
pub use crate::identity::{Identity, Wait};
pub use crate::process::native::{Native, NativeMonitor};
#[doc(hidden)]
pub use crate::process::refusal::refuse_real_use;
use crate::{Cause, Phase, Signal};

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

    /// Delays the calling thread for as long as `backlog`, which was `before` and only reads, keeps
    /// shrinking. A model tries every delay anyway.
    fn hang_back(_before: usize, _backlog: impl FnMut() -> usize) {}

    /// Any index below `count`, where the spec leaves the choice open. A model tries them all.
    fn pick(count: usize) -> usize;

    /// A number that no other call returns.
    fn fresh_id() -> u64;

    /// Who the calling thread is.
    fn current() -> Identity;

    /// Runs `body` with `thread` as the calling thread's identity.
    fn act_as<R>(thread: &Identity, body: impl FnOnce() -> R) -> R;

    /// Deletes a file or an empty folder, if it can.
    fn delete(path: &Path);

    /// Tells the operator, without waiting for any lock of the program's.
    fn warn(message: impl FnOnce() -> String);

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

/// How a process ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum End {
    /// With a status, of which the parent sees the low 8 bits (`exit-status`).
    Status(i32),
    /// By a signal's default action.
    Killed(Signal),
}

/// What the process's runtime does when a signal arrives.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reaction {
    /// It begins shutdown.
    ShutDown,
    /// It writes a dump, and the program goes on.
    Dump,
    /// Nothing, so the signal has its default action.
    Default,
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
    /// The [`Lock`] of this name was taken.
    Locked(&'a str),
    /// The [`Lock`] of this name was released.
    Unlocked(&'a str),
    /// Shutdown has begun, and a deadline's thread is about to sleep until its limit.
    DeadlineArmed,
}
