//! std's reader-writer lock.
#![allow(unsafe_code)]

use std::panic::Location;
use std::sync::{LockResult, TryLockError, TryLockResult};

use super::mutex::{guarded, unless_poisoned};
use crate::raw::lock::{Access, Held, RawLock, guard, lock_traits};

/// Like [`std::sync::RwLock`]. A waiting writer keeps new readers out, as on Linux.
pub struct RwLock<T: ?Sized>(RawLock<T>);

// SAFETY: readers share the value, so it has to be `Sync` as well. This replaces the automatic
// implementation, which would ask for less.
unsafe impl<T: ?Sized + Send + Sync> Sync for RwLock<T> {}

/// Like [`std::sync::RwLockReadGuard`].
#[must_use = "the lock is released when this is dropped"]
pub struct RwLockReadGuard<'a, T: ?Sized>(Held<'a, T>);

/// Like [`std::sync::RwLockWriteGuard`].
#[must_use = "the lock is released when this is dropped"]
pub struct RwLockWriteGuard<'a, T: ?Sized>(Held<'a, T>);

guard!(RwLockReadGuard);
guard!(mut RwLockWriteGuard);
lock_traits!(RwLock);

impl<T> RwLock<T> {
    /// An unlocked lock.
    #[track_caller]
    pub const fn new(value: T) -> Self {
        Self(RawLock::new("RwLock", value))
    }

    /// Gives the value up.
    #[track_caller]
    pub fn into_inner(self) -> LockResult<T> {
        let (value, is_poisoned) = self.0.into_inner();
        unless_poisoned(value, is_poisoned)
    }
}

impl<T: ?Sized> RwLock<T> {
    /// Waits for shared access.
    #[track_caller]
    pub fn read(&self) -> LockResult<RwLockReadGuard<'_, T>> {
        guarded(self.0.lock(Access::Read, Location::caller()), RwLockReadGuard)
    }

    /// Takes shared access if that needs no wait.
    #[track_caller]
    pub fn try_read(&self) -> TryLockResult<RwLockReadGuard<'_, T>> {
        let held = self.0.try_lock(Access::Read, Location::caller());
        Ok(guarded(held.ok_or(TryLockError::WouldBlock)?, RwLockReadGuard)?)
    }

    /// Waits for sole access.
    #[track_caller]
    pub fn write(&self) -> LockResult<RwLockWriteGuard<'_, T>> {
        guarded(self.0.lock(Access::Write, Location::caller()), RwLockWriteGuard)
    }

    /// Takes sole access if that needs no wait.
    #[track_caller]
    pub fn try_write(&self) -> TryLockResult<RwLockWriteGuard<'_, T>> {
        let held = self.0.try_lock(Access::Write, Location::caller());
        Ok(guarded(held.ok_or(TryLockError::WouldBlock)?, RwLockWriteGuard)?)
    }

    /// Whether a thread has panicked while it had sole access.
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

impl<'a, T: ?Sized> RwLockWriteGuard<'a, T> {
    /// Turns sole access into shared access, and lets no writer in between.
    #[track_caller]
    pub fn downgrade(mut guard: Self) -> RwLockReadGuard<'a, T> {
        guard.0.downgrade(Location::caller());
        RwLockReadGuard(guard.0)
    }
}
