//! A suite as one self-contained page. The templates escape every value, and the scripts build
//! timelines from text nodes, so users' text stays text.

mod anchors;
mod chart;
mod differences;
mod failures;
mod listing;
mod steps;
mod words;

use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

use askama::Template;

use super::rules::Matrix;
use super::{Entry, Grade, OutcomeRow, Suite, shell};
use crate::{Interleaving, Step};
use anchors::Anchors;
use chart::Growth;
use differences::Differences;
use failures::Failures;
use listing::Listing;
use steps::StepTable;
use words::{Printable, prose};

pub fn write(suite: &Suite, out: &mut impl Write) -> io::Result<()> {
    let page = Page {
        suite,
        worst_first: suite.worst_first(),
        anchors: Anchors::of(suite),
        failures: Failures::of(suite),
        matrix: Matrix::of(suite),
        differences: Differences::of(suite),
        growth: suite.coverage.as_ref().and_then(Growth::of),
        steps: StepTable::default(),
    };
    page.write_into(&mut Printable(out))
}

/// Its parts know an entry by its index in the suite.
#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    suite: &'a Suite,
    worst_first: Vec<usize>,
    anchors: Anchors,
    failures: Failures,
    matrix: Matrix,
    differences: Differences<'a>,
    growth: Option<Growth<'a>>,
    steps: StepTable<'a>,
}

impl<'a> Page<'a> {
    fn entry(&self, index: &usize) -> &'a Entry {
        &self.suite.entries[*index]
    }

    /// What the entries are called.
    fn plural(&self) -> &'static str {
        if self.suite.command == "fuzz" { "campaigns and findings" } else { "scenarios" }
    }

    fn starts_open(&self, index: &usize) -> bool {
        self.suite.entries.len() == 1 || self.failures.starts_open(*index)
    }

    fn version(&self) -> &'static str {
        env!("CARGO_PKG_VERSION")
    }

    fn date(&self) -> String {
        humantime::format_rfc3339_seconds(SystemTime::now()).to_string()
    }

    /// The command of this process, without the folder that the program is in.
    fn command(&self) -> String {
        let mut words: Vec<_> = std::env::args_os().collect();
        if let Some(program) = words.first_mut() {
            *program = Path::new(program).file_name().unwrap_or_default().to_owned();
        }
        shell::command(words)
    }
}

impl Entry {
    /// The length of a row's bar, in per cent of the longest.
    fn bar(&self, row: &OutcomeRow) -> u64 {
        let most = self.outcomes.iter().filter_map(|row| row.seen).max().unwrap_or(0);
        (100 * row.seen.unwrap_or(0)).div_ceil(most.max(1))
    }

    /// What its row says: for a failure, what broke.
    fn gist(&self) -> &str {
        let failure = self.reports.first().filter(|_| self.grade == Grade::Fail);
        failure.map_or(&self.detail, |report| &report.verdict)
    }

    /// What the filter finds it by.
    fn search_words(&self) -> String {
        let words = [&self.name, &self.target].into_iter().chain(&self.keywords);
        let words = words.chain(&self.rules).map(String::as_str).chain(self.blamed_rules());
        let verdicts = self.reports.iter().map(|report| report.verdict.as_str());
        let unseen = self.outcomes.iter().any(|row| row.seen == Some(0)).then_some("never seen");
        let words =
            words.chain([self.grade.name(), self.grade.participle()]).chain(verdicts).chain(unseen);
        words.collect::<Vec<_>>().join(" ").replace('`', "")
    }
}

impl Interleaving {
    /// Whether it ends where the spec refused a trace, and so before the process did.
    fn stops_early(&self) -> bool {
        let is_midway = |step: &Step| step.culprit && step.thread != Step::PROCESS;
        self.inferred && self.steps.last().is_some_and(is_midway)
    }
}
