//! A model's locks with the signatures of the `parking_lot` crate.
//!
//! They are never poisoned, and a [`Condvar`] never wakes spuriously.
#![allow(unsafe_code)]

use std::fmt;
use std::panic::Location;
use std::time::Duration;

use crate::raw::condvar::{RawCondvar, Spurious};
use crate::raw::lock::{Access, Held, RawLock, guard, lock_traits};
pub use crate::sync::WaitTimeoutResult;
use crate::time::{self, Instant};

/// Like [`::parking_lot::Mutex`].
pub struct Mutex<T: ?Sized>(RawLock<T>);

/// Like [`::parking_lot::RwLock`].
pub struct RwLock<T: ?Sized>(RawLock<T>);

// SAFETY: readers share the value, so it has to be `Sync` as well. This replaces the automatic
// implementation, which would ask for less.
unsafe impl<T: ?Sized + Send + Sync> Sync for RwLock<T> {}

/// Like [`::parking_lot::Condvar`].
pub struct Condvar(RawCondvar);

/// Like [`::parking_lot::MutexGuard`].
#[must_use = "the lock is released when this is dropped"]
pub struct MutexGuard<'a, T: ?Sized>(Held<'a, T>);

/// Like [`::parking_lot::RwLockReadGuard`].
#[must_use = "the lock is released when this is dropped"]
pub struct RwLockReadGuard<'a, T: ?Sized>(Held<'a, T>);

/// Like [`::parking_lot::RwLockWriteGuard`].
#[must_use = "the lock is released when this is dropped"]
pub struct RwLockWriteGuard<'a, T: ?Sized>(Held<'a, T>);

guard!(mut MutexGuard);
guard!(RwLockReadGuard);
guard!(mut RwLockWriteGuard);
lock_traits!(Mutex);
lock_traits!(RwLock);

/// The four ways to take a lock with one kind of access.
macro_rules! access {
    ($access:ident, $guard:ident: $wait:ident, $try:ident, $try_for:ident, $try_until:ident) => {
        /// Waits for the lock and takes it.
        #[track_caller]
        pub fn $wait(&self) -> $guard<'_, T> {
            $guard(self.0.lock(Access::$access, Location::caller()))
        }

        /// Takes the lock if that needs no wait.
        #[track_caller]
        pub fn $try(&self) -> Option<$guard<'_, T>> {
            self.0.try_lock(Access::$access, Location::caller()).map($guard)
        }

        /// Waits for the lock, but the time may be up at any point at which it is taken.
        #[track_caller]
        pub fn $try_for(&self, timeout: Duration) -> Option<$guard<'_, T>> {
            self.0.try_lock_for(Access::$access, Location::caller(), timeout).map($guard)
        }

        /// Waits for the lock, but the time may be up at any point at which it is taken.
        #[track_caller]
        pub fn $try_until(&self, timeout: Instant) -> Option<$guard<'_, T>> {
            self.$try_for(time::until(timeout))
        }
    };
}

/// What both locks have.
macro_rules! owner {
    ($lock:ident, $const_new:ident) => {
        /// The same as `new`.
        #[track_caller]
        pub const fn $const_new<T>(value: T) -> $lock<T> {
            $lock::new(value)
        }

        impl<T> $lock<T> {
            /// An unlocked lock.
            #[track_caller]
            pub const fn new(value: T) -> Self {
                Self(RawLock::new(stringify!($lock), value))
            }

            /// Gives the value up.
            #[track_caller]
            pub fn into_inner(self) -> T {
                self.0.into_inner().0
            }
        }

        impl<T: ?Sized> $lock<T> {
            /// The value, for the only owner.
            #[track_caller]
            pub fn get_mut(&mut self) -> &mut T {
                self.0.get_mut().0
            }

            /// Whether any thread holds it.
            #[track_caller]
            pub fn is_locked(&self) -> bool {
                self.0.is_locked().0
            }
        }
    };
}

/// What every guard has.
macro_rules! unlocking {
    ($($guard:ident),*) => {$(
        impl<T: ?Sized> $guard<'_, T> {
            /// Runs `f` with the lock released.
            #[track_caller]
            pub fn unlocked<F: FnOnce() -> U, U>(guard: &mut Self, f: F) -> U {
                guard.0.unlocked(Location::caller(), f)
            }

            /// Releases the lock. A model tries every thread as the next holder anyway.
            pub fn unlock_fair(guard: Self) {
                drop(guard);
            }

            /// Releases the lock and takes it again.
            #[track_caller]
            pub fn bump(guard: &mut Self) {
                Self::unlocked(guard, || ());
            }
        }
    )*};
}

owner!(Mutex, const_mutex);
owner!(RwLock, const_rwlock);
unlocking!(MutexGuard, RwLockReadGuard, RwLockWriteGuard);

impl<T: ?Sized> Mutex<T> {
    access!(Sole, MutexGuard: lock, try_lock, try_lock_for, try_lock_until);
}

impl<T: ?Sized> RwLock<T> {
    access!(Read, RwLockReadGuard: read, try_read, try_read_for, try_read_until);
    access!(Write, RwLockWriteGuard: write, try_write, try_write_for, try_write_until);
    access!(RecursiveRead, RwLockReadGuard:
        read_recursive, try_read_recursive, try_read_recursive_for, try_read_recursive_until);

    /// Whether a thread has sole access.
    #[track_caller]
    pub fn is_locked_exclusive(&self) -> bool {
        self.0.is_locked().1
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

impl Condvar {
    /// One that nobody waits on.
    #[track_caller]
    #[must_use]
    pub const fn new() -> Self {
        Self(RawCondvar::new())
    }

    /// Releases the lock, waits for a notification, and takes the lock again.
    #[track_caller]
    pub fn wait<T: ?Sized>(&self, guard: &mut MutexGuard<'_, T>) {
        self.0.wait(&mut guard.0, None, Spurious::Never, Location::caller());
    }

    /// As [`wait`](Self::wait), but the time may be up at any point before the notification.
    #[track_caller]
    pub fn wait_for<T: ?Sized>(
        &self,
        guard: &mut MutexGuard<'_, T>,
        timeout: Duration,
    ) -> WaitTimeoutResult {
        WaitTimeoutResult(self.0.wait(
            &mut guard.0,
            Some(timeout),
            Spurious::Never,
            Location::caller(),
        ))
    }

    /// As [`wait_for`](Self::wait_for), up to an instant.
    #[track_caller]
    pub fn wait_until<T: ?Sized>(
        &self,
        guard: &mut MutexGuard<'_, T>,
        timeout: Instant,
    ) -> WaitTimeoutResult {
        self.wait_for(guard, time::until(timeout))
    }

    /// Waits for as long as `condition` holds.
    #[track_caller]
    pub fn wait_while<T: ?Sized, F>(&self, guard: &mut MutexGuard<'_, T>, mut condition: F)
    where
        F: FnMut(&mut T) -> bool,
    {
        while condition(guard) {
            self.wait(guard);
        }
    }

    /// Waits for as long as `condition` holds, or until the time is up.
    #[track_caller]
    pub fn wait_while_for<T: ?Sized, F>(
        &self,
        guard: &mut MutexGuard<'_, T>,
        mut condition: F,
        timeout: Duration,
    ) -> WaitTimeoutResult
    where
        F: FnMut(&mut T) -> bool,
    {
        let mut result = WaitTimeoutResult(false);
        while !result.timed_out() && condition(guard) {
            result = self.wait_for(guard, timeout);
        }
        result
    }

    /// As [`wait_while_for`](Self::wait_while_for), up to an instant.
    #[track_caller]
    pub fn wait_while_until<T: ?Sized, F>(
        &self,
        guard: &mut MutexGuard<'_, T>,
        condition: F,
        timeout: Instant,
    ) -> WaitTimeoutResult
    where
        F: FnMut(&mut T) -> bool,
    {
        self.wait_while_for(guard, condition, time::until(timeout))
    }

    /// Wakes one waiter, which may be any, and says whether there was one.
    #[track_caller]
    pub fn notify_one(&self) -> bool {
        self.0.notify_one(|woke| woke)
    }

    /// Wakes every waiter, and says how many there were.
    #[track_caller]
    pub fn notify_all(&self) -> usize {
        self.0.notify_all(|woken| woken)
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
