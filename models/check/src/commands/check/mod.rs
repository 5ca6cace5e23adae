//! `check`: scenarios' expectations against the spec, and the core against the spec.

mod checking;
mod core;
mod findings;
mod listing;
mod room;
mod settings;
mod spec;
mod summary;

pub use checking::Checking;
pub use settings::{Check, Listed};
