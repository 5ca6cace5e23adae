//! std's condition variable.

use std::fmt;
use std::panic::Location;
use std::sync::{LockResult, PoisonError};
use std::time::Duration;

use super::mutex::{MutexGuard, unless_poisoned};
use crate::raw::condvar::{RawCondvar, Spurious};

/// Like [`std::sync::Condvar`]. A wait may end spuriously, but need not, so that hides no hang.
pub struct Condvar(RawCondvar);

/// Like [`std::sync::WaitTimeoutResult`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitTimeoutResult(pub(crate) bool);

impl WaitTimeoutResult {
    /// Whether the wait ended because its time was up.
    #[must_use]
    pub fn timed_out(&self) -> bool {
        self.0
    }
}

impl Condvar {
    /// One that nobody waits on.
    #[track_caller]
    #[must_use]
    pub const fn new() -> Self {
        Self(RawCondvar::new())
    }

    /// Releases the lock, waits for a notification, and takes the lock again.
    #[track_caller]
    pub fn wait<'a, T>(&self, mut guard: MutexGuard<'a, T>) -> LockResult<MutexGuard<'a, T>> {
        self.0.wait(&mut guard.0, None, Spurious::Possible, Location::caller());
        let is_poisoned = guard.0.is_poisoned;
        unless_poisoned(guard, is_poisoned)
    }

    /// Waits for as long as `condition` holds.
    #[track_caller]
    pub fn wait_while<'a, T, F>(
        &self,
        mut guard: MutexGuard<'a, T>,
        mut condition: F,
    ) -> LockResult<MutexGuard<'a, T>>
    where
        F: FnMut(&mut T) -> bool,
    {
        while condition(&mut guard) {
            guard = self.wait(guard)?;
        }
        Ok(guard)
    }

    /// As [`wait`](Self::wait), but the time may be up at any point before the notification.
    #[track_caller]
    pub fn wait_timeout<'a, T>(
        &self,
        mut guard: MutexGuard<'a, T>,
        dur: Duration,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        let timed_out =
            self.0.wait(&mut guard.0, Some(dur), Spurious::Possible, Location::caller());
        let is_poisoned = guard.0.is_poisoned;
        unless_poisoned((guard, WaitTimeoutResult(timed_out)), is_poisoned)
    }

    /// As [`wait_timeout`](Self::wait_timeout), but it gives `false` if the time was up.
    #[deprecated = "use `wait_timeout`"]
    #[track_caller]
    pub fn wait_timeout_ms<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        ms: u32,
    ) -> LockResult<(MutexGuard<'a, T>, bool)> {
        let woken = self.wait_timeout(guard, Duration::from_millis(ms.into()));
        let is_poisoned = woken.is_err();
        let (guard, result) = woken.unwrap_or_else(PoisonError::into_inner);
        unless_poisoned((guard, !result.timed_out()), is_poisoned)
    }

    /// Waits for as long as `condition` holds, or until the time is up.
    #[track_caller]
    pub fn wait_timeout_while<'a, T, F>(
        &self,
        mut guard: MutexGuard<'a, T>,
        dur: Duration,
        mut condition: F,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)>
    where
        F: FnMut(&mut T) -> bool,
    {
        let mut result = WaitTimeoutResult(false);
        while condition(&mut guard) {
            if result.timed_out() {
                return Ok((guard, result));
            }
            (guard, result) = self.wait_timeout(guard, dur)?;
        }
        Ok((guard, WaitTimeoutResult(false)))
    }

    /// Wakes one waiter, which may be any.
    #[track_caller]
    pub fn notify_one(&self) {
        self.0.notify_one(drop);
    }

    /// Wakes every waiter.
    #[track_caller]
    pub fn notify_all(&self) {
        self.0.notify_all(drop);
    }
}

impl Default for Condvar {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Condvar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Condvar").finish_non_exhaustive()
    }
}
