//! A mutex that dumps, deadlines and models can see into.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::identity::{Awaited, Name, Site};
use crate::platform::{Event, Identity, Monitor, Native, Platform};

/// A named mutex for state that hooks share with other threads.
///
/// A [deadline](crate::Runtime::set_deadline) or a [dump](crate::Runtime::dump) says who waits for
/// it and who took it where, and `curfew-sim` explores every order in which it can be taken. That
/// makes it slower than a plain mutex. It is not re-entrant, and a panic does not poison it.
pub struct Lock<T, P: Platform> {
    gate: P::Monitor<Gate>,
    /// Only ever locked by whoever holds the gate.
    value: Mutex<T>,
    note: Arc<LockNote>,
}

/// Holds a [`Lock`] until it is dropped.
#[must_use = "the lock is released when this is dropped"]
pub struct LockGuard<'a, T, P: Platform = Native> {
    // Fields drop in this order, so the value is free before the gate opens.
    value: MutexGuard<'a, T>,
    turn: Turn<'a, T, P>,
}

#[derive(Hash)]
struct Gate {
    held: bool,
    /// Stands for the value, which need not be hashable. It changes whenever the value may have.
    version: u64,
}

struct Turn<'a, T, P: Platform> {
    lock: &'a Lock<T, P>,
    /// The version that the holder found.
    version: u64,
    /// The holder only tested the value, so nobody need look at it again.
    only_looked: bool,
}

/// What reports say about a lock.
pub(crate) struct LockNote {
    pub name: Name,
    pub holder: Mutex<Option<(Identity, Site)>>,
}

impl<T, P: Platform> Lock<T, P> {
    /// Wraps `value`.
    pub fn new(name: impl Into<Cow<'static, str>>, value: T) -> Self {
        P::before_use("a real `curfew::Lock`");
        Self {
            gate: Monitor::new(Gate { held: false, version: 0 }),
            value: Mutex::new(value),
            note: Arc::new(LockNote { name: name.into(), holder: Mutex::new(None) }),
        }
    }

    /// Waits for the lock and takes it.
    #[track_caller]
    pub fn lock(&self) -> LockGuard<'_, T, P> {
        self.lock_when(|_| true)
    }

    /// Takes the lock once `ready` holds for its value, as one would with a condition variable.
    #[track_caller]
    pub fn lock_when(&self, mut ready: impl FnMut(&T) -> bool) -> LockGuard<'_, T, P> {
        P::before_use("a real `curfew::Lock`");
        let mut stale = None;
        loop {
            let mut guard = self.take(stale, Location::caller());
            if ready(&guard) {
                P::observe(Event::Locked(&self.note.name));
                guard.turn.only_looked = false;
                return guard;
            }
            stale = Some(guard.turn.version);
        }
    }

    /// Takes the lock when it is free and its version is not `stale`.
    fn take(&self, stale: Option<u64>, at: Site) -> LockGuard<'_, T, P> {
        let (me, note) = (P::current(), Arc::clone(&self.note));
        let awaited = if stale.is_some() { Awaited::LockChange(note) } else { Awaited::Lock(note) };
        let version = me.awaiting(awaited, Some(at), || {
            self.gate.wait(|gate| {
                let is_open = !gate.held && stale != Some(gate.version);
                gate.held |= is_open;
                is_open.then_some(gate.version)
            })
        });
        *self.note.holder.lock() = Some((me, at));
        LockGuard {
            value: self.value.lock(),
            turn: Turn { lock: self, version, only_looked: true },
        }
    }
}

impl<T, P: Platform> Drop for Turn<'_, T, P> {
    fn drop(&mut self) {
        let version = if self.only_looked { self.version } else { P::fresh_id() };
        self.lock.gate.lock(|gate| {
            **gate = Gate { held: false, version };
            *self.lock.note.holder.lock() = None;
            if !self.only_looked {
                P::observe(Event::Unlocked(&self.lock.note.name));
            }
            gate.notify_all();
        });
    }
}

impl<T, P: Platform> Deref for LockGuard<'_, T, P> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T, P: Platform> DerefMut for LockGuard<'_, T, P> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

impl<T, P: Platform> fmt::Debug for Lock<T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Lock").field(&self.note.name).finish()
    }
}

impl<T: fmt::Debug, P: Platform> fmt::Debug for LockGuard<'_, T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}
