//! `curfew export`.

use std::path::PathBuf;
use std::str::FromStr;

use curfew_report::escape;
use curfew_report::suite::style::{WARN, count};
use curfew_report::suite::{Error, Result, Status};
use curfew_spec::Dialect;

use crate::output;
use crate::watchdog::Watchdog;

const AFTER_HELP: &str = "\
Example:
  curfew export corpus --dialect jdk25

It writes DIR/index.json, and for each scenario DIR/scenarios/NAME.litmus, to hand to an adapter,
and DIR/scenarios/NAME.json with the outcomes that each dialect allows.";

/// Write the corpus and its allowed outcomes as JSON, for a test runner of your own
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The folder to write into
    dir: PathBuf,
    /// Scenario files, folders, or built-in names and topics [default: the built-in corpus]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only this dialect; may be repeated [default: all]
    #[arg(long, value_name = "D", value_parser = Dialect::from_str)]
    dialect: Vec<Dialect>,
}

pub fn run(args: &'static Args) -> Result<Status> {
    let dialects = if args.dialect.is_empty() { Dialect::ALL } else { &args.dialect };
    let mut cases = curfew_corpus::load(&args.paths)?;
    cases.retain(|case| dialects.iter().any(|&dialect| case.scenario.is_for(dialect)));
    if cases.is_empty() {
        return Err(Error::new("none of these scenarios is for the dialects asked for"));
    }
    let cases = &*cases.leak();
    let mut watchdog = Watchdog::new("Exporting");
    let progress = watchdog.progress.clone();
    let incomplete = watchdog
        .finish(move || curfew_check::commands::export(cases, dialects, &args.dir, &progress))?;

    let dir = args.dir.display().to_string();
    output::print(format!("wrote {} to {}", count(cases.len(), "scenario"), escape(&dir)));
    for case in &incomplete {
        let name = escape(&case.file.name);
        output::print(format!("{WARN}inconclusive{WARN:#}: {name} has `\"complete\": false`"));
    }
    Ok(if incomplete.is_empty() { Status::Holds } else { Status::Inconclusive })
}
