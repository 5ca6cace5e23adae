//! The scenarios whose outcomes are not the same in every dialect.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::Outcome;
use crate::suite::rules::RuleCell;
use crate::suite::{Grade, Suite};

/// A crowded race has hundreds of outcomes.
const MAX_ROWS: usize = 40;

#[derive(Default)]
pub struct Differences<'a> {
    pub tables: Vec<Table<'a>>,
    /// The scenarios that some dialect was not compared in, as its outcomes are not all listed.
    pub not_compared: Vec<&'a str>,
    /// For each entry that differs from its table's first column, the first entry of that column.
    differing: HashMap<usize, usize>,
}

pub struct Table<'a> {
    pub name: &'a str,
    /// The first entry of the first column.
    pub first: usize,
    pub columns: Vec<Column<'a>>,
    /// Those that some column lacks come first.
    pub rows: Vec<&'a Outcome>,
    pub left_out: usize,
    /// How many outcomes every column has.
    pub shared: usize,
}

/// The entries that have the same outcomes.
pub struct Column<'a> {
    pub entries: Vec<usize>,
    outcomes: BTreeSet<&'a Outcome>,
}

impl<'a> Differences<'a> {
    pub fn of(suite: &'a Suite) -> Self {
        let mut by_name: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (index, entry) in suite.entries.iter().enumerate() {
            if entry.grade != Grade::Skipped {
                by_name.entry(&entry.name).or_default().push(index);
            }
        }
        let mut found = Self::default();
        for (name, indexes) in by_name.into_iter().filter(|(_, indexes)| indexes.len() > 1) {
            let (listed, unlisted): (Vec<_>, Vec<_>) =
                indexes.into_iter().partition(|&index| suite.entries[index].lists_all_outcomes);
            if !unlisted.is_empty() {
                found.not_compared.push(name);
            }
            let columns = columns(suite, listed);
            if let [first, others @ ..] = &columns[..]
                && !others.is_empty()
            {
                let others = others.iter().flat_map(|column| &column.entries);
                found.differing.extend(others.map(|&index| (index, first.entries[0])));
                found.tables.push(Table::new(name, columns));
            }
        }
        found
    }

    /// The [first entry](Table::first) of each table in which a scenario of the cell differs.
    pub fn in_cell(&self, cell: &RuleCell) -> Vec<usize> {
        cell.entries.iter().filter_map(|index| self.differing.get(index).copied()).collect()
    }
}

fn columns(suite: &Suite, indexes: Vec<usize>) -> Vec<Column<'_>> {
    let mut columns: Vec<Column> = Vec::new();
    for index in indexes {
        let outcomes = suite.entries[index].outcomes.iter().map(|row| &row.outcome).collect();
        match columns.iter_mut().find(|column| column.outcomes == outcomes) {
            Some(column) => column.entries.push(index),
            None => columns.push(Column { entries: vec![index], outcomes }),
        }
    }
    columns
}

impl<'a> Table<'a> {
    fn new(name: &'a str, columns: Vec<Column<'a>>) -> Self {
        let all: BTreeSet<_> = columns.iter().flat_map(|c| c.outcomes.iter().copied()).collect();
        let is_shared = |outcome: &Outcome| columns.iter().all(|column| column.has(outcome));
        let mut rows = Vec::from_iter(all);
        rows.sort_by_cached_key(|outcome| is_shared(outcome));
        let shared = rows.iter().filter(|outcome| is_shared(outcome)).count();
        let left_out = rows.len().saturating_sub(MAX_ROWS);
        rows.truncate(MAX_ROWS);
        Self { name, first: columns[0].entries[0], columns, rows, left_out, shared }
    }

    /// An outcome's lines, each with whether it sets the outcome apart from another row.
    pub fn lines(&self, outcome: &Outcome) -> Vec<(String, bool)> {
        let times = |lines: &[String], line: &String| lines.iter().filter(|it| *it == line).count();
        // A line that comes twice sets its outcome apart from one that has it once.
        let line = |(index, line): (usize, &String)| {
            let so_far = times(&outcome.lines[..=index], line);
            (line.clone(), self.rows.iter().any(|other| times(&other.lines, line) < so_far))
        };
        let ends_differ = self.rows.iter().any(|other| other.end != outcome.end);
        outcome
            .lines
            .iter()
            .enumerate()
            .map(line)
            .chain([(format!("end {}", outcome.end), ends_differ)])
            .collect()
    }
}

impl Column<'_> {
    pub fn has(&self, outcome: &Outcome) -> bool {
        self.outcomes.contains(outcome)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_second_time_of_a_line_sets_an_outcome_apart() {
        let [once, twice] = [1, 2].map(|times| Outcome::new(vec!["h 1 ok"; times], "exit 0"));
        let column = |outcome| Column { entries: vec![0], outcomes: [outcome].into() };
        let table = Table::new("a", vec![column(&once), column(&twice)]);
        let differs = Vec::from_iter(table.lines(&twice).into_iter().map(|line| line.1));
        assert_eq!(differs, [false, true, false]);
    }
}
