//! `curfew adapter`.

use std::path::PathBuf;

use curfew_check::{AdapterError, run_native};
use curfew_report::suite::{Error, Result, Status};

/// What an adapter ends with, and prints nothing, if it cannot express a scenario.
const CANNOT_EXPRESS: i32 = 77;

/// Run a scenario once on the core, with real threads, signals and files
#[derive(clap::Args)]
#[command(after_help = "\
It prints the trace's lines and ends as the scenario does. `delete-on-exit` deletes real files in
the working folder. CURFEW_SEED, a decimal number, seeds delays between the steps. With
CURFEW_GATES, which `conform` sets, it waits at gates instead. A scenario with `starve` gets
status 77. A fault of the adapter's own gets a line that starts with `!`, and status 2.

Examples:
  curfew adapter add-races-exit; echo \"end exit $?\"
  curfew conform -- curfew adapter")]
pub struct Args {
    /// The scenario: a file, or the name of a built-in one
    file: PathBuf,
}

pub fn run(args: &Args) -> Result<Status> {
    // The status could be the scenario's own, so the protocol has a line for an adapter's faults.
    adapt(args).inspect_err(|error| {
        crate::output::print(format!("! {}", curfew_report::escape(&error.to_string())));
    })
}

fn adapt(args: &Args) -> Result<Status> {
    let case = curfew_corpus::load_one(&args.file)?;
    let gates = std::env::var_os("CURFEW_GATES").filter(|name| !name.is_empty()).map(PathBuf::from);
    let Err(error) = run_native(&case.scenario, seed()?, gates.as_deref());
    match error {
        AdapterError::CannotExpress => std::process::exit(CANNOT_EXPRESS),
        error => Err(Error::new(error)),
    }
}

fn seed() -> Result<Option<u64>> {
    let text = std::env::var_os("CURFEW_SEED").unwrap_or_default();
    let text = text.to_string_lossy();
    let bad = |_| Error::new(format!("CURFEW_SEED is `{text}`, which is no decimal number"));
    (!text.trim().is_empty()).then(|| text.trim().parse().map_err(bad)).transpose()
}
