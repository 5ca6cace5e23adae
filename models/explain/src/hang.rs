//! The parts of a report that say who waits for whom.

use curfew_report::{self as report, Hang, Interleaving, Report, Step};
use curfew_spec::{Actor, Blocked, Event, Scenario, Span};

use super::standstill::{self, Stuck};

/// Where a block's step stands in the scenario's text.
pub(super) fn place(scenario: &Scenario, actor: Actor, step: u16) -> Option<Span> {
    scenario.block(actor).op_spans.get(usize::from(step).checked_sub(1)?).cloned()
}

/// The waits that the spec gives for an execution of its own.
pub(super) fn stated_waits(
    scenario: &Scenario,
    path: &str,
    waits: &[Blocked],
) -> Vec<report::Wait> {
    let stuck = |wait: &Blocked| Stuck {
        who: wait.who,
        on: scenario.show(&wait.on),
        holder: wait.holder,
        at: wait.at,
    };
    in_words(scenario, path, waits.iter().map(stuck).collect())
}

/// The waits that follow from where each thread stands after `events`.
pub(super) fn inferred_waits(
    scenario: &Scenario,
    path: &str,
    events: &[Event],
) -> Vec<report::Wait> {
    in_words(scenario, path, standstill::stuck(scenario, events))
}

fn in_words(scenario: &Scenario, path: &str, all: Vec<Stuck>) -> Vec<report::Wait> {
    let line_ends: Vec<_> = scenario.source().match_indices('\n').map(|(at, _)| at).collect();
    let location = |span: Span| {
        let line = 1 + line_ends.partition_point(|&end| end < span.start);
        format!("{path}:{line}")
    };
    let wait = |stuck: Stuck| {
        let mut wait = report::Wait::new(scenario.show(&stuck.who), stuck.on);
        wait.holder = stuck.holder.map(|holder| scenario.show(&holder));
        wait.location =
            stuck.at.and_then(|(actor, step)| place(scenario, actor, step)).map(location);
        wait
    };
    all.into_iter().map(wait).collect()
}

/// Adds a proven deadlock, and shows each wait at the foot of its thread's column.
pub(super) fn deadlocked(mut report: Report, waits: Vec<report::Wait>) -> Report {
    let hang = Hang::deadlock(waits);
    let Interleaving { steps, .. } = report.interleaving.get_or_insert_default();
    let last = steps.last().cloned().unwrap_or_default();
    steps.extend(hang.waits.iter().map(|wait| {
        let step = Step::new(&wait.thread, format!("waits for {}", wait.waits_for));
        step.in_phase(&last.phase).with_registry(&last.registry).blocked()
    }));
    report.with_hang(hang)
}
