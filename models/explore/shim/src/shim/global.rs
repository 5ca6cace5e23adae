//! Static variables with no locks.

use core::cell::Cell;
use core::ops::Deref;

/// State that belongs to whichever thread has the turn.
pub struct Global<T>(pub T);

// SAFETY: one thread runs at a time, and handing over the turn is a release and an acquire.
unsafe impl<T> Sync for Global<T> {}

impl<T> Deref for Global<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

pub type Variable<T> = Global<Cell<T>>;

pub const fn variable<T>(value: T) -> Variable<T> {
    Global(Cell::new(value))
}
