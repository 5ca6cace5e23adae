//! What a search found.

use std::fmt;

use curfew_report::{Report, Strength};

use crate::ending::Ending;
use crate::engine::Exploration;
use crate::report;
use crate::seen::Seen;
use crate::timeline::{Claim, Timeline};

/// How many endings the report of an unmet `sometimes` lists.
const LISTED_ENDINGS: usize = 8;

/// The result of a [`Model`](crate::Model)'s search. It displays as its report or, if there is none,
/// as its strength and what the search saw.
#[derive(Clone, Debug)]
pub struct Verdict {
    strength: Strength,
    method: &'static str,
    executions: u64,
    endings: Vec<Ending>,
    threads: Vec<String>,
    shared_objects: Vec<String>,
    assumptions: Vec<String>,
    report: Option<Report>,
    token: Option<String>,
}

impl Verdict {
    pub(crate) fn new(found: Exploration<Timeline>, method: &'static str, seen: &Seen) -> Self {
        let failed = found.failure.map(|index| &found.executions[index]);
        let report = failed.map(|failed| {
            let replay = format!("add .replay(\"{}\") to the model", failed.token);
            report::of(failed).with_strength(found.strength.clone(), method).with_replay(replay)
        });
        Self {
            method,
            executions: found.runs,
            endings: found.executions.iter().map(|run| run.probe.ending.clone()).collect(),
            threads: seen.threads.iter().cloned().collect(),
            shared_objects: seen.shared_objects(),
            report,
            token: failed.map(|failed| failed.token.to_string()),
            assumptions: found.assumptions,
            strength: found.strength,
        }
    }

    /// Fails a verdict that would pass, unless each of `claims` holds of some ending.
    pub(crate) fn requiring(mut self, claims: &[Claim]) -> Self {
        let is_unmet = |claim: &&Claim| !self.endings.iter().any(|ending| (claim.holds)(ending));
        if self.passed()
            && let Some(unmet) = claims.iter().find(is_unmet)
        {
            let verdict = match self.strength {
                Strength::Exhaustive => format!("It is never so that {}", unmet.text),
                _ => format!("In no execution that was tried is it so that {}", unmet.text),
            };
            let report = Report::new(verdict).with_note(self.list_endings());
            self.report = Some(report.with_strength(self.strength.clone(), self.method));
        }
        self
    }

    fn list_endings(&self) -> String {
        let line = |ending: &Ending| format!("  {:?}, then {}", ending.lines, ending.end_text());
        let mut lines = vec![format!("The endings that were seen ({}):", self.endings.len())];
        lines.extend(self.endings.iter().take(LISTED_ENDINGS).map(line));
        if self.endings.len() > LISTED_ENDINGS {
            lines.push("  …".into());
        }
        lines.join("\n")
    }

    /// Whether nothing failed, and the search was all that it was asked to be.
    pub fn passed(&self) -> bool {
        self.report.is_none() && !self.strength.is_inconclusive()
    }

    /// How much the search covered. One that stopped at a failure counts as sampled.
    pub fn strength(&self) -> &Strength {
        &self.strength
    }

    /// How many executions were begun.
    pub fn executions(&self) -> u64 {
        self.executions
    }

    /// Each distinct ending that was seen.
    pub fn endings(&self) -> &[Ending] {
        &self.endings
    }

    /// The names of the threads and hooks that the search saw.
    pub fn threads(&self) -> &[String] {
        &self.threads
    }

    /// The objects that the search saw more than one thread use, each with the place where it is
    /// made. Anything else that threads share, such as an atomic of std's, was not checked.
    pub fn shared_objects(&self) -> &[String] {
        &self.shared_objects
    }

    /// What the search took for granted, such as that a `Relaxed` load behaves like a `SeqCst` one.
    /// A verdict with any assumption is not exhaustive.
    pub fn assumptions(&self) -> &[String] {
        &self.assumptions
    }

    /// The report of the failure, if there was one.
    pub fn report(&self) -> Option<&Report> {
        self.report.as_ref()
    }

    /// What [`Model::replay`](crate::Model::replay) takes to repeat the failure, if one execution
    /// shows it.
    pub fn token(&self) -> Option<&str> {
        self.token.as_deref()
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { strength, method, executions, .. } = self;
        match self.report() {
            Some(report) => return report.fmt(f),
            None if self.passed() => write!(f, "no failure under {method}; {strength}")?,
            None => write!(f, "no verdict after {executions} executions of {method}; {strength}")?,
        }
        write!(f, "\n  threads: {}", self.threads.join(", "))?;
        if self.shared_objects.is_empty() {
            write!(f, "\n  shared: only the runtime (a model cannot see std's types)")?;
        } else {
            write!(f, "\n  shared: the runtime, {}", self.shared_objects.join(", "))?;
        }
        self.assumptions.iter().try_for_each(|assumption| write!(f, "\n  assumed: {assumption}"))
    }
}
