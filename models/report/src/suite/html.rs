//! A suite as one self-contained page. The template escapes every value, and the script builds
//! timelines from text nodes, so users' text stays text.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, Write};

use askama::Template;

use super::rules::Matrix;
use super::{Coverage, Entry, Grade, OutcomeRow, Suite};
use crate::Interleaving;

pub fn write(suite: &Suite, out: &mut impl Write) -> io::Result<()> {
    let mut entries: Vec<_> = suite.entries.iter().enumerate().collect();
    entries.sort_by_key(|(_, entry)| std::cmp::Reverse(entry.grade));
    let chart = suite.coverage.as_ref().and_then(Chart::of);
    let page =
        HtmlPage { suite, entries, matrix: Matrix::of(suite), chart, steps: RefCell::default() };
    page.write_into(out)
}

#[derive(Template)]
#[template(path = "page.html")]
struct HtmlPage<'a> {
    suite: &'a Suite,
    /// Worst first, each with its index in the suite.
    entries: Vec<(usize, &'a Entry)>,
    matrix: Matrix,
    chart: Option<Chart<'a>>,
    /// Each distinct step, with its number. Thousands of timelines share a few steps.
    steps: RefCell<HashMap<StepFields<'a>, usize>>,
}

/// A step as the script reads it: thread, action, phase, registry, culprit and blocked.
type StepFields<'a> = (&'a str, &'a str, &'a str, &'a [String], bool, bool);

impl<'a> HtmlPage<'a> {
    /// The numbers of a timeline's steps.
    fn numbers(&self, timeline: &'a Interleaving) -> String {
        let mut known = self.steps.borrow_mut();
        let numbers = timeline.steps.iter().map(|s| {
            let fields = (&*s.thread, &*s.action, &*s.phase, &*s.registry, s.culprit, s.blocked);
            let next = known.len();
            known.entry(fields).or_insert(next).to_string()
        });
        numbers.collect::<Vec<_>>().join(" ")
    }

    /// The steps that [`Self::numbers`] has numbered so far, as a JSON array.
    fn step_table(&self) -> String {
        let known = self.steps.borrow();
        let mut steps: Vec<_> = known.keys().collect();
        steps.sort_by_key(|step| known[*step]);
        serde_json::to_string(&steps).expect("text and truth values are JSON")
    }
}

impl Entry {
    /// The length of a row's bar, in per cent of the longest.
    fn bar(&self, row: &OutcomeRow) -> u64 {
        let most = self.outcomes.iter().filter_map(|row| row.seen).max().unwrap_or(0);
        (100 * row.seen.unwrap_or(0)).div_ceil(most.max(1))
    }

    fn starts_open(&self) -> bool {
        self.grade == Grade::Fail
    }
}

/// Coverage as a staircase in a square of side 100.
struct Chart<'a> {
    coverage: &'a Coverage,
    path: String,
    x_max: f64,
    y_max: u64,
}

impl<'a> Chart<'a> {
    fn of(coverage: &'a Coverage) -> Option<Self> {
        let x_max = coverage.points.iter().map(|point| point.0).reduce(f64::max)?;
        let y_max = coverage.points.iter().map(|point| point.1).max().filter(|&most| most > 0)?;
        let stair = |&(x, y): &(f64, u64)| {
            let x = if x_max > 0.0 { 100.0 * x / x_max } else { 0.0 };
            format!("H{x:.2}V{:.2}", 100.0 - 100.0 * y as f64 / y_max as f64)
        };
        let path = format!("M0 100{}H100", coverage.points.iter().map(stair).collect::<String>());
        Some(Self { coverage, path, x_max, y_max })
    }
}
