//! The seam between the core and whatever runs it: real threads, or a model checker.
//!
//! Programs need nothing from here but, to be generic, the [`Platform`] bound.
//!
//! # What a model checker may assume
//!
//! A model checker skips a state that it has seen. It knows a state by the hash of each monitor's
//! data and of the values that monitors have returned to each thread. That is sound because the core
//! keeps three promises:
//!
//! 1. Whatever threads share, and decide by, is in a monitor and in the hash of its data.
//! 2. A thread learns nothing in a critical section but what the section returns.
//! 3. Outside [`Platform::act_as`], a thread that [`Platform::spawn`] made remembers only its last
//!    such result.
//!
//! ```
//! use curfew::platform::{Monitor, NativeMonitor};
//!
//! let count = NativeMonitor::new(0);
//! // Right: the checker sees what the thread has learnt.
//! let seen = count.lock(|count| **count);
//!
//! // Wrong: having read 0 and having read 1 look alike, so the checker would try only one.
//! let mut smuggled = 0;
//! count.lock(|count| smuggled = **count);
//! # assert_eq!(seen, smuggled);
//! ```

pub use crate::cause::End;
pub use crate::extras::lock::Lock;
pub use crate::identity::{Identity, Wait};
#[doc(hidden)]
pub use crate::options::Reaction;
pub use crate::process::monitor::NativeMonitor;
#[doc(hidden)]
pub use crate::process::{
    exits::{Departure, Exits},
    installer::Installer,
    refusal::refuse_real_use,
    system::System,
};
pub use crate::seam::{Event, Locked, Monitor, Native, Platform};
