//! Explore the interleavings of shutdown code that is written with threads, locks and [`curfew`].
//!
//! ```
//! use curfew_sim::sync::{Arc, Mutex};
//! use curfew_sim::{Model, Signal, process};
//!
//! let verdict = Model::exhaustive().kept_main().signal(Signal::TERM).explore(|rt| {
//!     let config = Arc::new(Mutex::new(0));
//!     let saved = Arc::clone(&config);
//!     _ = rt.add_hook("save", move |_| drop(saved.lock()));
//!     let _editing = config.lock();
//!     process::exit(1);
//! });
//! assert!(verdict.report().unwrap().to_string().contains("cycle: main → save → main"));
//! ```
//!
//! In a test, call [`Model::check`], which panics with that report. To run the code that you ship,
//! change only its imports:
//!
//! | in place of | import |
//! |---|---|
//! | `std::sync`, `std::thread`, `std::time`, `std::process`, `std::hint` | [`sync`], [`thread`], [`time`], [`process`], [`hint`] |
//! | `parking_lot` | [`parking_lot`] |
//! | `curfew::{Runtime, Thread, Hook, Lock, runtime}` | [`Runtime`], [`Thread`], [`Hook`], [`Lock`], [`runtime`] |
//!
//! Code that is generic over [`curfew::platform::Platform`] needs no other import for curfew's types.
//!
//! # Differences from std
//!
//! - A primitive in a `static` starts each execution afresh. That needs Linux.
//! - Thread-locals are real, and their destructors run before a `join` returns. They also run when a
//!   thread calls [`process::exit`] or a kept `main` returns, and the model then tries them both before
//!   and after the hooks. Under loom, import [`thread_local!`] in place of std's macro.
//! - Stable Rust coerces only std's own `Arc` to `dyn Trait`, and allows only that as the type of
//!   `self`. Use `Arc::from` on a `Box<dyn Trait>`, and a plain parameter in place of `self: Arc<Self>`.
//! - `Instant` and `SystemTime` are not std's types, which other crates and `std::fs` take and give.
//!   `SystemTime` converts with `into`.
//! - An atomic is larger than its value, and only its `new` is a `const fn`.
//! - parking_lot's other locks, and its mapped and upgradable guards, are missing.
//!
//! # What a model sees
//!
//! Threads are switched only at calls into this crate and its runtime. A verdict covers your code if
//! that is all that its threads share, so it lists the threads and shared objects that it saw. An
//! atomic of std's is invisible, and races on it are missed. Whatever else a model cannot control is
//! noticed and named:
//!
//! | the code | result |
//! |---|---|
//! | calls `std::process::exit` | the test binary fails with status 101 |
//! | panics in a destructor during a panic, or in that of a thread-local of std's | the test binary aborts, as a real process would |
//! | uses `curfew::runtime()`, `curfew::install()` or `curfew::Lock` | inconclusive |
//! | calls an atomic's `as_ptr` or `from_ptr`, or asks for a `pthread_t` | inconclusive |
//! | blocks or spins outside the model | inconclusive after [`Model::max_time`], or ten seconds |
//! | lets a thread of std's or Tokio's use the model, or, on Linux, leaves one running | inconclusive |
//! | uses a lock or an atomic that was made before the execution | inconclusive |
//! | does two different things where the model saw no difference | inconclusive, as soon as two executions show it |
//!
//! After a failure, every engine but loom spends up to 1,000 more executions on finding one with fewer
//! switches.

#[doc(hidden)]
#[macro_use]
pub mod engine;

mod ending;
pub mod hint;
mod installed;
mod local;
mod model;
pub mod parking_lot;
mod platform;
pub mod process;
mod raw;
mod report;
mod seen;
#[cfg(test)]
mod soundness;
pub mod sync;
pub mod thread;
pub mod time;
mod timeline;
#[cfg(doctest)]
mod unavailable;
mod verdict;

pub use curfew::platform::Platform;
pub use curfew::{Options, Signal};
pub use curfew_report::{Report, Strength};
pub use ending::Ending;
pub use installed::{raise, runtime};
pub use model::Model;
#[doc(hidden)]
pub use platform::program;
pub use platform::{Sim, SimMonitor};
pub use timeline::record;
pub use verdict::Verdict;

/// [`curfew::Runtime`] in a model.
pub type Runtime = curfew::Runtime<Sim>;
/// [`curfew::Thread`] in a model.
pub type Thread = curfew::Thread<Sim>;
/// [`curfew::Hook`] in a model.
pub type Hook = curfew::Hook<Sim>;
/// [`curfew::Lock`] in a model.
pub type Lock<T> = curfew::platform::Lock<T, Sim>;
