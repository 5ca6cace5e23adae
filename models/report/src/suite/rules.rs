//! The table of rules against dialects or implementations.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Entry, Grade, Suite};

pub struct Matrix {
    /// The columns, in the order of their first entries.
    pub targets: Vec<String>,
    pub rows: Vec<RuleRow>,
}

#[derive(Serialize)]
pub struct RuleRow {
    pub rule: String,
    pub authority: String,
    #[serde(skip)]
    pub text: String,
    /// One for each target.
    pub cells: Vec<RuleCell>,
}

#[derive(Serialize)]
pub struct RuleCell {
    pub target: String,
    /// The worst grade of the scenarios that bear on the rule.
    #[serde(rename = "verdict")]
    pub grade: Grade,
    pub passed: usize,
    /// How many scenarios bear on the rule, skipped ones apart.
    pub checked: usize,
    /// The index of an entry that has the cell's grade.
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
            let described = suite.rules.get(id).map(|r| (r.authority.clone(), r.text.clone()));
            let (authority, text) = described.unwrap_or_default();
            let cells =
                targets.iter().map(|target| RuleCell::of(suite, target, &entries)).collect();
            RuleRow { rule: id.into(), authority, text, cells }
        };
        let rows = by_rule.into_iter().map(row).collect();
        Self { targets, rows }
    }
}

/// A failure counts against the rules that it names. It says nothing of its scenario's other rules.
fn rules_of(entry: &Entry) -> Vec<&str> {
    let blamed = entry.reports.iter().filter_map(|report| report.rule.as_ref());
    let mut rules: Vec<&str> = blamed.map(|rule| rule.id.as_str()).collect();
    if rules.is_empty() || !matches!(entry.grade, Grade::Fail | Grade::Known) {
        rules = entry.rules.iter().map(String::as_str).collect();
    }
    rules.sort_unstable();
    rules.dedup();
    rules
}

impl RuleCell {
    fn of(suite: &Suite, target: &str, entries: &[usize]) -> Self {
        let own = entries.iter().map(|&index| (index, &suite.entries[index]));
        let grades: Vec<_> =
            own.filter(|(_, e)| e.target == target).map(|(index, e)| (index, e.grade)).collect();
        let worst = grades.iter().rev().max_by_key(|(_, grade)| grade);
        Self {
            target: target.into(),
            grade: worst.map_or(Grade::Skipped, |worst| worst.1),
            passed: grades.iter().filter(|(_, grade)| *grade == Grade::Pass).count(),
            checked: grades.iter().filter(|(_, grade)| *grade != Grade::Skipped).count(),
            example: worst.map(|worst| worst.0),
        }
    }

    /// "pass 3/3", "fail 2/3" or "not checked".
    pub fn words(&self) -> String {
        match self.grade {
            Grade::Skipped => "not checked".into(),
            grade => format!("{} {}/{}", grade.name(), self.passed, self.checked),
        }
    }
}
