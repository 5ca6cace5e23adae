//! The options of `curfew explore`.

mod levels;

use std::ffi::OsString;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use curfew_explore::{Level, Recipients, Replay, Settings};
use curfew_explore_rust::{CargoTarget, Kind};
use curfew_report::suite::{Error, Result};
use curfew_search::sweep::Input;
use curfew_search::{Readiness, Shard, Signal};

pub use self::levels::run;
use crate::flags::Formats;
use crate::signals;

const AFTER_HELP: &str = "\
Examples:
  curfew explore --with redis-server --client ./order.sh --check ./all-stored.sh -- ./start.sh
  curfew explore --bin server --after listening --check ./nothing-lost.sh
  curfew explore --example worker --signal INT --signal INT -- --port 8080
  curfew explore --after Started -- java -jar app.jar

Executions run in a sandbox, so nothing that they write lasts. A pass is a sample of schedules, not a
proof. Status 3 means that there is no verdict, and the report says why.";

/// Find out whether a signal at the wrong moment hangs a program or loses its data
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    #[command(flatten)]
    cargo: CargoFlags,
    /// The signal to send; twice for two signals; `none` for only the program's own ends
    #[arg(long, value_name = "S", default_value = "TERM", value_parser = signal)]
    signal: Vec<Choice>,
    /// Send no signal until the program has printed a line that contains TEXT
    #[arg(long, value_name = "TEXT", value_parser = one_line, allow_hyphen_values = true)]
    after: Option<String>,
    /// Send no signal until all the program's threads have waited at once
    #[arg(long, conflicts_with = "after")]
    after_idle: bool,
    /// Run COMMAND once the program is ready; may be repeated, and several run at once
    #[arg(long, value_name = "COMMAND", value_parser = some_command)]
    client: Vec<String>,
    /// Start COMMAND first, such as a database, and keep it running for the check; may be repeated
    #[arg(long, value_name = "COMMAND", value_parser = some_command)]
    with: Vec<String>,
    /// Only `processes` or only `threads` [default: the first, then the second for Rust and Java]
    #[arg(long, value_name = "LEVEL", value_parser = level)]
    level: Option<Level>,
    /// `process` or `group` [default: the group for INT, QUIT and HUP, and else the process]
    #[arg(long, value_name = "WHOM", value_parser = recipients)]
    to: Option<Recipients>,
    /// Make the program process 1, as in a container
    #[arg(long)]
    pid1: bool,
    /// `open`, `empty` or `terminal` [default: each, if the program cares]
    #[arg(long, value_name = "KIND", value_parser = Input::from_str)]
    stdin: Option<Input>,
    /// Run COMMAND after each run, with its files, its output as input and CURFEW_END set
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
    /// How long the program may take after the signal, in its own time
    #[arg(long, value_name = "T", default_value = "30s", value_parser = duration)]
    grace: Duration,
    /// Threads that could move are held up for less than this while timers run out
    #[arg(long, value_name = "T", default_value = "1s", value_parser = duration)]
    stall: Duration,
    /// `panic` (or `exception`), `idle`, `offline`, `orphans`, or an exit status; may be repeated
    #[arg(long, value_name = "WHAT", value_parser = allowed)]
    allow: Vec<Allowed>,
    /// Start each run with PATH, though the check could take it for output; may be repeated
    #[arg(long, value_name = "PATH")]
    copy: Vec<PathBuf>,
    /// `host` lets every run really call other processes and machines
    #[arg(long, value_name = "WHICH", value_parser = ["host"], ignore_case = true)]
    network: Option<String>,
    /// Let every run change your real files and use the real network
    #[arg(long)]
    no_sandbox: bool,
    /// For Java, switch threads only in this package or class; may be repeated
    #[arg(long, value_name = "PACKAGE", value_delimiter = ',')]
    switch_in: Vec<String>,
    /// How long to search, not counting the build [default: 1m, or up to 30m to try every place]
    #[arg(long, value_name = "T", value_parser = duration)]
    time: Option<Duration>,
    /// The most runs to search at each level
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    runs: Option<u64>,
    /// The seed of the schedules
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// Make only part I of N of the search, so that N machines can share it
    #[arg(long, value_name = "I/N", value_parser = Shard::from_str)]
    shard: Option<Shard>,
    /// Runs at once [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// Repeat the run of this token, with the options that found it
    #[arg(long, value_name = "TOKEN", value_parser = Replay::from_str)]
    replay: Option<Replay>,
    /// The command to explore, or the arguments of a Cargo target
    #[arg(last = true, value_name = "COMMAND")]
    arguments: Vec<OsString>,
    #[command(flatten)]
    formats: Formats,
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("rust").args(["bin", "example", "test"])))]
struct CargoFlags {
    /// The binary of a Cargo project to explore
    #[arg(long, value_name = "NAME")]
    bin: Option<String>,
    /// The example to explore
    #[arg(long, value_name = "NAME")]
    example: Option<String>,
    /// The integration test to explore
    #[arg(long, value_name = "NAME")]
    test: Option<String>,
    /// The package that has it
    #[arg(short, long, value_name = "NAME", requires = "rust")]
    package: Option<String>,
    /// The project's Cargo.toml
    #[arg(long, value_name = "PATH", requires = "rust")]
    manifest_path: Option<PathBuf>,
    /// The features to turn on
    #[arg(short = 'F', long, value_name = "LIST", requires = "rust")]
    features: Vec<String>,
    /// Turn all features on
    #[arg(long, requires = "rust")]
    all_features: bool,
    /// Leave the default features off
    #[arg(long, requires = "rust")]
    no_default_features: bool,
    /// Build with the release profile
    #[arg(long, requires = "rust", conflicts_with = "profile")]
    release: bool,
    /// Build with this profile
    #[arg(long, value_name = "NAME", requires = "rust")]
    profile: Option<String>,
}

impl CargoFlags {
    fn target(&self) -> Option<CargoTarget> {
        let mut target = CargoTarget::default();
        let names =
            [(Kind::Bin, &self.bin), (Kind::Example, &self.example), (Kind::Test, &self.test)];
        (target.kind, target.name) =
            names.into_iter().find_map(|(kind, name)| Some((kind, name.clone()?)))?;
        target.package.clone_from(&self.package);
        target.manifest_path.clone_from(&self.manifest_path);
        target.flags.extend(self.features.iter().map(|list| format!("--features={list}")));
        target.flags.extend(self.profile.iter().map(|name| format!("--profile={name}")));
        target.flags.extend(self.all_features.then(|| "--all-features".into()));
        target.flags.extend(self.no_default_features.then(|| "--no-default-features".into()));
        target.flags.extend(self.release.then(|| "--release".into()));
        Some(target)
    }
}

/// `None` stands for `none`.
#[derive(Clone, Copy)]
struct Choice(Option<Signal>);

#[derive(Clone, Copy, PartialEq)]
enum Allowed {
    Panic,
    Idle,
    Offline,
    Orphans,
    Status(u8),
}

fn signal(text: &str) -> std::result::Result<Choice, String> {
    let name = text.trim().to_ascii_uppercase();
    let signal = match name.parse::<i32>() {
        _ if name == "NONE" => return Ok(Choice(None)),
        Ok(number) => Signal::try_from(number),
        Err(_) => format!("SIG{}", name.trim_start_matches("SIG")).parse(),
    };
    match signal {
        Ok(Signal::SIGSTOP | Signal::SIGTSTP | Signal::SIGTTIN | Signal::SIGTTOU) => {
            Err("that signal stops a process, and does not end it".into())
        }
        Ok(signal) => Ok(Choice(Some(signal))),
        Err(_) => Err("give a signal such as TERM, INT or HUP, or none".into()),
    }
}

fn allowed(text: &str) -> std::result::Result<Allowed, &'static str> {
    match text.to_ascii_lowercase().trim_end_matches('s') {
        "panic" | "exception" => Ok(Allowed::Panic),
        "idle" => Ok(Allowed::Idle),
        "orphan" => Ok(Allowed::Orphans),
        "offline" => Ok(Allowed::Offline),
        _ => text
            .parse()
            .map(Allowed::Status)
            .or(Err("give panic, exception, idle, offline, orphans, or a status to 255")),
    }
}

fn level(text: &str) -> std::result::Result<Level, &'static str> {
    let is_named = |level: &Level| level.to_string().eq_ignore_ascii_case(text.trim());
    [Level::Processes, Level::Threads].into_iter().find(is_named).ok_or("give processes or threads")
}

fn recipients(text: &str) -> std::result::Result<Recipients, &'static str> {
    match &*text.trim().to_ascii_lowercase() {
        "process" => Ok(Recipients::Process),
        "group" => Ok(Recipients::Group),
        _ => Err("give process or group"),
    }
}

fn some_command(text: &str) -> std::result::Result<String, &'static str> {
    (!text.trim().is_empty()).then(|| text.to_owned()).ok_or("the command is empty")
}

fn one_line(text: &str) -> std::result::Result<String, &'static str> {
    let is_one_line = !text.is_empty() && !text.contains('\n');
    is_one_line.then(|| text.to_owned()).ok_or("give a part of one line")
}

fn duration(text: &str) -> std::result::Result<Duration, String> {
    let time = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    let year = Duration::from_secs(365 * 24 * 60 * 60);
    if time <= year { Ok(time) } else { Err("give at most a year".into()) }
}

impl Args {
    fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::default();
        settings.rules.signals = self.signal.iter().filter_map(|choice| choice.0).collect();
        if settings.rules.signals.len() < self.signal.len() && self.signal.len() > 1 {
            return Err(Error::new("`--signal none` goes with no other signal"));
        }
        settings.rules.readiness = match &self.after {
            Some(text) => Readiness::Printed(text.clone()),
            None if self.after_idle => Readiness::Idle,
            None if self.client.is_empty() => Readiness::AtOnce,
            None => Readiness::Listening,
        };
        settings.check.clone_from(&self.check);
        settings.clients.clone_from(&self.client);
        settings.services.clone_from(&self.with);
        settings.recipients = self.to;
        settings.is_first_process = self.pid1;
        settings.input = self.stdin;
        settings.shard = self.shard.unwrap_or(Shard::WHOLE);
        settings.rules.grace = self.grace;
        settings.rules.stall = self.stall;
        for allowed in &self.allow {
            match allowed {
                Allowed::Panic => settings.rules.allows_panics = true,
                Allowed::Idle => settings.allows_idle = true,
                Allowed::Offline => settings.allows_offline = true,
                Allowed::Orphans => settings.rules.allows_orphans = true,
                Allowed::Status(status) => settings.rules.allowed_statuses.push((*status).into()),
            }
        }
        settings.copies.clone_from(&self.copy);
        settings.is_sandboxed = !self.no_sandbox;
        settings.has_host_network = self.network.is_some();
        settings.time = self.time;
        settings.runs = self.runs;
        settings.seed = self.seed;
        settings.jobs = self.jobs.map(usize::from);
        settings.replay.clone_from(&self.replay);
        settings.replay_command = replay_command(std::env::args_os());
        settings.scratch = signals::scratch()?;
        Ok(settings)
    }
}

/// The user's own command, without what only a search needs, and split before its `--`.
fn replay_command(words: impl Iterator<Item = OsString>) -> (Vec<OsString>, Vec<OsString>) {
    const OF_A_SEARCH: [&str; 10] = [
        "--level", "--shard", "--time", "--runs", "--seed", "--jobs", "-j", "--replay", "--junit",
        "--html",
    ];
    let mut words = words.skip(1).peekable();
    let mut kept = vec![OsString::from("curfew")];
    while let Some(word) = words.next_if(|word| word != "--") {
        let text = word.to_string_lossy();
        if OF_A_SEARCH.contains(&&*text) {
            words.next();
        } else if !OF_A_SEARCH.iter().any(|flag| text.starts_with(flag)) && text != "--json" {
            kept.push(word);
        }
    }
    (kept, words.collect())
}
