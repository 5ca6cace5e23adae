//! What all executions of one Cargo target share, and how each starts.

use std::cell::OnceCell;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use curfew_explore::{Context, Flow, Launcher, Program, Running, Workplace};
use curfew_process::sandbox::memory_file;
use curfew_process::{Scratch, share_one_processor};
use curfew_report::suite::{Error, Result};
use curfew_shim::{LEARNT_BYTES, STEP_NANOS, VARIABLE};
use nix::sys::personality::{self, Persona};

use crate::build::Built;
use crate::runner::{RustRunner, Seen, Shared};
use crate::target::CargoTarget;

/// A binary, an example or a test of a Cargo project.
#[derive(Debug)]
pub struct RustProgram {
    built: Built,
    arguments: Vec<OsString>,
    seen: Seen,
}

impl RustProgram {
    /// Has Cargo build it. Cargo's own messages go to standard error.
    pub fn build(target: &CargoTarget, arguments: &[OsString], scratch: &Scratch) -> Result<Self> {
        Ok(Self {
            built: Built::new(target, scratch)?,
            arguments: arguments.to_vec(),
            seen: Seen::default(),
        })
    }
}

impl Program for RustProgram {
    fn name(&self) -> String {
        self.built.name.clone()
    }

    fn step_time(&self) -> Duration {
        Duration::from_nanos(STEP_NANOS)
    }

    fn arguments(&self) -> Vec<OsString> {
        self.arguments.clone()
    }

    fn launcher(&self, workplace: &Workplace) -> Result<Box<dyn Launcher + '_>> {
        let mut command = workplace.place(self.built.launch.command(&self.arguments));
        // A program that is confined to a scratch folder has to stay in that.
        if let Some(folder) = &self.built.launch.folder
            && env::current_dir().is_ok_and(|current| current == workplace.folder)
        {
            command.current_dir(folder).env("PWD", folder);
        }
        command.env(OsStr::from_bytes(VARIABLE.to_bytes()), "");
        // Printing a panic's stack takes very many steps.
        command.env("RUST_BACKTRACE", "0");
        let learnt = memory_file()?;
        learnt.set_len(LEARNT_BYTES as u64).map_err(Error::new)?;
        settle_in(workplace.job);
        let (built, seen) = (&self.built, &self.seen);
        Ok(Box::new(Shared {
            command,
            learnt,
            built,
            symbols: OnceCell::new(),
            seen,
            has_run: false.into(),
        }))
    }

    fn not_covered(&self) -> Vec<(&'static str, String)> {
        let Seen { has_forked, has_mapped_file, .. } = &self.seen;
        let rows = [
            (
                has_forked,
                "child processes",
                "they run as fast as they can, and get no signal from curfew",
            ),
            (
                has_mapped_file,
                "mapped files",
                "no signal comes between two writes through a shared mapping",
            ),
        ];
        let applying = rows.into_iter().filter(|(applies, ..)| applies.load(Relaxed));
        applying.map(|(_, what, why)| (what, why.into())).collect()
    }
}

impl Launcher for Shared<'_> {
    fn launch<'a>(&'a self, context: Context<'a>) -> Flow<Box<dyn Running + 'a>> {
        Ok(Box::new(RustRunner::start(self, context)?))
    }
}

/// Besides the processor, addresses stay the same from run to run, as some programs hash them. A container may forbid either,
/// which costs speed, or shows as a program that does not repeat itself.
fn settle_in(job: usize) {
    let _ = share_one_processor(job);
    let _ = personality::set(Persona::ADDR_NO_RANDOMIZE);
}
