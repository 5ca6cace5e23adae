//! `curfew conform`: runs scenarios on an implementation and judges every trace.

mod attempt;
mod clock;
mod fit;
pub mod interrupt;
mod java;
mod known;
mod process;
mod record;
mod sample;
mod tally;
mod target;

use std::path::PathBuf;

use curfew_spec::{Authority, Dialect, Refusal, Rule};
use rayon::prelude::*;

pub use attempt::{Fault, Run, Trial, stderr_note};
pub use record::require_distinct_names;
pub use target::{Target, TargetArgs, judge_limits};

use crate::corpus::{self, Case};
use crate::error::{Error, Result, Status, did_you_mean};
use crate::suite::{Entry, Formats, Suite};
use crate::{input, output};
use known::KnownFailures;
use record::Recorder;
use sample::Sample;
use tally::Tally;

const AFTER_HELP: &str = "\
Examples:
  curfew conform --java \"$JAVA_HOME\"                  a JDK, in the dialect of its version
  curfew conform --dialect jdk25 -- ./my-adapter      your own runtime
  curfew conform --fit -- ./my-adapter                which dialects does it fit?
  curfew conform two-exits --runs 50 -- curfew adapter

A pass is a sample of schedules, not a proof.";

/// Run scenarios on a JVM or another implementation, and judge every trace
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Scenario files, folders, or built-in names and topics [default: the built-in corpus]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The dialect to judge by [default: that of the JDK's version, otherwise curfew]
    #[arg(long, value_name = "D", value_parser = corpus::dialect)]
    dialect: Option<Dialect>,
    /// Judge by every dialect, say which fit, and report on the closest
    #[arg(long, conflicts_with = "dialect")]
    fit: bool,
    /// Hold the implementation to the Java SE rules only, not to HotSpot's or curfew's
    #[arg(long)]
    se_only: bool,
    /// Only scenarios whose name contains TEXT; may be repeated
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Only scenarios that demonstrate RULE; may be repeated
    #[arg(long, value_name = "RULE", value_parser = corpus::rule)]
    rule: Vec<Rule>,
    /// Runs of each scenario
    #[arg(long, value_name = "N", default_value_t = 5,
        value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    runs: u64,
    /// CURFEW_SEED of a scenario's first run; later runs count up from it
    #[arg(long, value_name = "S", default_value_t = 1,
        value_parser = clap::value_parser!(u64).range(..1 << 63))]
    seed: u64,
    /// Runs at once [default: four for each core, as most of a run is waiting]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// Excuse the scenarios in FILE, one `SCENARIO [RULE...] [flaky]` a line; a stale line fails
    #[arg(long, value_name = "FILE")]
    known_failures: Option<PathBuf>,
    /// Stop at the first violation
    #[arg(long, conflicts_with_all = ["fit", "known_failures"])]
    fail_fast: bool,
    /// Add every distinct trace to DIR/SCENARIO.json
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    /// The key to record traces under [default: the JDK's version, otherwise the dialect]
    #[arg(long, value_name = "NAME", requires = "record")]
    label: Option<String>,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    formats: Formats,
}

pub fn run(args: Args) -> Result<Status> {
    let status = conform(&args);
    // By now every process has been killed and every scratch folder removed.
    interrupt::die_if_caught();
    status
}

fn conform(args: &Args) -> Result<Status> {
    let loaded = corpus::load(&args.paths)?;
    let cases = args.select(&loaded)?;
    let known = args.known_failures.as_deref().map(KnownFailures::read).transpose()?;
    let target = args.target.open()?.ok_or_else(|| {
        Error::new("there is no implementation to test")
            .help("give `--java HOME`, or `--` and then an adapter's command")
    })?;
    let dialects = if args.fit { Dialect::ALL.into() } else { vec![target.dialect(args.dialect)] };
    let label = args.label.clone().or(target.version()).unwrap_or(dialects[0].to_string());
    let recorder =
        args.record.as_ref().map(|dir| Recorder::open(dir, label, &cases)).transpose()?;

    let samples = sample::collect(args, &target, &cases, &dialects)?;
    let recorded = recorder.map_or(Ok(()), |recorder| {
        samples.iter().try_for_each(|sample| recorder.add(&sample.case.file.name, sample.traces()))
    });

    let mut suite = if args.fit {
        fit::closest(args, &target, &samples)
    } else {
        suite(args, &target, &samples, dialects[0])
    };
    interrupt::check()?;
    if let Some(known) = known {
        suite.entries.iter_mut().for_each(|entry| known.apply(entry));
        suite.entries.extend(args.unknown_names(&known, &target, &loaded));
    }
    let status = args.formats.emit(&suite)?;
    recorded.map(|()| status)
}

/// Judges every trace by one dialect.
fn suite(args: &Args, target: &Target, samples: &[Sample], dialect: Dialect) -> Suite {
    let rules = if args.se_only { "the Java SE rules of " } else { "" };
    let subject = format!("{} against {rules}the {dialect} dialect", target.name);
    let entry = |sample| Tally::new(args, sample, dialect).entry(&target.name);
    let (entries, counts): (Vec<_>, Vec<_>) = samples.par_iter().map(entry).unzip();
    let mut suite = Suite { entries, rules_in_text: true, ..Suite::new("conform", subject) };
    suite.extra.insert("dialect".into(), dialect.name().into());
    tally::summarise(&mut suite, &counts);
    suite
}

impl Args {
    fn select(&self, loaded: &[Case]) -> Result<Vec<Case>> {
        let has =
            |case: &Case, text: &str| case.file.name.to_lowercase().contains(&text.to_lowercase());
        let wanted = |case: &&Case| {
            (self.filter.is_empty() || self.filter.iter().any(|text| has(case, text)))
                && (self.rule.is_empty()
                    || self.rule.iter().any(|r| case.scenario.rules().contains(r)))
        };
        let cases: Vec<_> = loaded.iter().filter(wanted).cloned().collect();
        if cases.is_empty() {
            let names = || loaded.iter().map(|case| case.file.name.as_str());
            let help = self.filter.iter().find_map(|text| did_you_mean(text, names()));
            let help = help.unwrap_or_else(|| "`curfew list` shows names and rules".into());
            return Err(Error::new("no scenario matches the filters").help(help));
        }
        Ok(cases)
    }

    /// Why a scenario is not judged by a dialect, if it is not.
    fn skip_reason(&self, case: &Case, dialect: Dialect) -> Option<String> {
        let rules = case.scenario.rules();
        let beyond_se =
            !rules.is_empty() && rules.iter().all(|r| r.authority() != Authority::JavaSe);
        let reason = || "it demonstrates no Java SE rule".into();
        case.skip_reason(dialect).or((self.se_only && beyond_se).then(reason))
    }

    /// Whether a refusal is of no interest, as it breaks no Java SE rule.
    fn waives(&self, refusal: &Refusal) -> bool {
        self.se_only && refusal.authority != Authority::JavaSe
    }

    /// Failures for the known failures that name no scenario. A run of single files cannot tell.
    fn unknown_names(&self, known: &KnownFailures, target: &Target, loaded: &[Case]) -> Vec<Entry> {
        if self.paths.iter().any(|path| path.is_file()) {
            return Vec::new();
        }
        let built_in = input::built_in();
        let files = || loaded.iter().map(|case| &case.file).chain(&built_in);
        known.unknown(&target.name, |name| files().any(|file| file.name == name))
    }

    /// The command that repeats one run.
    fn replay(&self, case: &Case, dialect: Dialect, seed: u64) -> String {
        let seed = seed.to_string();
        let dashed =
            if case.file.path.len() > 1 && case.file.path.starts_with('-') { "./" } else { "" };
        let path = format!("{dashed}{}", case.file.path);
        let words = [
            "curfew",
            "conform",
            &path,
            "--dialect",
            dialect.name(),
            "--seed",
            &seed,
            "--runs",
            "1",
        ];
        let words = words.into_iter().chain(self.se_only.then_some("--se-only")).map(String::from);
        output::shell_command(words.chain(self.target.words()))
    }
}
