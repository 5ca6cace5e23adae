//! The table of rules against dialects or implementations.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Entry, Suite, Verdict};

pub struct Matrix {
    /// The columns, in the order of their first entries.
    pub targets: Vec<String>,
    pub rows: Vec<Row>,
}

#[derive(Serialize)]
pub struct Row {
    pub rule: String,
    pub authority: String,
    #[serde(skip)]
    pub text: String,
    /// One for each target.
    pub cells: Vec<Cell>,
}

#[derive(Serialize)]
pub struct Cell {
    pub target: String,
    /// The worst verdict of the scenarios that bear on the rule.
    pub verdict: Verdict,
    pub passed: usize,
    /// How many scenarios bear on the rule, skipped ones apart.
    pub checked: usize,
    /// The index of an entry that has the cell's verdict.
    #[serde(skip)]
    pub example: Option<usize>,
}

impl Matrix {
    pub fn of(suite: &Suite) -> Self {
        let mut targets: Vec<String> = Vec::new();
        let mut by_rule: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (index, entry) in suite.entries.iter().enumerate() {
            if !targets.contains(&entry.target) {
                targets.push(entry.target.clone());
            }
            rules_of(entry)
                .into_iter()
                .for_each(|rule| by_rule.entry(rule).or_default().push(index));
        }
        let row = |(id, entries): (&str, Vec<usize>)| {
            let (authority, text) = crate::corpus::describe_rule(id);
            let cells = targets.iter().map(|target| Cell::of(suite, target, &entries)).collect();
            Row { rule: id.into(), authority, text, cells }
        };
        let rows = by_rule.into_iter().map(row).collect();
        Self { targets, rows }
    }
}

/// A failure counts against the rules that it names. It says nothing of its scenario's other rules.
fn rules_of(entry: &Entry) -> Vec<&str> {
    let blamed = entry.reports.iter().filter_map(|report| report.rule.as_ref());
    let mut rules: Vec<&str> = blamed.map(|rule| rule.id.as_str()).collect();
    if rules.is_empty() || !matches!(entry.verdict, Verdict::Fail | Verdict::Known) {
        rules = entry.rules.iter().map(String::as_str).collect();
    }
    rules.sort_unstable();
    rules.dedup();
    rules
}

impl Cell {
    fn of(suite: &Suite, target: &str, entries: &[usize]) -> Self {
        let own = entries.iter().map(|&index| (index, &suite.entries[index]));
        let verdicts: Vec<_> =
            own.filter(|(_, e)| e.target == target).map(|(index, e)| (index, e.verdict)).collect();
        let worst = verdicts.iter().rev().max_by_key(|(_, verdict)| verdict);
        Self {
            target: target.into(),
            verdict: worst.map_or(Verdict::Skipped, |worst| worst.1),
            passed: verdicts.iter().filter(|(_, verdict)| *verdict == Verdict::Pass).count(),
            checked: verdicts.iter().filter(|(_, verdict)| *verdict != Verdict::Skipped).count(),
            example: worst.map(|worst| worst.0),
        }
    }

    /// "pass 3/3", "fail 2/3" or "not checked".
    pub fn words(&self) -> String {
        match self.verdict {
            Verdict::Skipped => "not checked".into(),
            verdict => format!("{} {}/{}", verdict.name(), self.passed, self.checked),
        }
    }
}
