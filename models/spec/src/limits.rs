//! The largest input that the readers accept, past which they give a [`ParseError`](crate::ParseError),
//! and the bounds of the model, past which a search is [cut short](crate::CutShort).

/// The newest format version of scenarios and traces that this release reads.
pub const FORMAT_VERSION: u32 = 1;
/// Bytes in a scenario or a trace.
pub const MAX_BYTES: usize = 1 << 20;
/// Threads in a scenario, `main` included.
pub const MAX_THREADS: usize = 128;
/// Routines in a scenario; likewise groups, flags, monitors and files, each counted apart.
pub const MAX_NAMES: usize = 128;
/// Operations in a scenario.
pub const MAX_OPS: usize = 4096;
/// Bytes in a name.
pub const MAX_NAME_BYTES: usize = 200;
/// Levels of `not` and parentheses in a condition.
pub const MAX_NESTING: usize = 64;

/// Sequences that an `exit` in a slot routine may nest in a JDK dialect.
pub const MAX_SEQUENCES: u8 = 3;
/// Finalizers that slot routines and finalizers may make in one execution.
pub const MAX_RENEWALS: u8 = 64;
/// Hidden threads of one kind, such as those of one signal, in one execution.
pub const MAX_HIDDEN_THREADS: u8 = 255;
