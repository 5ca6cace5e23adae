//! `curfew conform`.

use std::collections::HashSet;
use std::path::PathBuf;
use std::str::FromStr;

use curfew_corpus::{Case, did_you_mean};
use curfew_harness::{Conformance, KnownFailures, Recordings, Schedule};
use curfew_report::suite::{Error, Progress, Result, Status, Suite};
use curfew_spec::{Dialect, Rule};

use crate::flags::{self, Formats, TargetFlags};
use crate::watchdog::Watchdog;

const AFTER_HELP: &str = "\
Examples:
  curfew conform --java \"$JAVA_HOME\"                  a JDK, in the dialect of its version
  curfew conform --dialect jdk25 -- ./my-adapter      your own runtime
  curfew conform --fit -- ./my-adapter                which dialects does it fit?
  curfew conform races --runs 100 --java \"$JAVA_HOME\"  also search for races

A pass is a sample of schedules, not a proof.";

/// Run scenarios on a JVM or another implementation, and judge every trace
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Scenario files, folders, or built-in names and topics [default: the built-in corpus]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The dialect to judge by [default: that of the JDK's version, otherwise curfew]
    #[arg(long, value_name = "D", value_parser = Dialect::from_str)]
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
    #[arg(long, value_name = "RULE", value_parser = Rule::from_str)]
    rule: Vec<Rule>,
    /// Runs of each scenario; those that aiming does not need search for races [default: as many
    /// as it takes to aim at each allowed outcome, or 5 if the adapter has no gates]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    runs: Option<u64>,
    /// Run one scenario once, with the turns of a report's token
    #[arg(long, value_name = "TOKEN", value_parser = Schedule::from_str)]
    #[arg(conflicts_with_all = ["runs", "seed", "no_gates"])]
    replay: Option<Schedule>,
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
    /// Write each cause of failure to DIR as a plain Java program, for a bug report
    #[arg(long, value_name = "DIR")]
    java_programs: Option<PathBuf>,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    formats: Formats,
}

pub fn run(args: &'static Args) -> Result<Status> {
    let mut watchdog = Watchdog::new("Running");
    let settings = args.settings(watchdog.progress.clone());
    let (suite, recorded) = watchdog.finish(move || conform(args, &settings))?;
    let status = args.formats.emit(&suite)?;
    recorded.map(|()| status)
}

/// The report, and whether the traces and the programs could be written.
fn conform(args: &Args, settings: &Conformance) -> Result<(Suite, Result<()>)> {
    let loaded = curfew_corpus::load(&args.paths)?;
    let cases = args.select(&loaded)?;
    let known = args.known_failures.as_deref().map(KnownFailures::read).transpose()?;
    let implementation = args.target.implementation().ok_or_else(|| {
        Error::new("there is no implementation to test")
            .help("give `--java HOME`, or `--` and then an adapter's command")
    })?;
    let target = flags::open(&implementation)?;
    if args.dialect.is_none() && !args.fit {
        flags::note_stand_in(&target);
    }
    let (mut suite, recorded) = match &args.record {
        Some(folder) => {
            settings.record(&target, &cases, &Recordings::new(folder, args.label.clone()))?
        }
        None => (settings.run(&target, &cases)?, Ok(())),
    };
    if let Some(known) = known {
        known.apply(&mut suite);
        // A run of single files cannot tell which scenarios exist.
        if !args.paths.iter().any(|path| path.is_file()) {
            let all = loaded.into_iter().chain(curfew_corpus::built_in());
            let names: HashSet<_> = all.map(|case| case.file.name).collect();
            known.fail_unknown(&mut suite, &target, |name| names.contains(name));
        }
    }
    let written = args.java_programs.as_deref().map_or(Ok(()), |folder| {
        curfew_harness::write_java_programs(&mut suite, &cases, &target, folder)
    });
    Ok((suite, recorded.and(written)))
}

impl Args {
    fn settings(&self, progress: Progress) -> Conformance {
        let mut settings = Conformance::default();
        settings.dialect = self.dialect;
        settings.fit = self.fit;
        settings.se_only = self.se_only;
        settings.runs = self.runs.unwrap_or(settings.runs);
        settings.replay.clone_from(&self.replay);
        settings.seed = self.seed;
        settings.jobs = self.jobs.map(usize::from);
        settings.fail_fast = self.fail_fast;
        settings.timelines = self.formats.html.is_some();
        settings.progress = progress;
        settings
    }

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
}
