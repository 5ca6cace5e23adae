//! Explore the interleavings of shutdown code built on [`curfew`].
//!
//! ```
//! use std::sync::Arc;
//! use curfew_sim::{Lock, Model, Signal};
//!
//! let verdict = Model::exhaustive().signal(Signal::TERM).explore(|rt| {
//!     let config = Arc::new(Lock::new("config", 0));
//!     let saved = Arc::clone(&config);
//!     _ = rt.add_hook("save", move |_| drop(saved.lock()));
//!     let _editing = config.lock();
//!     rt.exit(1);
//! });
//! assert!(verdict.report().unwrap().to_string().contains("cycle: main → save → main"));
//! ```
//!
//! In a test, call [`Model::check`], which panics with that report. To run the code that you ship,
//! make it generic over [`Platform`], or switch its imports of `Runtime` and `Lock` to this crate's
//! under `cfg(test)`.
//!
//! # What a model sees
//!
//! Threads are switched only at calls into curfew: its runtime, its [`Lock`] and [`record`]. A
//! verdict covers your code if that is all that its threads share. An atomic, a channel or a mutex
//! of the standard library is invisible, so races on it are missed, and blocking on it blocks the
//! search. The code has to do the same each time that it is scheduled the same way, and to wait by
//! blocking rather than polling. Thread-locals are shared by all of a model's threads.

#[doc(hidden)]
pub mod engine;
mod model;
mod timeline;
mod verdict;

pub use curfew::platform::Platform;
pub use curfew::{Options, Signal};
pub use curfew_report::{Report, Strength};
pub use engine::platform::{Sim, SimMonitor};
pub use model::{Model, raise};
pub use timeline::record;
pub use verdict::{Ending, Verdict};

/// [`curfew::Runtime`] in a model.
pub type Runtime = curfew::Runtime<Sim>;
/// [`curfew::Thread`] in a model.
pub type Thread = curfew::Thread<Sim>;
/// [`curfew::Hook`] in a model.
pub type Hook = curfew::Hook<Sim>;
/// [`curfew::Lock`] in a model.
pub type Lock<T> = curfew::platform::Lock<T, Sim>;
