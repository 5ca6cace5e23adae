//! What the checks of one scenario in one dialect have found so far.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use curfew_corpus::Case;
use curfew_report::suite::style::count;
use curfew_report::suite::{Entry, Grade};
use curfew_report::{Evidence, Report, Strength};
use curfew_spec::Dialect;
use serde::Serialize;

/// The fields that an entry of `check` has in JSON.
#[derive(Serialize)]
pub(super) struct EntryFields<'a> {
    pub core: &'a [Compared],
}

/// Findings that can be taken while their check is still running. Hold the lock only briefly.
pub(super) struct Slot(Mutex<Findings>);

impl Slot {
    pub fn new(findings: Findings) -> Self {
        Self(Mutex::new(findings))
    }

    pub fn lock(&self) -> MutexGuard<'_, Findings> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub(super) struct Findings {
    pub entry: Entry,
    pub stage: Stage,
    pub expectations_held: usize,
    /// The indexes of the first expectations that some outcome breaks.
    pub broken: Vec<usize>,
    /// Broken expectations that have no report.
    pub unreported: usize,
    /// Kept apart, since beside a failure they would read as further failures.
    pub deviations: Vec<Report>,
    /// The spec's outcomes, if their search was complete.
    pub outcomes: Option<usize>,
    /// Empty if the core was not run.
    pub engines: Vec<Compared>,
    /// The end of the detail, if not all outcomes are listed.
    pub unlisted: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Stage {
    #[default]
    Waiting,
    Begun,
    /// The grade is settled, and only the list of outcomes may be missing.
    Graded,
    Skipped,
}

impl Findings {
    pub fn new(case: &Case, dialect: Dialect) -> Self {
        Self { entry: case.entry(dialect.name(), Grade::Skipped), ..Self::default() }
    }

    pub fn skip(&mut self, reason: String) {
        self.entry.detail = reason;
        self.stage = Stage::Skipped;
    }

    pub fn searched(&mut self, evidence: Evidence) {
        let cut_short = evidence.strength.is_inconclusive();
        self.reach(if cut_short { Grade::Inconclusive } else { Grade::Pass });
        self.entry.evidence.push(evidence);
    }

    /// Notes that `what` was left undone, for the reason `why`.
    pub fn gave_up(&mut self, what: &str, why: impl ToString) {
        self.searched(Evidence::new(Strength::inconclusive(why.to_string()), what));
    }

    pub fn found(&mut self, grade: Grade, report: Report) {
        self.reach(grade);
        if grade == Grade::Known {
            self.deviations.push(report);
        } else {
            self.entry.reports.push(report);
        }
    }

    pub fn reach(&mut self, grade: Grade) {
        self.entry.grade = self.entry.grade.max(grade);
    }

    /// Completes the entry. If its checks have not ended, `why` is the reason.
    pub fn conclude(&mut self, why: &str) {
        match self.stage {
            Stage::Skipped => return,
            Stage::Waiting => self.gave_up("not begun", why),
            Stage::Begun => self.gave_up("not finished", why),
            Stage::Graded => {}
        }
        if self.entry.grade != Grade::Fail {
            self.entry.reports = std::mem::take(&mut self.deviations);
        }
        // A stated deviation ends no search, and any other breach would have failed the entry.
        self.entry.upholds_other_rules = self.entry.grade == Grade::Known;
        let parts = [self.detail()].into_iter().chain(self.unlisted.take());
        self.entry.detail = Vec::from_iter(parts).join("; ");
    }

    /// The few words after the scenario's name.
    fn detail(&self) -> String {
        let Entry { grade, evidence, reports, .. } = &self.entry;
        let mut parts = Vec::new();
        if *grade == Grade::Known {
            let rules = reports.iter().filter_map(|report| Some(&*report.rule.as_ref()?.id));
            return format!("stated deviation from {}", rules.collect::<Vec<_>>().join(", "));
        }
        parts.extend(self.outcomes.map(|outcomes| count(outcomes, "outcome")));
        parts.push(format!("{} held", count(self.expectations_held, "expectation")));
        if self.unreported > 0 {
            parts.push(format!("{} broken but not shown", count(self.unreported, "expectation")));
        }
        parts.extend(self.engines.iter().map(ToString::to_string));
        let cut_short = evidence.iter().find(|evidence| evidence.strength.is_inconclusive());
        parts.extend(cut_short.map(ToString::to_string));
        parts.join("; ")
    }
}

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
