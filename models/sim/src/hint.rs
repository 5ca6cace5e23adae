//! In place of [`std::hint`].

pub use std::hint::{
    assert_unchecked, black_box, cold_path, select_unpredictable, unreachable_unchecked,
};
use std::time::Duration;

use crate::engine::step::Step;
use crate::time;

/// Like [`std::hint::spin_loop`]. To a model it is the same as yielding.
#[track_caller]
pub fn spin_loop() {
    time::pass(Duration::ZERO, Step::here("spins"));
}
