//! `curfew fuzz`: campaigns of generated scenarios, against the core or behind an adapter.

mod black_box;
mod campaign;
mod core;
mod coverage;
mod finding;
mod markdown;
mod merge;
mod plan;
mod regression;
mod store;
mod subject;
mod summary;

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;
use curfew_spec::{Dialect, Scenario};

use self::black_box::BlackBox;
use self::campaign::Budget;
use self::core::Core;
use self::plan::{Plan, Shard, Stored};
use self::store::{Folder, State};
use crate::conform::{TargetArgs, interrupt};
use crate::error::{Error, Result, Status};
use crate::suite::{Formats, Suite};
use crate::{corpus, output};

const DEFAULT_TIME: Duration = Duration::from_secs(60);
const LONGEST_TIME: Duration = Duration::from_secs(366 * 24 * 60 * 60);

/// Look for a scenario that breaks the core, or another implementation
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
#[command(after_help = "\
A failure is shrunk and saved under DIR/findings as a .litmus file, with its trace. The same --out
resumes a campaign, even after a kill.

Examples:
  curfew fuzz --time 60s
  curfew fuzz --seed 1 --cases 2000 --fail-fast
  curfew fuzz --time 10m --java \"$JAVA_HOME\"
  curfew fuzz --time 1h --seed 7 --shard 2/8 --out shards/2 -- ./my-adapter
  curfew fuzz merge shards/* --markdown summary.md")]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Start no case after this long [default: 60s, unless --cases is given]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    time: Option<Duration>,
    /// Stop when the campaign has had N cases, those of earlier runs included
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    cases: Option<u64>,
    /// Stop at the first failure, once it is shrunk
    #[arg(long)]
    fail_fast: bool,
    /// The seed that decides the cases [default: a random one]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Take part I of N, where no two parts share a scenario; I is 1 to N, and 0 means N
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Keep the campaign in DIR, or resume the one there [default: a new curfew-fuzz/run-N]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Begin with the scenarios in PATH, such as the corpus folder of an earlier campaign
    #[arg(long, value_name = "PATH")]
    corpus: Vec<PathBuf>,
    /// The dialect to generate for and to judge by [default: curfew, or that of --java]
    #[arg(long, value_name = "D", value_parser = corpus::dialect)]
    dialect: Option<Dialect>,
    /// Runs of each scenario [default: 100 on the core, otherwise 2]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100_000))]
    runs: Option<u32>,
    /// The longest to shrink one failure, and all of them once --time is up
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "60s")]
    shrink_time: Duration,
    /// Cases at a time [default: one for each core, or two with an adapter, which mostly waits]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    target: TargetArgs,
}

#[derive(clap::Subcommand)]
enum Command {
    Merge(merge::Args),
}

#[derive(clap::Args)]
struct Outputs {
    #[command(flatten)]
    formats: Formats,
    /// Also write Markdown to FILE, for the summary of a CI job
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    markdown: Option<PathBuf>,
}

impl Outputs {
    fn lists_all(&self) -> bool {
        self.formats.verbose
    }

    fn emit(&self, suite: &Suite) -> Result<Status> {
        let status = self.formats.emit(suite);
        self.markdown
            .iter()
            .try_for_each(|path| output::write_file(path, &markdown::render(suite)))?;
        status
    }
}

fn duration(text: &str) -> std::result::Result<Duration, String> {
    let time = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    if time <= LONGEST_TIME { Ok(time) } else { Err("give at most a year".into()) }
}

pub fn run(args: &Args) -> Result<Status> {
    if let Some(Command::Merge(args)) = &args.command {
        return merge::run(args);
    }
    let status = fuzz(args);
    interrupt::die_if_caught();
    status
}

fn fuzz(args: &Args) -> Result<Status> {
    interrupt::install()?;
    let starters = if args.corpus.is_empty() { Vec::new() } else { corpus::load(&args.corpus)? };
    let target = args.target.open()?;
    let folder = args.out.as_deref().map_or_else(Folder::fresh, Folder::for_writing)?;
    let earlier = folder.read_state()?;

    // A flag that is left out keeps the value that the campaign began with.
    let old = earlier.as_ref().map(|state| &state.plan);
    let dialect = args.dialect.or(old.map(|plan| plan.dialect));
    let mut plan = Plan {
        subject: target.as_ref().map_or(Core::NAME.into(), |target| target.name.clone()),
        dialect: target
            .as_ref()
            .map_or(dialect.unwrap_or_default(), |target| target.dialect(dialect)),
        seed: args.seed.or(old.map(|plan| plan.seed)).unwrap_or_else(random_seed),
        shard: args.shard.or(old.map(|plan| plan.shard)).unwrap_or(Shard::WHOLE),
        runs: args.runs.or(old.map(|plan| plan.runs)).unwrap_or(if target.is_some() {
            BlackBox::RUNS
        } else {
            Core::RUNS
        }),
        starters: Vec::new(),
    };
    let usable = starters.iter().filter(|case| plan.dialect.models(&case.scenario).is_ok());
    let own = usable.map(|case| case.scenario.normalised()).filter(|s| plan.shard.owns(s));
    plan.starters = own.map(Stored).collect();
    if let Some(old) = old {
        check_same_plan(old, &plan, !args.corpus.is_empty(), &folder)?;
    }

    let mut state = earlier.unwrap_or_else(|| State::new(plan));
    let budget = budget(args, if target.is_some() { 2 } else { 1 });
    match target {
        Some(target) => {
            campaign::run(&BlackBox::new(target, &args.target), &mut state, &folder, &budget)?
        }
        None => campaign::run(&Core, &mut state, &folder, &budget)?,
    }
    let mut findings: Vec<_> = folder.read_findings()?.into_iter().map(|f| (f, &folder)).collect();
    findings.sort_by_key(|(finding, _)| finding.case);
    args.outputs.emit(&summary::suite(&[(&state, &folder)], &findings, args.outputs.lists_all()))
}

/// Short enough to type.
fn random_seed() -> u64 {
    RandomState::new().hash_one(()) >> 32
}

fn budget(args: &Args, jobs_per_core: usize) -> Budget {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    Budget {
        time: args.time.or(args.cases.is_none().then_some(DEFAULT_TIME)),
        cases: args.cases,
        fail_fast: args.fail_fast,
        shrink_time: args.shrink_time,
        jobs: args.jobs.map_or(cores * jobs_per_core, usize::from),
    }
}

fn check_same_plan(old: &Plan, new: &Plan, corpus_given: bool, folder: &Folder) -> Result<()> {
    let describe = |plan: &Plan| {
        [
            format!("of {}", plan.subject),
            format!("with --dialect {}", plan.dialect),
            format!("with --seed {}", plan.seed),
            format!("with --shard {}", plan.shard),
            format!("with --runs {}", plan.runs),
        ]
    };
    let texts = |plan: &Plan| {
        plan.starters.iter().map(|s| &s.0).map(Scenario::to_string).collect::<Vec<_>>()
    };
    let difference =
        match describe(old).into_iter().zip(describe(new)).find(|(old, new)| old != new) {
            Some((old, new)) => format!("{old}, not {new}"),
            None if corpus_given && texts(old) != texts(new) => {
                "that began with another --corpus".into()
            }
            None => return Ok(()),
        };
    let error = Error::new(format!("{} holds a campaign {difference}", folder.path().display()));
    Err(error.help("resume it as it began, or give --out a new folder"))
}
