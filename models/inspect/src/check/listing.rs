//! The outcomes that a report lists. All are checked, however few are listed.

use std::time::Instant;

use curfew_check::explain;
use curfew_report::suite::OutcomeRow;

use super::findings::Slot;
use super::room::Room;
use super::settings::Listed;
use crate::searched::Searched;

/// The most outcomes of one scenario that a report lists.
const MOST_LISTED: usize = 1000;

/// Lists the first outcomes, and then finds as many timelines as one search has time for.
pub(super) fn list(searched: &Searched<'_>, listed: Listed, room: &Room, slot: &Slot) {
    let outcomes = || searched.outcomes.set.iter().take(MOST_LISTED);
    let mut rows = Vec::new();
    for outcome in outcomes() {
        if listed == Listed::Count || !room.take_for_row(outcome) {
            break;
        }
        rows.push(OutcomeRow::new(explain::outcome(&searched.case.scenario, outcome), true));
    }
    let shown = if listed == Listed::Count { MOST_LISTED } else { rows.len() };
    let mut findings = slot.lock();
    if searched.outcomes.set.len() > shown {
        findings.unlisted = Some(format!("only {shown} outcomes are listed"));
    }
    findings.entry.outcomes = rows;
    drop(findings);
    if listed != Listed::Timelines {
        return;
    }
    let started = Instant::now();
    let time = searched.allowance.search_time();
    for (index, outcome) in outcomes().take(shown).enumerate() {
        if started.elapsed() >= time {
            break;
        }
        let Some(timeline) = searched.explainer().witness(outcome) else { continue };
        if !room.take_for_timeline(&timeline) {
            break;
        }
        // The rows are gone if the report has been taken.
        if let Some(row) = slot.lock().entry.outcomes.get_mut(index) {
            row.timeline = Some(timeline);
        }
    }
}
