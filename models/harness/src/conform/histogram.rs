//! How often each outcome of a scenario was seen, among those that the spec allows.
//!
//! The search for the allowed ones is short, and no verdict depends on it. The report says when it
//! reaches a limit.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use curfew_explain::{self as explain, Explainer};
use curfew_report::Interleaving;
use curfew_report::suite::{Flaw, Grade, OutcomeRow};
use curfew_spec::{Execution, Limits, Outcome, Outcomes, Refusal, Spec};

use super::judged::Judged;
use super::sample::Seen;
use crate::attempt::AdapterRun;

// The outcomes that were not seen, their witnesses and the timelines decide no verdict. So the
// search for each is kept small.
const LISTING_STATES: usize = 300_000;
const LISTING_BYTES: usize = 32 << 20;
const ADORNING_TIME: Duration = Duration::from_secs(10);
pub(super) const MAX_UNSEEN: usize = 1000;

fn limits(time: Duration) -> Limits {
    Limits::default().with_states(LISTING_STATES).with_memory(LISTING_BYTES).with_time(time)
}

/// The allowed outcomes, or as many as a short search finds.
pub(super) fn allowed(spec: &Spec) -> Outcomes {
    spec.outcomes(&limits(ADORNING_TIME))
}

pub(super) fn witness(spec: &Spec, outcome: &Outcome) -> Option<Execution> {
    spec.witness(outcome, &limits(ADORNING_TIME))
}

/// Every outcome that was seen, the commonest first, and then the first of those that were not.
pub(super) fn rows(
    judged: &Judged,
    spec: &Spec,
    allowed: &Outcomes,
    timelines: bool,
) -> Vec<OutcomeRow> {
    let mut counts: BTreeMap<Outcome, (u64, Option<&AdapterRun>)> = BTreeMap::new();
    for (trace, seen) in &judged.sample.seen {
        counts.entry(trace.outcome()).or_insert((0, Some(&seen.run))).0 += seen.count;
    }
    let mut counts = Vec::from_iter(counts);
    let is_seen = |outcome| counts.binary_search_by_key(&outcome, |(seen, _)| seen).is_ok();
    let unseen = allowed.set.iter().filter(|&outcome| !is_seen(outcome)).take(MAX_UNSEEN);
    let unseen: Vec<_> = unseen.map(|outcome| (outcome.clone(), (0, None))).collect();
    counts.extend(unseen);
    counts.sort_by_key(|(_, (count, _))| std::cmp::Reverse(*count));

    let (refused, waived) = (by_outcome(&judged.refused), by_outcome(&judged.waived));
    let explained = judged.allowed_outcomes();
    let started = Instant::now();
    let row = |(outcome, (count, run)): (Outcome, (u64, Option<&AdapterRun>))| {
        let (refused, waived) = (refused.get(&outcome), waived.get(&outcome));
        let wrong = refused.or(waived);
        let is_allowed =
            wrong.is_none() || allowed.set.contains(&outcome) || explained.contains(&outcome);
        let mut row = OutcomeRow::new(explain::outcome(spec.scenario(), &outcome), is_allowed);
        row.seen = Some(count);
        row.flaw = match (refused, waived) {
            (Some(Wrong { runs, .. }), _) if is_allowed => {
                Some(Flaw::new(Grade::Fail, format!("forbidden order in {runs} of {count}")))
            }
            (None, Some(_)) => Some(Flaw::new(Grade::Known, "waived by --se-only")),
            _ => None,
        };
        if timelines && let Some(time) = ADORNING_TIME.checked_sub(started.elapsed()) {
            let explainer = Explainer::new(spec, limits(time));
            row.timeline = match (wrong, run) {
                (Some(wrong), _) => wrong.timeline(&explainer),
                (None, Some(AdapterRun { steered: Some(steered), .. })) => {
                    Some(steered.interleaving(spec.scenario()))
                }
                (None, Some(run)) => explainer.inferred(&run.trace),
                (None, None) => explainer.witness(&outcome),
            };
        }
        row
    };
    counts.into_iter().map(row).collect()
}

/// The runs with one outcome that the spec refuses.
struct Wrong<'a> {
    runs: u64,
    first: &'a AdapterRun,
    refusal: &'a Refusal,
}

fn by_outcome<'a>(refused: &'a [(&Seen, Refusal)]) -> BTreeMap<Outcome, Wrong<'a>> {
    let mut found = BTreeMap::new();
    for (seen, refusal) in refused {
        let first = Wrong { runs: 0, first: &seen.run, refusal };
        found.entry(seen.run.trace.outcome()).or_insert(first).runs += seen.count;
    }
    found
}

impl Wrong<'_> {
    fn timeline(&self, explainer: &Explainer) -> Option<Interleaving> {
        match &self.first.steered {
            Some(steered) => {
                Some(steered.interleaving_with_fault(explainer.scenario(), self.refusal.item))
            }
            None => explainer.inferred_up_to(&self.first.trace, self.refusal),
        }
    }
}
