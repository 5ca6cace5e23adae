//! The searches of the spec's executions.
//!
//! They share one way of stepping (`stepper`) and two orders: depth first with the reductions
//! (`explore`), and fewest switches first (`simplest`). A watcher says what each is after.
//!
//! The step function knows nothing of what makes them fast:
//!
//! - `seen` packs states into rows of numbers. Rows are compared whole, so no hash collision can
//!   lose a state.
//! - `commute` and `explore` take at once a step that only enables others. They put off one that no
//!   thread can see, such as writing a line, so when the process ends each thread may have written
//!   any number of those lines.
//! - `symmetry` sorts threads that differ only in name, for the invariants. Listing outcomes does
//!   without it, as there are far more outcomes than states.
//! - `script` ends a branch at a result that the trace contradicts, and takes at once an operation
//!   that can harmlessly have the right one.
//! - `automaton` keeps states from one trace to the next.
//!
//! `Spec::unreduced` turns off all but the first. `cargo test --test spec reductions` compares the
//! outcomes, broken invariants, verdicts and blamed lines of both forms, on the corpus and on
//! generated scenarios, wherever the plain search is small enough.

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
pub(crate) use stepper::Stepper;
pub(crate) use walk::walk;
