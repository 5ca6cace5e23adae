//! What the report says of how the runs were steered.

use curfew_report::suite::style::count;

use super::fields::SteeringTotals;
use super::sample::Sample;
use crate::target::Target;

/// Rows for the section on evidence, and the same for JSON. `shares` has, for each sample, how many
/// of how many allowed outcomes were seen.
pub(super) fn summary(
    target: &Target,
    samples: &[Sample],
    shares: &[Option<(usize, usize)>],
) -> (Vec<(&'static str, String)>, SteeringTotals) {
    let (gates, words) = if !samples.iter().any(Sample::is_steered) {
        ("none", "none, so only random pauses varied the schedules".into())
    } else {
        match target.known_gates_inside() {
            Some(Ok(())) => ("jvm", "in the adapter, and inside the JVM".into()),
            Some(Err(why)) => ("adapter", format!("in the adapter only: {why}")),
            None => ("adapter", "in the adapter".into()),
        }
    };
    let mut rows = vec![("gates", words)];

    let (mut runs, mut seen, mut allowed) = (0, 0, 0);
    for (sample, share) in samples.iter().zip(shares) {
        if let Some(share) = share.filter(|_| sample.aimed > 0 && !sample.is_crowd) {
            runs += sample.aimed;
            seen += share.0;
            allowed += share.1;
        }
    }
    if runs > 0 {
        rows.push((
            "aimed",
            format!("{}, and {seen} of {} seen", count(runs, "run"), count(allowed, "outcome")),
        ));
    }
    let crowds = samples.iter().filter(|sample| sample.is_crowd).count();
    if crowds > 0 {
        let words = "with only a sample of the outcomes aimed at";
        rows.push(("crowds", format!("{} more, {words}", count(crowds, "scenario"))));
    }
    let searched: usize = samples.iter().map(|sample| sample.searched).sum();
    if searched > 0 {
        let strategies = "by pauses, random priorities and bounded delays";
        rows.push(("searched", format!("{}, {strategies}", count(searched, "run"))));
    }
    let totals = SteeringTotals {
        gates,
        aimed_runs: runs,
        aimed_outcomes_seen: seen,
        aimed_outcomes_allowed: allowed,
        crowds,
        search_runs: searched,
    };
    (rows, totals)
}
