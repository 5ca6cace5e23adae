//! How much the final report may hold. All of it stays in memory until the end, and has to be
//! written in the time that the searches leave.

use std::sync::atomic::{AtomicUsize, Ordering};

use curfew_report::suite::OutcomeRow;
use curfew_report::{Interleaving, Report, Step};
use curfew_spec::Outcome;

use crate::commands::allowance::Allowance;

/// What failures, and likewise lists, may hold however small the allowance is.
const LEAST_BYTES: usize = 4 << 20;
/// What each second of the allowance adds. A tenth of it is kept back, which writes that much.
const BYTES_A_SECOND: usize = 1 << 20;
/// What a short `String` takes, with its block on the heap.
const STRING_BYTES: usize = 56;

/// The bytes that are left. Failures have their own, so that no list can crowd one out.
pub(super) struct Room {
    for_reports: AtomicUsize,
    for_lists: AtomicUsize,
}

impl Room {
    pub fn new(allowance: &Allowance) -> Self {
        let by_memory = allowance.bytes().map_or(usize::MAX, |bytes| bytes / 32);
        let seconds = allowance.time().map_or(usize::MAX, |time| time.as_secs() as usize);
        let bytes =
            by_memory.min(seconds.saturating_mul(BYTES_A_SECOND)).saturating_add(LEAST_BYTES);
        Self { for_reports: bytes.into(), for_lists: bytes.into() }
    }

    pub fn take_for_report(&self, report: &Report) -> bool {
        let source = report.source.as_ref().map_or(0, |source| source.text.len());
        let steps = report.interleaving.as_ref().map_or(0, bytes_of);
        take(&self.for_reports, size_of::<Report>() + source + steps)
    }

    pub fn take_for_row(&self, outcome: &Outcome) -> bool {
        take(&self.for_lists, size_of::<OutcomeRow>() + STRING_BYTES * (outcome.lines().len() + 1))
    }

    pub fn take_for_timeline(&self, timeline: &Interleaving) -> bool {
        take(&self.for_lists, bytes_of(timeline))
    }
}

fn bytes_of(timeline: &Interleaving) -> usize {
    let bytes = |step: &Step| size_of::<Step>() + STRING_BYTES * (step.registry.len() + 2);
    timeline.steps.iter().map(bytes).sum()
}

fn take(left: &AtomicUsize, bytes: usize) -> bool {
    left.try_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(bytes)).is_ok()
}
