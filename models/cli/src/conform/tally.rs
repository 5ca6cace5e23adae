//! Judges the traces of one scenario, and turns them into an entry of the report.

use std::collections::{BTreeMap, BTreeSet};

use curfew_check::explain::{self, Explainer};
use curfew_report::{Evidence, Report, Strength};
use curfew_spec::{
    CutShort, Dialect, End, Item, Outcome, Outcomes, Refusal, Rule, Spec, Verdict as Judged,
};

use super::attempt::stderr_note;
use super::sample::{Sample, Seen};
use super::{Args, interrupt, judge_limits};
use crate::output::count;
use crate::suite::{Entry, OutcomeRow, Section, Suite, Verdict};

/// The list of allowed outcomes only adorns the histogram, so its search is kept short.
const LISTING_STATES: usize = 300_000;

/// The traces of one scenario, sorted by what one dialect says of them.
pub(super) struct Tally<'a> {
    args: &'a Args,
    sample: &'a Sample<'a>,
    dialect: Dialect,
    spec: Option<&'a Spec>,
    allowed: Vec<&'a Seen>,
    refused: Vec<(&'a Seen, Refusal)>,
    /// Refused, but by no Java SE rule, which is all that was asked for.
    waived: Vec<(&'a Seen, Refusal)>,
    undecided: Vec<(&'a Seen, CutShort)>,
}

/// One scenario's part in the summary.
#[derive(Default)]
pub(super) struct Counts {
    runs: u64,
    /// How many of how many allowed outcomes were seen, if the spec listed them all.
    share: Option<(usize, usize)>,
    recovered: u64,
}

impl<'a> Tally<'a> {
    pub fn new(args: &'a Args, sample: &'a Sample<'a>, dialect: Dialect) -> Self {
        let spec = sample.specs.iter().find(|spec| spec.dialect() == dialect);
        let (mut allowed, mut refused, mut waived, mut undecided) =
            (vec![], vec![], vec![], vec![]);
        let mut traces: Vec<_> = sample.seen.values().collect();
        traces.sort_by_key(|seen| seen.seed);
        for (spec, seen) in traces.into_iter().filter_map(|seen| Some((spec?, seen))) {
            match spec.judge(&seen.run.trace, &judge_limits()) {
                Judged::Allowed => allowed.push(seen),
                Judged::Refused(refusal) if args.waives(&refusal) => {
                    waived.push((seen, refusal));
                }
                Judged::Refused(refusal) => refused.push((seen, refusal)),
                Judged::Inconclusive(why) => undecided.push((seen, why)),
            }
        }
        Self { args, sample, dialect, spec, allowed, refused, waived, undecided }
    }

    pub fn verdict(&self) -> Verdict {
        if self.spec.is_none() {
            Verdict::Skipped
        } else if !self.refused.is_empty() || self.sample.fault.is_some() {
            Verdict::Fail
        } else if !self.undecided.is_empty() {
            Verdict::Inconclusive
        } else if !self.waived.is_empty() {
            Verdict::Known
        } else if !self.allowed.is_empty() {
            Verdict::Pass
        } else {
            Verdict::Skipped
        }
    }

    pub fn broken_rules(&self) -> BTreeSet<Rule> {
        self.refused.iter().map(|(_, refusal)| refusal.rule).collect()
    }

    pub fn entry(&self, target: &str) -> (Entry, Counts) {
        let case = self.sample.case;
        let mut entry = Entry {
            name: case.file.name.clone(),
            target: target.into(),
            rules: case.rule_ids(),
            verdict: self.verdict(),
            seconds: self.sample.time.as_secs_f64(),
            ..Entry::default()
        };
        let to_list = entry.verdict != Verdict::Skipped && interrupt::caught().is_none();
        let Some(spec) = self.spec.filter(|_| to_list) else {
            let reason = self.args.skip_reason(case, self.dialect);
            let not_run = match self.sample.finished {
                true => "the adapter cannot express it",
                false => "--fail-fast stopped the run first",
            };
            entry.detail = reason.unwrap_or_else(|| not_run.into());
            return (entry, Counts::default());
        };
        let listed = spec.outcomes(&judge_limits().with_states(LISTING_STATES));
        let explainer =
            Explainer::new(spec, judge_limits()).named(&case.file.path).allowing(&listed.set);
        entry.outcomes = self.histogram(&listed, &explainer);
        entry.reports = self.reports(&explainer);
        let seen = entry.outcomes.iter().filter(|row| row.allowed && row.seen != Some(0)).count();
        let counts = Counts {
            runs: self.runs(),
            share: listed.is_complete().then_some((seen, listed.set.len())),
            recovered: self.sample.recovered,
        };
        entry.detail = self.detail(&counts);
        entry.evidence.push(Evidence::new(Strength::sampled(self.runs()), "real processes"));
        entry.extra.insert("all_outcomes_listed".into(), listed.is_complete().into());
        (entry, counts)
    }

    fn runs(&self) -> u64 {
        let traces: u64 = self.sample.seen.values().map(|seen| seen.count).sum();
        traces + u64::from(self.sample.fault.is_some())
    }

    fn detail(&self, counts: &Counts) -> String {
        let runs = |of: &[(&Seen, Refusal)]| of.iter().map(|(seen, _)| seen.count).sum::<u64>();
        let rules = |of: &[(&Seen, Refusal)]| {
            let ids: BTreeSet<_> = of.iter().map(|(_, refusal)| refusal.rule.id()).collect();
            Vec::from_iter(ids).join(", ")
        };
        let (refused, waived) = (&self.refused, &self.waived);
        let parts = [
            Some(count(counts.runs as usize, "run")),
            self.sample.fault.as_ref().map(|_| "a fault of the adapter".into()),
            refused.first().map(|_| format!("{} refused by {}", runs(refused), rules(refused))),
            waived.first().map(|_| {
                format!(
                    "{} judged only up to a non-SE difference in {}",
                    runs(waived),
                    rules(waived)
                )
            }),
            self.undecided.first().map(|(_, why)| format!("the judge could not finish: {why}")),
            (counts.recovered > 0)
                .then(|| format!("{} ended only when tried again", counts.recovered)),
            Some(counts.share.map_or("allowed outcomes not all listed".into(), |(seen, all)| {
                format!("{seen} of {} seen", count(all, "allowed outcome"))
            })),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    fn histogram(&self, listed: &Outcomes, explainer: &Explainer) -> Vec<OutcomeRow> {
        let mut counts: BTreeMap<Outcome, u64> =
            listed.set.iter().map(|o| (o.clone(), 0)).collect();
        for (trace, seen) in &self.sample.seen {
            *counts.entry(trace.outcome()).or_default() += seen.count;
        }
        let refused = self.refused.iter().chain(&self.waived).map(|(seen, _)| &seen.run.trace);
        let suspect: BTreeSet<_> = refused.map(|trace| trace.outcome()).collect();
        let row = |(outcome, seen): (Outcome, u64)| {
            let timeline = || match self.sample.seen.keys().find(|t| t.outcome() == outcome) {
                Some(trace) => explainer.inferred(trace),
                None => explainer.witness(&outcome),
            };
            OutcomeRow {
                outcome: explain::outcome(&self.sample.case.scenario, &outcome),
                allowed: listed.set.contains(&outcome) || !suspect.contains(&outcome),
                seen: Some(seen),
                timeline: self.args.formats.wants_timelines().then(timeline).flatten(),
            }
        };
        let mut rows: Vec<_> = counts.into_iter().map(row).collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.seen));
        rows
    }

    /// One report for the fault, and one for each rule that is broken.
    fn reports(&self, explainer: &Explainer) -> Vec<Report> {
        let mut reports = Vec::new();
        if let Some((fault, seed)) = &self.sample.fault {
            reports.push(self.finish(Report::new(&fault.message), &fault.stderr, 1, *seed));
        }
        for rule in self.broken_rules() {
            let of_rule = || self.refused.iter().filter(|(_, refusal)| refusal.rule == rule);
            let Some((Seen { run, seed, .. }, refusal)) = of_rule().next() else { continue };
            let report = if refusal.item == Item::End(End::Hang) {
                explainer.timed_out(&run.trace, refusal, run.elapsed).with_note(
                    "This was the second try, with the longer limit. If the implementation is \
                     only slow, raise --timeout.",
                )
            } else {
                explainer.refusal(&run.trace, refusal)
            };
            let failed = of_rule().map(|(seen, _)| seen.count).sum();
            reports.push(self.finish(report, &run.stderr, failed, *seed));
        }
        reports
    }

    fn finish(&self, mut report: Report, stderr: &str, failed: u64, seed: u64) -> Report {
        report.notes.extend(stderr_note(stderr));
        let method = format!("{failed} failed so; a seed repeats the delays, not the scheduler");
        let replay = self.args.replay(self.sample.case, self.dialect, seed);
        report.with_strength(Strength::sampled(self.runs()), method).with_replay(replay)
    }
}

/// Adds the totals of a whole run.
pub(super) fn summarise(suite: &mut Suite, counts: &[Counts]) {
    let runs: u64 = counts.iter().map(|counts| counts.runs).sum();
    let recovered: u64 = counts.iter().map(|counts| counts.recovered).sum();
    let shares = counts.iter().filter_map(|counts| counts.share);
    let listed = shares.clone().count();
    let exhausted = shares.clone().filter(|(seen, allowed)| seen == allowed).count();
    let (seen, allowed) = shares.fold((0, 0), |sum, share| (sum.0 + share.0, sum.1 + share.1));
    let unlisted = counts.iter().filter(|counts| counts.runs > 0 && counts.share.is_none()).count();

    let mut rows = vec![("runs", format!("{runs}, a sample of the schedules and no proof"))];
    if let Some(percent) = (100 * seen).checked_div(allowed) {
        rows.push(("allowed outcomes seen", format!("{seen} of {allowed} ({percent}%)")));
        rows.push(("scenarios with all seen", format!("{exhausted} of {listed}")));
    }
    if unlisted > 0 {
        let scenarios = count(unlisted, "scenario");
        rows.push(("not in that share", format!("{scenarios} too large to list")));
    }
    if recovered > 0 {
        let warning = "ended when tried again; each was either slow or a rare hang";
        rows.push(("time-outs", format!("{recovered} {warning}")));
    }
    suite.sections.push(Section::new("Evidence", rows));
    let totals = serde_json::json!({
        "runs": runs,
        "outcomes_seen": seen,
        "outcomes_allowed": allowed,
        "scenarios_with_all_seen": exhausted,
        "scenarios_not_listed": unlisted,
        "timeouts_recovered": recovered,
    });
    suite.extra.insert("totals".into(), totals);
}
