//! `curfew explore` on a system that cannot run it.

use std::ffi::OsString;

use curfew_report::suite::{Error, Result, Status};

/// Find out whether a signal at the wrong moment hangs a program (only on Linux on x86-64)
#[derive(clap::Args)]
pub struct Args {
    #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
    _ignored: Vec<OsString>,
}

pub fn run(_: &Args) -> Result<Status> {
    Err(Error::new("`curfew explore` works only on Linux on x86-64"))
}
