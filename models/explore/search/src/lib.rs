//! The scheduler, the search and the shrinker of `curfew explore`. Its API may change in any release.
//!
//! It starts no process and touches no file, so all of it is tested against a fake program.
//!
//! - [`drive`] runs one execution. It asks a [`Runner`] where the threads stand, and the [`Scheduler`]
//!   what comes next.
//! - [`search`] draws a [`Plan`] for each execution, and hands it to an [`Executor`].
//! - [`explain`] shrinks a failure, and runs it again.
//!
//! Those are for the level `threads`. The level `processes` has no scheduler, and its search is [`sweep`].

mod aim;
mod aiming;
mod allowance;
mod budget;
mod drive;
mod executor;
mod facts;
mod failure;
#[cfg(test)]
mod fake;
mod floor;
mod ids;
mod interleaver;
mod look_ahead;
mod path;
mod plan;
mod recur;
mod rules;
mod runner;
mod runs;
mod scheduler;
mod search;
mod shrink;
mod strategy;
mod stray;
pub mod sweep;
mod tally;
mod targets;
#[cfg(test)]
mod tests;
mod token;

pub use budget::Budget;
pub use curfew_schedule::Shard;
pub use drive::drive;
pub use executor::{Execution, Executor};
pub use facts::{Facts, Field, Intent, Lock};
pub use failure::{Doubt, End, Failure, Violation};
pub use floor::Floor;
pub use ids::{ProcessId, Site, ThreadId};
pub use nix::sys::signal::Signal;
pub use path::{Difference, Whereabouts};
pub use plan::{Plan, Record, Stop};
pub use rules::{Readiness, Rules, Settling};
pub use runner::{Clients, Lease, Point, Runner};
pub use scheduler::Scheduler;
pub use search::search;
pub use shrink::{explain, replay};
pub use tally::{Coverage, Tally};
pub use token::Token;
