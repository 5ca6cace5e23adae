//! The exploration of one level as the shared report.

use std::collections::BTreeSet;

use curfew_process::sandbox::Confinement;
use curfew_report::suite::{Entry, Flaw, Grade, OutcomeRow, Section, Suite, shell};
use curfew_report::{Evidence, Outcome, Strength};
use curfew_search::sweep::Repeats;
use curfew_search::{Coverage, Difference, Failure, Readiness, Rules, Violation};
use serde::Serialize;

use crate::exploration::{Exploration, Remarks};
use crate::finding::Finding;
use crate::settings::Level;
use crate::words::{count, label, rough_time, signal_name, signal_names, time};
use crate::{finding, gaps, narrator};

pub(crate) const FIRST_DIFFERENCE: &str = "first difference";

pub(crate) fn suite(exploration: &Exploration, found: Option<&Finding>, remarks: Remarks) -> Suite {
    let Exploration { level, name, settings, tally, .. } = exploration;
    let (name, coverage) = (&shortened(name), tally.coverage().clone());
    let evidence = evidence(exploration, &coverage, found);
    let mut entry = Entry::new(name, signal_names(&settings.rules.signals), Grade::Pass);
    entry.seconds = tally.budget.started.elapsed().as_secs_f64();
    entry.outcomes = endings(&coverage, found);
    entry.detail = evidence.to_string();
    let token = found.map(|finding| finding.token.clone());
    let repeats = found.map(|finding| finding.repeats).filter(|repeats| repeats.runs > 0);
    let repeats = repeats.map(|Repeats { failed, runs }| RepeatFields { failed, runs });
    let first_difference = coverage.difference.clone();
    let first_difference = first_difference
        .map(|Difference { thread, after, lines }| DifferenceFields { thread, after, lines });
    entry.fields.add(LevelField::of(*level));
    entry.fields.add(EntryFields {
        coverage: (&coverage).into(),
        token,
        repeats,
        first_difference,
    });
    if let Some(found) = found {
        entry.grade = match found.execution.failure {
            None => Grade::Pass,
            Some(Failure::Violation(_)) => Grade::Fail,
            Some(Failure::NoVerdict(_)) => Grade::Inconclusive,
        };
        entry.reports.push(finding::report(found, exploration));
    }
    if entry.grade == Grade::Pass {
        let gaps = gaps::reasons_for_no_pass(exploration, &coverage);
        entry.grade = if gaps.is_empty() { Grade::Pass } else { Grade::Inconclusive };
        entry.reports.splice(..0, gaps);
    }
    entry.evidence.push(evidence);

    let mut suite = Suite::new("explore", subject(name, &settings.rules), []);
    suite.is_of_one_program = true;
    if entry.grade == Grade::Fail {
        // One failure is the whole answer, however little was covered.
        let rows = variation(&coverage).into_iter().chain(confinement(exploration));
        suite.sections.push(Section::new("How it ran", rows));
    } else {
        let not_covered = gaps::not_covered(exploration, &coverage).into_iter();
        let not_covered =
            not_covered.chain(remarks.not_covered).chain([gaps::all_else(exploration)]);
        suite.sections.extend([
            Section::new("Checked in each run", checked(exploration)),
            Section::new("Covered", covered(exploration, &coverage)),
            Section::new("Not covered", not_covered),
        ]);
    }
    suite.entries.push(entry);
    suite.sections.extend(remarks.sections);
    suite
}

/// One argument, such as a class path or a script, can fill a screen.
fn shortened(name: &str) -> String {
    const MAX_CHARACTERS: usize = 60;
    let cut = name.char_indices().nth(MAX_CHARACTERS);
    cut.map_or(name.into(), |(at, _)| format!("{}…", &name[..at]))
}

fn subject(name: &str, rules: &Rules) -> String {
    let signals = signal_names(&rules.signals);
    match &rules.readiness {
        Readiness::Printed(text) if !rules.signals.is_empty() => {
            format!("{name}, with {signals} after `{text}`")
        }
        Readiness::Idle => format!("{name}, with {signals} once it has been idle"),
        _ => format!("{name}, with {signals}"),
    }
}

fn evidence(exploration: &Exploration, coverage: &Coverage, found: Option<&Finding>) -> Evidence {
    let settings = exploration.settings;
    let what = if settings.rules.signals.is_empty() { "a pause" } else { "the signal" };
    let method = match settings.replay {
        Some(_) => "a replay".into(),
        None if found.and_then(Finding::violation).is_some() => "until one failed".into(),
        None => format!("{what} at {}", places(coverage)),
    };
    Evidence::new(Strength::sampled(coverage.executions), method)
}

/// The report calls a site a place.
fn places(Coverage { floor, .. }: &Coverage) -> String {
    match floor.sites() {
        all @ 2.. if all == floor.tried => format!("all {all} places"),
        all => format!("{} of {}", floor.tried, count(all, "place")),
    }
}

fn endings(coverage: &Coverage, found: Option<&Finding>) -> Vec<OutcomeRow> {
    let mut rows = Vec::new();
    for ((end, failure), &seen) in &coverage.endings {
        let words = match *failure {
            None => end.clone(),
            // Only the run that is reported is known to have a cycle.
            Some(Failure::Violation(Violation::Late))
                if seen == 1 && found.and_then(Finding::violation) == Some(Violation::Deadlock) =>
            {
                format!("{end} ({})", label(Violation::Deadlock))
            }
            Some(Failure::Violation(violation)) => format!("{end} ({})", label(violation)),
            Some(Failure::NoVerdict(_)) => format!("{end} (no verdict)"),
        };
        let mut row = OutcomeRow::new(Outcome::new(Vec::<String>::new(), words), failure.is_none());
        row.seen = Some(seen);
        let reported =
            found.map(|it| &it.execution).filter(|it| failure.is_some() && it.failure == *failure);
        row.timeline = reported.and_then(|it| narrator::interleaving(&it.details.transcript.trace));
        row.flaw = failure.map(|failure| match failure {
            Failure::Violation(_) => Flaw::new(Grade::Fail, "failed:"),
            Failure::NoVerdict(_) => Flaw::new(Grade::Inconclusive, "inconclusive:"),
        });
        rows.push(row);
    }
    rows.sort_by_key(|row| (row.allowed, std::cmp::Reverse(row.seen)));
    rows
}

type Rows = Vec<(&'static str, String)>;

fn checked(Exploration { level, settings, .. }: &Exploration) -> Rows {
    let rules = &settings.rules;
    let mut rows = Vec::new();
    if rules.signals.is_empty() {
        rows.push(("no hang", "the program ends".into()));
        rows.push(("no crash", "it does not die of a fault of its own".into()));
    } else {
        let of_signals = rules.signals.iter().map(|signal| 128 + *signal as i32);
        let statuses =
            [0].into_iter().chain(of_signals).chain(rules.allowed_statuses.iter().copied());
        let statuses = Vec::from_iter(BTreeSet::from_iter(statuses).iter().map(i32::to_string));
        let (statuses, grace) = (statuses.join(" or "), time(rules.grace));
        let names =
            Vec::from_iter(BTreeSet::from_iter(rules.signals.iter().copied().map(signal_name)));
        rows.push(("no hang", format!("the program ends within {grace} of the signal")));
        rows.push((
            "no crash",
            format!(
                "after the signal, it exits with {statuses}, or dies of {}",
                names.join(" or ")
            ),
        ));
    }
    if !rules.allows_panics {
        rows.push((
            "no panic",
            "no Rust thread panics, and no Java thread dies of an exception".into(),
        ));
    }
    if *level == Level::Processes && !rules.allows_orphans {
        rows.push(("no orphan", "it leaves no process behind".into()));
    }
    rows.extend(settings.check.as_ref().map(|it| ("your check", format!("`{it}` succeeds"))));
    rows
}

fn covered(exploration: &Exploration, coverage: &Coverage) -> Rows {
    let Exploration { level, settings, .. } = exploration;
    let Coverage { schedules, points, points_tried, .. } = *coverage;
    let mut rows = Vec::new();
    if settings.replay.is_none() && !settings.rules.signals.is_empty() {
        let kinds = match level {
            Level::Processes => "makes a system call or waits",
            Level::Threads => "can switch threads",
        };
        rows.push((
            "places",
            format!("the signal came at {} where the program {kinds}", places(coverage)),
        ));
        if points_tried < points {
            rows.push((
                "visits",
                format!("a place can be reached many times; {points_tried} of {points} visits had the signal"),
            ));
        }
    }
    if settings.replay.is_none() && coverage.signalled > 0 {
        let latest = rough_time(coverage.latest_signal);
        rows.push((
            "timing",
            format!("the latest signal came {latest} after the start, by the program's clock"),
        ));
    }
    rows.push((
        "order",
        match level {
            Level::Processes => "the threads ran freely".into(),
            Level::Threads if settings.replay.is_some() => "the threads ran one at a time".into(),
            Level::Threads => {
                let until =
                    if settings.rules.signals.is_empty() { "" } else { " up to the signal" };
                format!("the threads ran one at a time, in {}{until}", count(schedules, "order"))
            }
        },
    ));
    rows.extend(variation(coverage).into_iter().chain(confinement(exploration)));
    rows
}

/// What a program has done that took other steps under the same decisions.
fn variation(Coverage { strays, varies, difference, .. }: &Coverage) -> Rows {
    let mut rows = Vec::new();
    if *varies {
        let words =
            "the program's steps vary, so each place was found again by counting its visits";
        rows.push(("not repeated", words.into()));
    } else if *strays > 0 {
        let runs = count(*strays, "run");
        rows.push(("not repeated", format!("{runs} took other steps than planned")));
    }
    rows.extend(difference.as_ref().map(|it| (FIRST_DIFFERENCE, it.to_string())));
    rows
}

fn confinement(Exploration { inputs, sandbox, .. }: &Exploration) -> Rows {
    let mut rows = vec![("sandbox", sandbox.to_string())];
    if sandbox.confinement == Confinement::Landlock && inputs.copies().next().is_some() {
        rows.push(("copied for the program", shell::command(inputs.copies())));
    }
    rows
}

/// The field that even a skipped entry has in JSON.
#[derive(Serialize)]
pub(crate) struct LevelField {
    level: String,
}

impl LevelField {
    pub fn of(level: Level) -> Self {
        Self { level: level.to_string() }
    }
}

/// The other fields that an entry of `explore` has in JSON.
#[derive(Serialize)]
struct EntryFields {
    coverage: CoverageFields,
    #[serde(skip_serializing_if = "Option::is_none")]
    token: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    repeats: Option<RepeatFields>,
    #[serde(skip_serializing_if = "Option::is_none")]
    first_difference: Option<DifferenceFields>,
}

#[derive(Serialize)]
struct DifferenceFields {
    thread: String,
    after: Option<String>,
    lines: Vec<String>,
}

#[derive(Serialize)]
struct RepeatFields {
    failed: u32,
    runs: u32,
}

#[derive(Serialize)]
struct CoverageFields {
    executions: u64,
    signalled: u64,
    schedules: u64,
    whole_schedules: u64,
    points: u64,
    points_tried: u64,
    sites: u64,
    sites_tried: u64,
    sites_missed: u64,
    seconds_ahead: f64,
    late_sites_missed: u64,
    not_repeated: u64,
    seconds_to_failure: Option<f64>,
}

impl From<&Coverage> for CoverageFields {
    fn from(coverage: &Coverage) -> Self {
        let Coverage {
            executions,
            signalled,
            schedules,
            whole_schedules,
            points,
            points_tried,
            ..
        } = *coverage;
        Self {
            executions,
            signalled,
            schedules,
            whole_schedules,
            points,
            points_tried,
            sites: coverage.floor.sites(),
            sites_tried: coverage.floor.tried,
            sites_missed: coverage.floor.missed,
            seconds_ahead: coverage.looked_ahead.as_secs_f64(),
            late_sites_missed: coverage.floor.missed_beyond(),
            not_repeated: coverage.strays,
            seconds_to_failure: coverage.time_to_failure.map(|time| time.as_secs_f64()),
        }
    }
}
