//! `curfew new`.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use curfew_report::escape;
use curfew_report::suite::{Error, Result, Status, shell};

use crate::output;

const STARTER: &str = include_str!("starter.litmus");

/// Write a scenario to start from
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  curfew new race.litmus
  curfew new --from two-signals            print a built-in scenario")]
pub struct Args {
    /// The file to create, which must not exist [default: standard output]
    file: Option<PathBuf>,
    /// Copy this scenario in place of the starter
    #[arg(long, value_name = "SCENARIO")]
    from: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Status> {
    let original = args.from.as_deref().map(curfew_corpus::load_one).transpose()?;
    let text = original.as_ref().map_or(STARTER, |case| &case.file.text);
    match args.file.as_deref().filter(|path| *path != "-") {
        Some(path) => create(path, text)?,
        None => text.lines().for_each(|line| output::print(escape(&line.replace('\t', "  ")))),
    }
    Ok(Status::Holds)
}

fn create(path: &Path, text: &str) -> Result<()> {
    let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|cause| match cause.kind() {
        ErrorKind::AlreadyExists => {
            Error::new(format!("{} exists already", path.display())).help("choose another name")
        }
        _ => Error::io("create", path)(cause),
    })?;
    output::print(escape(&format!("Wrote {}. Next:", path.display())));
    for command in ["outcomes", "check"] {
        output::print(format!("  curfew {command} {}", shell::command([shell::path(path)])));
    }
    Ok(())
}
