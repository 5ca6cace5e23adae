//! How far a run has come.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::escape;

/// A count that a run keeps, and that another thread may show. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<Mutex<Count>>);

#[derive(Debug, Default)]
struct Count {
    done: u64,
    total: Option<u64>,
    message: String,
}

impl Progress {
    /// Counts from `done`, up to `total` if the end is known.
    pub fn start(&self, done: u64, total: Option<u64>) {
        *self.count() = Count { done, total, message: String::new() };
    }

    /// Counts one more.
    pub fn advance(&self) {
        self.count().done += 1;
    }

    /// Says what is being done now.
    pub fn say(&self, message: &str) {
        self.count().message = escape(message).into_owned();
    }

    /// How many are done, and of how many, if the end is known.
    pub fn fraction(&self) -> Option<(u64, u64)> {
        let count = self.count();
        Some((count.done, count.total?))
    }

    /// What was last said, safe for a terminal.
    pub fn message(&self) -> String {
        self.count().message.clone()
    }

    fn count(&self) -> MutexGuard<'_, Count> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
