//! The three carriers.

mod abandon;
mod affinity;
mod on_loom;
mod on_shuttle;
mod on_threads;
mod turns;

pub(crate) use on_loom::OnLoom;
pub(crate) use on_shuttle::OnShuttle;
pub(crate) use on_threads::OnThreads;
