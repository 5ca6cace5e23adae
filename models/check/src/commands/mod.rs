//! `check`, `outcomes`, `judge`, `replay` and `export`. Each asks the spec and the core about
//! scenarios, within one allowance of time and memory, and answers with reports. None starts a process.

mod allowance;
mod check;
mod export;
mod judge;
mod outcomes;
mod replay;
mod searched;
mod token;

pub use allowance::Allowance;
pub use check::{Check, Checking, Listed};
pub use export::export;
pub use judge::{Answer, judge};
pub use outcomes::{Column, Table};
pub use replay::replay;
