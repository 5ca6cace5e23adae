//! The searches of the spec's executions.
//!
//! They share one way of stepping (`stepper`) and two orders: depth first with the reductions
//! (`explore`), and fewest switches first (`simplest`). A watcher says what each is after.

mod automaton;
mod breaches;
mod commute;
mod explore;
mod facts;
mod outcomes;
mod script;
mod seen;
mod simplest;
mod space;
mod stepper;
mod symmetry;
mod tables;
mod walk;
mod watcher;

pub(crate) use automaton::Automaton;
pub(crate) use breaches::breaches;
pub use breaches::{Breached, Breaches};
pub use outcomes::Outcomes;
pub(crate) use outcomes::outcomes;
pub(crate) use script::{Finish, Script};
pub(crate) use space::Space;
pub(crate) use stepper::Search;
pub(crate) use walk::walk;
