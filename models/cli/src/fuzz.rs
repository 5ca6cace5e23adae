//! `curfew fuzz`, and `curfew fuzz merge`.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::value_parser;
use curfew_campaign::{Campaign, Fuzzing, Shard};
use curfew_report::suite::{Error, Form, Progress, Result, Status, Suite};
use curfew_spec::Dialect;

use crate::flags::{self, Formats, TargetFlags};
use crate::signals;
use crate::watchdog::{Watchdog, Work};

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
    /// End after this long, shrinking included [default: 60s, unless --cases is given]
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
    #[arg(long, value_name = "D", value_parser = Dialect::from_str)]
    dialect: Option<Dialect>,
    /// Runs of each scenario [default: 100 on the core; otherwise 2, with more where two calls race]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100_000))]
    runs: Option<u32>,
    /// The longest to shrink one failure [default: 60s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    shrink_time: Option<Duration>,
    /// Cases at a time [default: one for each core, or two with an adapter, which mostly waits]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    target: TargetFlags,
}

#[derive(clap::Subcommand)]
enum Command {
    Merge(MergeArgs),
}

#[derive(clap::Args)]
struct Outputs {
    #[command(flatten)]
    formats: Formats,
    /// Also write Markdown to FILE, for the summary of a CI job
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    markdown: Option<PathBuf>,
}

/// Merge the folders of campaigns into one report
#[derive(clap::Args)]
#[command(after_help = "\
Duplicate findings become one, the smallest. A shard that is missing or did not finish makes the
result inconclusive.

Example:
  curfew fuzz merge shards/* --out merged --markdown summary.md")]
struct MergeArgs {
    /// The --out folder of each shard
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Also gather the findings and the kept scenarios in DIR
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    outputs: Outputs,
}

impl Outputs {
    fn emit(&self, suite: &Suite) -> Result<Status> {
        let status = self.formats.emit(suite);
        flags::save(suite, Form::Markdown, &self.markdown).and(status)
    }
}

fn duration(text: &str) -> std::result::Result<Duration, String> {
    let time = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    if time <= LONGEST_TIME { Ok(time) } else { Err("give at most a year".into()) }
}

pub fn run(args: &'static Args) -> Result<Status> {
    if let Some(Command::Merge(MergeArgs { folders, out, outputs })) = &args.command {
        let merge = || curfew_campaign::merge(folders, out.as_deref(), outputs.formats.verbose);
        return outputs.emit(&Watchdog::new("Merging").finish(merge)?);
    }
    let mut watchdog = Watchdog::new("Fuzzing");
    let (deadline, progress) =
        (args.time.map(|time| Instant::now() + time), watchdog.progress.clone());
    watchdog.deadline = deadline;
    let campaign = match watchdog.run(move || open(args, deadline, progress))? {
        Work::Done(campaign) => Arc::new(campaign),
        Work::Abandoned(why) => return args.outputs.emit(&flags::unbegun("fuzz", why)),
    };
    signals::report_after_a_signal();
    watchdog.deadline = campaign.deadline();
    let running = Arc::clone(&campaign);
    let suite = match watchdog.run(move || running.run())? {
        Work::Done(suite) => suite,
        Work::Abandoned(_) => campaign.stop()?,
    };
    args.outputs.emit(&suite)
}

fn open(args: &Args, deadline: Option<Instant>, progress: Progress) -> Result<Campaign> {
    let mut settings = Fuzzing::default();
    if !args.corpus.is_empty() {
        settings.starters = curfew_corpus::load(&args.corpus)?;
    }
    let target = args.target.implementation().as_ref().map(flags::open).transpose()?;
    if let (Some(target), None) = (&target, args.dialect) {
        flags::note_stand_in(target);
    }
    settings.out.clone_from(&args.out);
    settings.time = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    settings.cases = args.cases;
    settings.fail_fast = args.fail_fast;
    settings.seed = args.seed;
    settings.shard = args.shard;
    settings.dialect = args.dialect;
    settings.runs = args.runs;
    settings.shrink_time = args.shrink_time;
    settings.jobs = args.jobs.map(usize::from);
    settings.verbose = args.outputs.formats.verbose;
    settings.command = Some((std::env::current_exe().map_err(Error::new)?, signals::scratch()?));
    settings.progress = progress;
    Campaign::open(settings, target)
}
