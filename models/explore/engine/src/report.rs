//! An exploration as the shared report.

use curfew_process::sandbox::Confinement;
use curfew_report::suite::{Entry, Flaw, Grade, OutcomeRow, Section, Suite, shell};
use curfew_report::{Evidence, Outcome, Strength};
use curfew_search::{Coverage, Execution, Failure, Readiness, Rules, Tally};
use serde::Serialize;

use crate::exploration::Exploration;
use crate::job::Details;
use crate::settings::Settings;
use crate::words::{count, label, signal_names, time};
use crate::{finding, gaps};

/// `found` is the failure that ended the search, or the execution that was replayed.
pub(crate) fn suite(
    exploration: &Exploration,
    tally: &Tally,
    found: Option<&Execution<Details>>,
) -> Suite {
    let &Exploration { program, settings, .. } = exploration;
    let coverage = tally.coverage().clone();
    let evidence = evidence(settings, &coverage);
    let mut entry = Entry::new(program.name(), signal_names(&settings.rules.signals), Grade::Pass);
    entry.seconds = tally.budget.started.elapsed().as_secs_f64();
    entry.outcomes = endings(&coverage);
    entry.detail = evidence.to_string();
    let token = found.map(|execution| execution.record.token.to_string());
    entry.fields.add(EntryFields { coverage: (&coverage).into(), token });
    if let Some(execution) = found {
        entry.grade = match execution.failure {
            None => Grade::Pass,
            Some(Failure::Violation(_)) => Grade::Fail,
            Some(Failure::NoVerdict(_)) => Grade::Inconclusive,
        };
        entry.reports.push(finding::report(execution, exploration));
    }
    if entry.grade == Grade::Pass {
        let gaps = gaps::reasons_for_no_pass(exploration, &coverage);
        entry.grade = if gaps.is_empty() { Grade::Pass } else { Grade::Inconclusive };
        entry.reports.splice(..0, gaps);
    }
    entry.evidence.push(evidence);

    let mut suite = Suite::new("explore", subject(&program.name(), &settings.rules), []);
    suite.entries.push(entry);
    suite.sections.push(covered(exploration, &coverage));
    let not_covered = gaps::not_covered(exploration, &coverage);
    suite.sections.push(Section::new("Not covered", not_covered));
    suite.sections.extend(program.sections());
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

fn evidence(settings: &Settings, coverage: &Coverage) -> Evidence {
    let schedules = count(coverage.schedules, "schedule");
    let method = if settings.replay.is_some() {
        "a replay".into()
    } else {
        let what = if settings.rules.signals.is_empty() { "a pause" } else { "the signal" };
        format!("{what} at {} of {schedules}", count(coverage.points_tried, "point"))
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

fn covered(exploration: &Exploration, coverage: &Coverage) -> Section {
    let Exploration { settings, inputs, sandbox, .. } = exploration;
    let mut rows = vec![("executions", coverage.executions.to_string())];
    if settings.replay.is_none() && !settings.rules.signals.is_empty() {
        let Coverage { schedules, whole_schedules, points, points_tried, .. } = coverage;
        rows.push((
            "schedules",
            format!("{schedules}, {whole_schedules} with the signal at every point"),
        ));
        rows.push(("signal points", format!("{points_tried} of their {points}")));
        rows.push(("sites", format!("{} of {}", coverage.floor.tried, coverage.floor.sites())));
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

/// The fields that an entry of `explore` has in JSON.
#[derive(Serialize)]
struct EntryFields {
    coverage: CoverageFields,
    #[serde(skip_serializing_if = "Option::is_none")]
    token: Option<String>,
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
            not_repeated: coverage.strays,
            seconds_to_failure: coverage.time_to_failure.map(|time| time.as_secs_f64()),
        }
    }
}
