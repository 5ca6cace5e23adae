//! The flags that say what to search and for how long, and the strength of a search of the spec.

use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use curfew_check::Engine;
use curfew_report::{Evidence, Strength};
use curfew_spec::{CutShort, Dialect, Limits, ParseError};

use crate::output::count;

const DEFAULT_TIME: &str = "2m";
const DEFAULT_MEMORY: u32 = 1024;

/// The limits of each search. One that reaches a limit is inconclusive.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Budget of each search (past it, the status is 3)")]
pub struct Budget {
    /// Time, such as 30s or 10m
    #[arg(long, default_value = DEFAULT_TIME, value_parser = humantime::parse_duration)]
    pub time: Duration,
    /// Memory for states, in MiB
    #[arg(long, value_name = "MIB", default_value_t = DEFAULT_MEMORY)]
    pub memory: u32,
    /// States of the spec [default: no limit]
    #[arg(long, value_name = "N")]
    pub max_states: Option<usize>,
}

impl Budget {
    pub fn limits(&self) -> Limits {
        let limits = Limits::default().with_time(self.time).with_memory(self.bytes());
        self.max_states.map_or(limits, |states| limits.with_states(states))
    }

    /// The same limits, for the engines.
    pub fn for_core(&self, sampling: &Sampling) -> curfew_check::Budget {
        let (time, memory) = (Some(self.time), self.bytes());
        let Sampling { runs: samples, seed } = *sampling;
        curfew_check::Budget { time, memory, samples, seed, ..Default::default() }
    }

    fn bytes(&self) -> usize {
        (self.memory as usize).saturating_mul(1 << 20)
    }

    /// The flags that a repeat of the search needs.
    pub fn flags(&self) -> Vec<String> {
        let time = humantime::format_duration(self.time).to_string().replace(' ', "");
        let mut flags = Vec::new();
        let mut add = |flag: &str, value: String| flags.extend([flag.to_owned(), value]);
        if time != DEFAULT_TIME {
            add("--time", time);
        }
        if self.memory != DEFAULT_MEMORY {
            add("--memory", self.memory.to_string());
        }
        self.max_states.inspect(|states| add("--max-states", states.to_string()));
        flags
    }
}

/// The settings of the one engine that samples.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Sampling {
    /// Executions of a scenario under shuttle
    #[arg(long, value_name = "N", default_value_t = curfew_check::Budget::default().samples)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    pub runs: u64,
    /// The seed of shuttle's schedules
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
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

fn choice(name: &str) -> Result<Choice, ParseError> {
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

/// The evidence of a search of the spec. `what` is what it looked for.
pub fn evidence(what: &str, cut_short: Option<&CutShort>, states: usize) -> Evidence {
    let strength =
        cut_short.map_or(Strength::Exhaustive, |why| Strength::inconclusive(why.to_string()));
    Evidence::new(strength, format!("the spec's {what}, {}", count(states, "state")))
}

/// The evidence of a search of the core.
pub fn core_evidence(engine: Engine, strength: Strength, runs: u64) -> Evidence {
    let executions = match strength {
        Strength::Sampled { .. } => String::new(),
        _ => format!(", {}", count(runs as usize, "execution")),
    };
    Evidence::new(strength, format!("the core, engine {engine}{executions}"))
}
