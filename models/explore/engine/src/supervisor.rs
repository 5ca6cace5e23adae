//! What the level `processes` needs of whoever runs a command.

use std::ffi::OsString;

use curfew_process::sandbox::Instance;
use curfew_report::suite::Result;
use curfew_search::End;
use curfew_search::sweep::{Notes, Plan};

use crate::check::CheckRunner;
use crate::output::Output;
use crate::program::{Flow, Transcript, Workplace};

/// Runs a command with its clients and its services, and leaves their threads free.
pub trait Supervisor: Sync {
    /// What the report calls the program.
    fn name(&self) -> String;

    /// The words of its command. The paths among them are what it is meant to start with.
    fn arguments(&self) -> Vec<OsString>;

    /// One execution, which has a new thread to itself. That is on the processor of its sandbox.
    fn supervise<'a>(
        &'a self,
        sandbox: &'a Instance,
        workplace: &'a Workplace,
        plan: &'a Plan,
    ) -> Result<Box<dyn Supervised + 'a>>;

    /// What its executions have left out, each with a few words on why.
    fn not_covered(&self) -> Vec<(&'static str, String)>;
}

/// The processes of one execution.
pub trait Supervised {
    /// Follows the plan until the program and its clients are gone. The services stay.
    fn run(&mut self) -> Flow<End>;

    /// What `run` has done and seen.
    fn account(&mut self) -> Account;

    /// What runs the check beside the services.
    fn check_runner(&mut self) -> &mut dyn CheckRunner;
}

/// What there is to tell of an execution.
#[derive(Debug, Default)]
pub struct Account {
    /// What the program and its clients have printed.
    pub output: Output,
    /// For the report.
    pub transcript: Transcript,
    /// For the search.
    pub notes: Notes,
    /// Whether a process of the program's was alive a grace period after the program's end.
    pub has_orphans: bool,
}
