//! `curfew judge`.

use std::path::PathBuf;

use curfew_check::explain::Explainer;
use curfew_report::{Report, Strength};
use curfew_spec::{Dialect, Refusal, Spec, Trace, Verdict};

use crate::corpus::{self, Case};
use crate::error::{Result, Status};
use crate::output::{self, BAD, GOOD, WARN};
use crate::search::Budget;
use crate::{input, suite};

/// The verdict is in by the time of the search for the nearest allowed outcome, so keep that short.
const STATES_FOR_NEAREST: usize = 300_000;
const METHOD: &str = "the spec's executions that print this trace";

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
    #[arg(long, value_name = "D", default_value = "curfew", value_parser = corpus::dialect)]
    dialect: Dialect,
    /// Print JSON in place of text
    #[arg(long)]
    json: bool,
    /// Show an interleaving that explains an allowed trace
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    budget: Budget,
}

pub fn run(args: &Args) -> Result<Status> {
    let case = corpus::load_one(&args.file)?;
    let spec = Spec::new(&case.scenario, args.dialect).map_err(case.not_modelled())?;
    let text = input::read_text(&args.trace, input::MAX_BYTES)?;
    let trace = Trace::parse(&case.scenario, &text)
        .map_err(|error| corpus::parse_error(&args.trace.to_string_lossy(), &text, error))?;
    let progress = output::progress("Judging", None);
    let (status, word, style, report) = match spec.judge(&trace, &args.budget.limits()) {
        Verdict::Allowed => (Status::Holds, "allowed", GOOD, allowed(args, &spec, &trace)),
        Verdict::Refused(refusal) => {
            (Status::Violation, "refused", BAD, refused(args, &case, &spec, &trace, &refusal))
        }
        Verdict::Inconclusive(why) => {
            let report = Report::new("the search ended before it could judge the trace")
                .with_strength(Strength::inconclusive(why.to_string()), METHOD);
            (Status::Inconclusive, "inconclusive", WARN, report)
        }
    };
    drop(progress);
    if args.json {
        output::print_json(&serde_json::json!({
            "version": suite::JSON_VERSION,
            "scenario": case.file.path,
            "dialect": args.dialect.name(),
            "verdict": word,
            "report": report,
        }))?;
    } else {
        output::print(format!("{style}{word}{style:#}\n{}", report.coloured()));
    }
    Ok(status)
}

fn allowed(args: &Args, spec: &Spec, trace: &Trace) -> Report {
    let mut report = Report::new(format!("the {} dialect can print this trace", args.dialect));
    if args.verbose {
        report.interleaving = Explainer::new(spec, args.budget.limits()).inferred(trace);
    }
    report
}

fn refused(args: &Args, case: &Case, spec: &Spec, trace: &Trace, refusal: &Refusal) -> Report {
    let limits = args.budget.limits();
    let brief = limits.with_states(STATES_FOR_NEAREST);
    let outcomes = spec.outcomes(&brief);
    let explainer = Explainer::new(spec, limits).named(&case.file.path).allowing(&outcomes.set);
    let mut report = explainer.refusal(trace, refusal).with_strength(Strength::Exhaustive, METHOD);
    let allows = |dialect: &&Dialect| {
        let other = Spec::new(&case.scenario, **dialect);
        **dialect != args.dialect
            && other.is_ok_and(|other| other.allows(trace, &brief) == Ok(true))
    };
    let others: Vec<_> = Dialect::ALL.iter().filter(allows).map(|dialect| dialect.name()).collect();
    if !others.is_empty() {
        report = report.with_note(format!("the trace is allowed in: {}", others.join(", ")));
    }
    let path = args.trace.to_string_lossy();
    let words = ["curfew", "judge", &case.file.path, &path, "--dialect", args.dialect.name()];
    let words = words.map(String::from).into_iter().chain(args.budget.flags());
    report.replay = (path != "-" && case.file.path != "-").then(|| output::shell_command(words));
    report
}
