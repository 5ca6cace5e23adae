//! What a run found, as plain data. Every form comes from this one value.

use std::collections::BTreeMap;

use serde::Serialize;

use super::json::Fields;
use super::style::count;
use crate::{Evidence, Interleaving, Outcome, Report, Rule, Source};

/// The result of a whole run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Suite {
    /// `check`, `conform` or `fuzz`.
    pub command: String,
    /// What was held against what, such as "OpenJDK 17 against the jdk17 dialect".
    pub subject: String,
    /// The scenarios, or the campaigns and their findings.
    pub entries: Vec<Entry>,
    /// Counts and lists for the end of the report.
    pub sections: Vec<Section>,
    /// How a campaign's coverage grew. Drawn in HTML, left out of the text.
    pub coverage: Option<Coverage>,
    /// Whether the text has the table of rules, which JSON and HTML always have.
    #[serde(skip)]
    pub rules_in_text: bool,
    /// Whether its entries are searches of one program. It then opens with its answer.
    #[serde(skip)]
    pub is_of_one_program: bool,
    /// The top-level fields of the JSON that only this command has.
    #[serde(flatten)]
    pub fields: Fields,
    #[serde(skip)]
    pub(super) rules: BTreeMap<String, Rule>,
}

/// One scenario against one target, or one campaign, or one finding.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// The scenario's name.
    pub name: String,
    /// What tells it from another entry with its name and its target, such as a level of `explore`.
    #[serde(skip)]
    pub label: Option<String>,
    /// The dialect or implementation: a column of the table of rules.
    pub target: String,
    /// The rules that the scenario demonstrates: rows of that table.
    pub rules: Vec<String>,
    /// How it fared.
    #[serde(rename = "verdict")]
    pub grade: Grade,
    /// A few words after the name: why it was skipped, or how many runs it had.
    pub detail: String,
    /// The searches behind the grade.
    pub evidence: Vec<Evidence>,
    /// Its failures, known or not.
    pub reports: Vec<Report>,
    /// The histogram.
    pub outcomes: Vec<OutcomeRow>,
    /// How long it took.
    pub seconds: f64,
    /// Whether it only sums up failures that have entries of their own, and so is not counted.
    #[serde(skip)]
    pub sums_up: bool,
    /// The scenario's declarations and operations, a line each. Given these, its failures are
    /// grouped with others of the same [`Cause`](super::Cause).
    #[serde(skip)]
    pub scenario: Vec<String>,
    /// The scenario's file. Only HTML shows this.
    #[serde(skip)]
    pub source: Option<Source>,
    /// Further words by which the page's filter finds it, such as its topic.
    #[serde(skip)]
    pub keywords: Vec<String>,
    /// Whether `outcomes` has every outcome that the spec allows.
    #[serde(skip)]
    pub lists_all_outcomes: bool,
    /// Whether every rule that its reports do not name was found to hold. Most failures end a check.
    #[serde(skip)]
    pub upholds_other_rules: bool,
    /// The fields of the JSON that only this command's entries have.
    #[serde(flatten)]
    pub fields: Fields,
}

impl Entry {
    /// An entry with nothing but its grade.
    pub fn new(name: impl Into<String>, target: impl Into<String>, grade: Grade) -> Self {
        Self { name: name.into(), target: target.into(), grade, ..Self::default() }
    }

    /// Its name, with its label.
    pub(super) fn title(&self) -> String {
        self.label.as_ref().map_or(self.name.clone(), |label| format!("{} [{label}]", self.name))
    }
}

/// How one entry fared. A later variant is worse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Grade {
    /// Nothing was checked. The default, so that a forgotten grade is no pass.
    #[default]
    Skipped,
    /// Everything held.
    Pass,
    /// A failure that was declared beforehand: a stated deviation, or a known failure.
    Known,
    /// A limit cut the check short.
    Inconclusive,
    /// A violation.
    Fail,
}

impl Grade {
    pub(super) const ALL: [Self; 5] =
        [Self::Pass, Self::Known, Self::Fail, Self::Inconclusive, Self::Skipped];

    /// Its word in a report.
    pub fn name(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::Pass => "pass",
            Self::Known => "known",
            Self::Inconclusive => "inconclusive",
            Self::Fail => "fail",
        }
    }

    /// Its words after a count.
    pub(super) fn participle(self) -> &'static str {
        match self {
            Self::Pass => "passed",
            Self::Known => "known to deviate",
            Self::Fail => "failed",
            Self::Skipped | Self::Inconclusive => self.name(),
        }
    }
}

/// How a whole run fared: the exit status of its command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// Something was checked, and all of it held.
    Holds = 0,
    /// Something failed.
    Violation = 1,
    /// Bad input or usage, or nothing was checked.
    BadInput = 2,
    /// Nothing failed, but a limit cut a check short.
    Inconclusive = 3,
}

/// One bar of a histogram.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct OutcomeRow {
    /// What the bar counts.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// Whether the spec allows it.
    pub allowed: bool,
    /// How many runs had it, or `None` if nothing was counted.
    pub seen: Option<u64>,
    /// What is wrong with it, where `allowed` does not say that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flaw: Option<Flaw>,
    /// One way to reach it. Only HTML shows this.
    #[serde(skip)]
    pub timeline: Option<Interleaving>,
}

impl OutcomeRow {
    /// An outcome with no count and no timeline.
    pub fn new(outcome: Outcome, allowed: bool) -> Self {
        Self { outcome, allowed, seen: None, flaw: None, timeline: None }
    }

    /// What a report says against it.
    pub(super) fn shown_flaw(&self) -> Option<Flaw> {
        self.flaw.clone().or_else(|| (!self.allowed).then(|| Flaw::new(Grade::Fail, "forbidden")))
    }
}

/// What is wrong with an outcome.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Flaw {
    /// [`Grade::Fail`], [`Grade::Known`] if it is excused, or [`Grade::Inconclusive`].
    #[serde(rename = "verdict")]
    pub grade: Grade,
    /// A few words, such as "forbidden order".
    pub words: String,
}

impl Flaw {
    /// A flaw, from how bad it is and the words for it.
    pub fn new(grade: Grade, words: impl Into<String>) -> Self {
        Self { grade, words: words.into() }
    }
}

/// A heading over rows of a label and a value.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Section {
    /// The heading.
    pub title: String,
    /// Each label with its value, which may be empty.
    pub rows: Vec<(String, String)>,
}

impl Section {
    /// A section, from its heading and its rows.
    pub fn new(
        title: impl Into<String>,
        rows: impl IntoIterator<Item = (impl ToString, impl ToString)>,
    ) -> Self {
        let rows = rows.into_iter().map(|(label, value)| (label.to_string(), value.to_string()));
        Self { title: title.into(), rows: rows.collect() }
    }
}

/// How much had been reached when.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// What the first number of a point counts, such as "cases" or "seconds".
    pub x_label: String,
    /// What the second counts, such as "coverage points".
    pub y_label: String,
    /// From left to right.
    pub points: Vec<(f64, u64)>,
    /// How much there is to reach, if that is known.
    pub ceiling: Option<u64>,
}

impl Coverage {
    /// A curve, from the labels of its axes and its points.
    pub fn new(x_label: &str, y_label: &str, points: Vec<(f64, u64)>) -> Self {
        Self { x_label: x_label.into(), y_label: y_label.into(), points, ceiling: None }
    }
}

impl Suite {
    /// A run with no entries yet. `rules` describes those that its entries may name.
    pub fn new(
        command: &str,
        subject: impl Into<String>,
        rules: impl IntoIterator<Item = Rule>,
    ) -> Self {
        Self {
            command: command.into(),
            subject: subject.into(),
            entries: Vec::new(),
            sections: Vec::new(),
            coverage: None,
            rules_in_text: false,
            is_of_one_program: false,
            fields: Fields::default(),
            rules: rules.into_iter().map(|rule| (rule.id.clone(), rule)).collect(),
        }
    }

    /// How many entries have `grade`, apart from those that only sum up others.
    pub fn count(&self, grade: Grade) -> usize {
        self.entries.iter().filter(|entry| entry.grade == grade && !entry.sums_up).count()
    }

    pub(super) fn worst(&self) -> Grade {
        self.entries.iter().map(|entry| entry.grade).max().unwrap_or_default()
    }

    /// The worst grade decides, and a run that checked nothing is no pass.
    pub fn status(&self) -> Status {
        match self.worst() {
            Grade::Fail => Status::Violation,
            Grade::Inconclusive => Status::Inconclusive,
            Grade::Pass | Grade::Known => Status::Holds,
            Grade::Skipped => Status::BadInput,
        }
    }

    /// The status in words.
    pub(super) fn result(&self) -> &'static str {
        match self.status() {
            Status::Holds => "holds",
            Status::Violation => "violation",
            Status::Inconclusive => "inconclusive",
            Status::BadInput => "nothing checked",
        }
    }

    /// The status in the word that a reader sees.
    pub(super) fn shown_result(&self) -> &'static str {
        if self.is_of_one_program { self.worst().name() } else { self.result() }
    }

    /// The indexes of the entries, with the worst first.
    pub(super) fn worst_first(&self) -> Vec<usize> {
        let mut indexes = Vec::from_iter(0..self.entries.len());
        indexes.sort_by_key(|&index| std::cmp::Reverse(self.entries[index].grade));
        indexes
    }

    pub(super) fn has_reports(&self) -> bool {
        self.entries.iter().any(|entry| !entry.reports.is_empty())
    }

    /// What the searches of one program have come to, as a sentence with no full stop.
    pub(super) fn answer(&self) -> String {
        let mut worst = self.entries.iter().filter(|entry| entry.grade == self.worst());
        if let Some(report) = worst.find_map(|entry| entry.reports.first()) {
            return report.verdict.clone();
        }
        let runs = self.entries.iter().flat_map(|entry| &entry.outcomes).filter_map(|row| row.seen);
        let runs = count(runs.sum::<u64>() as usize, "run");
        format!("Nothing went wrong in {runs}, which is a sample and not a proof")
    }

    /// "12 passed, 1 failed", without the grades that no entry has.
    pub(super) fn tally(&self) -> String {
        let counts = Grade::ALL.map(|grade| (self.count(grade), grade.participle())).into_iter();
        let counts = counts.filter(|&(n, word)| n > 0 || word == "passed");
        counts.map(|(n, word)| format!("{n} {word}")).collect::<Vec<_>>().join(", ")
    }
}
