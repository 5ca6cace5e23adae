//! The implementation under test: how the user names it, and how a scenario is tried on it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use curfew_spec::{Dialect, End, Limits, Scenario, Spec, Trace, Verdict};
use tempfile::TempDir;

use super::attempt::{Attempt, Fault, Patience, Run, Trial};
use super::process::Strays;
use super::{interrupt, java};
use crate::error::{Error, Result};
use crate::output::{self, WARN};

const TIMEOUT: Duration = Duration::from_secs(4);
const HANG_AFTER: Duration = Duration::from_millis(750);
/// How much longer the second try of a time-out may take.
const RETRY_FACTOR: u32 = 4;
/// How many times its usual start-up an adapter may take over its first line.
const START_FACTOR: u32 = 3;
const TRIVIAL: &str = "thread main\nmark\n";

/// The flags that name an implementation. Flatten them into a command's arguments.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Implementation")]
pub struct TargetArgs {
    /// Test the JDK in this folder with the built-in adapter
    #[arg(long, value_name = "HOME", conflicts_with = "adapter")]
    pub java: Option<PathBuf>,
    /// Time limit of a run; one that hits it is tried again with four times as long [default: 4s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// Silence that counts as a hang where the spec allows one [default: 750ms]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub hang_after: Option<Duration>,
    /// The adapter's command; the scenario file is appended
    #[arg(last = true, value_name = "ADAPTER")]
    pub adapter: Vec<String>,
}

fn duration(text: &str) -> std::result::Result<Duration, String> {
    let duration = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    let sane = Duration::from_millis(1)..=Duration::from_secs(24 * 60 * 60);
    if sane.contains(&duration) { Ok(duration) } else { Err("give 1ms to 24h".into()) }
}

impl TargetArgs {
    /// Makes the implementation ready to run, if one was named. From here on Ctrl-C, TERM and HUP
    /// do not end this process but make every trial fail: see [`interrupt`].
    pub fn open(&self) -> Result<Option<Target>> {
        if self.java.is_none() && self.adapter.is_empty() {
            return Ok(None);
        }
        interrupt::install()?;
        let temp = std::path::absolute(std::env::temp_dir()).map_err(Error::new)?;
        let folder = TempDir::with_prefix_in("curfew-", &temp)
            .map_err(Error::io("make a scratch folder in", &temp))?;
        let mut target = Target {
            name: output::shell_command(&self.adapter),
            jdk: None,
            command: self.adapter.iter().map(|word| anchored(word)).collect(),
            timeout: self.timeout.unwrap_or(TIMEOUT),
            hang_after: self.hang_after.unwrap_or(HANG_AFTER),
            probe: Mutex::default(),
            stopped: AtomicBool::new(false),
            _strays: Strays::adopt().map_err(Error::new)?,
            folder,
        };
        if let Some(home) = &self.java {
            let (version, command) = java::build(home, target.folder.path())?;
            target.name = format!("JDK {}", version.label());
            (target.jdk, target.command) = (Some(version), command);
        }
        Ok(Some(target))
    }

    /// These flags again, to end a command that repeats a run.
    pub fn words(&self) -> Vec<String> {
        let time = |time: Duration| humantime::format_duration(time).to_string();
        let flags = [
            ("--timeout", self.timeout.map(time)),
            ("--hang-after", self.hang_after.map(time)),
            ("--java", self.java.as_ref().map(|home| home.display().to_string())),
            ("--", self.adapter.first().cloned()),
        ];
        let flags = flags.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?]));
        flags.flatten().chain(self.adapter.iter().skip(1).cloned()).collect()
    }
}

/// Adapters run in a scratch folder, so a word that names a file from here is made absolute.
fn anchored(word: &str) -> OsString {
    let is_path = word.contains(['/', '.']) && Path::new(word).exists();
    std::path::absolute(word).ok().filter(|_| is_path).map_or(word.into(), PathBuf::into_os_string)
}

/// What an adapter does with the simplest scenario.
#[derive(Clone, Copy)]
enum Probe {
    /// It answered within this time.
    Works(Duration),
    /// It neither printed nor ended.
    Mute,
    Broken,
}

/// An implementation, ready to run on many threads at once. Dropping it removes its files.
pub struct Target {
    /// Such as `JDK 17`, or the adapter's command.
    pub name: String,
    jdk: Option<java::Version>,
    command: Vec<OsString>,
    timeout: Duration,
    hang_after: Duration,
    probe: Mutex<Option<Probe>>,
    stopped: AtomicBool,
    // Before `folder`, so that nothing writes there while it is removed.
    _strays: Strays,
    folder: TempDir,
}

impl Target {
    /// The dialect to judge by: the one asked for, or the JDK's own, or the default.
    pub fn dialect(&self, asked: Option<Dialect>) -> Dialect {
        let (None, Some(jdk)) = (asked, self.jdk) else { return asked.unwrap_or_default() };
        if !jdk.is_measured() {
            output::eprint(format!(
                "{WARN}note{WARN:#}: no dialect was measured on {}, so {} stands in; \
                 `curfew conform --fit` finds the closest",
                self.name,
                jdk.dialect()
            ));
        }
        jdk.dialect()
    }

    /// A JDK's version, such as `8u112` or `17`.
    pub fn version(&self) -> Option<String> {
        self.jdk.map(java::Version::label)
    }

    /// Makes every trial, running or to come, an error. Says whether this call was the first.
    pub(super) fn stop(&self) -> bool {
        !self.stopped.swap(true, Ordering::SeqCst)
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::SeqCst)
    }

    /// Runs a scenario once, and again with a longer limit if it times out where no hang is
    /// allowed. `specs` is the scenario in one dialect or more, and the caller judges the trace.
    ///
    /// It is an error if the adapter cannot run any scenario at all, or after Ctrl-C.
    pub fn trial(&self, specs: &[Spec], seed: u64) -> Result<Trial> {
        let scenario = specs[0].scenario();
        let settled = |trace: &Trace| hang_is_final(specs, trace);
        let mut trial = self.attempt(scenario, seed, self.timeout, &settled)?;
        if let Trial::Ran(run) = &trial
            && run.trace.end == End::Hang
            && (run.elapsed >= self.timeout || !hang_is_final(specs, &run.trace))
        {
            trial = self.attempt(scenario, seed, self.timeout * RETRY_FACTOR, &settled)?;
            if let Trial::Ran(run) = &mut trial {
                run.retried = true;
            }
        }
        // A JVM that fails to start looks just like a scenario whose `main` throws.
        if let Some(fault) = suspicion(&trial)
            && matches!(self.probe()?, Probe::Broken)
        {
            let help =
                "it fails even on `thread main` with one `mark`, which must print `main 1 ok`";
            return Err(Error::new(fault.to_string()).help(help));
        }
        Ok(trial)
    }

    fn attempt(
        &self,
        scenario: &Scenario,
        seed: u64,
        limit: Duration,
        settled: &dyn Fn(&Trace) -> bool,
    ) -> Result<Trial> {
        let start_up = || match self.probe()? {
            Probe::Works(time) => Ok(time * START_FACTOR),
            Probe::Mute | Probe::Broken => Ok(limit),
        };
        let patience = Patience {
            limit,
            hang_after: self.hang_after,
            start_up: &start_up,
            settled,
            stopped: &self.stopped,
        };
        Attempt::start(&self.command, self.folder.path(), scenario, seed)?.finish(&patience)
    }

    /// Only a run that prints nothing or faults needs the probe, so it runs at most once, and late.
    fn probe(&self) -> Result<Probe> {
        let mut known = self.probe.lock().expect("no probe panics");
        if let Some(probe) = *known {
            return Ok(probe);
        }
        let scenario = Scenario::parse(TRIVIAL).expect("the trivial scenario is valid");
        let patience = Patience {
            limit: self.timeout,
            hang_after: self.hang_after,
            start_up: &|| Ok(Duration::ZERO),
            settled: &|trace| !trace.lines.is_empty(),
            stopped: &self.stopped,
        };
        let attempt = Attempt::start(&self.command, self.folder.path(), &scenario, 0)?;
        let start = Instant::now();
        let probe = match attempt.finish(&patience)? {
            trial if suspicion(&trial).is_some() => Probe::Broken,
            Trial::Ran(run) if run.trace.lines.is_empty() && run.trace.end == End::Hang => {
                Probe::Mute
            }
            _ => Probe::Works(start.elapsed()),
        };
        Ok(*known.insert(probe))
    }
}

/// What to say if this trial turns out to come from an adapter that never works.
fn suspicion(trial: &Trial) -> Option<Fault> {
    match trial {
        Trial::Fault(fault) => Some(fault.clone()),
        Trial::Ran(Run { trace, stderr, .. }) if trace.lines.is_empty() => match trace.end {
            End::Exit(0) | End::Hang => None,
            end => Some(Fault {
                message: format!(
                    "the adapter does not start: it printed no line, then `end {end}`"
                ),
                stderr: stderr.clone(),
            }),
        },
        Trial::Ran(_) | Trial::Skipped => None,
    }
}

/// Whether waiting longer is pointless: the hang is allowed, or a line before it is wrong already.
pub(super) fn hang_is_final(specs: &[Spec], trace: &Trace) -> bool {
    let verdicts: Vec<_> = specs.iter().map(|spec| spec.judge(trace, &judge_limits())).collect();
    let wrong = |v: &Verdict| matches!(v, Verdict::Refused(at) if at.index < trace.lines.len());
    verdicts.iter().any(|verdict| matches!(verdict, Verdict::Allowed)) || verdicts.iter().all(wrong)
}

/// Many traces are judged at once, so each gets a share of the memory.
pub fn judge_limits() -> Limits {
    Limits::default().with_memory(256 << 20)
}
