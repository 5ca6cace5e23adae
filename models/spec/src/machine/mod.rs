//! The small-step function: the reference for every dialect.
//!
//! Start at `step`, in which each arm is one atomic step. It calls on `ops` for the operations,
//! `blocks` for a thread's way through a block, `entry` for the ways into shutdown, and `sequence`
//! for what follows. All of them change a `state` through a `turn`.

mod blocks;
mod entry;
mod naming;
mod ops;
mod sequence;
mod setup;
mod state;
mod step;
mod transition;

pub(crate) use setup::Machine;
pub use state::State;
pub(crate) use state::{Hook, Pc, Registry, Shared, Thread};
#[cfg(test)]
pub(crate) use step::STEPS_TRIED;
