//! Noticing what a model cannot control, so that it never counts as a pass.

pub(crate) mod foreign;
pub(crate) mod panic_hook;
mod progress;
pub(crate) mod real_use;
pub(crate) mod supervisor;
mod tag;
