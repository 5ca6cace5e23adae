//! `curfew check`.

mod core;
mod spec;
mod summary;

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use curfew_check::{Engine, explain};
use curfew_report::{Evidence, Report, escape};
use curfew_spec::{Dialect, Rule, Spec};
use rayon::prelude::*;

use crate::corpus::{self, Case};
use crate::error::{Error, Result, Status};
use crate::output::{self, count};
use crate::search::{self, Budget, Dialects, Sampling};
use crate::suite::{Entry, Formats, OutcomeRow, Suite, Verdict};

pub use spec::Subject;

/// The most outcomes of one scenario that a report lists. All are checked.
const LISTED_OUTCOMES: usize = 1000;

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
    #[arg(long, value_name = "ID", value_parser = corpus::rule)]
    rule: Option<Rule>,
    /// What to run the core under, with commas; spec alone leaves the core out
    #[arg(long = "engine", value_name = "E", default_value = "exhaustive,loom,shuttle")]
    #[arg(value_delimiter = ',', ignore_case = true, value_parser = search::engine())]
    engines: Vec<std::option::Option<Engine>>,
    /// Executions for a search that need not finish: loom's, and that of over 6 threads
    #[arg(long, value_name = "N", default_value_t = curfew_check::Budget::default().attempt_runs)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    attempt: u64,
    #[command(flatten)]
    sampling: Sampling,
    /// Begin no scenario after the first violation
    #[arg(long)]
    fail_fast: bool,
    /// How many scenarios to check at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<u8>>,
    #[command(flatten)]
    budget: Budget,
    #[command(flatten)]
    formats: Formats,
}

/// What the checks of one scenario in one dialect have found so far.
#[derive(Default)]
struct Findings {
    entry: Entry,
    expectations_held: usize,
    /// Kept apart, since beside a failure they would read as further failures.
    deviations: Vec<Report>,
    /// The spec's outcomes, if their search was complete.
    outcomes: Option<usize>,
    /// Empty if the core was not run.
    engines: Vec<core::Compared>,
}

impl Findings {
    fn new(case: &Case, dialect: Dialect) -> Self {
        let (name, target) = (case.file.name.clone(), dialect.name().into());
        let entry = Entry { name, target, rules: case.rule_ids(), ..Entry::default() };
        Self { entry, ..Self::default() }
    }

    fn skipped(case: &Case, dialect: Dialect, reason: String) -> Self {
        let mut findings = Self::new(case, dialect);
        findings.entry.detail = reason;
        findings
    }

    fn searched(&mut self, evidence: Evidence) {
        let cut_short = evidence.strength.is_inconclusive();
        self.reach(if cut_short { Verdict::Inconclusive } else { Verdict::Pass });
        self.entry.evidence.push(evidence);
    }

    fn found(&mut self, verdict: Verdict, report: Report) {
        self.reach(verdict);
        let known = verdict == Verdict::Known;
        if known { &mut self.deviations } else { &mut self.entry.reports }.push(report);
    }

    fn reach(&mut self, verdict: Verdict) {
        self.entry.verdict = self.entry.verdict.max(verdict);
    }

    /// The few words after the scenario's name.
    fn detail(&self) -> String {
        let Entry { verdict, evidence, reports, .. } = &self.entry;
        let mut parts = Vec::new();
        if *verdict == Verdict::Known {
            let rules = reports.iter().filter_map(|report| Some(&*report.rule.as_ref()?.id));
            return format!("stated deviation from {}", rules.collect::<Vec<_>>().join(", "));
        }
        parts.extend(self.outcomes.map(|outcomes| count(outcomes, "outcome")));
        parts.push(format!("{} held", count(self.expectations_held, "expectation")));
        parts.extend(self.engines.iter().map(ToString::to_string));
        let cut_short = evidence.iter().find(|evidence| evidence.strength.is_inconclusive());
        parts.extend(cut_short.map(ToString::to_string));
        parts.join("; ")
    }
}

pub fn run(args: &Args) -> Result<Status> {
    let mut cases = corpus::load(&args.paths)?;
    cases.retain(|case| args.rule.is_none_or(|rule| case.scenario.rules().contains(&rule)));
    let dialects = args.dialects.list();
    if let ([case], [dialect]) = (&cases[..], &dialects[..]) {
        dialect.models(&case.scenario).map_err(case.not_modelled())?;
    }
    let work: Vec<_> = dialects.iter().flat_map(|&d| cases.iter().map(move |c| (c, d))).collect();
    let findings = check_all(&work, args)?;

    let names: Vec<_> = dialects.iter().map(|dialect| dialect.name()).collect();
    let subject = format!("{} in {}", count(cases.len(), "scenario"), names.join(", "));
    let mut suite = Suite::new("check", subject);
    suite.sections = summary::sections(&findings);
    suite.entries = findings.into_iter().map(|findings| findings.entry).collect();
    args.formats.emit(&suite)
}

fn check_all(work: &[(&Case, Dialect)], args: &Args) -> Result<Vec<Findings>> {
    let threads = args.jobs.map_or(0, |jobs| jobs.get().into());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(Error::new)?;
    let progress = output::progress("Checking", Some(work.len() as u64));
    let stopped = AtomicBool::new(false);
    let check = |&(case, dialect): &(&Case, Dialect)| {
        if stopped.load(Ordering::Relaxed) {
            return Findings::skipped(case, dialect, "--fail-fast had stopped the run".into());
        }
        progress.set_message(escape(&case.file.name).into_owned());
        let findings = check(case, dialect, args);
        stopped
            .fetch_or(args.fail_fast && findings.entry.verdict == Verdict::Fail, Ordering::Relaxed);
        progress.inc(1);
        findings
    };
    // One scenario a task: their costs differ a thousandfold.
    Ok(pool.install(|| work.par_iter().with_max_len(1).map(check).collect()))
}

fn check(case: &Case, dialect: Dialect, args: &Args) -> Findings {
    let started = Instant::now();
    if let Some(reason) = case.skip_reason(dialect) {
        return Findings::skipped(case, dialect, reason);
    }
    let mut findings = Findings::new(case, dialect);
    let spec = Spec::new(&case.scenario, dialect).expect("a scenario for a dialect is modelled");
    let subject = Subject::new(case, spec, &args.budget);
    findings.outcomes = subject.outcomes.is_complete().then_some(subject.outcomes.set.len());
    subject.check_expectations(&mut findings);
    subject.check_invariants(&mut findings);
    // An outcome that an incomplete set lacks would look like a fault of the core.
    if dialect == Dialect::Curfew && subject.outcomes.is_complete() {
        for engine in Engine::ALL.into_iter().filter(|&e| args.engines.contains(&Some(e))) {
            core::check(&subject, engine, args, &mut findings);
        }
        findings.entry.extra.insert("core".into(), serde_json::json!(findings.engines));
    }
    if findings.entry.verdict != Verdict::Fail {
        findings.entry.reports = std::mem::take(&mut findings.deviations);
    }
    findings.entry.outcomes = rows(&subject, &args.formats);
    findings.entry.detail = findings.detail();
    if subject.outcomes.set.len() > LISTED_OUTCOMES {
        findings.entry.detail += &format!("; only {LISTED_OUTCOMES} outcomes are listed");
    }
    findings.entry.seconds = started.elapsed().as_secs_f64();
    findings
}

/// The first outcomes, with as many timelines as one search has time for.
fn rows(subject: &Subject<'_>, formats: &Formats) -> Vec<OutcomeRow> {
    let started = Instant::now();
    let has_time = || formats.wants_timelines() && started.elapsed() < subject.budget.time;
    let row = |outcome| OutcomeRow {
        outcome: explain::outcome(&subject.case.scenario, outcome),
        allowed: true,
        seen: None,
        timeline: has_time().then(|| subject.explainer().witness(outcome)).flatten(),
    };
    subject.outcomes.set.iter().take(LISTED_OUTCOMES).map(row).collect()
}
