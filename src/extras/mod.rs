//! What is built on the core and changes none of its steps.

mod deadline;
pub(crate) mod dump;
pub(crate) mod lock;
pub(crate) mod watch;
