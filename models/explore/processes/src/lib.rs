//! Explores any command under ptrace: the level `processes`. It is an inside of `curfew explore`, and its
//! API may change in any release.
//!
//! Threads run freely, on the real kernel. At the chosen point one thread is held, the signal is sent,
//! and the thread goes on once the rest has nothing more to do. Running every thread in turn would cost
//! twice as much, and it is the holding that finds the bugs.
//!
//! Each layer calls only those before it:
//!
//! 1. `tree` traces the processes, and keeps their clock.
//! 2. `deeds` says what a system call does and to what, and `points` counts those.
//! 3. `stage` follows the tree for the output, the services, the clients and the report's `story`.
//!    `parties` starts and ends what runs beside the program.
//! 4. `steering` makes the plan's moves, and `horizon` says when the signal comes without one.
//! 5. `execution` goes through the phases, from the first service to the check.
//!
//! `peers` uses the first three to run the clients and the services of the level `threads`.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod clients;
mod deeds;
mod execution;
mod horizon;
mod lines;
mod objects;
mod parties;
mod peers;
mod points;
mod recipients;
mod refusal;
mod stage;
mod steering;
mod story;
mod streams;
mod tree;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use curfew_explore::{MappedFiles, Settings, Supervised, Supervisor, Workplace};
use curfew_process::sandbox::Instance;
use curfew_report::suite::Result;
use curfew_search::sweep::Plan;

use crate::execution::Execution;
pub use crate::peers::start_peers;

/// A program, with the clients and the services that the settings name.
#[derive(Debug)]
pub struct Commands<'a> {
    name: String,
    program: Command,
    settings: &'a Settings,
    not_covered: Mutex<BTreeMap<&'static str, String>>,
    mapped_files: MappedFiles,
}

impl<'a> Commands<'a> {
    /// `name` is what the report calls the program.
    pub fn new(name: String, program: Command, settings: &'a Settings) -> Self {
        Self {
            name,
            program,
            settings,
            not_covered: Mutex::default(),
            mapped_files: MappedFiles::default(),
        }
    }

    fn leave_out(&self, what: &'static str, why: String) {
        self.not_covered.lock().unwrap_or_else(PoisonError::into_inner).entry(what).or_insert(why);
    }
}

impl Supervisor for Commands<'_> {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn arguments(&self) -> Vec<OsString> {
        // A bare name is looked for on the PATH, whatever has that name here.
        let program =
            Some(self.program.get_program()).filter(|name| name.as_encoded_bytes().contains(&b'/'));
        program.into_iter().chain(self.program.get_args()).map(Into::into).collect()
    }

    fn supervise<'a>(
        &'a self,
        sandbox: &'a Instance,
        workplace: &'a Workplace,
        plan: &'a Plan,
    ) -> Result<Box<dyn Supervised + 'a>> {
        Ok(Box::new(Execution::new(self, sandbox, workplace, plan)?))
    }

    fn not_covered(&self) -> Vec<(&'static str, String)> {
        let rows = self.not_covered.lock().unwrap_or_else(PoisonError::into_inner).clone();
        rows.into_iter().chain(self.mapped_files.row()).collect()
    }
}
