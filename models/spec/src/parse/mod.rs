//! The readers of scenarios and traces.

mod blocks;
mod condition;
mod dialects;
mod ops;
mod reader;
mod scenario;
mod trace;
mod words;

pub(crate) use scenario::scenario_of_any_size;
