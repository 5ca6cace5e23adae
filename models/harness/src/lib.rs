//! Runs scenarios on a JVM or another runtime, each in a process of its own, and judges every trace
//! against the spec. It is `curfew conform` as a library.
//!
//! ```no_run
//! use curfew_harness::{Conformance, Implementation};
//!
//! let target = Implementation::adapter(["target/debug/my-adapter"]).open()?;
//! let mut conformance = Conformance::default();
//! conformance.runs = 2;
//! conformance.run(&target, &curfew_corpus::built_in())?.assert_holds();
//! # Ok::<(), curfew_report::suite::Error>(())
//! ```
//!
//! It installs no signal handler and prints nothing, so it can share a process with other tests. A
//! program that handles signals closes the [`Scratch`] before it dies.
//!
//! Each adapter's process group is killed and its folder removed when its run ends. If a test is
//! interrupted, its scratch folder stays. A descendant that has left the group and outlived the adapter
//! is killed only by the `curfew` command, on Linux.
//!
//! An adapter may print 1 MiB, and 32 MiB of standard error. On Linux its time limits start again at
//! each gate, and slow down while it waits for a CPU.

mod attempt;
mod conform;
mod implementation;
mod java;
mod program;
mod steer;
mod steered_runs;
mod target;
mod text;
mod vm;

pub use attempt::{AdapterFault, AdapterRun, Trial};
pub use conform::{Conformance, KnownFailures, Recordings};
pub use curfew_process::Scratch;
pub use implementation::Implementation;
pub use program::write_java_programs;
pub use steer::{Schedule, Steered, Uncontrolled};
pub use steered_runs::SteeredRuns;
pub use target::Target;
