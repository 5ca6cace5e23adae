//! Runs the scenario in a file once on the core, with real threads, and prints its trace. `ci/faults`
//! explores this, since it builds in a fraction of the time of `curfew adapter`.

use std::error::Error;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args().nth(1).ok_or("give a scenario's file")?;
    let scenario = fs::read_to_string(path)?.parse()?;
    let Err(error) = curfew_check::run_native(&scenario, None, None);
    Err(error.into())
}
