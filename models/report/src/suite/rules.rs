//! The table of rules against dialects or implementations.

use std::collections::{BTreeMap, BTreeSet, HashMap};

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
    /// How many scenarios gave the rule a verdict.
    pub checked: usize,
    /// How many have the cell's grade.
    #[serde(skip)]
    worst: usize,
    /// The indexes of the entries that bear on the rule.
    #[serde(skip)]
    pub entries: Vec<usize>,
    /// The index of one that explains the cell's grade.
    #[serde(skip)]
    pub example: Option<usize>,
}

impl Matrix {
    pub fn of(suite: &Suite) -> Self {
        // A rule that a scenario breaks in one dialect is at stake in the others too.
        let mut at_stake: HashMap<&str, BTreeSet<&str>> = HashMap::new();
        for entry in &suite.entries {
            let shown = entry.rules.iter().map(String::as_str);
            at_stake.entry(&entry.name).or_default().extend(shown.chain(entry.blamed_rules()));
        }
        let mut targets: Vec<String> = Vec::new();
        let mut by_rule: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (index, entry) in suite.entries.iter().enumerate() {
            if !targets.contains(&entry.target) {
                targets.push(entry.target.clone());
            }
            for rule in &at_stake[&*entry.name] {
                by_rule.entry(rule).or_default().push(index);
            }
        }
        let row = |(id, entries): (&str, Vec<usize>)| {
            let described = suite.rules.get(id).map(|r| (r.authority.clone(), r.text.clone()));
            let (authority, text) = described.unwrap_or_default();
            let cell = |target: &String| RuleCell::of(suite, id, target, &entries);
            RuleRow { rule: id.into(), authority, text, cells: targets.iter().map(cell).collect() }
        };
        let rows = by_rule.into_iter().map(row).collect();
        Self { targets, rows }
    }
}

impl Entry {
    pub(super) fn blamed_rules(&self) -> impl Iterator<Item = &str> {
        self.reports.iter().filter_map(|report| Some(report.rule.as_ref()?.id.as_str()))
    }

    /// A failure counts against the rules that it names, or if it names none, against those that its
    /// scenario shows. It gives the others no verdict, unless they were checked in spite of it.
    fn grade_for(&self, rule: &str) -> Option<Grade> {
        let is_at_fault = match self.blamed_rules().next() {
            Some(_) => self.blamed_rules().any(|blamed| blamed == rule),
            None => self.rules.iter().any(|shown| shown == rule),
        };
        match self.grade {
            Grade::Skipped => None,
            Grade::Fail | Grade::Known if !is_at_fault => {
                self.upholds_other_rules.then_some(Grade::Pass)
            }
            grade => Some(grade),
        }
    }
}

impl RuleCell {
    fn of(suite: &Suite, rule: &str, target: &str, of_rule: &[usize]) -> Self {
        let ran = |entry: &Entry| entry.target == target && entry.grade != Grade::Skipped;
        let entries: Vec<_> = of_rule.iter().copied().filter(|&i| ran(&suite.entries[i])).collect();
        let grades: Vec<_> = entries.iter().map(|&i| suite.entries[i].grade_for(rule)).collect();
        let worst = grades.iter().copied().max().flatten();
        let having = |grade| grades.iter().filter(|&&other| other == grade).count();
        let example = grades.iter().position(|&grade| grade == worst).map(|at| entries[at]);
        let skipped = || of_rule.iter().copied().find(|&i| suite.entries[i].target == target);
        Self {
            target: target.into(),
            grade: worst.unwrap_or(Grade::Skipped),
            passed: having(Some(Grade::Pass)),
            checked: grades.len() - having(None),
            worst: having(worst),
            example: example.or_else(skipped),
            entries,
        }
    }

    /// Such as "3 passed" or "1 of 14 failed".
    pub fn words(&self) -> String {
        let Self { worst, checked, .. } = self;
        match self.grade {
            Grade::Skipped if self.entries.is_empty() => "not checked".into(),
            Grade::Skipped => "no verdict".into(),
            Grade::Pass => format!("{checked} passed"),
            Grade::Known => format!("{worst} of {checked} known"),
            Grade::Inconclusive => format!("{worst} of {checked} inconclusive"),
            Grade::Fail => format!("{worst} of {checked} failed"),
        }
    }
}
