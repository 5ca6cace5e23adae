//! `curfew check`.

use std::num::NonZero;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use curfew_check::Engine;
use curfew_check::commands::{Check, Checking, Listed};
use curfew_report::suite::{Result, Status};
use curfew_spec::Rule;

use crate::flags::{self, BudgetFlags, Dialects, Formats, SamplingFlags};
use crate::watchdog::{OUT_OF_TIME, Watchdog, Work};

/// Check scenarios: their expectations against the spec, and the core against the spec
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  curfew check                                      the built-in corpus
  curfew check race.litmus scenarios/               your own
  curfew check add-from-slot0-warm --dialect jdk17  a window that HotSpot leaves open
  curfew check --dialect all --html report.html     rules against dialects, with timelines")]
pub struct Args {
    /// Files, folders, or built-in scenarios and topics [default: the built-in corpus]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    dialects: Dialects,
    /// Only the scenarios that demonstrate this rule
    #[arg(long, value_name = "ID", value_parser = Rule::from_str)]
    rule: Option<Rule>,
    /// What to run the core under, with commas; spec alone leaves the core out
    #[arg(long = "engine", value_name = "E", default_value = "exhaustive,loom,shuttle")]
    #[arg(value_delimiter = ',', ignore_case = true, value_parser = flags::engine())]
    engines: Vec<std::option::Option<Engine>>,
    /// Executions for a search that need not finish: loom's, and that of over 8 threads
    #[arg(long, value_name = "N", default_value_t = Check::default_attempt())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    attempt: u64,
    #[command(flatten)]
    sampling: SamplingFlags,
    /// Begin no scenario after the first violation
    #[arg(long)]
    fail_fast: bool,
    /// How many scenarios to check at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<u8>>,
    #[command(flatten)]
    budget: BudgetFlags,
    #[command(flatten)]
    formats: Formats,
}

pub fn run(args: &'static Args) -> Result<Status> {
    let allowance = args.budget.start();
    let mut watchdog = Watchdog::within("Checking", &allowance);
    let check = Check {
        dialects: args.dialects.list(),
        engines: args.engines.iter().flatten().copied().collect(),
        attempt: args.attempt,
        sampling: args.sampling.into(),
        fail_fast: args.fail_fast,
        jobs: args.jobs.map(|jobs| jobs.get().into()),
        listed: listed(&args.formats),
        allowance,
        progress: watchdog.progress.clone(),
    };
    let prepared = watchdog.run(move || {
        let mut cases = curfew_corpus::load(&args.paths)?;
        cases.retain(|case| args.rule.is_none_or(|rule| case.scenario.rules().contains(&rule)));
        Checking::new(check, cases).map(Arc::new)
    })?;
    let checking = match prepared {
        Work::Done(checking) => checking,
        Work::Abandoned(why) => return args.formats.emit(&flags::unbegun("check", why)),
    };
    let running = Arc::clone(&checking);
    let why_unfinished = match watchdog.run(move || running.run())? {
        Work::Done(()) => OUT_OF_TIME,
        Work::Abandoned(why) => why,
    };
    args.formats.emit(&checking.take_suite(why_unfinished))
}

fn listed(formats: &Formats) -> Listed {
    if formats.html.is_some() {
        Listed::Timelines
    } else if formats.json || formats.verbose {
        Listed::Outcomes
    } else {
        Listed::Count
    }
}
