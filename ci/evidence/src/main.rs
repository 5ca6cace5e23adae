//! The Rust half of `ci/proofs`, which runs it from the root of the repository.
//!
//! - The corpus is compared in each dialect that gives a scenario a meaning. The four crowds pass
//!   the state limit, and are searched again, taking at once each step that no other thread can
//!   see.
//! - A scenario whose slots start again without end has no complete set, and is named as not
//!   compared.
//! - Generated scenarios are distinct and seeded. A quarter are drawn as `Tiny`, half as `Small`
//!   and a quarter as `Medium`. One that passes the state limit is skipped and replaced.
//! - The pool's programs have up to three hooks, and run with and without failures to create a
//!   thread.

mod compare;
mod lean;
mod pool;
mod sources;
mod table;
mod theorems;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser};
use curfew_spec::{Dialect, Switch};

use crate::sources::Result;

/// Exits with 0 if all is well, 1 if a check fails and 2 on any other error.
#[derive(Parser)]
enum Command {
    /// Prints proofs/evidence.md
    Table,
    /// Checks that every rule but `happens-before` heads a theorem
    Rules {
        /// The folder of the Lean files that state them
        theorems: PathBuf,
    },
    /// Compares the Lean model with the Rust spec on the corpus
    Corpus {
        #[command(flatten)]
        search: SearchFlags,
        /// Compares the crowds in every dialect, and not only in `curfew`
        #[arg(long)]
        crowds: bool,
    },
    /// Compares them on distinct generated scenarios
    Generated {
        #[command(flatten)]
        search: SearchFlags,
        /// How many to compare in each dialect. Skipped ones do not count
        #[arg(long)]
        count: usize,
    },
    /// Checks that the comparison fails for each switch that Lean's model has the wrong way
    Switches,
    /// Compares Lean's model of the worker pool with the core, as it is and with wrong steps
    Pool,
}

#[derive(Args)]
struct SearchFlags {
    /// The most states that Lean's plain search may visit in one scenario
    #[arg(long)]
    states: usize,
    /// The dialects to compare
    #[arg(long, value_delimiter = ',', default_values_t = Dialect::ALL.to_vec())]
    dialect: Vec<Dialect>,
}

/// Goes on after a check that fails, so that one run shows every difference.
fn all_pass<T: Copy>(items: &[T], check: impl Fn(T) -> Result<bool>) -> Result<bool> {
    items.iter().try_fold(true, |passed, &item| Ok(check(item)? && passed))
}

fn main() -> ExitCode {
    let passed = match Command::parse() {
        Command::Table => table::page().map(|page| print!("{page}")).map(|()| true),
        Command::Rules { theorems } => theorems::cover_every_rule(&theorems),
        Command::Corpus { search: SearchFlags { states, dialect }, crowds } => {
            all_pass(&dialect, |dialect| {
                compare::corpus(dialect, states, crowds || dialect == Dialect::Curfew)
            })
        }
        Command::Generated { search: SearchFlags { states, dialect }, count } => {
            all_pass(&dialect, |dialect| compare::generated(dialect, states, count))
        }
        Command::Switches => all_pass(Switch::ALL, compare::catches),
        Command::Pool => pool::compare(),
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
