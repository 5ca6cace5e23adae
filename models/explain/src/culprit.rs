//! Finds the step of an execution that a failure is put down to.

use std::collections::HashMap;

use curfew_report::Report;
use curfew_spec::{Actor, Condition, Event, FileId, Item, Outcome, What};

/// What a part of a condition asks about.
#[derive(PartialEq, Eq, Hash)]
enum Subject {
    Result(Actor, u16),
    File(FileId),
}

/// The index of the event that settles whether an outcome meets a condition, unless only the end does.
pub(super) fn settling(
    condition: &Condition,
    outcome: &Outcome,
    events: &[Event],
) -> Option<usize> {
    let mut settled = HashMap::new();
    for (index, event) in events.iter().enumerate() {
        let subject = match event.what {
            What::Effect(line) if outcome.has(Item::Line(line)) => {
                Subject::Result(line.actor, line.step)
            }
            What::Deleted(file) if !outcome.has(Item::Left(file)) => Subject::File(file),
            _ => continue,
        };
        settled.entry(subject).or_insert(index);
    }
    let (_, index) = truth_and_time(condition, outcome, &settled);
    (index < events.len()).then_some(index)
}

/// Whether the condition holds, and the index at which that is known.
fn truth_and_time(
    condition: &Condition,
    outcome: &Outcome,
    settled: &HashMap<Subject, usize>,
) -> (bool, usize) {
    const AT_THE_END: usize = usize::MAX;
    // One part with the `deciding` truth settles the whole. Without one, it takes them all.
    let joined = |parts: &[Condition], deciding: bool| {
        let parts: Vec<_> = parts.iter().map(|it| truth_and_time(it, outcome, settled)).collect();
        match parts.iter().filter(|(holds, _)| *holds == deciding).min() {
            Some(&first) => first,
            None => (!deciding, parts.iter().map(|&(_, time)| time).max().unwrap_or(AT_THE_END)),
        }
    };
    match condition {
        Condition::Has(item) => {
            let time = match *item {
                Item::Line(line) => settled.get(&Subject::Result(line.actor, line.step)),
                Item::Left(file) => settled.get(&Subject::File(file)),
                Item::End(_) => None,
            };
            (outcome.has(*item), time.copied().unwrap_or(AT_THE_END))
        }
        Condition::Not(inner) => {
            let (holds, time) = truth_and_time(inner, outcome, settled);
            (!holds, time)
        }
        Condition::And(parts) => joined(parts, false),
        Condition::Or(parts) => joined(parts, true),
        _ => (condition.holds(outcome), AT_THE_END),
    }
}

/// If no step is marked, marks the end: the waits of a hang, or else the last step.
pub(super) fn or_the_end(mut report: Report) -> Report {
    let Some(interleaving) = &mut report.interleaving else { return report };
    let steps = &mut interleaving.steps;
    if !steps.iter().any(|step| step.culprit) {
        let first_wait = steps.iter().position(|step| step.blocked);
        let end = first_wait.unwrap_or(steps.len().saturating_sub(1));
        steps[end..].iter_mut().for_each(|step| step.culprit = true);
    }
    report
}
