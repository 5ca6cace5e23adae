//! The allowed outcome that is most like one that was seen.

use std::collections::BinaryHeap;

use curfew_report as report;
use curfew_spec::{Limits, Line, Outcome, Scenario};

use super::words;

/// There may be millions, so only so many of the likeliest are put into words.
const SHORTLIST: usize = 200;
/// The limits are checked after looking at about so many lines.
const LINES_BETWEEN_CHECKS: usize = 10_000;

/// The nearest of the `allowed` that passes `filter`, among those that there is time to look at.
pub(super) fn nearest<'a>(
    scenario: &Scenario,
    (seen, seen_in_words): (&Outcome, &report::Outcome),
    allowed: impl Iterator<Item = &'a Outcome>,
    filter: impl Fn(&Outcome) -> bool,
    limits: &Limits,
) -> Option<report::Outcome> {
    let mut shortlist = BinaryHeap::new();
    for (place, other) in while_in_time(allowed, limits).filter(|other| filter(other)).enumerate() {
        shortlist.push((rough_distance(seen, other), place, other));
        if shortlist.len() > SHORTLIST {
            shortlist.pop();
        }
    }
    let likeliest = shortlist.into_sorted_vec().into_iter().map(|(.., other)| other);
    let in_words = while_in_time(likeliest, limits).map(|other| words::outcome(scenario, other));
    seen_in_words.nearest_of(in_words)
}

/// Always lets a few through, so that a small report is whole even when it is late.
fn while_in_time<'a>(
    outcomes: impl Iterator<Item = &'a Outcome>,
    limits: &Limits,
) -> impl Iterator<Item = &'a Outcome> {
    let mut lines = 0;
    outcomes.take_while(move |outcome| {
        if lines >= LINES_BETWEEN_CHECKS {
            lines = 0;
            if limits.check(0).is_err() {
                return false;
            }
        }
        lines += 1 + outcome.lines().len();
        true
    })
}

/// It goes through `other` alone, since a trace can be far longer than anything allowed.
fn rough_distance(seen: &Outcome, other: &Outcome) -> usize {
    let times_seen = |line: Line| {
        let sorted = seen.lines();
        sorted.partition_point(|&s| s <= line) - sorted.partition_point(|&s| s < line)
    };
    let shared: usize = other.lines().chunk_by(Line::eq).map(|same| times_seen(same[0])).sum();
    let lines = seen.lines().len().max(other.lines().len()) - shared.min(other.lines().len());
    lines + usize::from(seen.end() != other.end()) + usize::from(seen.left() != other.left())
}
