//! Catching the panics of the program's code.

use std::any::Any;
use std::mem;
use std::panic::{self, AssertUnwindSafe};

use crate::identity::Identity;
use crate::seam::{Event, Platform};

/// A panic that ended a thread's code. The standard panic hook has already reported it.
#[derive(Debug)]
pub struct Panic {
    pub(crate) thread: Identity,
    pub(crate) payload: Box<dyn Any + Send>,
}

impl Panic {
    /// The name of the thread that panicked. It is still alive, and is running the handler.
    pub fn thread_name(&self) -> &str {
        self.thread.name()
    }

    /// The panic's message, if its payload is text.
    pub fn message(&self) -> Option<&str> {
        let owned = self.payload.downcast_ref::<String>().map(String::as_str);
        owned.or_else(|| self.payload.downcast_ref::<&str>().copied())
    }

    /// The value that the thread panicked with.
    pub fn payload(&self) -> &(dyn Any + Send) {
        &*self.payload
    }
}

/// Runs user code, and returns the payload if it panics.
pub(crate) fn catch<P: Platform, R>(code: impl FnOnce() -> R) -> Result<R, Box<dyn Any + Send>> {
    let result = panic::catch_unwind(AssertUnwindSafe(code));
    if let Err(payload) = &result {
        P::observe(Event::Panicked(&**payload));
    }
    result
}

/// Runs user code and swallows its panic.
pub(crate) fn swallow<P: Platform>(code: impl FnOnce()) {
    let Err(payload) = catch::<P, ()>(code) else { return };
    // A payload can panic when it is dropped, and so can the next one.
    if let Err(second_payload) = catch::<P, ()>(|| drop(payload)) {
        mem::forget(second_payload);
    }
}

/// Drops what a critical section displaced, whose destructors are user code.
pub(crate) fn discard<P: Platform, T>(displaced: impl IntoIterator<Item = T>) {
    for value in displaced {
        swallow::<P>(|| drop(value));
    }
}
