//! One run of an adapter, from its scratch folder to its trace.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use curfew_process::{
    FairClock, POLL_MILLIS, PipedChild, STDERR_LIMIT, STDOUT_LIMIT, Scratch, stopped,
};
use curfew_report::suite::{Error, Result};
use curfew_spec::{End, Line, Scenario, Trace};
use nix::sys::signal::Signal;
use tempfile::TempDir;

use crate::steer::{Controller, Lost, Pace, Steered, Uncontrolled};
use crate::text::cut;

const CANNOT_EXPRESS: i32 = 77;
const STDERR_LINES: usize = 8;
/// For a JVM to reach the debugger, however short the limit of a run. There is no second try.
const TIME_TO_CONNECT: Duration = Duration::from_secs(16);

/// What came of running a scenario.
#[derive(Debug)]
#[non_exhaustive]
pub enum Trial {
    /// The implementation cannot express the scenario.
    Skipped,
    /// The adapter broke the protocol, so there is no trace to judge.
    Fault(AdapterFault),
    /// It printed a trace, which may be right or wrong.
    Ran(AdapterRun),
    /// It was stopped when it seemed to hang where no hang is allowed, before that was certain.
    Stuck,
    /// Steering failed, for this reason, so the run says nothing about the implementation.
    Uncontrolled(Uncontrolled),
}

impl Trial {
    pub(crate) fn steered_mut(&mut self) -> Option<&mut Steered> {
        if let Self::Ran(run) = self { run.steered.as_mut() } else { None }
    }
}

/// One process that kept to the protocol.
#[derive(Debug)]
#[non_exhaustive]
pub struct AdapterRun {
    /// What it printed, the files that it left, and how it ended.
    pub trace: Trace,
    /// How long the run took, less the time it spent waiting for a CPU. For a steered run, that is
    /// since the last turn.
    pub elapsed: Duration,
    /// Whether this is the second try, after a time-out where no hang was allowed.
    pub retried: bool,
    /// A note for a report, with the last lines of its standard error, if it wrote any.
    pub stderr_note: Option<String>,
    /// The turns that its threads were given, if it used gates.
    pub steered: Option<Steered>,
}

/// How an adapter broke the protocol.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AdapterFault {
    /// One sentence that starts with "the adapter".
    pub message: String,
    /// A note for a report, with the last lines of its standard error, if it wrote any.
    pub stderr_note: Option<String>,
}

impl fmt::Display for AdapterFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.stderr_note.iter().try_for_each(|note| write!(f, "\n{note}"))
    }
}

/// When to stop waiting for a process that has not ended.
pub(crate) struct Patience<'a> {
    /// For the whole run.
    pub limit: Duration,
    /// For a silence after which the trace is `settled`.
    pub hang_after: Duration,
    /// Added to that silence if there has been no line yet.
    pub start_up: &'a dyn Fn() -> Result<Duration>,
    /// Whether a trace that ends in a hang needs no longer wait.
    pub settled: &'a dyn Fn(&Trace) -> bool,
    /// Whether the result is no longer wanted.
    pub stop: &'a dyn Fn() -> bool,
}

/// Why the wait for a process is over.
enum Waited {
    /// With no status if it is still there.
    Over(Option<ExitStatus>, Duration),
    /// It was stopped while it seemed to hang.
    Stuck,
    Lost(Lost),
}

pub(crate) struct Attempt {
    // Before `folder`, so that the process is killed before its files are removed.
    process: PipedChild,
    folder: TempDir,
    /// The normalised copy, whose names the adapter prints.
    scenario: Scenario,
}

impl Attempt {
    pub fn start(
        mut adapter: Command,
        scratch: &Scratch,
        scenario: &Scenario,
        seed: u64,
    ) -> Result<Self> {
        let (root, scenario) = (scratch.folder()?, scenario.normalised());
        let folder = scratch.while_open(|| Self::prepare(&root, &mut adapter, &scenario))?;
        adapter.env("CURFEW_SEED", (seed & (u64::MAX >> 1)).to_string());
        Ok(Self { process: PipedChild::spawn(&mut adapter, scratch)?, folder, scenario })
    }

    /// Makes the run's folder, and points `adapter` at it.
    fn prepare(root: &Path, adapter: &mut Command, scenario: &Scenario) -> Result<TempDir> {
        let folder = TempDir::with_prefix_in("run-", root).map_err(Error::io("write in", root))?;
        let file = folder.path().join("scenario.litmus");
        let work = folder.path().join("work");
        std::fs::write(&file, scenario.source()).map_err(Error::io("write", &file))?;
        std::fs::create_dir(&work).map_err(Error::io("create", &work))?;
        for path in scenario.files_at_start().into_iter().map(|id| work.join(scenario.file(id))) {
            std::fs::write(&path, "").map_err(Error::io("write", &path))?;
        }
        adapter.arg(file).current_dir(&work).env("PWD", &work);
        Ok(folder)
    }

    pub fn finish(mut self, patience: &Patience, mut gates: Option<Controller>) -> Result<Trial> {
        let waited = self.wait(patience, &mut gates)?;
        let killed = self.process.kill().map_err(Error::new)?;
        let stderr_note = self.stderr_note();
        let (status, elapsed) = match waited {
            Waited::Over(status, elapsed) => (status, elapsed),
            Waited::Stuck => return Ok(Trial::Stuck),
            Waited::Lost(Lost::Fault(message)) => {
                return Ok(Trial::Fault(AdapterFault { message, stderr_note }));
            }
            Waited::Lost(Lost::Control(why)) => return Ok(Trial::Uncontrolled(why)),
        };
        // It may have ended by itself just before the kill.
        let status = status.or(Some(killed).filter(|s| s.signal() != Some(Signal::SIGKILL as i32)));
        if status.and_then(|s| s.code()) == Some(CANNOT_EXPRESS) && self.process.stdout.total == 0 {
            return Ok(Trial::Skipped);
        }
        let output = self.process.stdout.text() + self.process.stderr.text();
        if let Some(why) = gates.as_ref().and_then(|gates| gates.doubt(status.is_some(), &output)) {
            return Ok(Trial::Uncontrolled(why));
        }
        let steered = gates.and_then(Controller::finish);
        Ok(match self.trace(status) {
            Ok(trace) => {
                Trial::Ran(AdapterRun { trace, elapsed, retried: false, stderr_note, steered })
            }
            Err(message) => Trial::Fault(AdapterFault { message, stderr_note }),
        })
    }

    /// Waits for the process to end, and gives turns meanwhile. Each turn restarts the clocks.
    fn wait(&mut self, patience: &Patience, gates: &mut Option<Controller>) -> Result<Waited> {
        let pid = self.process.pid();
        let mut clock = FairClock::start(pid);
        let is_starting = || {
            let is_alive = matches!(self.process.glance(None, 0), Ok(None));
            is_alive && !(patience.stop)() && clock.advance() < patience.limit.max(TIME_TO_CONNECT)
        };
        if let Some(Err(lost)) = gates.as_mut().map(|gates| gates.connect(pid, is_starting)) {
            return if (patience.stop)() { Err(stopped()) } else { Ok(Waited::Lost(lost)) };
        }
        let (mut turn_at, mut bytes) = (clock.advance(), 0);
        // When to look at the trace, unless more output comes first.
        let mut look_at = Some(turn_at + patience.hang_after);
        let mut waiting_for_start = true;
        loop {
            if (patience.stop)() {
                // There is nothing more to look at only after a silence that settled nothing.
                return if look_at.is_none() { Ok(Waited::Stuck) } else { Err(stopped()) };
            }
            let millis = gates.as_mut().map_or(POLL_MILLIS, Controller::poll_millis);
            let bell = gates.as_ref().map(Controller::bell);
            let status = self.process.glance(bell, millis).map_err(Error::new)?;
            let now = clock.advance();
            if status.is_some() || self.process.stdout.flooded() || self.process.stderr.flooded() {
                return Ok(Waited::Over(status, now - turn_at));
            }
            let advance =
                |gates: &mut Controller| gates.advance(pid, now - turn_at, patience.hang_after);
            match gates.as_mut().map_or(Ok(Pace::Free), advance) {
                Err(lost) => return Ok(Waited::Lost(lost)),
                Ok(Pace::Moved) => {
                    (turn_at, waiting_for_start) = (now, false);
                    look_at = Some(now + patience.hang_after);
                    continue;
                }
                Ok(Pace::Holding) => continue,
                Ok(Pace::Free) => {}
            }
            if now - turn_at >= patience.limit {
                return Ok(Waited::Over(None, now - turn_at));
            }
            if self.process.stdout.total > bytes {
                (bytes, waiting_for_start) = (self.process.stdout.total, false);
                look_at = Some(now + patience.hang_after);
            } else if look_at.take_if(|at| now >= *at).is_some() {
                if std::mem::take(&mut waiting_for_start) {
                    look_at = Some(now + (patience.start_up)()?);
                } else if self.trace(None).ok().is_none_or(|trace| (patience.settled)(&trace)) {
                    return Ok(Waited::Over(None, now - turn_at));
                }
            }
        }
    }

    /// The trace so far, or what is wrong with the adapter.
    fn trace(&self, status: Option<ExitStatus>) -> std::result::Result<Trace, String> {
        for (stream, name, limit) in [
            (&self.process.stdout, "output", STDOUT_LIMIT),
            (&self.process.stderr, "error", STDERR_LIMIT),
        ] {
            if stream.flooded() {
                let limit = limit >> 20;
                return Err(format!("the adapter floods its standard {name}: over {limit} MiB"));
            }
        }
        let text = self.process.stdout.text();
        let lines = text.lines().filter(|line| !line.trim().is_empty());
        let lines = lines.map(|line| self.line(line)).collect::<std::result::Result<_, _>>()?;
        let end = status.map_or(Ok(End::Hang), end_of)?;
        let work = self.folder.path().join("work");
        let left = self.scenario.files().filter(|&id| work.join(self.scenario.file(id)).exists());
        Ok(Trace { lines, left: left.collect(), end })
    }

    fn line(&self, text: &str) -> std::result::Result<Line, String> {
        if let Some(fault) = text.strip_prefix('!') {
            return Err(format!("the adapter reports a fault of its own: {}", cut(fault.trim())));
        }
        Line::parse(&self.scenario, text).map_err(|error| {
            let (text, why) = (cut(text), cut(&error.to_string()));
            format!("the adapter printed `{text}`, which is no trace line: {why}")
        })
    }

    fn stderr_note(&self) -> Option<String> {
        let text = self.process.stderr.text();
        let lines: Vec<_> = text.trim_end().lines().map(cut).collect();
        let last = lines[lines.len().saturating_sub(STDERR_LINES)..].join("\n");
        (!last.is_empty()).then(|| format!("Its standard error ended with:\n{last}"))
    }
}

fn end_of(status: ExitStatus) -> std::result::Result<End, String> {
    let signal = status.signal().and_then(|number| Signal::try_from(number).ok());
    match (status.code(), signal.and_then(|signal| End::killed(signal.as_str()))) {
        (Some(CANNOT_EXPRESS), _) => Err(format!(
            "the adapter printed something and then exited with {CANNOT_EXPRESS}, which means \
             \"cannot express\" only when there is no output"
        )),
        (Some(code), _) => Ok(End::exit(code)),
        (None, Some(end @ End::Killed(_))) => Ok(end),
        (None, _) => Err(format!("the adapter crashed: {status}")),
    }
}
