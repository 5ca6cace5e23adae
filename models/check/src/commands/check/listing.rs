//! The outcomes that a report lists. All are checked, however few are listed.

use std::time::Instant;

use curfew_report::suite::{Flaw, Grade, OutcomeRow};
use curfew_spec::{Expectation, Finding, Outcome, Quantifier};

use super::findings::Slot;
use super::room::Room;
use super::settings::Listed;
use crate::commands::searched::Searched;
use crate::explain;

/// The most outcomes of one scenario that a report lists.
const MAX_LISTED: usize = 1000;

/// Lists the first outcomes, and then finds as many timelines as one search has time for.
pub(super) fn list(searched: &Searched<'_>, listed: Listed, room: &Room, slot: &Slot) {
    let outcomes = || searched.outcomes.set.iter().take(MAX_LISTED);
    let broken = slot.lock().broken.clone();
    let mut rows = Vec::new();
    for outcome in outcomes() {
        if listed == Listed::Count || !room.take_for_row(outcome) {
            break;
        }
        // An outcome that there is no time to judge is left out, or it would look sound.
        if !broken.is_empty() && searched.allowance.report_time().is_zero() {
            break;
        }
        let mut row = OutcomeRow::new(explain::outcome(&searched.case.scenario, outcome), true);
        row.flaw = first_broken(searched, &broken, outcome).map(|it| flaw(searched, it));
        rows.push(row);
    }
    let shown = if listed == Listed::Count { MAX_LISTED } else { rows.len() };
    let mut findings = slot.lock();
    if searched.outcomes.set.len() > shown {
        findings.unlisted = Some(format!("only {shown} outcomes are listed"));
    }
    findings.entry.lists_all_outcomes = findings.outcomes == Some(rows.len());
    findings.entry.outcomes = rows;
    drop(findings);
    if listed != Listed::Timelines {
        return;
    }
    slot.lock().entry.source = searched.case.short_source();
    let started = Instant::now();
    let time = searched.allowance.search_time();
    for (index, outcome) in outcomes().take(shown).enumerate() {
        if started.elapsed() >= time {
            break;
        }
        let timeline = match first_broken(searched, &broken, outcome) {
            Some(expectation) => searched.explainer().witness_against(expectation, outcome),
            None => searched.explainer().witness(outcome),
        };
        let Some(timeline) = timeline else { continue };
        if !room.take_for_timeline(&timeline) {
            break;
        }
        // The rows are gone if the report has been taken.
        if let Some(row) = slot.lock().entry.outcomes.get_mut(index) {
            row.timeline = Some(timeline);
        }
    }
}

/// The first of the `broken` expectations that the outcome breaks.
fn first_broken<'a>(
    searched: &'a Searched<'_>,
    broken: &[usize],
    outcome: &Outcome,
) -> Option<&'a Expectation> {
    let mut expectations =
        broken.iter().map(|&index| &searched.case.scenario.expectations()[index]);
    expectations.find(|it| it.evaluate([outcome], true) != Finding::Holds)
}

fn flaw(searched: &Searched<'_>, expectation: &Expectation) -> Flaw {
    let scenario = &searched.case.scenario;
    let line = 1 + scenario.source()[..expectation.span.start].matches('\n').count();
    let word = if expectation.quantifier == Quantifier::Always { "always" } else { "never" };
    Flaw::new(Grade::Fail, format!("breaks the `{word}` of line {line}"))
}
