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
//! module reaches the process's [`Runtime`] through [`runtime()`], or without installing it through
//! [`try_runtime`]. With the feature `tokio`, `curfew::tokio::run` takes the place of `#[tokio::main]`.
//!
//! Names such as `closed-registry` in these pages are rules of the spec (`curfew explain RULE`).
//! The code that upholds them is generic over a [`platform`], so `curfew-sim` can model-check it,
//! and your own shutdown code with it.
//!
//! # Slots
//!
//! The thread that begins the shutdown does ten jobs in order. Each is called a **slot**:
//!
//! | slot | job | filled by |
//! |---|---|---|
//! | 0 | restores the terminal's modes | [`Runtime::restore_terminal_on_exit`], or [`Runtime::set_slot`] |
//! | 1 | the hooks | [`Runtime::add_hook`], [`Thread::register`] |
//! | 2 | deletes files, newest first | [`Runtime::delete_on_exit`], [`Runtime::delete_tree_on_exit`] |
//! | 3 to 9 | free | [`Runtime::set_slot`], [`Runtime::set_slot_late`] |
//! | then | finalizers, if switched on; a signal or a non-zero [`Runtime::exit`] switches them off | [`Runtime::add_finalizer`], [`Runtime::set_finalizers_on_exit`] |
//!
//! Under `std::process::exit` that thread's thread-locals may already be destroyed, and a slot routine
//! that calls `std::process::exit` again aborts.
//!
//! Hooks share threads, and another thread joins in once no hook has started for a tenth of a
//! millisecond. In a hook, `std::thread::current()` is the shared thread and [`Runtime::current`] is
//! the hook. A stage waits for the destructors of its threads' thread-locals. A thread from
//! [`Runtime::spawn`] has thread-locals of its own, and [`Thread::join`] and [`run`] wait for those.
//!
//! # Output
//!
//! From the start of shutdown, a `write` to standard output or error succeeds if its reader has gone,
//! and SIGPIPE does not end the process. Other errors, such as a full disk, stay errors. To that end
//! curfew defines the C function `write` as a weak symbol, and passes every call on. A program that
//! defines `write` itself, as a sanitizer does, keeps its own, and its prints can still panic.
//!
//! # Limits
//!
//! | wait | with a limit | when it passes |
//! |---|---|---|
//! | for a thread | [`Thread::join_timeout`] | `Err(TimedOut)` |
//! | for shutdown to begin | [`Runtime::wait_for_shutdown_timeout`] | `None` |
//! | for a [`Lock`] | `lock_timeout`, `lock_when_timeout` | `None` |
//! | for a stage | [`Runtime::set_stage_limit`] | its stuck hooks have failed, and the next stage starts |
//! | for the whole shutdown | [`Runtime::set_deadline`] | the process halts |
//!
//! # When things go wrong
//!
//! **Panics.** A panic ends its own hook, thread, slot routine or finalizer and nothing else. The
//! panic of a thread or hook goes to one panic handler: its own if it has one, else its nearest
//! group's, else the default. A panic in a handler, or in the destructor of a removed hook, is
//! swallowed. None of your code runs under the runtime's lock, so it may call the runtime from
//! anywhere. For Android's behaviour, where any uncaught panic kills the process, use
//! `rt.set_default_handler(rt.crash_handler())`.
//!
//! **`panic = "abort"`.** Any panic aborts the process at once. No handler or further hook runs,
//! and the terminal is not restored.
//!
//! **No threads left.** `start`, `spawn`, `request_exit` and `set_deadline` return an error and
//! change nothing. Signals and a deadline still work, since their threads exist already. Every hook
//! still runs, if need be on the thread that shuts down, which cannot enforce a stage's limit
//! meanwhile. Hooks that wait for each other hang only if there are fewer threads than such hooks.
//!
//! **`fork`.** The runtime belongs to the process that installed it. In a child that does not
//! `exec`, `std::process::exit` runs no hook, and curfew's signals take their default action even
//! if the child registers them with signal-hook. Adding a hook, a slot routine or a file to delete
//! is refused there. The child must make no other call on the runtime, whose lock another thread
//! may have held. A background service should fork first and install afterwards.
//! `std::process::Command` is unaffected.
#![allow(clippy::needless_doctest_main)]

#[cfg(not(unix))]
compile_error!("curfew supports Unix only");

// Each module imports only from those above it. This is the vocabulary.
mod cause;

mod error;
mod group;
mod options;

mod identity;

mod seam;

mod panic;

// The core: the state, the monitor around it, and the steps that change it.
mod state;

mod runtime;

mod files;
mod finalizers;
mod handlers;

mod thread;

mod hooks;
mod registry;

mod slots;

mod sequence;

// What is built on the core.
mod extras;

mod process;

pub mod platform;
#[cfg(feature = "tokio")]
pub mod tokio;

pub use cause::{Cause, Phase, Signal};
pub use error::{
    AddError, Denied, InProgress, InstallError, Interrupted, JoinTimeoutError, NoThread,
    RemoveError, RequestError, SlotError, StartError,
};
pub use extras::lock::LockGuard;
pub use extras::watch::ShutdownBegun;
pub use group::Group;
pub use options::{Action, AfterSignal, Options};
pub use panic::Panic;
pub use process::{install, run, runtime, try_runtime};
pub use registry::Hook;
pub use runtime::Runtime;
pub use state::threads::ThreadState;
pub use thread::{Thread, ThreadBuilder};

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
