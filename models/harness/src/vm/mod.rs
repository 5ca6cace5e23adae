//! Which JVM is under test, and how its user wants it started.

mod arguments;
mod identity;
mod version;

pub(crate) use arguments::{IGNORED_VARIABLES, anchored};
pub(crate) use identity::{IDENTITY_CLASS, IDENTITY_SOURCE, Vm};
pub(crate) use version::Version;
