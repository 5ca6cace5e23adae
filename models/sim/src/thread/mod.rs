//! A model's threads, in place of [`std::thread`].
//!
//! Like std's, they are daemons: the process ends without waiting for them.

mod handle;
mod scope;
mod spawn;

pub use std::thread::{Result, available_parallelism, panicking};
use std::time::Duration;

pub use handle::{Thread, ThreadId, current, park, park_timeout};
pub use scope::{Scope, ScopedJoinHandle, scope};
pub use spawn::{Builder, JoinHandle, spawn};

use crate::engine::step::Step;
pub use crate::local::{AccessError, LocalKey};
use crate::time;

/// Like [`std::thread::sleep`]. The others may take any number of steps meanwhile, or none.
#[track_caller]
pub fn sleep(dur: Duration) {
    time::pass(dur, Step::here("sleeps"));
}

/// Like [`std::thread::yield_now`].
#[track_caller]
pub fn yield_now() {
    time::pass(Duration::ZERO, Step::here("yields"));
}

/// The same as [`sleep`], in milliseconds.
#[deprecated = "use `sleep`"]
#[track_caller]
pub fn sleep_ms(ms: u32) {
    sleep(Duration::from_millis(ms.into()));
}

/// The same as [`park_timeout`], in milliseconds.
#[deprecated = "use `park_timeout`"]
#[track_caller]
pub fn park_timeout_ms(ms: u32) {
    park_timeout(Duration::from_millis(ms.into()));
}
