//! A model's locks, channels and atomics, in place of [`std::sync`].
//!
//! Each operation is a step, before which the model may switch threads. They work only on the
//! threads of a model. One that is kept in a `static` starts each execution afresh.

// A new primitive is a `State` and an `Object`, as in `barrier.rs`. Each operation is one `step` or
// `step_when`, and every engine then works. Add it to the generated programs in `soundness`, and
// std's type to the clippy configuration.

mod arc;
pub mod atomic;
mod barrier;
mod condvar;
pub mod mpsc;
mod mutex;
mod once;
mod once_lock;
mod rw_lock;

pub use std::sync::{LockResult, PoisonError, TryLockError, TryLockResult};

pub use arc::{Arc, Weak};
pub use barrier::{Barrier, BarrierWaitResult};
pub use condvar::{Condvar, WaitTimeoutResult};
pub use mutex::{Mutex, MutexGuard};
#[allow(deprecated, reason = "std still has it")]
pub use once::{ONCE_INIT, Once, OnceState};
pub use once_lock::{LazyLock, OnceLock};
pub use rw_lock::{RwLock, RwLockReadGuard, RwLockWriteGuard};
