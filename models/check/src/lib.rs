//! Runs scenarios on the curfew core and holds the results against the spec.

pub mod explain;
