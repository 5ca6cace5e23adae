//! Failures that have one cause, as one group.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Entry, Grade, Section, Suite};
use crate::Report;

/// The scenarios that break one rule, or in which an adapter fails in one way.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Cause<'a> {
    /// The rule's id, or what the adapter did.
    pub name: &'a str,
    /// [`Grade::Fail`], or [`Grade::Known`] for failures that were declared beforehand.
    #[serde(rename = "verdict")]
    pub grade: Grade,
    /// The scenarios' names, from the smallest to the largest.
    pub scenarios: Vec<&'a str>,
    /// The smallest scenario.
    #[serde(skip)]
    pub lead: &'a Entry,
    /// Its failure.
    #[serde(skip)]
    pub report: &'a Report,
}

impl Suite {
    /// The failures of the entries that have a [`scenario`](Entry::scenario), by cause. New ones
    /// come before known ones, and then the commonest first.
    pub fn causes(&self) -> Vec<Cause<'_>> {
        let mut entries: Vec<_> = self.entries.iter().filter(|entry| entry.is_grouped()).collect();
        entries.sort_by_key(|entry| (entry.scenario.len(), &entry.name));
        let mut causes = BTreeMap::new();
        for lead in entries {
            for report in &lead.reports {
                let (name, grade) = (name_of_cause(report), lead.grade);
                let first = || Cause { name, grade, scenarios: Vec::new(), lead, report };
                causes.entry((grade, name)).or_insert_with(first).scenarios.push(&lead.name);
            }
        }
        let mut causes = Vec::from_iter(causes.into_values());
        causes.sort_by_key(|cause| std::cmp::Reverse((cause.grade, cause.scenarios.len())));
        causes
    }

    /// The causes as a section, if there are any, and then the suite's own.
    pub(super) fn causes_and_sections(&self) -> Vec<Section> {
        let row = |cause: &Cause| {
            (format!("{}: {}", cause.grade.name(), cause.name), cause.scenarios.join(", "))
        };
        let causes = Section::new("Failures by cause", self.causes().iter().map(row));
        let causes = Some(causes).filter(|section| !section.rows.is_empty());
        causes.into_iter().chain(self.sections.iter().cloned()).collect()
    }
}

impl Entry {
    pub(super) fn is_grouped(&self) -> bool {
        !self.scenario.is_empty() && !self.reports.is_empty()
    }
}

/// With no rule to blame, it is the verdict up to where that quotes what differs from run to run.
fn name_of_cause(report: &Report) -> &str {
    let before_details = || report.verdict.split([':', '`']).next().unwrap_or_default().trim_end();
    report.rule.as_ref().map_or_else(before_details, |rule| &rule.id)
}
