//! std's cells that are filled once.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::{RefUnwindSafe, UnwindSafe};

use super::once::Once;
use crate::engine::step::Step;

/// Like [`std::sync::OnceLock`].
pub struct OnceLock<T> {
    once: Once,
    /// The only owner has filled it, so the `Once` has nothing to say.
    is_filled: bool,
    value: UnsafeCell<Option<T>>,
}

// SAFETY: the value is written only inside the one call that completes, and read only after it.
unsafe impl<T: Send + Sync> Sync for OnceLock<T> {}
impl<T: RefUnwindSafe + UnwindSafe> RefUnwindSafe for OnceLock<T> {}

/// Like [`std::sync::LazyLock`].
pub struct LazyLock<T, F = fn() -> T> {
    cell: OnceLock<T>,
    init: UnsafeCell<Option<F>>,
}

// SAFETY: the function is taken only inside a call of the cell's `Once`.
unsafe impl<T: Send + Sync, F: Send> Sync for LazyLock<T, F> {}
impl<T: RefUnwindSafe + UnwindSafe, F: UnwindSafe> RefUnwindSafe for LazyLock<T, F> {}

impl<T> OnceLock<T> {
    /// An empty cell.
    #[track_caller]
    #[must_use]
    pub const fn new() -> Self {
        Self::named("OnceLock")
    }

    #[track_caller]
    const fn named(what: &'static str) -> Self {
        Self { once: Once::named(what), is_filled: false, value: UnsafeCell::new(None) }
    }

    fn place(&self) -> *mut Option<T> {
        // SAFETY: the value lies beside the object.
        unsafe { self.once.0.value(self.value.get()) }
    }

    /// The caller has seen that the cell is full.
    fn filled(&self) -> &T {
        // SAFETY: nothing writes to a full cell that is shared.
        unsafe { &*self.place() }.as_ref().expect("the cell is full")
    }

    /// The value, if there is one yet.
    #[track_caller]
    pub fn get(&self) -> Option<&T> {
        (self.is_filled || self.once.is_completed()).then(|| self.filled())
    }

    /// Waits until there is a value.
    #[track_caller]
    pub fn wait(&self) -> &T {
        if !self.is_filled {
            self.once.wait_force();
        }
        self.filled()
    }

    /// Fills the cell, or gives `value` back if it is full.
    #[track_caller]
    pub fn set(&self, value: T) -> Result<(), T> {
        let mut value = Some(value);
        self.get_or_init(|| value.take().expect("it is called once"));
        value.map_or(Ok(()), Err)
    }

    /// The value, which `f` makes if the cell is empty.
    #[track_caller]
    pub fn get_or_init<F: FnOnce() -> T>(&self, f: F) -> &T {
        if !self.is_filled {
            self.once.call_once_force(|_| {
                let value = f();
                // SAFETY: the cell is empty, so nobody has a reference, and other callers wait.
                unsafe { *self.place() = Some(value) };
            });
        }
        self.filled()
    }

    /// The value, for the only owner.
    #[track_caller]
    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.once.0.reset(Step::here("opens"), |progress| *progress);
        self.is_filled = self.value.get_mut().is_some();
        self.value.get_mut().as_mut()
    }

    /// Empties the cell.
    #[track_caller]
    pub fn take(&mut self) -> Option<T> {
        self.get_mut();
        self.is_filled = false;
        self.value.get_mut().take()
    }

    /// Gives the value up.
    #[track_caller]
    pub fn into_inner(mut self) -> Option<T> {
        self.take()
    }
}

impl<T> Default for OnceLock<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl<T> From<T> for OnceLock<T> {
    #[track_caller]
    fn from(value: T) -> Self {
        Self { is_filled: true, value: UnsafeCell::new(Some(value)), ..Self::new() }
    }
}

impl<T: Clone> Clone for OnceLock<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        match self.get() {
            Some(value) => Self::from(value.clone()),
            None => Self::new(),
        }
    }
}

impl<T: PartialEq> PartialEq for OnceLock<T> {
    #[track_caller]
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl<T: Eq> Eq for OnceLock<T> {}

impl<T: fmt::Debug> fmt::Debug for OnceLock<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OnceLock").finish_non_exhaustive()
    }
}

impl<T, F: FnOnce() -> T> LazyLock<T, F> {
    /// A value that `f` makes when it is first used, in each execution.
    #[track_caller]
    pub const fn new(f: F) -> Self {
        Self { cell: OnceLock::named("LazyLock"), init: UnsafeCell::new(Some(f)) }
    }

    /// The value, which is made now if it was not yet.
    ///
    /// # Panics
    ///
    /// If an earlier try at making it panicked.
    #[track_caller]
    pub fn force(this: &Self) -> &T {
        this.cell.get_or_init(|| {
            // SAFETY: the function lies beside the object, and other callers wait.
            let init = unsafe { (*this.cell.once.0.value(this.init.get())).take() };
            init.expect("LazyLock instance has previously been poisoned")()
        })
    }

    /// As [`force`](Self::force), for the only owner.
    #[track_caller]
    pub fn force_mut(this: &mut Self) -> &mut T {
        Self::force(this);
        this.cell.get_mut().expect("the cell is full")
    }
}

impl<T, F> LazyLock<T, F> {
    /// The value, if it has been made.
    #[track_caller]
    pub fn get(this: &Self) -> Option<&T> {
        this.cell.get()
    }

    /// As [`get`](Self::get), for the only owner.
    #[track_caller]
    pub fn get_mut(this: &mut Self) -> Option<&mut T> {
        this.cell.get_mut()
    }
}

impl<T, F: FnOnce() -> T> Deref for LazyLock<T, F> {
    type Target = T;

    #[track_caller]
    fn deref(&self) -> &T {
        Self::force(self)
    }
}

impl<T, F: FnOnce() -> T> DerefMut for LazyLock<T, F> {
    #[track_caller]
    fn deref_mut(&mut self) -> &mut T {
        Self::force_mut(self)
    }
}

impl<T: Default> Default for LazyLock<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new(T::default)
    }
}

impl<T: fmt::Debug, F> fmt::Debug for LazyLock<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LazyLock").finish_non_exhaustive()
    }
}
