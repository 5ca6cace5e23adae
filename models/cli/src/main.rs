//! The `curfew` command.

mod adapter;
mod check;
mod conform;
mod explain;
#[cfg_attr(not(all(target_os = "linux", target_arch = "x86_64")), path = "explore_elsewhere.rs")]
mod explore;
mod export;
mod flags;
mod fuzz;
mod judge;
mod list;
mod new;
mod outcomes;
mod output;
mod replay;
mod signals;
mod watchdog;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use curfew_report::suite::{Result, Status};

const AFTER_HELP: &str = "\
Examples:
  curfew explore --bin server              send TERM to your program at every point
  curfew check                             check the built-in corpus against the spec and the core
  curfew new race.litmus                   write a starter scenario
  curfew outcomes race.litmus              list what it may do
  curfew conform --java \"$JAVA_HOME\"       hold a JVM against the spec
  curfew fuzz --time 60s                   look for a scenario that breaks the core

Exit status: 0 holds, 1 violation, 2 bad input or usage, 3 inconclusive.";

/// Check JVM-style shutdown: a reference spec, a model-checked core, conformance tests and fuzzing
#[derive(Parser)]
#[command(name = "curfew", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// Each command's help is the doc comment of its `Args`.
#[derive(Subcommand)]
enum Command {
    Check(check::Args),
    Outcomes(outcomes::Args),
    Judge(judge::Args),
    Replay(replay::Args),
    Adapter(adapter::Args),
    Fuzz(fuzz::Args),
    List(list::Args),
    New(new::Args),
    Conform(conform::Args),
    Explore(explore::Args),
    Explain(explain::Args),
    Export(export::Args),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(curfew completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

fn run(command: &'static Command) -> Result<Status> {
    // An adapter's signals are its scenario's.
    if !matches!(command, Command::Adapter(_)) {
        signals::listen()?;
    }
    match command {
        Command::Check(args) => check::run(args),
        Command::Outcomes(args) => outcomes::run(args),
        Command::Judge(args) => judge::run(args),
        Command::Replay(args) => replay::run(args),
        Command::Adapter(args) => adapter::run(args),
        Command::Fuzz(args) => fuzz::run(args),
        Command::List(args) => list::run(args),
        Command::New(args) => new::run(args),
        Command::Conform(args) => conform::run(args),
        Command::Explore(args) => explore::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Export(args) => export::run(args),
        Command::Completions { shell } => Ok(completions(*shell)),
    }
}

fn completions(shell: clap_complete::Shell) -> Status {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "curfew", &mut script);
    output::print(String::from_utf8_lossy(&script).trim_end());
    Status::Holds
}

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    curfew_process::sandbox::serve_if_keeper();
    // Leaked, so that work which the watchdog abandons can go on borrowing its flags.
    let cli = Box::leak(Box::new(Cli::parse()));
    let result = run(&cli.command).and_then(|status| output::finish().map(|()| status));
    signals::clean_up();
    let status = result.unwrap_or_else(|error| {
        output::eprint(error.coloured());
        Status::BadInput
    });
    ExitCode::from(status as u8)
}
