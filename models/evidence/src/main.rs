//! The Rust half of `ci/proofs`, which runs it from the root of the repository.

mod compare;
mod lean;
mod sources;
mod table;

use std::process::ExitCode;

use clap::Parser;

use crate::lean::Lean;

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
