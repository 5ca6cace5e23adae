//! Asks the spec and the core about scenarios, within one allowance of time and memory, and gives
//! the answers as reports. It starts no process.
//!
//! This is the inside of the `curfew` commands `check`, `outcomes`, `judge`, `replay` and `export`,
//! and its API may change in any release.

mod allowance;
mod check;
mod export;
mod judge;
mod outcomes;
mod replay;
mod searched;
mod token;

pub use allowance::{Allowance, Sampling};
pub use check::{Check, Checking, Listed};
pub use curfew_check::Engine;
pub use export::export;
pub use judge::{Answer, judge};
pub use outcomes::{Column, Table};
pub use replay::replay;
