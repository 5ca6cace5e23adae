//! The spec's values as a report has them, and the memory that they then take.

use curfew_report::{self as report, Report, Step};
use curfew_spec::{Outcome, Rule, Scenario};

/// An outcome, in words.
pub fn outcome(scenario: &Scenario, outcome: &Outcome) -> report::Outcome {
    report::Outcome::new(outcome.text_lines(scenario), outcome.end().to_string())
}

/// A rule, in words.
pub fn rule(rule: Rule) -> report::Rule {
    report::Rule::new(rule.id(), rule.authority().to_string(), rule.text())
}

/// Each with its place in a list, and the allocator's header.
fn bytes_of_strings<'a>(strings: impl IntoIterator<Item = &'a String>) -> usize {
    strings.into_iter().map(|text| size_of::<String>() + 16 + text.capacity().max(16)).sum()
}

pub(super) fn bytes_of_step(step: &Step) -> usize {
    let texts = [&step.thread, &step.action, &step.phase].into_iter().chain(&step.registry);
    size_of::<Step>() + bytes_of_strings(texts)
}

/// Counts the parts that grow with a scenario.
pub(super) fn bytes_of_report(report: &Report) -> usize {
    let source = report.source.iter().map(|source| &source.text);
    let compared = report.comparison.iter().flat_map(|c| c.nearest.iter().chain([&c.seen]));
    let texts = source.chain(compared.flat_map(|outcome| &outcome.lines)).chain(&report.notes);
    let steps = report.interleaving.iter().flat_map(|interleaving| &interleaving.steps);
    bytes_of_strings(texts.chain([&report.verdict])) + steps.map(bytes_of_step).sum::<usize>()
}
