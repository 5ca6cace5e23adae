//! What a search found, and its report.

use std::{fmt, fs};

use curfew::Signal;
use curfew::platform::{End, Identity, Wait};
use curfew_report::{Hang, Interleaving, Outcome, Report, Source, Strength};

use crate::engine::{Execution, Exploration, Finish};
use crate::timeline::{Failure, Timeline};

/// The result of a [`Model`](crate::Model)'s search. It displays as its report, or as one line.
#[derive(Clone, Debug)]
pub struct Verdict {
    strength: Strength,
    method: &'static str,
    executions: u64,
    endings: Vec<Ending>,
    failure: Option<(Report, String)>,
}

/// What an execution [recorded](crate::record), and how it ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ending {
    pub(crate) lines: Vec<String>,
    /// `None` for a hang.
    pub(crate) end: Option<End>,
}

impl Verdict {
    pub(crate) fn new(found: Exploration<Timeline>, method: &'static str) -> Self {
        let failure = found.failure.map(|index| {
            let (failed, strength) = (&found.executions[index], found.strength.clone());
            let replay = format!("add .replay(\"{}\") to the model", failed.token);
            let report = report(failed).with_strength(strength, method).with_replay(replay);
            (report, failed.token.to_string())
        });
        let endings = found.executions.iter().map(|run| run.probe.ending.clone()).collect();
        Self { strength: found.strength, method, executions: found.runs, endings, failure }
    }

    /// Whether nothing failed, and the search was all that it was asked to be.
    pub fn passed(&self) -> bool {
        self.failure.is_none() && !self.strength.is_inconclusive()
    }

    /// How much the search covered. One that stopped at a failure counts as sampled.
    pub fn strength(&self) -> &Strength {
        &self.strength
    }

    /// How many executions were begun.
    pub fn executions(&self) -> u64 {
        self.executions
    }

    /// Each distinct ending that was seen. Use them to assert that a race does go both ways.
    pub fn endings(&self) -> &[Ending] {
        &self.endings
    }

    /// The report of the failure, if there was one.
    pub fn report(&self) -> Option<&Report> {
        self.failure.as_ref().map(|(report, _)| report)
    }

    /// What [`Model::replay`](crate::Model::replay) takes to repeat the failure.
    pub fn token(&self) -> Option<&str> {
        self.failure.as_ref().map(|(_, token)| token.as_str())
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { strength, method, executions, .. } = self;
        match self.report() {
            Some(report) => report.fmt(f),
            None if self.passed() => write!(f, "no failure under {method}; {strength}"),
            None => write!(f, "no verdict after {executions} executions of {method}; {strength}"),
        }
    }
}

impl Ending {
    /// The recorded lines, in order.
    pub fn lines(&self) -> &[String] {
        &self.lines
    }

    /// Whether `line` was recorded.
    pub fn has(&self, line: &str) -> bool {
        self.lines.iter().any(|recorded| recorded == line)
    }

    /// The status that the parent would see, if the process exited.
    pub fn status(&self) -> Option<u8> {
        if let Some(End::Status(status)) = self.end { Some(status as u8) } else { None }
    }

    /// The signal that the process died by, if any.
    pub fn killed_by(&self) -> Option<Signal> {
        if let Some(End::Killed(signal)) = self.end { Some(signal) } else { None }
    }

    /// Whether the process never ended.
    pub fn hung(&self) -> bool {
        self.end.is_none()
    }

    pub(crate) fn end_text(&self) -> String {
        let exit = self.status().map(|status| format!("exit {status}"));
        let killed = self.killed_by().map(|signal| format!("killed {signal}"));
        exit.or(killed).unwrap_or_else(|| "hang".into())
    }
}

fn report(failed: &Execution<Timeline>) -> Report {
    let Timeline { failure, ending, steps, .. } = &*failed.probe;
    let report = match (failure, &failed.finish) {
        (Some(Failure::Panic { thread, message, site }), _) => {
            let report = Report::new(format!("{thread} panicked: {message}"));
            match site {
                Some(at) => with_source(report, &at.file, at.line, "the panic")
                    .with_note(format!("It panicked at {}:{}.", at.file, at.line)),
                None => report,
            }
        }
        (Some(Failure::Claim(claim)), _) => {
            Report::new(format!("It is not always so that {claim}"))
                .with_outcome(Outcome::new(&ending.lines, ending.end_text()), None)
        }
        (_, Finish::Hang(blocked)) => hang_report(blocked),
        _ => unreachable!("an execution fails by a panic, a claim or a hang"),
    };
    report.with_interleaving(Interleaving::new(steps.iter().cloned()))
}

fn hang_report(blocked: &[(Identity, Option<Wait>)]) -> Report {
    let waits = || blocked.iter().filter_map(|(thread, wait)| Some((thread, wait.as_ref()?)));
    let report = Report::new("The process hangs").with_hang(Hang::deadlock(waits().map(describe)));
    // The wait nearest to the root of it: one that names a thread, and the newest of those.
    let culprit = waits()
        .filter(|(_, wait)| wait.at.is_some())
        .max_by_key(|(_, wait)| wait.blocker.is_some());
    match culprit.and_then(|(thread, wait)| Some((thread, wait, wait.at?))) {
        Some((thread, wait, at)) => {
            let label = format!("{} waits here for {}", thread.name(), wait.what);
            with_source(report, at.file(), at.line(), &label)
        }
        None => report,
    }
}

fn describe((thread, wait): (&Identity, &Wait)) -> curfew_report::Wait {
    let what = match (&wait.blocker, wait.held_at) {
        (Some(holder), Some(at)) => format!("{}, which {} took at {at}", wait.what, holder.name()),
        (Some(blocker), None) => format!("{}, so {} has to move", wait.what, blocker.name()),
        (None, _) => wait.what.clone(),
    };
    let mut described = curfew_report::Wait::new(thread.name(), what);
    described.holder = wait.blocker.as_ref().map(|blocker| blocker.name().into());
    described.location = wait.at.map(ToString::to_string);
    described
}

/// The source is shown if the test runs where the compiler's path leads to it.
fn with_source(report: Report, file: &str, line: u32, label: &str) -> Report {
    match fs::read_to_string(file) {
        Ok(text) => report
            .with_source(Source::new(file, text).underline_line(line as usize, label).excerpt()),
        Err(_) => report,
    }
}
