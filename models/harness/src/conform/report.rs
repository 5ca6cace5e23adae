//! Turns what a dialect says of each scenario's traces into the report.

use std::collections::BTreeSet;
use std::ffi::OsString;

use curfew_explain::{self as explain, Explainer};
use curfew_report::suite::style::count;
use curfew_report::suite::{Entry, Grade, Section, Suite};
use curfew_report::{Evidence, Report, Strength};
use curfew_spec::{Dialect, End, Item, Refusal, Rule, Scenario};
use rayon::prelude::*;

use super::fields::{EntryFields, SteeringTotals, SuiteFields, Totals};
use super::histogram::{self, MAX_UNSEEN};
use super::judged::Judged;
use super::sample::{Sample, Seen};
use super::settings::Conformance;
use super::steering;
use crate::steer::Steered;
use crate::target::{Target, judge_limits};

/// One scenario's part in the summary.
#[derive(Default)]
struct Counts {
    runs: u64,
    /// How many of how many allowed outcomes were seen, if the spec listed them all.
    share: Option<(usize, usize)>,
    recovered: u64,
}

/// Judges every trace by one dialect.
pub(super) fn suite(
    settings: &Conformance,
    target: &Target,
    samples: &[Sample],
    dialect: Dialect,
) -> Suite {
    let rules = if settings.se_only { "the Java SE rules of " } else { "" };
    let subject = format!("{} against {rules}the {dialect} dialect", target.name());
    let mut suite = Suite::new("conform", subject, Rule::ALL.iter().copied().map(explain::rule));
    let judge = |sample: &Sample| {
        settings.progress.say(&format!("judging {}", sample.case.file.name));
        entry(settings, target, &Judged::new(settings, sample, dialect))
    };
    let (entries, counts): (Vec<_>, Vec<_>) = samples.par_iter().map(judge).unzip();
    suite.entries = entries;
    suite.rules_in_text = true;
    let (steering, totals) = summarise(&mut suite, target, samples, &counts);
    let vm = target.vm().map(|vm| vm.build().to_string());
    suite.fields.add(SuiteFields { dialect: dialect.name(), vm, steering, totals });
    suite
}

fn entry(settings: &Conformance, target: &Target, judged: &Judged) -> (Entry, Counts) {
    let (sample, case) = (judged.sample, judged.sample.case);
    let mut entry = case.entry(target.name(), judged.grade());
    entry.seconds = sample.time.as_secs_f64();
    let Some(spec) = judged.spec.filter(|_| entry.grade != Grade::Skipped) else {
        let not_run = if !sample.finished {
            "--fail-fast stopped the run first"
        } else {
            "the adapter cannot express it"
        };
        let unclaimed = target.lacks(&case.scenario).map(|it| format!("it uses {it} (--without)"));
        let reason = settings.skip_reason(case, judged.dialect).or(unclaimed);
        entry.detail = reason.unwrap_or(not_run.into());
        return (entry, Counts::default());
    };
    let listed = histogram::allowed(spec);
    let explainer =
        Explainer::new(spec, judge_limits()).named(&case.file.path).allowing(&listed.set);
    entry.outcomes = histogram::rows(judged, spec, &listed, settings.timelines);
    entry.reports = reports(settings, target, judged, &explainer);
    entry.scenario = outline(&case.scenario);
    entry.source = case.short_source().filter(|_| settings.timelines);
    let seen = judged.allowed_outcomes().len();
    let counts = Counts {
        runs: judged.runs(),
        share: listed.is_complete().then_some((seen, listed.set.len())),
        recovered: sample.recovered,
    };
    entry.detail = detail(judged, &counts);
    let too_many = listed.set.len().saturating_sub(seen) > MAX_UNSEEN;
    if too_many {
        entry.detail += &format!("; only {MAX_UNSEEN} of those never seen are listed");
    }
    entry.evidence.push(Evidence::new(Strength::sampled(judged.runs()), "real processes"));
    entry.lists_all_outcomes = listed.is_complete() && !too_many;
    entry.fields.add(EntryFields { all_outcomes_listed: entry.lists_all_outcomes });
    (entry, counts)
}

/// The scenario without its comments and expectations.
fn outline(scenario: &Scenario) -> Vec<String> {
    let text = scenario.to_string();
    let is_program = |line: &&str| {
        ["  ", "thread ", "routine ", "group ", "option "].iter().any(|word| line.starts_with(word))
    };
    text.lines().filter(is_program).map(String::from).collect()
}

fn detail(judged: &Judged, counts: &Counts) -> String {
    let runs = |of: &[(&Seen, Refusal)]| of.iter().map(|(seen, _)| seen.count).sum::<u64>();
    let rules = |of: &[(&Seen, Refusal)]| {
        let ids: BTreeSet<_> = of.iter().map(|(_, refusal)| refusal.rule.id()).collect();
        Vec::from_iter(ids).join(", ")
    };
    let (refused, waived) = (&judged.refused, &judged.waived);
    let parts = [
        Some(count(counts.runs as usize, "run")),
        judged.sample.fault.as_ref().map(|_| "a fault of the adapter".into()),
        refused.first().map(|_| format!("{} refused by {}", runs(refused), rules(refused))),
        waived.first().map(|_| {
            format!("{} judged only up to a non-SE difference in {}", runs(waived), rules(waived))
        }),
        judged.undecided.first().map(|(_, why)| format!("the judge could not finish: {why}")),
        judged
            .sample
            .uncontrolled
            .as_ref()
            .map(|why| format!("a run could not be controlled: {why}")),
        (counts.recovered > 0).then(|| format!("{} ended only when tried again", counts.recovered)),
        Some(counts.share.map_or("allowed outcomes not all listed".into(), |(seen, all)| {
            format!("{seen} of {} seen", count(all, "allowed outcome"))
        })),
        judged.sample.is_crowd.then(|| "a crowd, so only a sample was aimed at".into()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// One report for the fault, and one for each rule that is broken.
fn reports(
    settings: &Conformance,
    target: &Target,
    judged: &Judged,
    explainer: &Explainer,
) -> Vec<Report> {
    let finish = |mut report: Report,
                  stderr_note: &Option<String>,
                  failed: u64,
                  seed: u64,
                  steered: Option<&Steered>| {
        report.notes.extend(stderr_note.clone());
        let (repeats, flags) = match steered {
            Some(steered) => {
                ("the token repeats the turns", format!("--replay {}", steered.schedule))
            }
            // A fault has no token, so the runs that led up to it are made again.
            None if judged.sample.is_steered() => {
                let runs = seed.wrapping_sub(settings.seed) % (1 << 63) + 1;
                let runs = settings.runs.max(runs);
                ("the seed repeats the search", format!("--seed {} --runs {runs}", settings.seed))
            }
            None => {
                ("a seed repeats the delays, not the scheduler", format!("--seed {seed} --runs 1"))
            }
        };
        let method = format!("{failed} failed so; {repeats}");
        let report = report.with_strength(Strength::sampled(judged.runs()), method);
        report.with_replay(replay(settings, target, judged, &flags))
    };
    let mut reports = Vec::new();
    if let Some((fault, seed)) = &judged.sample.fault {
        reports.push(finish(Report::new(&fault.message), &fault.stderr_note, 1, *seed, None));
    }
    for rule in judged.broken_rules() {
        let of_rule = || judged.refused.iter().filter(|(_, refusal)| refusal.rule == rule);
        let Some((Seen { run, seed, .. }, refusal)) = of_rule().next() else { continue };
        let mut report = if refusal.item == Item::End(End::Hang) {
            explainer.timed_out(&run.trace, refusal, run.elapsed).with_note(
                "This was the second try, with the longer limit. If the implementation is \
                     only slow, raise --timeout.",
            )
        } else {
            explainer.refusal(&run.trace, refusal)
        };
        if let Some(steered) = &run.steered {
            let scenario = explainer.scenario();
            report.interleaving = Some(steered.interleaving_with_fault(scenario, refusal.item));
        }
        let failed = of_rule().map(|(seen, _)| seen.count).sum();
        reports.push(finish(report, &run.stderr_note, failed, *seed, run.steered.as_ref()));
    }
    reports
}

/// The command that repeats one run.
fn replay(settings: &Conformance, target: &Target, judged: &Judged, run: &str) -> String {
    let flags = ["--dialect", judged.dialect.name()].into_iter().chain(run.split(' '));
    let mut flags: Vec<_> = flags.map(OsString::from).collect();
    if settings.se_only {
        flags.push("--se-only".into());
    }
    flags.extend_from_slice(target.flags());
    judged.sample.case.file.command("conform", flags)
}

/// Adds the totals of a whole run.
fn summarise(
    suite: &mut Suite,
    target: &Target,
    samples: &[Sample],
    counts: &[Counts],
) -> (SteeringTotals, Totals) {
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
    let shares: Vec<_> = counts.iter().map(|counts| counts.share).collect();
    let (steering_rows, steering_totals) = steering::summary(target, samples, &shares);
    rows.extend(steering_rows);
    suite.sections.push(Section::new("Evidence", rows));
    let totals = Totals {
        runs,
        outcomes_seen: seen,
        outcomes_allowed: allowed,
        scenarios_with_all_seen: exhausted,
        scenarios_not_listed: unlisted,
        timeouts_recovered: recovered,
    };
    (steering_totals, totals)
}
