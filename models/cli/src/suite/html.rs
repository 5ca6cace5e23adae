//! A suite as one self-contained page. The template escapes every value, and the script builds
//! timelines from text nodes, so users' text stays text.

use std::cell::RefCell;
use std::collections::HashMap;

use askama::Template;
use curfew_report::Interleaving;

use super::rules::Matrix;
use super::{Coverage, Entry, OutcomeRow, Suite, Verdict};
use crate::error::{Error, Result};

pub fn render(suite: &Suite) -> Result<String> {
    let mut entries: Vec<_> = suite.entries.iter().enumerate().collect();
    entries.sort_by_key(|(_, entry)| std::cmp::Reverse(entry.verdict));
    let chart = suite.coverage.as_ref().and_then(Chart::of);
    let page = Page { suite, entries, matrix: Matrix::of(suite), chart, steps: RefCell::default() };
    page.render().map_err(Error::new)
}

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    suite: &'a Suite,
    /// Worst first, each with its index in the suite.
    entries: Vec<(usize, &'a Entry)>,
    matrix: Matrix,
    chart: Option<Chart<'a>>,
    /// Each distinct step as JSON, with its number. Thousands of timelines share a few steps.
    steps: RefCell<HashMap<String, usize>>,
}

impl Page<'_> {
    /// The numbers of a timeline's steps.
    fn numbers(&self, timeline: &Interleaving) -> String {
        let mut known = self.steps.borrow_mut();
        let numbers = timeline.steps.iter().map(|s| {
            let json =
                serde_json::json!([s.thread, s.action, s.phase, s.registry, s.culprit, s.blocked]);
            let next = known.len();
            known.entry(json.to_string()).or_insert(next).to_string()
        });
        numbers.collect::<Vec<_>>().join(" ")
    }

    /// The steps that [`Self::numbers`] has numbered so far, as a JSON array.
    fn step_table(&self) -> String {
        let known = self.steps.borrow();
        let mut steps: Vec<_> = known.keys().map(String::as_str).collect();
        steps.sort_by_key(|step| known[*step]);
        format!("[{}]", steps.join(","))
    }
}

impl Entry {
    /// The length of a row's bar, in per cent of the longest.
    fn bar(&self, row: &OutcomeRow) -> u64 {
        let most = self.outcomes.iter().filter_map(|row| row.seen).max().unwrap_or(0);
        (100 * row.seen.unwrap_or(0)).div_ceil(most.max(1))
    }

    fn starts_open(&self) -> bool {
        self.verdict == Verdict::Fail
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
