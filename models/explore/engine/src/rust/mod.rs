//! A Rust program, built by Cargo with `curfew-shim` inside it.

mod build;
mod calls;
mod link;
mod log;
mod outside;
mod process;
mod runner;
mod story;
mod symbols;

use std::ffi::OsString;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use curfew_process::Scratch;
use curfew_report::suite::Result;

use self::build::Built;
pub use self::build::CargoTarget;
use self::runner::RustRunner;
use crate::program::{Program, Runner, Workplace};

/// A binary or an example of a Cargo project.
#[derive(Debug)]
pub struct RustProgram {
    built: Built,
    arguments: Vec<OsString>,
    /// Whether any execution has started a process.
    has_forked: AtomicBool,
}

impl RustProgram {
    /// Has Cargo build it. Cargo's own messages go to standard error.
    pub fn build(target: &CargoTarget, arguments: &[OsString], scratch: &Scratch) -> Result<Self> {
        Ok(Self {
            built: target.build(scratch)?,
            arguments: arguments.to_vec(),
            has_forked: AtomicBool::new(false),
        })
    }
}

impl Program for RustProgram {
    fn name(&self) -> String {
        self.built.name.clone()
    }

    fn step_time(&self) -> Duration {
        Duration::from_nanos(curfew_shim::STEP_NANOS)
    }

    fn arguments(&self) -> Vec<OsString> {
        self.arguments.clone()
    }

    fn runner(&self, workplace: &Workplace) -> Result<Box<dyn Runner + '_>> {
        Ok(Box::new(RustRunner::new(&self.built, &self.arguments, &self.has_forked, workplace)?))
    }

    fn not_covered(&self) -> Vec<(&'static str, String)> {
        let row = (
            "child processes",
            "they run as fast as they can, and get no signal from curfew".into(),
        );
        self.has_forked.load(Relaxed).then_some(row).into_iter().collect()
    }
}
