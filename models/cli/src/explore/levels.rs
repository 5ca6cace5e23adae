//! Runs the levels of `curfew explore` that a command has.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use curfew_explore::{
    FirstReport, Level, Program, Replay, Settings, explore_processes, explore_threads,
    has_sure_failure, join_levels, skip_threads,
};
use curfew_explore_java::Java;
use curfew_explore_processes::{Commands, start_peers};
use curfew_explore_rust::RustProgram;
use curfew_report::suite::{Entry, Error, Grade, Result, Status, Suite, shell};

use super::Args;
use crate::signals;
use crate::watchdog::{Watchdog, Work};

const SEE_TASKS: &str = "\
This level sees Tokio's threads, and not its tasks. The report of the level `threads`, which \
follows, says what each task waits for.";

pub fn run(args: &'static Args) -> Result<Status> {
    let mut settings = args.settings()?;
    let (first, has_second) = args.levels(&settings)?;
    signals::report_after_a_signal();
    if first == Level::Threads {
        return args.formats.emit(&args.at_threads(settings)?);
    }
    let (processes, has_tokio) = args.at_processes(Settings::clone(&settings), has_second)?;
    if !has_second {
        return args.formats.emit(&processes);
    }
    let spent = Duration::from_secs_f64(processes.entries[0].seconds);
    settings.time = settings.time.map(|time| time.saturating_sub(spent));
    settings.first_report = FirstReport::default();
    // Only `threads` sees Tokio's tasks. To `processes`, every hang is in `block_on` or `epoll_wait`.
    let hides_tasks = has_tokio && has_hang(&processes.entries[0]);
    let mut suite = match settings.option_of_processes() {
        Some(option) => skip_threads(processes, &format!("it does not take `{option}`")),
        None if has_sure_failure(&processes) && !hides_tasks => {
            skip_threads(processes, "the other level has found a failure")
        }
        None if signals::caught() => skip_threads(processes, "curfew was interrupted"),
        None => match args.at_threads(settings) {
            // The option is for this level alone, so a mistake in it must not end as a pass.
            Err(error)
                if !args.switch_in.is_empty() && processes.entries[0].grade != Grade::Fail =>
            {
                return Err(error);
            }
            threads => join_levels(processes, threads),
        },
    };
    if hides_tasks && has_hang(&suite.entries[1]) {
        suite.entries[0].reports.iter_mut().for_each(|it| it.summary.insert(0, SEE_TASKS.into()));
    }
    args.formats.emit(&suite)
}

fn has_hang(entry: &Entry) -> bool {
    entry.reports.iter().any(|report| report.hang.is_some())
}

/// A command with no folders in it and, for Java, no options.
fn short_name(words: &[OsString]) -> String {
    const MAX_WORDS: usize = 4;
    let is_java = Java::is_command(words);
    let is_option = |word: &OsString| word.as_encoded_bytes().starts_with(b"-");
    let follows_class_path = |at: usize| {
        ["-cp", "-classpath", "--class-path"].iter().any(|flag| at > 0 && words[at - 1] == *flag)
    };
    let kept = words
        .iter()
        .enumerate()
        .filter(|&(at, word)| !(is_java && (is_option(word) || follows_class_path(at))));
    let names: Vec<_> = kept
        .map(|(_, word)| {
            Path::new(word).file_name().filter(|_| Path::new(word).exists()).unwrap_or(word)
        })
        .collect();
    shell::command(names.iter().take(MAX_WORDS)) + if names.len() > MAX_WORDS { " …" } else { "" }
}

/// Runs one level under the watchdog.
fn watched(
    mut settings: Settings,
    explore: impl FnOnce(&Settings) -> Result<Suite> + Send + 'static,
) -> Result<Suite> {
    let mut watchdog = Watchdog::new("Exploring");
    settings.progress = watchdog.progress.clone();
    let first_report = settings.first_report.clone();
    match watchdog.run(move || explore(&settings))? {
        Work::Done(suite) => Ok(suite),
        Work::Abandoned(why) => first_report.take().ok_or_else(|| Error::new(why)),
    }
}

impl Args {
    /// The level that comes first, and whether `threads` follows it.
    fn levels(&self, settings: &Settings) -> Result<(Level, bool)> {
        let (is_rust, is_java) = (self.cargo.target().is_some(), Java::is_command(&self.arguments));
        if !is_rust && self.arguments.is_empty() {
            return Err(Error::new("there is no program to explore")
                .help("give `--` and a command, or `--bin NAME` in a Cargo project"));
        }
        if !self.switch_in.is_empty() && (is_rust || !is_java) {
            return Err(Error::new("`--switch-in` is only for Java programs"));
        }
        if !self.switch_in.is_empty() {
            Java::new(&self.arguments, &self.switch_in, settings)?;
        }
        let of_token = self.replay.as_ref().map(Replay::level);
        if let Some((level, other)) =
            self.level.zip(of_token).filter(|(level, other)| level != other)
        {
            return Err(Error::new(format!(
                "the token is of the level `{other}`, and not of `{level}`"
            )));
        }
        match (self.level.or(of_token), settings.option_of_processes()) {
            (Some(Level::Threads), _) if !is_rust && !is_java => {
                Err(Error::new("the level `threads` takes only a Cargo target or a `java` command"))
            }
            (Some(Level::Threads), Some(option)) => {
                Err(Error::new(format!("the level `threads` does not take `{option}`")))
            }
            (Some(level), _) => Ok((level, false)),
            (None, _) => Ok((Level::Processes, is_rust || is_java)),
        }
    }

    /// It also says whether the program was built with Tokio.
    fn at_processes(&self, mut settings: Settings, has_second: bool) -> Result<(Suite, bool)> {
        settings.is_budget_shared = has_second && settings.option_of_processes().is_none();
        let (name, command, has_tokio) = if let Some(target) = self.cargo.target() {
            let built = target.build_plainly(&self.arguments, &settings.scratch)?;
            (target.name.clone(), built.command, built.has_tokio)
        } else {
            let mut command = Command::new(&self.arguments[0]);
            command.args(&self.arguments[1..]);
            (short_name(&self.arguments), command, false)
        };
        let suite = watched(settings, move |settings| {
            explore_processes(&Commands::new(name, command, settings), settings)
        })?;
        Ok((suite, has_tokio))
    }

    fn at_threads(&self, settings: Settings) -> Result<Suite> {
        let program: Box<dyn Program + Send> = match self.cargo.target() {
            Some(target) => {
                Box::new(RustProgram::build(&target, &self.arguments, &settings.scratch)?)
            }
            None => Box::new(Java::new(&self.arguments, &self.switch_in, &settings)?),
        };
        watched(settings, move |settings| explore_threads(&*program, start_peers, settings))
    }
}
