//! The half of `check` that runs the core.

use std::fmt;

use curfew_check::{Agreement, Engine, check_core};
use curfew_report::Strength;
use serde::Serialize;

use super::{Args, Findings, Subject};
use crate::suite::Verdict;
use crate::{search, token};

/// How the core's outcomes under one engine compare with the spec's.
#[derive(Serialize)]
pub(super) struct Compared {
    pub engine: &'static str,
    pub agreement: Kind,
    /// `None` if the engine did not take the scenario.
    #[serde(flatten)]
    pub strength: Option<Strength>,
    /// Why the search was less than exhaustive, for an engine that can be.
    pub shortfall: Option<String>,
    pub outcomes: usize,
    pub executions: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&str")]
pub(super) enum Kind {
    Equal,
    Subset,
    NotTaken,
    Inconclusive,
    Violation,
}

impl From<Kind> for &str {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Equal => "equal",
            Kind::Subset => "subset",
            Kind::NotTaken => "not taken",
            Kind::Inconclusive => "inconclusive",
            Kind::Violation => "violation",
        }
    }
}

impl Compared {
    /// "equal", "subset (bounded)".
    pub fn words(&self) -> String {
        let kind: &str = self.agreement.into();
        match &self.strength {
            Some(strength) if self.agreement == Kind::Subset => {
                format!("{kind} ({})", strength.name())
            }
            _ => kind.into(),
        }
    }
}

impl fmt::Display for Compared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.engine, <&str>::from(self.agreement))
    }
}

pub(super) fn check(subject: &Subject<'_>, engine: Engine, args: &Args, findings: &mut Findings) {
    let Subject { case, spec, budget, outcomes } = subject;
    let limits =
        curfew_check::Budget { attempt_runs: args.attempt, ..budget.for_core(&args.sampling) };
    let checked = check_core(&case.file.path, spec, &outcomes.set, engine, &limits);
    let agreement = match checked.agreement {
        Agreement::Equal => Kind::Equal,
        Agreement::Subset => Kind::Subset,
        Agreement::NotTaken => Kind::NotTaken,
        Agreement::Inconclusive => Kind::Inconclusive,
        Agreement::Violation { report, token } => {
            let replay = match token {
                Some(token) => token::command(case, token, budget),
                None => subject.command("outcomes", "--engine", engine.name()),
            };
            findings.found(Verdict::Fail, report.with_replay(replay));
            Kind::Violation
        }
    };
    let (strength, shortfall) = match (agreement, checked.strength) {
        (Kind::NotTaken, Strength::Inconclusive { reason }) => (None, Some(reason)),
        (_, strength) => (Some(strength), checked.shortfall),
    };
    if let Some(strength) = &strength {
        findings.searched(search::core_evidence(engine, strength.clone(), checked.runs));
    }
    findings.engines.push(Compared {
        engine: engine.name(),
        agreement,
        strength,
        shortfall,
        outcomes: checked.outcomes,
        executions: checked.runs,
    });
}
