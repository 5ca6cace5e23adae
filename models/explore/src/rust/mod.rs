//! A Rust program, built by Cargo with `curfew-linked` inside it.

mod build;
mod calls;
mod log;
mod outside;
mod process;
mod reach;
mod runner;
mod server;
mod story;
mod symbols;

use std::ffi::OsString;
use std::time::Duration;

use curfew_process::Scratch;
use curfew_report::suite::{Result, Section};

use self::build::Built;
pub use self::build::CargoTarget;
use self::reach::Reach;
use self::runner::RustRunner;
use self::server::Server;
use crate::program::{Program, Runner, Workplace};

/// A binary or an example of a Cargo project.
#[derive(Debug)]
pub struct RustProgram {
    built: Built,
    arguments: Vec<OsString>,
    reach: Reach,
}

impl RustProgram {
    /// Has Cargo build it. Cargo's own messages go to standard error.
    pub fn build(target: &CargoTarget, arguments: &[OsString], scratch: &Scratch) -> Result<Self> {
        Ok(Self {
            built: target.build(scratch)?,
            arguments: arguments.to_vec(),
            reach: Reach::default(),
        })
    }
}

impl Program for RustProgram {
    fn name(&self) -> String {
        self.built.name.clone()
    }

    fn step_time(&self) -> Duration {
        Duration::from_nanos(curfew_linked::STEP_NANOS)
    }

    fn arguments(&self) -> Vec<OsString> {
        self.arguments.clone()
    }

    fn runner(&self, workplace: &Workplace) -> Result<Box<dyn Runner + '_>> {
        let server = Server::start(&self.built.executable, &self.arguments, workplace)?;
        Ok(Box::new(RustRunner::new(&self.built, &self.reach, server)))
    }

    fn sections(&self) -> Vec<Section> {
        self.reach.section().into_iter().collect()
    }
}
