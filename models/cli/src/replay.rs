//! `curfew replay`.

use std::path::PathBuf;
use std::str::FromStr;

use curfew_check::commands::Answer;
use curfew_report::suite::{JSON_VERSION, Result, Status};
use curfew_spec::Dialect;
use serde_json::json;

use crate::flags::BudgetFlags;
use crate::output;
use crate::watchdog::{Watchdog, Work};

/// Show again the execution that a token names
#[derive(clap::Args)]
#[command(after_help = "\
Tokens come from the reports of `check` and `fuzz`, and from `outcomes --tokens`. The status is 1
if the execution shows a violation, and 2 if the token does not fit the scenario.

Example:
  curfew replay add-from-slot0-warm spec1.jdk17.closed-registry")]
pub struct Args {
    /// The scenario: a file, or the name of a built-in one
    file: PathBuf,
    /// The token
    token: String,
    /// The dialect that judges an execution of the core; a token of the spec names its own
    #[arg(long, value_name = "D", value_parser = Dialect::from_str)]
    dialect: Option<Dialect>,
    /// Print JSON in place of text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    budget: BudgetFlags,
}

pub fn run(args: &'static Args) -> Result<Status> {
    let allowance = args.budget.start();
    let work = Watchdog::within("Replaying", &allowance).run(move || {
        let case = curfew_corpus::load_one(&args.file)?;
        curfew_check::commands::replay(&case, &args.token, args.dialect, allowance)
    })?;
    let Answer { status, report } = match work {
        Work::Done(answer) => answer,
        Work::Abandoned(why) => Answer::unreplayed(why),
    };
    if args.json {
        output::print_json(
            &json!({"version": JSON_VERSION, "status": status as u8, "report": report}),
        )?;
    } else {
        output::print(report.coloured());
    }
    Ok(status)
}
