//! The search at the level `processes`, whose threads run freely.
//!
//! No two executions are alike there, so a point is named by what happens at it, and not by how many
//! steps came before. A *survey* is an execution that lists the sites. Each later one aims at one visit
//! of one site, and may miss it. A failure is therefore run again, and reported with how often it came.

mod agenda;
mod course;
mod plan;
mod search;
#[cfg(test)]
mod tests;

pub use course::{Action, Course, Input, Move, Surroundings, Visit};
pub use plan::{Executor, Horizon, Notes, Plan, Purpose, Run, Sighting};
pub use search::{Found, Repeats, Sweep};
