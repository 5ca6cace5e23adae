//! The result of a whole run of `check`, `conform` or `fuzz`. Text, JSON, JUnit and HTML all come
//! from this one value: fill in a [`Suite`] and hand it to [`Formats::emit`].

mod html;
mod junit;
mod rules;
mod text;

use std::path::PathBuf;

use curfew_report::{Evidence, Interleaving, Outcome, Report};
use serde::Serialize;

use crate::error::{Result, Status};
use crate::output;

/// The version of the JSON shapes. Adding a field does not change it.
pub const JSON_VERSION: u32 = 1;

#[derive(Debug, Default, Serialize)]
pub struct Suite {
    /// `check`, `conform`, `fuzz`.
    pub command: String,
    /// What was held against what, such as "OpenJDK 17 against the jdk17 dialect".
    pub subject: String,
    pub entries: Vec<Entry>,
    /// Counts and lists for the end of the report.
    pub sections: Vec<Section>,
    /// A campaign's coverage over time. Drawn in HTML, left out of the text.
    pub coverage: Option<Coverage>,
    /// Whether the text has the table of rules, which JSON and HTML always have.
    #[serde(skip)]
    pub rules_in_text: bool,
    /// Further top-level fields of the JSON.
    #[serde(flatten)]
    pub extra: serde_json::Map<String, serde_json::Value>,
}

/// One scenario against one target, or one finding.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Entry {
    pub name: String,
    /// The dialect or implementation: a column of the table of rules.
    pub target: String,
    /// The rules that the scenario demonstrates: rows of that table.
    pub rules: Vec<String>,
    pub verdict: Verdict,
    /// A few words after the name: why it was skipped, or how many runs it had.
    pub detail: String,
    /// The searches behind the verdict.
    pub evidence: Vec<Evidence>,
    /// Its failures, known or not.
    pub reports: Vec<Report>,
    /// The histogram.
    pub outcomes: Vec<OutcomeRow>,
    pub seconds: f64,
    /// Further fields of the JSON.
    #[serde(flatten)]
    pub extra: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Nothing was checked. The default, so that a forgotten verdict is no pass.
    #[default]
    Skipped,
    Pass,
    /// A failure that was declared beforehand: a stated deviation, or a known failure.
    Known,
    Inconclusive,
    Fail,
}

impl Verdict {
    pub const ALL: [Self; 5] =
        [Self::Pass, Self::Known, Self::Fail, Self::Inconclusive, Self::Skipped];

    pub fn name(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::Pass => "pass",
            Self::Known => "known",
            Self::Inconclusive => "inconclusive",
            Self::Fail => "fail",
        }
    }
}

/// One bar of a histogram.
#[derive(Clone, Debug, Serialize)]
pub struct OutcomeRow {
    #[serde(flatten)]
    pub outcome: Outcome,
    /// Whether the spec allows it.
    pub allowed: bool,
    /// How many runs had it, or `None` if nothing was counted.
    pub seen: Option<u64>,
    /// One way to reach it. Only HTML shows this, so see [`Formats::wants_timelines`].
    #[serde(skip)]
    pub timeline: Option<Interleaving>,
}

/// A heading over rows of a label and a value. The value may be empty.
#[derive(Clone, Debug, Serialize)]
pub struct Section {
    pub title: String,
    pub rows: Vec<(String, String)>,
}

impl Section {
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
pub struct Coverage {
    /// What the first number of a point counts, such as "cases" or "seconds".
    pub x_label: String,
    /// What the second counts, such as "coverage points".
    pub y_label: String,
    pub points: Vec<(f64, u64)>,
}

impl Suite {
    pub fn new(command: &str, subject: impl Into<String>) -> Self {
        Self { command: command.into(), subject: subject.into(), ..Self::default() }
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.entries.iter().filter(|entry| entry.verdict == verdict).count()
    }

    fn worst(&self) -> Verdict {
        self.entries.iter().map(|entry| entry.verdict).max().unwrap_or_default()
    }

    /// The worst verdict decides, and a run that checked nothing is no pass.
    pub fn status(&self) -> Status {
        match self.worst() {
            Verdict::Fail => Status::Violation,
            Verdict::Inconclusive => Status::Inconclusive,
            Verdict::Pass | Verdict::Known => Status::Holds,
            Verdict::Skipped => Status::BadInput,
        }
    }

    /// The status in words.
    pub fn result(&self) -> &'static str {
        match self.status() {
            Status::Holds => "holds",
            Status::Violation => "violation",
            Status::Inconclusive => "inconclusive",
            Status::BadInput => "nothing checked",
        }
    }

    /// "12 passed, 1 failed", without the verdicts that no entry has.
    fn tally(&self) -> String {
        let words = ["passed", "known to deviate", "failed", "inconclusive", "skipped"];
        let counts = Verdict::ALL.map(|verdict| self.count(verdict)).into_iter().zip(words);
        let counts = counts.filter(|&(n, word)| n > 0 || word == "passed");
        counts.map(|(n, word)| format!("{n} {word}")).collect::<Vec<_>>().join(", ")
    }

    fn json(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Json<'a> {
            version: u32,
            result: &'static str,
            status: u8,
            counts: std::collections::BTreeMap<Verdict, usize>,
            #[serde(flatten)]
            suite: &'a Suite,
            rules: Vec<rules::Row>,
        }
        Json {
            version: JSON_VERSION,
            result: self.result(),
            status: self.status() as u8,
            counts: Verdict::ALL.into_iter().map(|v| (v, self.count(v))).collect(),
            suite: self,
            rules: rules::Matrix::of(self).rows,
        }
    }
}

/// The flags that choose the forms of a [`Suite`]. Flatten them into a command's arguments.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Formats {
    /// Print JSON in place of text
    #[arg(long)]
    pub json: bool,
    /// Also write JUnit XML to FILE
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Also write one self-contained HTML page to FILE
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// List every scenario, with its outcomes
    #[arg(short, long)]
    pub verbose: bool,
}

impl Formats {
    /// Whether it is worth filling in [`OutcomeRow::timeline`].
    pub fn wants_timelines(&self) -> bool {
        self.html.is_some()
    }

    /// Prints and writes every form that was asked for, and gives the command's status.
    pub fn emit(&self, suite: &Suite) -> Result<Status> {
        if self.json {
            output::print_json(&suite.json())?;
        } else {
            output::print(text::render(suite, self.verbose));
        }
        self.write_files(suite)?;
        Ok(suite.status())
    }

    /// Tries each file even if another fails, since a run may have taken hours.
    fn write_files(&self, suite: &Suite) -> Result<()> {
        let write = |path: &Option<PathBuf>, render: fn(&Suite) -> Result<String>| {
            path.iter().try_for_each(|path| output::write_file(path, &render(suite)?))
        };
        write(&self.junit, junit::render).and(write(&self.html, html::render))
    }
}
