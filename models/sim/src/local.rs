//! Thread-locals that work under every engine, loom included.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::{fmt, mem, ptr};

use crate::engine::tasks;

/// Like [`std::thread_local!`], with a value for each of a model's threads.
///
/// std's own macro does as well under every engine but loom, whose threads share one real thread.
#[macro_export]
macro_rules! thread_local {
    () => {};
    ($(#[$attr:meta])* $vis:vis static $name:ident: $t:ty = const $init:block $(; $($rest:tt)*)?) => {
        $crate::thread_local!($(#[$attr])* $vis static $name: $t = ($init); $($($rest)*)?);
    };
    ($(#[$attr:meta])* $vis:vis static $name:ident: $t:ty = $init:expr $(; $($rest:tt)*)?) => {
        $(#[$attr])*
        $vis static $name: $crate::thread::LocalKey<$t> = {
            #[allow(unused_parens, unused_braces)]
            fn init() -> $t {
                $init
            }
            $crate::thread::LocalKey::new(init)
        };
        $crate::thread_local!($($($rest)*)?);
    };
}

/// Like [`std::thread::LocalKey`].
pub struct LocalKey<T: 'static> {
    init: fn() -> T,
}

/// Like [`std::thread::AccessError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AccessError;

impl<T: 'static> LocalKey<T> {
    #[doc(hidden)]
    pub const fn new(init: fn() -> T) -> Self {
        Self { init }
    }

    /// Gives `f` the calling thread's value.
    ///
    /// # Panics
    ///
    /// If the value's destructor has begun.
    #[track_caller]
    pub fn with<F: FnOnce(&T) -> R, R>(&'static self, f: F) -> R {
        self.try_with(f).expect("a thread-local cannot be used once its destructor has begun")
    }

    /// Gives `f` the calling thread's value, unless its destructor has begun.
    pub fn try_with<F: FnOnce(&T) -> R, R>(&'static self, f: F) -> Result<R, AccessError> {
        self.try_with_or(self.init, f)
    }

    pub(crate) fn try_with_or<R>(
        &'static self,
        init: impl FnOnce() -> T,
        f: impl FnOnce(&T) -> R,
    ) -> Result<R, AccessError> {
        let key = ptr::from_ref(self).addr();
        let address = match tasks::local(key) {
            Some(known) => known.ok_or(AccessError)?,
            None => {
                let address = Box::into_raw(Box::new(init())).expose_provenance();
                let destroy: fn(usize) = |address| {
                    // SAFETY: the engine calls this once, and hands the address out no more.
                    drop(unsafe { Box::<T>::from_raw(ptr::with_exposed_provenance_mut(address)) })
                };
                tasks::add_local(key, address, mem::needs_drop::<T>().then_some(destroy));
                address
            }
        };
        // SAFETY: it is this task's, and is destroyed only when no code of the task's is under way.
        Ok(f(unsafe { &*ptr::with_exposed_provenance(address) }))
    }

    /// Makes `value` the first value, or else hands it to `replace`.
    fn set_with<V>(&'static self, value: V, wrap: fn(V) -> T, replace: fn(&T, V)) {
        let value = Cell::new(Some(value));
        let init = || wrap(value.take().expect("it is taken once"));
        let set = |local: &T| value.take().map(|value| replace(local, value));
        self.try_with_or(init, set)
            .expect("a thread-local cannot be set once its destructor has begun");
    }
}

impl<T: 'static> LocalKey<Cell<T>> {
    /// Sets the value.
    pub fn set(&'static self, value: T) {
        self.set_with(value, Cell::new, Cell::set);
    }

    /// A copy of the value.
    pub fn get(&'static self) -> T
    where
        T: Copy,
    {
        self.with(Cell::get)
    }

    /// Takes the value, and leaves the default.
    pub fn take(&'static self) -> T
    where
        T: Default,
    {
        self.with(Cell::take)
    }

    /// Sets the value, and gives the one before.
    pub fn replace(&'static self, value: T) -> T {
        self.with(|cell| cell.replace(value))
    }
}

impl<T: 'static> LocalKey<RefCell<T>> {
    /// Lends the value to `f`.
    pub fn with_borrow<F: FnOnce(&T) -> R, R>(&'static self, f: F) -> R {
        self.with(|cell| f(&cell.borrow()))
    }

    /// Lends the value to `f`, which may change it.
    pub fn with_borrow_mut<F: FnOnce(&mut T) -> R, R>(&'static self, f: F) -> R {
        self.with(|cell| f(&mut cell.borrow_mut()))
    }

    /// Sets the value.
    pub fn set(&'static self, value: T) {
        self.set_with(value, RefCell::new, |cell, value| *cell.borrow_mut() = value);
    }

    /// Takes the value, and leaves the default.
    pub fn take(&'static self) -> T
    where
        T: Default,
    {
        self.with(RefCell::take)
    }

    /// Sets the value, and gives the one before.
    pub fn replace(&'static self, value: T) -> T {
        self.with(|cell| cell.replace(value))
    }
}

impl<T: 'static> fmt::Debug for LocalKey<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LocalKey").finish_non_exhaustive()
    }
}

impl fmt::Display for AccessError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the thread-local's destructor has begun")
    }
}

impl std::error::Error for AccessError {}
