//! Runs scenarios on the curfew core and holds the results against the spec.
//!
//! This is the inside of the `curfew` command, and its API may change in any release.

#[cfg(feature = "commands")]
pub mod commands;
mod compare;
mod gates;
mod interpreter;
mod model;
mod native;
mod recorder;
mod replies;

pub use compare::{Agreement, Checked, Engine, MAX_EXHAUSTIVE_THREADS, Sampling, check_core};
pub use curfew_explain as explain;
pub use curfew_sim::engine::{Token, TokenError};
pub use model::{Config, Core, Execution, Exploration, Method};
pub use native::{AdapterError, run_native};
pub use recorder::Fault;
