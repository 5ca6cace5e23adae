//! The strategies.

mod fair;
mod plain;
mod reduced;
mod simplest;

pub(crate) use plain::{Follow, LoomPicks, Sample, Unpruned};
pub(crate) use reduced::Reduced;
pub(crate) use simplest::Simplest;
