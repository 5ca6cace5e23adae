//! std's mutex.

use std::panic::Location;
use std::sync::{LockResult, PoisonError, TryLockError, TryLockResult};

use crate::raw::lock::{Access, Held, RawLock, guard, lock_traits};

/// Like [`std::sync::Mutex`].
pub struct Mutex<T: ?Sized>(RawLock<T>);

/// Like [`std::sync::MutexGuard`].
#[must_use = "the lock is released when this is dropped"]
pub struct MutexGuard<'a, T: ?Sized>(pub(super) Held<'a, T>);

guard!(mut MutexGuard);
lock_traits!(Mutex);

pub(super) fn unless_poisoned<V>(value: V, is_poisoned: bool) -> LockResult<V> {
    if is_poisoned { Err(PoisonError::new(value)) } else { Ok(value) }
}

/// Makes a guard of `held`, which is an error if the lock is poisoned.
pub(super) fn guarded<'a, T: ?Sized, G>(
    held: Held<'a, T>,
    wrap: fn(Held<'a, T>) -> G,
) -> LockResult<G> {
    let is_poisoned = held.is_poisoned;
    unless_poisoned(wrap(held), is_poisoned)
}

impl<T> Mutex<T> {
    /// An unlocked mutex.
    #[track_caller]
    pub const fn new(value: T) -> Self {
        Self(RawLock::new("Mutex", value))
    }

    /// Gives the value up.
    #[track_caller]
    pub fn into_inner(self) -> LockResult<T> {
        let (value, is_poisoned) = self.0.into_inner();
        unless_poisoned(value, is_poisoned)
    }
}

impl<T: ?Sized> Mutex<T> {
    /// Waits for the lock and takes it.
    #[track_caller]
    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        guarded(self.0.lock(Access::Sole, Location::caller()), MutexGuard)
    }

    /// Takes the lock if it is free.
    #[track_caller]
    pub fn try_lock(&self) -> TryLockResult<MutexGuard<'_, T>> {
        let held = self.0.try_lock(Access::Sole, Location::caller());
        Ok(guarded(held.ok_or(TryLockError::WouldBlock)?, MutexGuard)?)
    }

    /// Whether a thread has panicked while it held the lock.
    #[track_caller]
    pub fn is_poisoned(&self) -> bool {
        self.0.is_poisoned()
    }

    /// Forgets any such panic.
    #[track_caller]
    pub fn clear_poison(&self) {
        self.0.clear_poison();
    }

    /// The value, for the only owner.
    #[track_caller]
    pub fn get_mut(&mut self) -> LockResult<&mut T> {
        let (value, is_poisoned) = self.0.get_mut();
        unless_poisoned(value, is_poisoned)
    }
}
