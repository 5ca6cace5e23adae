//! The Rust half of `ci/proofs`, which runs it from the root of the repository.

mod compare;
mod lean;
mod table;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use curfew_spec::Scenario;

use crate::lean::Lean;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Exits with 0 if all is well, 1 if a comparison fails and 2 on any other error.
#[derive(Parser)]
enum Command {
    /// Prints docs/evidence.md
    Table,
    /// Compares the Lean model with the Rust spec on the whole corpus
    Corpus(Lean),
    /// Compares them on distinct generated scenarios
    Generated {
        #[command(flatten)]
        lean: Lean,
        /// How many to compare. Skipped ones do not count
        #[arg(long)]
        count: usize,
    },
}

fn main() -> ExitCode {
    let passed = match Command::parse() {
        Command::Table => table::page().map(|page| print!("{page}")).map(|()| true),
        Command::Corpus(lean) => compare::corpus(&lean),
        Command::Generated { lean, count } => compare::generated(&lean, count),
    };
    match passed {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(2)
        }
    }
}

/// The path and text of each file under `folder` with this extension, sorted.
fn files(folder: &str, extension: &str) -> Result<Vec<(PathBuf, String)>> {
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|actual| actual == extension) {
            let text = std::fs::read_to_string(&path)?;
            found.push((path, text));
        }
    }
    if found.is_empty() {
        return Err(format!("{folder} has no .{extension} file").into());
    }
    Ok(found)
}

fn corpus() -> Result<Vec<(PathBuf, Scenario)>> {
    let parse = |(path, text): (PathBuf, String)| match Scenario::parse(&text) {
        Ok(scenario) => Ok((path, scenario)),
        Err(error) => Err(format!("{}: {error}", path.display()).into()),
    };
    files("tests/litmus", "litmus")?.into_iter().map(parse).collect()
}
