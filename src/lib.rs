//! Shutdown hooks, signals and daemon threads for Unix programs, after the JVM's design.
//!
//! ```
//! fn main() {
//!     curfew::run(|rt| {
//!         rt.add_hook("goodbye", |cause| println!("stopping: {cause}")).unwrap();
//!         rt.spawn("worker", || println!("working")).unwrap();
//!     })
//! }
//! ```
//!
//! The hook runs exactly once, whether the last thread ends, someone exits, or HUP, INT or TERM
//! arrives. A program that keeps its own `main` calls [`install`] in place of [`run`], and any
//! module reaches the process's [`Runtime`] through [`runtime`].
//!
//! Names such as `closed-registry` in these pages are rules of the spec (`curfew explain RULE`).
//! The code that upholds them is generic over a [`platform`], so `curfew-sim` can model-check it,
//! and your own shutdown code with it.
#![allow(clippy::needless_doctest_main)]

#[cfg(not(unix))]
compile_error!("curfew supports Unix only");

mod cause;
mod error;
mod extras;
mod files;
mod finalizers;
mod handlers;
mod hooks;
mod identity;
mod options;
pub mod platform;
mod process;
mod runtime;
mod sequence;
mod slots;
mod thread;

pub use cause::{Cause, Phase, Signal};
pub use error::{
    AddError, Denied, InProgress, InstallError, Interrupted, NoThread, RemoveError, RequestError,
    SlotError, StartError,
};
pub use extras::lock::LockGuard;
pub use extras::watch::ShutdownBegun;
pub use handlers::{Group, Panic};
pub use hooks::Hook;
pub use options::{Action, AfterSignal, Options};
pub use process::{install, run, runtime};
pub use runtime::Runtime;
pub use thread::{Thread, ThreadBuilder, ThreadState};

/// A named mutex that deadlines and dumps can see into: a [`platform::Lock`] on real threads.
///
/// ```
/// let config = curfew::Lock::new("config", 0);
/// *config.lock() += 1;
/// ```
// An alias, because `Lock::new` could not infer a default type parameter.
pub type Lock<T> = platform::Lock<T, platform::Native>;

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Guide;

#[cfg(doctest)]
#[doc = include_str!("../docs/model-checking.md")]
struct ModelCheckingGuide;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
