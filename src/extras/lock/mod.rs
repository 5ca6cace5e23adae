//! A mutex that dumps, deadlines and models can see into.
//!
//! On real threads it is parking_lot's mutex, with a note of the holder. In a model a gate stands in
//! front of the mutex, and does all the waiting.

mod gate;
mod note;

use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use self::gate::Gate;
use self::note::Note;
use crate::identity::{Awaited, DescribedLock, Site};
use crate::seam::{Event, Native, Platform};

const REAL_LOCK: &str = "a real `curfew::Lock`";

/// A named mutex for state that hooks share with other threads.
///
/// A [deadline](crate::Runtime::set_deadline) or a [dump](crate::Runtime::dump) says who waits for
/// it and who took it where, and `curfew-sim` explores every order in which it can be taken. It is
/// not re-entrant, and a panic does not poison it.
pub struct Lock<T, P: Platform> {
    value: Mutex<T>,
    gate: Gate<P>,
    /// A real thread waits at the gate for a change. Only the holder of `value` touches this.
    is_watched: AtomicBool,
    note: Arc<Note>,
}

/// Holds a [`Lock`] until it is dropped.
#[must_use = "the lock is released when this is dropped"]
pub struct LockGuard<'a, T, P: Platform = Native> {
    lock: &'a Lock<T, P>,
    /// It is `None` only while the guard is dropped.
    value: Option<MutexGuard<'a, T>>,
    /// The holder has only tested the value, at this version, so nobody need look at it again.
    only_looked_at: Option<u64>,
}

impl<T, P: Platform> Lock<T, P> {
    /// Wraps `value`.
    pub fn new(name: impl Into<Cow<'static, str>>, value: T) -> Self {
        P::before_use(REAL_LOCK);
        Self {
            value: Mutex::new(value),
            gate: Gate::new(),
            is_watched: AtomicBool::new(false),
            note: Arc::new(Note::new(name.into())),
        }
    }

    /// Waits for the lock and takes it.
    #[track_caller]
    // Out of line, the guard is returned through memory, which doubles the cost.
    #[inline(always)]
    pub fn lock(&self) -> LockGuard<'_, T, P> {
        P::before_use(REAL_LOCK);
        if !P::locks_through_monitors()
            && let Some(value) = self.value.try_lock()
        {
            P::observe(Event::Locked(self.note.name()));
            return self.hold(value, Location::caller());
        }
        self.lock_when(|_| true)
    }

    /// Takes the lock once `ready` holds for its value, as one would with a condition variable.
    #[track_caller]
    pub fn lock_when(&self, ready: impl FnMut(&T) -> bool) -> LockGuard<'_, T, P> {
        self.take(None, ready).expect("a wait with no limit does not time out")
    }

    /// As [`lock`](Self::lock), but gives `None` once `limit` has passed.
    #[track_caller]
    pub fn lock_timeout(&self, limit: Duration) -> Option<LockGuard<'_, T, P>> {
        self.take(Some(limit), |_| true)
    }

    /// As [`lock_when`](Self::lock_when), but gives `None` once `limit` has passed.
    #[track_caller]
    pub fn lock_when_timeout(
        &self,
        limit: Duration,
        ready: impl FnMut(&T) -> bool,
    ) -> Option<LockGuard<'_, T, P>> {
        self.take(Some(limit), ready)
    }

    #[track_caller]
    fn take(
        &self,
        limit: Option<Duration>,
        ready: impl FnMut(&T) -> bool,
    ) -> Option<LockGuard<'_, T, P>> {
        P::before_use(REAL_LOCK);
        let mut guard = if P::locks_through_monitors() {
            self.take_through_gate(Location::caller(), limit, ready)?
        } else {
            self.take_directly(Location::caller(), limit, ready)?
        };
        P::observe(Event::Locked(self.note.name()));
        guard.only_looked_at = None;
        Some(guard)
    }

    fn take_through_gate(
        &self,
        at: Site,
        limit: Option<Duration>,
        mut ready: impl FnMut(&T) -> bool,
    ) -> Option<LockGuard<'_, T, P>> {
        let mut stale = None;
        loop {
            let (me, note) = (P::current(), self.note.clone());
            let awaited =
                if stale.is_some() { Awaited::LockChange(note) } else { Awaited::Lock(note) };
            let waiting = me.awaiting(awaited, Some(at), limit);
            let version = self.gate.take(stale, limit)?;
            drop(waiting);
            self.note.taken(me.id(), at, || me);
            let value = Some(self.value.lock());
            let guard = LockGuard { lock: self, value, only_looked_at: Some(version) };
            if ready(&guard) {
                return Some(guard);
            }
            stale = Some(version);
        }
    }

    fn take_directly(
        &self,
        at: Site,
        limit: Option<Duration>,
        mut ready: impl FnMut(&T) -> bool,
    ) -> Option<LockGuard<'_, T, P>> {
        // A limit beyond the clock's range is none.
        let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
        loop {
            let value = match self.value.try_lock() {
                Some(value) => value,
                None => self.wait_for_holder(at, deadline)?,
            };
            let mut guard = self.hold(value, at);
            if ready(&guard) {
                return Some(guard);
            }
            let stale = self.gate.version();
            guard.only_looked_at = Some(stale);
            self.is_watched.store(true, Ordering::Relaxed);
            drop(guard);
            self.wait_for_change(stale, at, deadline)?;
        }
    }

    #[inline(always)]
    fn hold<'a>(&'a self, value: MutexGuard<'a, T>, at: Site) -> LockGuard<'a, T, P> {
        self.note.taken(P::current_id(), at, P::current);
        LockGuard { lock: self, value: Some(value), only_looked_at: None }
    }

    fn wait_for_holder(&self, at: Site, deadline: Option<Instant>) -> Option<MutexGuard<'_, T>> {
        let (me, left) = (P::current(), deadline.map(time_until));
        let _waiting = me.awaiting(Awaited::Lock(self.note.clone()), Some(at), left);
        match left {
            None => Some(self.value.lock()),
            Some(left) => self.value.try_lock_for(left),
        }
    }

    fn wait_for_change(&self, stale: u64, at: Site, deadline: Option<Instant>) -> Option<()> {
        let (me, left) = (P::current(), deadline.map(time_until));
        // Or a stream of changes that do not help could keep the caller past its limit.
        if left == Some(Duration::ZERO) {
            return None;
        }
        let _waiting = me.awaiting(Awaited::LockChange(self.note.clone()), Some(at), left);
        self.gate.wait_for_change(stale, left)
    }

    #[cold]
    fn announce_change(&self) {
        self.is_watched.store(false, Ordering::Relaxed);
        self.gate.open(P::fresh_id(), || {});
    }
}

fn time_until(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now())
}

impl<T, P: Platform> Drop for LockGuard<'_, T, P> {
    #[inline]
    fn drop(&mut self) {
        let (lock, may_have_changed) = (self.lock, self.only_looked_at.is_none());
        let note_release = || {
            lock.note.released();
            if may_have_changed {
                P::observe(Event::Unlocked(lock.note.name()));
            }
        };
        if P::locks_through_monitors() {
            // The value is free before the gate opens.
            self.value = None;
            lock.gate.open(self.only_looked_at.unwrap_or_else(P::fresh_id), note_release);
        } else {
            note_release();
            if may_have_changed && lock.is_watched.load(Ordering::Relaxed) {
                lock.announce_change();
            }
        }
    }
}

impl<T, P: Platform> Deref for LockGuard<'_, T, P> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect("the guard has not been dropped")
    }
}

impl<T, P: Platform> DerefMut for LockGuard<'_, T, P> {
    fn deref_mut(&mut self) -> &mut T {
        self.value.as_mut().expect("the guard has not been dropped")
    }
}

impl<T, P: Platform> fmt::Debug for Lock<T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Lock").field(&self.note.name()).finish()
    }
}

impl<T: fmt::Debug, P: Platform> fmt::Debug for LockGuard<'_, T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}
