//! A lock with a value, which is both a mutex and a reader-writer lock.
//!
//! The value need not be hashable, so a version stands for it. Any section with write access is
//! taken to change it, with one exception that lets a polling loop come to rest. When an idle loop
//! takes the lock as it did in its last round, and leaves the value's own bytes as they were, that
//! is only a *look*. A look keeps the version, and is noted beside it for all but other looks to see.
//! A change on the heap also passes for a look, which is one reason why a search with an idle loop
//! is bounded.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::time::Duration;
use std::{ptr, thread};

use crate::engine::fingerprint;
use crate::engine::object::Object;
use crate::engine::step::{Holder, Shown, Site, State, Step, site_key};
use crate::engine::steps::StepContext;
use crate::time;

pub(crate) struct RawLock<T: ?Sized> {
    object: Object<LockState>,
    /// What the state said when the only owner last started it afresh.
    was_poisoned: bool,
    value: UnsafeCell<T>,
}

// SAFETY: the state gives the value to one writer, or to readers alone. Each public type adds the
// bounds that its guards need.
unsafe impl<T: ?Sized + Send> Sync for RawLock<T> {}
impl<T: ?Sized> UnwindSafe for RawLock<T> {}
impl<T: ?Sized> RefUnwindSafe for RawLock<T> {}

#[derive(Default, Hash)]
struct LockState {
    writer: Option<Holder>,
    /// By task.
    readers: Vec<Holder>,
    /// A waiting writer keeps new readers out, as in std on Linux and in parking_lot. Sorted.
    waiting_writers: Vec<u64>,
    /// `None` if it is as `was_poisoned` says.
    is_poisoned: Option<bool>,
    version: u128,
    /// Who has looked where, since the version changed. Sorted.
    looks: Vec<(u64, usize)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// A mutex, which has no readers for a writer to keep out.
    Sole,
    Write,
    Read,
    /// A read that does not give way to waiting writers.
    RecursiveRead,
}

/// What a thread learns by taking the lock.
#[derive(Hash)]
struct Granted {
    is_poisoned: Option<bool>,
    is_look: bool,
    version: u128,
}

/// Holds a lock until it is dropped.
pub(crate) struct Held<'a, T: ?Sized> {
    lock: &'a RawLock<T>,
    value: *mut T,
    access: Access,
    site: Site,
    pub is_poisoned: bool,
    was_panicking: bool,
    /// The bytes of the value, if this may be only a look.
    before: Option<Vec<MaybeUninit<u8>>>,
}

// SAFETY: a shared `Held` gives only a shared reference to the value.
unsafe impl<T: ?Sized + Sync> Sync for Held<'_, T> {}

impl State for LockState {
    const SETTLES: bool = true;

    fn holder(&self) -> Option<Holder> {
        self.writer.or(self.readers.first().copied())
    }
}

impl LockState {
    fn admits(&self, access: Access) -> bool {
        match access {
            Access::Sole | Access::Write => self.writer.is_none() && self.readers.is_empty(),
            Access::Read => self.writer.is_none() && self.waiting_writers.is_empty(),
            Access::RecursiveRead => self.writer.is_none(),
        }
    }

    fn grant(&mut self, access: Access, site: Site, turn: &mut StepContext<'_>) -> Granted {
        let holder = Holder { task: turn.me(), site: Some(site) };
        self.waiting_writers.retain(|task| *task != holder.task);
        if access.writes() {
            self.writer = Some(holder);
        } else {
            let at = self.readers.partition_point(|reader| reader.task <= holder.task);
            self.readers.insert(at, holder);
        }
        let is_look = turn.take_lock(site);
        let version = if is_look { self.version } else { self.version_with_looks() };
        Granted { is_poisoned: self.is_poisoned, is_look, version }
    }

    fn version_with_looks(&self) -> u128 {
        fingerprint(&(self.version, &self.looks))
    }
}

impl Access {
    fn writes(self) -> bool {
        matches!(self, Self::Sole | Self::Write)
    }

    fn verb(self) -> &'static str {
        match self {
            Self::Sole => "locks",
            Self::Write => "write-locks",
            Self::Read | Self::RecursiveRead => "read-locks",
        }
    }
}

impl<T> RawLock<T> {
    #[track_caller]
    pub const fn new(what: &'static str, value: T) -> Self {
        Self { object: Object::lazy(what), was_poisoned: false, value: UnsafeCell::new(value) }
    }

    /// The value, and whether it is poisoned.
    #[track_caller]
    pub fn into_inner(mut self) -> (T, bool) {
        let (_, is_poisoned) = self.get_mut();
        (self.value.into_inner(), is_poisoned)
    }
}

impl<T: ?Sized> RawLock<T> {
    /// The value, and whether it is poisoned.
    #[track_caller]
    pub fn get_mut(&mut self) -> (&mut T, bool) {
        let last = self
            .object
            .reset(Step::here("opens"), |state| (state.is_poisoned, state.version_with_looks()));
        if let Some((Some(is_poisoned), _)) = last {
            self.was_poisoned = is_poisoned;
        }
        (self.value.get_mut(), self.was_poisoned)
    }

    pub fn lock(&self, access: Access, site: Site) -> Held<'_, T> {
        self.hold(access, site, self.acquire(access, site))
    }

    fn acquire(&self, access: Access, site: Site) -> Granted {
        if access == Access::Write
            && let Some(granted) = self.take_or_queue(site)
        {
            return granted;
        }
        let is_ready: fn(&LockState, u64) -> bool = match access {
            Access::Sole | Access::Write => |state, _| state.admits(Access::Write),
            Access::Read => |state, _| state.admits(Access::Read),
            Access::RecursiveRead => |state, _| state.admits(Access::RecursiveRead),
        };
        let step = Step::at(access.verb(), site);
        self.object.step_when(step, is_ready, |state, turn| state.grant(access, site, turn))
    }

    fn take_or_queue(&self, site: Site) -> Option<Granted> {
        self.object.step(Step::at(Access::Write.verb(), site), |state, turn| {
            if state.admits(Access::Write) {
                return Some(state.grant(Access::Write, site, turn));
            }
            turn.show(Shown::Word("has to wait"));
            state.waiting_writers.push(turn.me());
            state.waiting_writers.sort_unstable();
            None
        })
    }

    pub fn try_lock(&self, access: Access, site: Site) -> Option<Held<'_, T>> {
        let granted = self.object.step(Step::at("tries to lock", site).peek(), |state, turn| {
            turn.show(Shown::Word(if state.admits(access) { "ok" } else { "busy" }));
            state.admits(access).then(|| state.grant(access, site, turn))
        });
        Some(self.hold(access, site, granted?))
    }

    /// The try can come at any time, so it stands for every length of wait.
    pub fn try_lock_for(&self, access: Access, site: Site, limit: Duration) -> Option<Held<'_, T>> {
        let held = self.try_lock(access, site);
        if held.is_none() {
            time::time_out(limit, site);
        }
        held
    }

    fn hold(&self, access: Access, site: Site, granted: Granted) -> Held<'_, T> {
        // SAFETY: the value lies beside the object.
        let value = unsafe { self.object.value(self.value.get()) };
        let was_panicking = thread::panicking();
        let mut held = Held {
            lock: self,
            value,
            access,
            site,
            is_poisoned: false,
            was_panicking,
            before: None,
        };
        held.take_in(&granted);
        held
    }

    /// Whether anybody holds it, and whether a writer does.
    #[track_caller]
    pub fn is_locked(&self) -> (bool, bool) {
        let step = Step::here("looks at").peek();
        self.object.step(step, |state, _| (state.holder().is_some(), state.writer.is_some()))
    }

    #[track_caller]
    pub fn is_poisoned(&self) -> bool {
        let step = Step::here("looks at").peek();
        self.object.step(step, |state, _| state.is_poisoned).unwrap_or(self.was_poisoned)
    }

    #[track_caller]
    pub fn clear_poison(&self) {
        let step = Step::here("clears the poison of").peek();
        self.object.step(step, |state, _| state.is_poisoned = Some(false));
    }
}

impl<T: ?Sized> Held<'_, T> {
    pub fn get(&self) -> &T {
        // SAFETY: the lock is held.
        unsafe { &*self.value }
    }

    /// Only a guard with write access offers this.
    pub fn get_mut(&mut self) -> &mut T {
        // SAFETY: the lock is held by this guard alone.
        unsafe { &mut *self.value }
    }

    /// Runs `body` with the lock released, and takes it again at `site`.
    pub fn unlocked<R>(&mut self, site: Site, body: impl FnOnce() -> R) -> R {
        struct Relock<'a, 'b, T: ?Sized>(&'a mut Held<'b, T>);
        impl<T: ?Sized> Drop for Relock<'_, '_, T> {
            fn drop(&mut self) {
                let granted = self.0.lock.acquire(self.0.access, self.0.site);
                self.0.take_in(&granted);
            }
        }
        self.release();
        self.site = site;
        let _relock = Relock(self);
        body()
    }

    /// Turns write access into read access, with no gap.
    pub fn downgrade(&mut self, site: Site) {
        self.lock.object.step(Step::at("downgrades", site), |state, turn| {
            state.readers.extend(state.writer.take());
            state.version = fingerprint(&(state.version_with_looks(), turn.stamp()));
            state.looks.clear();
        });
        self.access = Access::Read;
    }

    fn take_in(&mut self, granted: &Granted) {
        self.is_poisoned = granted.is_poisoned.unwrap_or(self.lock.was_poisoned);
        self.before = (granted.is_look && self.access.writes()).then(|| self.bytes().to_vec());
    }

    fn bytes(&self) -> &[MaybeUninit<u8>] {
        // SAFETY: the lock is held, and any bytes may be read as uninitialised ones.
        unsafe { &*ptr::slice_from_raw_parts(self.value.cast(), size_of_val(self.get())) }
    }

    fn has_only_looked(&self) -> bool {
        let (Some(before), now) = (&self.before, self.bytes()) else { return false };
        // SAFETY: both are as long as it is told. Unlike Rust, C may read padding.
        now.is_empty()
            || unsafe { libc::memcmp(before.as_ptr().cast(), now.as_ptr().cast(), now.len()) == 0 }
    }

    fn release(&mut self) {
        let (site, writes, has_only_looked) =
            (self.site, self.access.writes(), self.has_only_looked());
        let poisons = thread::panicking() && !self.was_panicking;
        self.lock.object.step(Step::in_drop("unlocks", site).release(), |state, turn| {
            let me = turn.me();
            if !writes {
                let mine = state.readers.iter().rposition(|reader| reader.task == me);
                state.readers.remove(mine.expect("a guard stays on its thread"));
                return None;
            }
            state.writer = None;
            if poisons {
                state.is_poisoned = Some(true);
            }
            if has_only_looked {
                if let Err(at) = state.looks.binary_search(&(me, site_key(site))) {
                    state.looks.insert(at, (me, site_key(site)));
                }
                return None;
            }
            // A look that turns out to be more has seen what the other looks left.
            let seen = state.version_with_looks();
            state.version = fingerprint(&(seen, turn.stamp()));
            state.looks.clear();
            if planted!(LocksKeepTheirVersion) {
                state.version = 0;
            }
            Some(seen)
        });
    }
}

impl<T: ?Sized> Drop for Held<'_, T> {
    fn drop(&mut self) {
        self.release();
    }
}

/// Implements what every guard has, for one that wraps a [`Held`] as its field 0.
macro_rules! guard {
    ($guard:ident) => {
        impl<T: ?Sized> std::ops::Deref for $guard<'_, T> {
            type Target = T;

            fn deref(&self) -> &T {
                self.0.get()
            }
        }

        impl<T: ?Sized + std::fmt::Debug> std::fmt::Debug for $guard<'_, T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.get().fmt(f)
            }
        }

        impl<T: ?Sized + std::fmt::Display> std::fmt::Display for $guard<'_, T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.get().fmt(f)
            }
        }
    };
    (mut $guard:ident) => {
        guard!($guard);

        impl<T: ?Sized> std::ops::DerefMut for $guard<'_, T> {
            fn deref_mut(&mut self) -> &mut T {
                self.0.get_mut()
            }
        }
    };
}

/// Implements what every lock has, for one with a `new`. To show the value would take a step.
macro_rules! lock_traits {
    ($lock:ident) => {
        impl<T: Default> Default for $lock<T> {
            #[track_caller]
            fn default() -> Self {
                Self::new(T::default())
            }
        }

        impl<T> From<T> for $lock<T> {
            #[track_caller]
            fn from(value: T) -> Self {
                Self::new(value)
            }
        }

        impl<T: ?Sized + std::fmt::Debug> std::fmt::Debug for $lock<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($lock)).finish_non_exhaustive()
            }
        }
    };
}

pub(crate) use {guard, lock_traits};
