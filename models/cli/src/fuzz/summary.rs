//! One report on one campaign, or on many shards.

use std::collections::{BTreeMap, BTreeSet};

use curfew_report::{Evidence, Strength};
use serde_json::json;

use super::coverage::{Point, all_points};
use super::finding::Finding;
use super::plan::Shard;
use super::store::{Folder, State};
use super::subject::Tally;
use crate::output::count;
use crate::suite::{Coverage, Entry, Section, Suite, Verdict};

/// Without `--verbose`, text and Markdown list this many points of each kind that were not reached.
const LISTED: usize = 12;

/// A campaign, and the folder that it is in.
pub type Part<'a> = (&'a State, &'a Folder);

/// The campaigns all have one subject and dialect, and there is at least one.
pub fn suite(parts: &[Part], findings: &[(Finding, &Folder)], list_all: bool) -> Suite {
    let states: Vec<&State> = parts.iter().map(|part| part.0).collect();
    let plan = &states[0].plan;
    let mut suite =
        Suite::new("fuzz", format!("{} against the {} dialect", plan.subject, plan.dialect));
    suite.entries.extend(parts.iter().map(campaign_entry));
    suite
        .entries
        .extend(findings.iter().map(|(finding, folder)| finding_entry(finding, folder, &states)));
    suite.entries.iter_mut().for_each(|entry| entry.target.clone_from(&plan.subject));

    let mut total = Tally::default();
    let mut reached: BTreeMap<&str, u64> = BTreeMap::new();
    for state in &states {
        total += state.tally;
        for (point, &case) in &state.reached {
            reached.entry(point).and_modify(|first| *first = case.min(*first)).or_insert(case);
        }
    }
    let all = all_points(plan.dialect);
    let never: Vec<Point> =
        all.iter().copied().filter(|p| !reached.contains_key(&*p.to_string())).collect();
    suite.sections.push(totals(total, parts, &all, &never));
    suite.sections.extend(never_reached(&never, if list_all { usize::MAX } else { LISTED }));
    suite.coverage = Some(growth(&reached, &states));
    suite.extra.insert("total".into(), json!(total));
    suite.extra.insert("reached".into(), json!(Vec::from_iter(reached.keys())));
    suite.extra.insert("never_reached".into(), never.iter().map(ToString::to_string).collect());
    suite
}

fn shard_name(seed: u64, shard: Shard) -> String {
    if shard == Shard::WHOLE {
        format!("seed {seed}")
    } else {
        format!("seed {seed}, shard {shard}")
    }
}

fn campaign_entry(&(state, folder): &Part) -> Entry {
    let (plan, tally) = (&state.plan, state.tally);
    let failed: u64 = state.failures.values().sum();
    let mut detail = format!(
        "{}, {failed} failed, in {}",
        count(tally.cases as usize, "case"),
        folder.path().display()
    );
    let verdict = if failed > 0 {
        Verdict::Fail
    } else if !state.finished {
        detail += "; it has not finished, and resumes from there";
        Verdict::Inconclusive
    } else if tally.runs == 0 {
        detail += "; no run was judged";
        Verdict::Skipped
    } else {
        Verdict::Pass
    };
    let fingerprint = format!("{:016x}", state.fingerprint);
    let extra =
        json!({"seed": plan.seed, "shard": plan.shard, "tally": tally, "fingerprint": fingerprint});
    Entry {
        name: shard_name(plan.seed, plan.shard),
        verdict,
        detail,
        evidence: vec![Evidence::new(Strength::sampled(tally.runs), "generated scenarios")],
        seconds: state.seconds,
        extra: [("campaign".to_owned(), extra)].into_iter().collect(),
        ..Entry::default()
    }
}

/// When shards are merged, one that never reported must not look like one that found nothing.
pub fn missing_shards(states: &[State]) -> Vec<Entry> {
    let present = |shard: Shard| states.iter().any(|state| state.plan.shard == shard);
    let counts: BTreeSet<u32> = states.iter().map(|state| state.plan.shard.count).collect();
    let shards =
        counts.into_iter().flat_map(|count| (1..=count).map(move |index| Shard { index, count }));
    let entry = |shard| Entry {
        name: format!("shard {shard}"),
        target: states[0].plan.subject.clone(),
        verdict: Verdict::Inconclusive,
        detail: "none of the folders holds it".into(),
        ..Entry::default()
    };
    shards.filter(|&shard| !present(shard)).map(entry).collect()
}

fn finding_entry(finding: &Finding, folder: &Folder, states: &[&State]) -> Entry {
    let counts = states.iter().filter_map(|state| state.failures.get(&finding.symptom));
    let cases = counts.sum::<u64>().max(1);
    let (path, operations) = (folder.scenario_path(finding), finding.operations());
    let replay = finding.replay_command(folder);
    let tried = match finding.reproduced {
        Some(true) => "the replay command was tried, and failed again",
        Some(false) => {
            "the replay command was tried, but the failure did not come again: raise --runs"
        }
        None => "the campaign stopped before it tried the replay command",
    };
    let shrunk = if finding.shrunk { "shrunk" } else { "partly shrunk" };
    let detail = format!(
        "{}, the first being case {}; {shrunk} to {} from {}",
        count(cases as usize, "case"),
        finding.case + 1,
        count(operations, "operation"),
        finding.found_with
    );
    let extra = json!({
        "symptom": finding.symptom, "cases": cases, "case": finding.case + 1, "file": path.display().to_string(),
        "operations": operations, "shrunk": finding.shrunk, "replay": replay, "reproduced": finding.reproduced,
    });
    Entry {
        name: finding.name.clone(),
        rules: finding.scenario.0.rules().iter().map(ToString::to_string).collect(),
        verdict: Verdict::Fail,
        detail,
        reports: vec![finding.report.clone().with_note(tried).with_replay(replay)],
        extra: [("finding".to_owned(), extra)].into_iter().collect(),
        ..Entry::default()
    }
}

fn is_race(point: &Point) -> bool {
    matches!(point, Point::Race(..))
}

fn totals(total: Tally, parts: &[Part], all: &BTreeSet<Point>, never: &[Point]) -> Section {
    let share = |races: bool| {
        let of_kind = |point: &&Point| is_race(point) == races;
        let all = all.iter().filter(of_kind).count();
        format!("{} of {all}", all - never.iter().filter(of_kind).count())
    };
    let kept: usize = parts.iter().map(|part| part.0.kept.len()).sum();
    let seconds: f64 = parts.iter().map(|part| part.0.seconds).sum();
    let mut rows =
        vec![("cases", total.cases.to_string()), ("sampled runs, judged", total.runs.to_string())];
    let sometimes = [
        ("sampled runs, too large to judge", total.unjudged),
        ("cases compared exhaustively", total.compared),
        ("comparisons cut short", total.compared_in_part),
        ("executions in comparisons", total.comparing_runs),
        ("cases that it cannot express", total.skipped),
    ];
    rows.extend(
        sometimes.into_iter().filter(|row| row.1 > 0).map(|(label, n)| (label, n.to_string())),
    );
    rows.extend([
        ("steps reached", share(false)),
        ("races reached", share(true)),
        ("scenarios kept", kept.to_string()),
        ("time", format!("{seconds:.1} s")),
    ]);
    Section::new("Totals", rows)
}

fn never_reached(never: &[Point], listed: usize) -> impl Iterator<Item = Section> {
    let (races, steps): (Vec<&Point>, Vec<&Point>) = never.iter().partition(|point| is_race(point));
    let kinds = [("Steps never reached", steps), ("Races never reached", races)];
    kinds.into_iter().filter(|kind| !kind.1.is_empty()).map(move |(title, points)| {
        let more = points.len().saturating_sub(listed);
        let more = (more > 0).then(|| format!("and {more} more, which --verbose lists"));
        let rows = points.iter().take(listed).map(ToString::to_string).chain(more);
        Section::new(title, rows.map(|row| (row, "")))
    })
}

fn growth(reached: &BTreeMap<&str, u64>, states: &[&State]) -> Coverage {
    let mut firsts: Vec<u64> = reached.values().map(|case| case + 1).collect();
    firsts.sort_unstable();
    let mut by_case: BTreeMap<u64, u64> = firsts.into_iter().zip(1..).collect();
    by_case.insert(
        states.iter().map(|state| state.tally.cases).max().unwrap_or(0),
        reached.len() as u64,
    );
    Coverage {
        x_label: if states.len() > 1 { "cases in each shard" } else { "cases" }.into(),
        y_label: "steps and races reached".into(),
        points: by_case.into_iter().map(|(case, points)| (case as f64, points)).collect(),
    }
}
