//! The outcomes that a report lists. All are checked, however few are listed.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use curfew_check::explain;
use curfew_report::Step;
use curfew_report::suite::OutcomeRow;

use super::findings::Slot;
use super::settings::Listed;
use crate::allowance::Allowance;
use crate::searched::Searched;

/// The most outcomes of one scenario that a report lists.
const MOST_LISTED: usize = 1000;
/// What the lists may hold however small the allowance is.
const LEAST_BYTES: usize = 8 << 20;
/// What a short `String` takes, with its block on the heap.
const STRING_BYTES: usize = 56;

/// The memory that is left for the lists of all scenarios, which are kept until the end.
pub(super) struct Room(AtomicUsize);

impl Room {
    pub fn new(allowance: &Allowance) -> Self {
        Self(allowance.bytes().map_or(usize::MAX, |bytes| LEAST_BYTES + bytes / 16).into())
    }

    fn take(&self, bytes: usize) -> bool {
        let less = |left: usize| left.checked_sub(bytes);
        self.0.try_update(Ordering::Relaxed, Ordering::Relaxed, less).is_ok()
    }
}

/// Lists the first outcomes, and then finds as many timelines as one search has time for.
pub(super) fn list(searched: &Searched<'_>, listed: Listed, room: &Room, slot: &Slot) {
    let outcomes = || searched.outcomes.set.iter().take(MOST_LISTED);
    let mut rows = Vec::new();
    for outcome in outcomes() {
        if listed == Listed::Count
            || !room.take(size_of::<OutcomeRow>() + STRING_BYTES * (outcome.lines().len() + 1))
        {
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
        let step_bytes = |step: &Step| size_of::<Step>() + STRING_BYTES * (step.registry.len() + 3);
        if !room.take(timeline.steps.iter().map(step_bytes).sum()) {
            break;
        }
        // The rows are gone if the report has been taken.
        if let Some(row) = slot.lock().entry.outcomes.get_mut(index) {
            row.timeline = Some(timeline);
        }
    }
}
