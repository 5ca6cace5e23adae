//! The flags that several commands share.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use curfew_check::Engine;
use curfew_check::Sampling;
use curfew_check::commands::Allowance;
use curfew_harness::{Implementation, Target};
use curfew_report::suite::style::WARN;
use curfew_report::suite::{Entry, Form, Grade, Result, Status, Suite};
use curfew_spec::generate::Feature;
use curfew_spec::{Dialect, ParseError};

use crate::{output, signals};

/// The limits of a whole command. One that reaches a limit is inconclusive.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Budget (past it, the status is 3)")]
pub struct BudgetFlags {
    /// Time for the whole command, such as 30s or 10m [default: 2m for each search]
    #[arg(long, value_parser = humantime::parse_duration)]
    time: Option<Duration>,
    /// Memory for the whole command, in MiB, beyond a base of 64 [default: 1024 for each search]
    #[arg(long, value_name = "MIB")]
    memory: Option<u32>,
    /// States in each search of the spec [default: no limit]
    #[arg(long, value_name = "N")]
    max_states: Option<usize>,
}

impl BudgetFlags {
    /// Starts the clock.
    pub fn start(&self) -> Allowance {
        Allowance::new(self.time, self.memory, self.max_states)
    }
}

/// The settings of the one engine that samples.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct SamplingFlags {
    /// Executions of a scenario under shuttle
    #[arg(long, value_name = "N", default_value_t = Sampling::default().runs)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    runs: u64,
    /// The seed of shuttle's schedules
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
}

impl From<SamplingFlags> for Sampling {
    fn from(SamplingFlags { runs, seed }: SamplingFlags) -> Self {
        Self { runs, seed, ..Self::default() }
    }
}

/// A `value_parser` for an engine of the core, or `spec`, which gives `None`.
pub fn engine() -> impl TypedValueParser<Value = Option<Engine>> {
    let names = std::iter::once("spec").chain(Engine::ALL.map(Engine::name));
    let named =
        |name: String| Engine::ALL.into_iter().find(|e| e.name().eq_ignore_ascii_case(&name));
    PossibleValuesParser::new(names).map(named)
}

/// `--dialect`, for the commands that take several.
#[derive(Clone, Debug, clap::Args)]
pub struct Dialects {
    /// curfew, jdk8u112, jdk8u192, jdk11 (or jdk8), jdk17, jdk21, jdk25, android; several with
    /// commas; or all
    #[arg(long = "dialect", value_name = "D", default_value = "curfew", value_delimiter = ',')]
    #[arg(value_parser = choice)]
    choices: Vec<Choice>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Choice {
    All,
    One(Dialect),
}

fn choice(name: &str) -> std::result::Result<Choice, ParseError> {
    if name.eq_ignore_ascii_case("all") { Ok(Choice::All) } else { name.parse().map(Choice::One) }
}

impl Dialects {
    /// Each once, in the order given.
    pub fn list(&self) -> Vec<Dialect> {
        let mut list = Vec::new();
        for choice in &self.choices {
            let dialects = match choice {
                Choice::All => Dialect::ALL,
                Choice::One(dialect) => std::slice::from_ref(dialect),
            };
            let new: Vec<_> = dialects.iter().filter(|dialect| !list.contains(*dialect)).collect();
            list.extend(new);
        }
        list
    }

    /// Whether the user asked for a dialect by its name, and not through `all`.
    pub fn names(&self, dialect: Dialect) -> bool {
        self.choices.contains(&Choice::One(dialect))
    }
}

/// The flags that name an implementation. Flatten them into a command's arguments.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Implementation")]
pub struct TargetFlags {
    /// Test the JDK in this folder with the built-in adapter
    #[arg(long, value_name = "HOME", conflicts_with = "adapter")]
    java: Option<PathBuf>,
    /// Pass ARG to the VM, as in --java-arg=-Xint; may be repeated
    #[arg(long, value_name = "ARG", requires = "java", allow_hyphen_values = true)]
    java_arg: Vec<String>,
    /// Run this VM in place of bin/java; the JDK of --java only compiles the adapter
    #[arg(long, value_name = "PROGRAM", requires = "java")]
    launcher: Option<PathBuf>,
    /// Skip the scenarios that use FEATURE, such as signals or finalizers; several with commas
    #[arg(long, value_name = "FEATURE", value_delimiter = ',', value_parser = Feature::from_str)]
    without: Vec<Feature>,
    /// Time limit of a run; one that hits it is tried again with four times as long [default: 4s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    timeout: Option<Duration>,
    /// Silence that counts as a hang where the spec allows one [default: 750ms]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    hang_after: Option<Duration>,
    /// Do not steer the threads, and leave the schedules to the adapter's random pauses
    #[arg(long)]
    no_gates: bool,
    /// The adapter's command; the scenario file is appended
    #[arg(last = true, value_name = "ADAPTER")]
    adapter: Vec<String>,
}

fn duration(text: &str) -> std::result::Result<Duration, String> {
    let duration = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    let sane = Duration::from_millis(1)..=Duration::from_secs(24 * 60 * 60);
    if sane.contains(&duration) { Ok(duration) } else { Err("give 1ms to 24h".into()) }
}

impl TargetFlags {
    pub fn implementation(&self) -> Option<Implementation> {
        let mut implementation = match &self.java {
            Some(home) => Implementation::jdk(home),
            None if self.adapter.is_empty() => return None,
            None => Implementation::adapter(&self.adapter),
        };
        implementation.timeout = self.timeout;
        implementation.hang_after = self.hang_after;
        implementation.gates = !self.no_gates;
        implementation.without.clone_from(&self.without);
        implementation.java_args.clone_from(&self.java_arg);
        implementation.launcher.clone_from(&self.launcher);
        Some(implementation)
    }
}

/// Makes an implementation ready to run, so that a signal leaves nothing of it behind.
pub fn open(implementation: &Implementation) -> Result<Target> {
    implementation.open_in(&signals::scratch()?)
}

/// For a target that is about to be judged by its own dialect.
pub fn note_stand_in(target: &Target) {
    if target.is_unmeasured() {
        output::eprint(format!(
            "{WARN}note{WARN:#}: no dialect was measured on {}, so {} stands in; \
             `curfew conform --fit` finds the closest",
            target.name(),
            target.dialect()
        ));
    }
}

/// The flags that choose the forms of a [`Suite`]. Flatten them into a command's arguments.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Formats {
    /// Print JSON in place of text
    #[arg(long)]
    pub json: bool,
    /// Also write JUnit XML to FILE
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Also write one self-contained HTML page to FILE
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// List every scenario, with its outcomes
    #[arg(short, long)]
    pub verbose: bool,
}

impl Formats {
    /// Prints and writes every form that was asked for, and gives the command's status.
    pub fn emit(&self, suite: &Suite) -> Result<Status> {
        let printed = match (self.json, self.verbose) {
            (true, _) => Form::Json,
            (false, true) => Form::VerboseText,
            (false, false) => Form::Text,
        };
        output::print_suite(suite, printed);
        // Each file is tried even if another fails, since a run may have taken hours.
        let junit = save(suite, Form::Junit, &self.junit);
        let html = save(suite, Form::Html, &self.html);
        junit.and(html).map(|()| suite.status())
    }
}

/// The report of a command that was still reading or preparing when it had to stop.
pub fn unbegun(command: &str, why: &str) -> Suite {
    let mut suite = Suite::new(command, "nothing yet", []);
    let mut entry = Entry::new("preparation", "", Grade::Inconclusive);
    entry.detail = why.into();
    suite.entries.push(entry);
    suite
}

/// Writes a form to the file of its flag, if that was given.
pub fn save(suite: &Suite, form: Form, file: &Option<PathBuf>) -> Result<()> {
    file.as_ref().map_or(Ok(()), |file| suite.save(form, file))
}
