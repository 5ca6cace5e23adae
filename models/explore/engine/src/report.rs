//! The exploration of one level as the shared report.

use curfew_process::sandbox::Confinement;
use curfew_report::suite::{Entry, Flaw, Grade, OutcomeRow, Section, Suite, shell};
use curfew_report::{Evidence, Outcome, Strength};
use curfew_search::sweep::Repeats;
use curfew_search::{Coverage, Failure, Readiness, Rules};
use serde::Serialize;

use crate::exploration::{Exploration, Remarks};
use crate::finding::Finding;
use crate::settings::Level;
use crate::words::{count, label, signal_names, time};
use crate::{finding, gaps};

pub(crate) fn suite(exploration: &Exploration, found: Option<&Finding>, remarks: Remarks) -> Suite {
    let Exploration { level, name, settings, tally, .. } = exploration;
    let coverage = tally.coverage().clone();
    let evidence = evidence(exploration, &coverage);
    let mut entry = Entry::new(name, signal_names(&settings.rules.signals), Grade::Pass);
    entry.seconds = tally.budget.started.elapsed().as_secs_f64();
    entry.outcomes = endings(&coverage);
    entry.detail = evidence.to_string();
    let token = found.map(|finding| finding.token.clone());
    let repeats = found.map(|finding| finding.repeats).filter(|repeats| repeats.runs > 0);
    let repeats = repeats.map(|Repeats { failed, runs }| RepeatFields { failed, runs });
    entry.fields.add(LevelField::of(*level));
    entry.fields.add(EntryFields { coverage: (&coverage).into(), token, repeats });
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
    suite.entries.push(entry);
    suite.sections.push(covered(exploration, &coverage));
    let not_covered =
        gaps::not_covered(exploration, &coverage).into_iter().chain(remarks.not_covered);
    suite.sections.push(Section::new("Not covered", not_covered));
    suite.sections.extend(remarks.sections);
    suite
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

fn evidence(exploration: &Exploration, coverage: &Coverage) -> Evidence {
    let settings = exploration.settings;
    let what = if settings.rules.signals.is_empty() { "a pause" } else { "the signal" };
    let method = match exploration.level {
        _ if settings.replay.is_some() => "a replay".into(),
        Level::Processes => format!(
            "{what} at {} of {}",
            coverage.floor.tried,
            count(coverage.floor.sites(), "site")
        ),
        Level::Threads => {
            let schedules = count(coverage.schedules, "schedule");
            format!("{what} at {} of {schedules}", count(coverage.points_tried, "point"))
        }
    };
    Evidence::new(Strength::sampled(coverage.executions), method)
}

fn endings(coverage: &Coverage) -> Vec<OutcomeRow> {
    let mut rows = Vec::new();
    for ((end, failure), &seen) in &coverage.endings {
        let words = match failure {
            None => end.clone(),
            Some(Failure::Violation(violation)) => format!("{end} ({})", label(*violation)),
            Some(Failure::NoVerdict(_)) => format!("{end} (no verdict)"),
        };
        let mut row = OutcomeRow::new(Outcome::new(Vec::<String>::new(), words), failure.is_none());
        row.seen = Some(seen);
        if let Some(Failure::NoVerdict(_)) = failure {
            row.flaw = Some(Flaw::new(Grade::Inconclusive, "inconclusive"));
        }
        rows.push(row);
    }
    rows.sort_by_key(|row| (row.allowed, std::cmp::Reverse(row.seen)));
    rows
}

fn looked_for(Exploration { level, settings, .. }: &Exploration) -> String {
    let rules = &settings.rules;
    let mut faults = vec![
        format!("a shutdown that takes over {}", time(rules.grace)),
        "a crash".into(),
        "a failing status".into(),
    ];
    faults.extend((!rules.allows_panics).then(|| "a panic or an uncaught exception".into()));
    faults.extend(
        (*level == Level::Processes && !rules.allows_orphans)
            .then(|| "a process left behind".into()),
    );
    faults.extend(settings.check.as_ref().map(|check| format!("a failure of `{check}`")));
    faults.join(", ")
}

fn covered(exploration: &Exploration, coverage: &Coverage) -> Section {
    let Exploration { settings, inputs, sandbox, .. } = exploration;
    let mut rows = vec![
        ("looked for", looked_for(exploration)),
        ("executions", coverage.executions.to_string()),
    ];
    if settings.replay.is_none() && !settings.rules.signals.is_empty() {
        let Coverage { schedules, whole_schedules, points, points_tried, floor, .. } = coverage;
        rows.push((
            "sites",
            format!("the signal came at {} of the {} that were seen", floor.tried, floor.sites()),
        ));
        if exploration.level == Level::Threads {
            rows.push((
                "schedules",
                format!(
                    "{schedules}; in {whole_schedules} of them, the signal came at every point"
                ),
            ));
        }
        let whose = if exploration.level == Level::Threads {
            "those schedules have"
        } else {
            "the first execution had"
        };
        rows.push((
            "points",
            format!("the signal came at {points_tried} of the {points} that {whose}"),
        ));
    }
    if settings.replay.is_none() && !coverage.looked_ahead.is_zero() {
        rows.push((
            "looked ahead",
            format!("{} into the program's own time", time(coverage.looked_ahead)),
        ));
    }
    if settings.replay.is_none() && coverage.signalled > 0 {
        rows.push((
            "latest signal",
            format!("{} into the program's own time", time(coverage.latest_signal)),
        ));
    }
    if coverage.strays > 0 {
        rows.push(("not repeated", format!("{}, run again", count(coverage.strays, "execution"))));
    }
    rows.push(("sandbox", sandbox.to_string()));
    if sandbox.confinement == Confinement::Landlock && inputs.copies().next().is_some() {
        rows.push(("copied for the program", shell::command(inputs.copies())));
    }
    Section::new("Covered", rows)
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
            not_repeated: coverage.strays,
            seconds_to_failure: coverage.time_to_failure.map(|time| time.as_secs_f64()),
        }
    }
}
