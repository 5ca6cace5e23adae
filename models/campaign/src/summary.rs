//! One report on one campaign, or on many shards.
//!
//! It has an entry for the campaign and one for each finding. If the campaign fails only through its
//! findings, its own entry is left out of the counts and of JUnit, so that each failure counts once.

use std::collections::{BTreeMap, BTreeSet};

use curfew_explain as explain;
use curfew_report::suite::style::count;
use curfew_report::suite::{Coverage, Entry, Grade, Section, Suite};
use curfew_report::{Evidence, Strength};
use curfew_spec::Rule;

use crate::coverage::{Point, all_points};
use crate::fields::{EntryFields, SuiteFields, Uncontrolled};
use crate::finding::Finding;
use crate::plan::Shard;
use crate::store::{Folder, Standing};
use crate::subject::Tally;

/// Without `--verbose`, text and Markdown list this many points of each kind that were not reached.
const LISTED: usize = 12;

/// A campaign, and the folder that it is in.
pub struct Part<'a> {
    standing: &'a Standing,
    folder: &'a Folder,
    /// How many cases failed.
    failed: u64,
    /// Whether each of their symptoms has a finding to show for it.
    all_saved: bool,
}

impl<'a> Part<'a> {
    /// `findings` are those in the folder.
    pub fn new<'f>(
        standing: &'a Standing,
        folder: &'a Folder,
        findings: impl IntoIterator<Item = &'f Finding>,
    ) -> Self {
        let saved: BTreeSet<_> = findings.into_iter().map(|finding| &finding.symptom).collect();
        // A failure is saved before its case is counted, and the campaign may have ended between.
        let uncounted = saved.iter().filter(|&&symptom| !standing.failures.contains_key(symptom));
        let failed = standing.failures.values().sum::<u64>() + uncounted.count() as u64;
        let all_saved = standing.failures.keys().all(|symptom| saved.contains(symptom));
        Self { standing, folder, failed, all_saved }
    }
}

/// The campaigns all have one subject and dialect, and there is at least one.
pub fn suite(parts: &[Part], findings: &[(Finding, &Folder)], verbose: bool) -> Suite {
    let standings: Vec<&Standing> = parts.iter().map(|part| part.standing).collect();
    let plan = &standings[0].plan;
    let subject = format!("{} against the {} dialect", plan.subject, plan.dialect);
    let mut suite = Suite::new("fuzz", subject, Rule::ALL.iter().copied().map(explain::rule));
    suite.entries.extend(parts.iter().map(campaign_entry));
    suite.entries.extend(
        findings.iter().map(|(finding, folder)| finding_entry(finding, folder, &standings)),
    );

    let mut total = Tally::default();
    let mut reached: BTreeMap<&str, u64> = BTreeMap::new();
    for standing in &standings {
        total += standing.tally;
        for (point, &case) in &standing.reached {
            reached.entry(point).and_modify(|first| *first = case.min(*first)).or_insert(case);
        }
    }
    let all = all_points(plan.dialect);
    let never: Vec<Point> =
        all.iter().copied().filter(|p| !reached.contains_key(&*p.to_string())).collect();
    suite.sections.extend(uncontrolled(&standings));
    suite.sections.push(totals(total, parts, &all, &never));
    suite.sections.extend(never_reached(&never, if verbose { usize::MAX } else { LISTED }));
    suite.coverage = Some(growth(&reached, all.len(), &standings));
    let (reached, never_reached) =
        (reached.into_keys().collect(), never.iter().map(ToString::to_string).collect());
    suite.fields.add(SuiteFields { total, reached, never_reached });
    suite
}

fn shard_name(seed: u64, shard: Shard) -> String {
    if shard == Shard::WHOLE {
        format!("seed {seed}")
    } else {
        format!("seed {seed}, shard {shard}")
    }
}

fn campaign_entry(part: &Part) -> Entry {
    let &Part { standing, folder, failed, all_saved } = part;
    let (plan, tally) = (&standing.plan, standing.tally);
    let mut detail = format!(
        "{}, {failed} failed, in {}",
        count(tally.cases as usize, "case"),
        folder.path().display()
    );
    let grade = if failed > 0 {
        Grade::Fail
    } else if !standing.finished {
        detail += "; it has not finished, and resumes from there";
        Grade::Inconclusive
    } else if standing.cut_off_a_hang {
        detail += "; the time ran out on a run that seemed to hang, so resume it with more";
        Grade::Inconclusive
    } else if tally.uncontrolled > 0 {
        let runs = count(tally.uncontrolled as usize, "run");
        detail += &format!("; {runs} could not be controlled, and --no-gates does without that");
        // JUnit has no other place for the reasons.
        if let Some((reason, _)) = standing.uncontrolled.iter().max_by_key(|(_, it)| it.runs) {
            detail += &format!("; the commonest reason: {reason}");
        }
        Grade::Inconclusive
    } else if tally.cases == 0 {
        detail += "; the time ran out before any case had ended";
        Grade::Inconclusive
    } else if tally.runs == 0 {
        detail += "; no run was judged";
        Grade::Skipped
    } else {
        Grade::Pass
    };
    let fingerprint = format!("{:016x}", standing.fingerprint);
    let reasons = standing.uncontrolled.iter();
    let uncontrolled = reasons
        .map(|(reason, it)| Uncontrolled { reason, runs: it.runs, case: it.case + 1 })
        .collect();
    let mut entry = Entry::new(shard_name(plan.seed, plan.shard), &plan.subject, grade);
    entry.detail = detail;
    entry.evidence.push(Evidence::new(Strength::sampled(tally.runs), "generated scenarios"));
    entry.seconds = standing.seconds;
    entry.sums_up = grade == Grade::Fail && all_saved;
    entry.fields.add(EntryFields::Campaign {
        seed: plan.seed,
        shard: plan.shard,
        tally,
        fingerprint,
        uncontrolled,
    });
    entry
}

/// When shards are merged, one that never reported must not look like one that found nothing.
pub fn missing_shards(standings: &[Standing]) -> Vec<Entry> {
    let present = |shard: Shard| standings.iter().any(|standing| standing.plan.shard == shard);
    let counts: BTreeSet<u32> =
        standings.iter().map(|standing| standing.plan.shard.count).collect();
    let shards =
        counts.into_iter().flat_map(|count| (1..=count).map(move |index| Shard { index, count }));
    let entry = |shard| {
        let target = &standings[0].plan.subject;
        let mut entry = Entry::new(format!("shard {shard}"), target, Grade::Inconclusive);
        entry.detail = "none of the folders holds it".into();
        entry
    };
    shards.filter(|&shard| !present(shard)).map(entry).collect()
}

fn finding_entry(finding: &Finding, folder: &Folder, standings: &[&Standing]) -> Entry {
    let counts = standings.iter().filter_map(|standing| standing.failures.get(&finding.symptom));
    let cases = counts.sum::<u64>().max(1);
    let (path, operations) = (folder.scenario_path(finding), finding.operations());
    let replay = finding.replay_command(&path);
    let tried = match finding.reproduced {
        Some(true) if finding.tried_in_process => "it was tried again, and failed again",
        Some(false) if finding.tried_in_process => {
            "it was tried again, but the failure did not come again"
        }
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
    let mut entry = Entry::new(&finding.name, &standings[0].plan.subject, Grade::Fail);
    entry.rules = finding.scenario.0.rules().iter().map(ToString::to_string).collect();
    entry.detail = detail;
    entry.fields.add(EntryFields::Finding {
        symptom: &finding.symptom,
        cases,
        case: finding.case + 1,
        file: path.display().to_string(),
        operations,
        shrunk: finding.shrunk,
        replay: &replay,
        reproduced: finding.reproduced,
    });
    entry.reports.push(finding.report.clone().with_note(tried).with_replay(replay));
    entry
}

/// Why runs could not be controlled, if any could not.
fn uncontrolled(standings: &[&Standing]) -> Option<Section> {
    let mut rows = Vec::new();
    for Standing { plan, uncontrolled, .. } in standings {
        for (reason, it) in uncontrolled {
            let (runs, case) = (count(it.runs as usize, "run"), it.case + 1);
            let shard = shard_name(plan.seed, plan.shard);
            rows.push((format!("{runs}, from case {case} of {shard}"), reason.clone()));
        }
    }
    (!rows.is_empty()).then(|| Section::new("Runs that could not be controlled", rows))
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
    let kept: usize = parts.iter().map(|part| part.standing.kept.len()).sum();
    let seconds: f64 = parts.iter().map(|part| part.standing.seconds).sum();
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

fn growth(reached: &BTreeMap<&str, u64>, reachable: usize, standings: &[&Standing]) -> Coverage {
    let mut firsts: Vec<u64> = reached.values().map(|case| case + 1).collect();
    firsts.sort_unstable();
    let mut by_case: BTreeMap<u64, u64> = firsts.into_iter().zip(1..).collect();
    by_case.insert(
        standings.iter().map(|standing| standing.tally.cases).max().unwrap_or(0),
        reached.len() as u64,
    );
    let x_label = if standings.len() > 1 { "cases in each shard" } else { "cases" };
    let points = by_case.into_iter().map(|(case, points)| (case as f64, points)).collect();
    let mut coverage = Coverage::new(x_label, "steps and races reached", points);
    coverage.ceiling = Some(reachable as u64);
    coverage
}
