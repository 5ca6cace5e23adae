//! In place of [`std::hint`].

pub use std::hint::black_box;
use std::time::Duration;

use crate::engine::step::Step;
use crate::time;

/// Like [`std::hint::spin_loop`]. To a model it is the same as yielding.
#[track_caller]
pub fn spin_loop() {
    time::pass(Duration::ZERO, Step::here("spins"));
}
