//! How closures get into the hash of the state.

use std::hash::{Hash, Hasher};

use crate::seam::Platform;

/// A value that cannot be hashed, such as a closure, under a number that stands for it.
#[derive(Clone)]
pub(crate) struct Tagged<T> {
    tag: u64,
    pub value: T,
}

impl<T> Tagged<T> {
    pub fn new<P: Platform>(value: T) -> Self {
        Self { tag: P::fresh_id(), value }
    }
}

impl<T> Hash for Tagged<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.tag.hash(state);
    }
}
