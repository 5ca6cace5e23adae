//! What is built on the core and changes none of its steps.

mod deadline;
mod dump;
pub(crate) mod lock;
pub(crate) mod watch;
