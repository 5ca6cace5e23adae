//! `curfew judge`.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::mpsc;

use curfew_check::commands::Answer;
use curfew_corpus::File;
use curfew_report::suite::style::{BAD, GOOD, WARN};
use curfew_report::suite::{JSON_VERSION, Result, Status};
use curfew_spec::Dialect;

use crate::flags::BudgetFlags;
use crate::output;
use crate::watchdog::{Watchdog, Work};

/// Say whether the spec allows a trace
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  curfew judge race.litmus run.trace --dialect jdk17
  printf 'main 1 ok\\nh 1 ok\\nend exit 0\\n' | curfew judge hook-natural-end - --verbose")]
pub struct Args {
    /// The scenario: a file, or the name of a built-in one
    file: PathBuf,
    /// The file that holds the trace, or - for standard input
    trace: PathBuf,
    /// curfew, jdk8u112, jdk8u192, jdk11 (or jdk8), jdk17, jdk21, jdk25 or android
    #[arg(long, value_name = "D", default_value = "curfew", value_parser = Dialect::from_str)]
    dialect: Dialect,
    /// Print JSON in place of text
    #[arg(long)]
    json: bool,
    /// Show an interleaving that explains an allowed trace
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    budget: BudgetFlags,
}

pub fn run(args: &'static Args) -> Result<Status> {
    let allowance = args.budget.start();
    let (sender, answers) = mpsc::channel();
    let work = Watchdog::within("Judging", &allowance).run(move || {
        let (case, trace) = (curfew_corpus::load_one(&args.file)?, File::read(&args.trace)?);
        let send = |answer| drop(sender.send(answer));
        curfew_check::commands::judge(&case, args.dialect, &trace, args.verbose, allowance, &send)
    })?;
    let Answer { status, report } = match (answers.try_iter().last(), work) {
        (Some(fullest), _) => fullest,
        (None, Work::Abandoned(why)) => Answer::unjudged(why),
        (None, Work::Done(())) => unreachable!("the judge answers before it ends"),
    };
    let (word, style) = match status {
        Status::Holds => ("allowed", GOOD),
        Status::Violation => ("refused", BAD),
        _ => ("inconclusive", WARN),
    };
    if args.json {
        output::print_json(&Json {
            dialect: args.dialect.name(),
            report,
            scenario: args.file.display().to_string(),
            verdict: word,
            version: JSON_VERSION,
        })?;
    } else {
        output::print(format!("{style}{word}{style:#}\n{}", report.coloured()));
    }
    Ok(status)
}

#[derive(serde::Serialize)]
struct Json {
    dialect: &'static str,
    report: curfew_report::Report,
    scenario: String,
    verdict: &'static str,
    version: u32,
}
