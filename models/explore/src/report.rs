//! An exploration as the shared report.

use std::path::PathBuf;
use std::time::Duration;

use curfew_report::suite::{Entry, Flaw, Grade, OutcomeRow, Section, Suite, shell};
use curfew_report::{Evidence, Hang, Interleaving, Outcome, Report, Step, Strength};
use nix::sys::signal::Signal;
use serde_json::json;

use crate::failure::{Failure, NO_VERDICT};
use crate::folder::Copies;
use crate::job::Judged;
use crate::program::Program;
use crate::settings::Settings;
use crate::tally::{Coverage, Tally};

/// A longer interleaving keeps the steps around the signal, and its last ones.
const STEPS_AROUND_SIGNAL: usize = 20;
const LAST_STEPS: usize = 30;
pub(crate) const LAST_LINES: usize = 12;
const LONGEST_LINE: usize = 300;

/// `found` is the failure that ended the search, or the execution that was replayed.
pub(crate) fn suite(
    program: &dyn Program,
    settings: &Settings,
    copies: &Copies,
    tally: &Tally,
    found: Option<Judged>,
) -> Suite {
    let coverage = tally.coverage().clone();
    let evidence = evidence(settings, &coverage);
    let mut entry = Entry::new(program.name(), signal_names(&settings.signals), Grade::Pass);
    entry.seconds = tally.started.elapsed().as_secs_f64();
    entry.outcomes = endings(&coverage);
    entry.detail = evidence.to_string();
    entry.extra.insert("coverage".into(), coverage_json(&coverage));
    match found {
        Some(judged) => {
            entry.grade = match &judged.failure {
                None => Grade::Pass,
                Some(failure) if failure.is_violation() => Grade::Fail,
                Some(_) => Grade::Inconclusive,
            };
            entry.extra.insert("token".into(), judged.record.token.to_string().into());
            entry.reports.push(report(judged, settings));
        }
        None => {
            if let Some(gap) = gap(settings, &coverage) {
                entry.grade = Grade::Inconclusive;
                entry.reports.push(Report::new(gap));
            }
        }
    }
    entry.evidence.push(evidence);

    let mut suite = Suite::new("explore", subject(program, settings), []);
    suite.entries.push(entry);
    suite.sections.push(covered(settings, copies, &coverage));
    suite.sections.extend(program.sections());
    suite
}

fn subject(program: &dyn Program, settings: &Settings) -> String {
    let (name, signals) = (program.name(), signal_names(&settings.signals));
    match &settings.after {
        Some(text) if !settings.signals.is_empty() => {
            format!("{name}, with {signals} after `{text}`")
        }
        _ if settings.after_idle => format!("{name}, with {signals} once it has been idle"),
        _ => format!("{name}, with {signals}"),
    }
}

fn signal_names(signals: &[Signal]) -> String {
    let names: Vec<_> = signals.iter().map(|signal| &signal.as_str()["SIG".len()..]).collect();
    if names.is_empty() { "no signal".into() } else { names.join(" and ") }
}

/// Why a search that found nothing is still no pass.
fn gap(settings: &Settings, coverage: &Coverage) -> Option<&'static str> {
    if coverage.executions == 0 {
        Some("The time ran out before one execution had ended")
    } else if coverage.signalled == 0 && !settings.signals.is_empty() {
        Some("No execution got the signal: the program ended first each time")
    } else if coverage.fully_signalled == 0 {
        Some("No execution got all the signals: the program ended first each time")
    } else {
        None
    }
}

fn evidence(settings: &Settings, coverage: &Coverage) -> Evidence {
    let schedules = count(coverage.schedules, "schedule");
    let method = if settings.replay.is_some() {
        "a replay".into()
    } else {
        let what = if settings.signals.is_empty() { "a pause" } else { "the signal" };
        format!("{what} at {} of {schedules}", count(coverage.points_tried, "point"))
    };
    Evidence::new(Strength::sampled(coverage.executions), method)
}

fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn time(duration: Duration) -> String {
    let millis = Duration::from_millis(duration.as_millis().try_into().unwrap_or(u64::MAX));
    if millis.is_zero() {
        "under 1ms".into()
    } else {
        humantime::format_duration(millis).to_string()
    }
}

fn endings(coverage: &Coverage) -> Vec<OutcomeRow> {
    let mut rows = Vec::new();
    for ((end, failure), &seen) in &coverage.endings {
        let words = failure.map_or(end.clone(), |failure| format!("{end} ({failure})"));
        let mut row = OutcomeRow::new(Outcome::new(Vec::<String>::new(), words), failure.is_none());
        row.seen = Some(seen);
        if *failure == Some(NO_VERDICT) {
            row.flaw = Some(Flaw::new(Grade::Inconclusive, "inconclusive"));
        }
        rows.push(row);
    }
    rows.sort_by_key(|row| (row.allowed, std::cmp::Reverse(row.seen)));
    rows
}

fn covered(settings: &Settings, copies: &Copies, coverage: &Coverage) -> Section {
    let mut rows = vec![("executions", coverage.executions.to_string())];
    if settings.replay.is_none() && !settings.signals.is_empty() {
        let Coverage { schedules, whole_schedules, points, points_tried, .. } = coverage;
        rows.push((
            "schedules",
            format!("{schedules}, {whole_schedules} with the signal at every point"),
        ));
        rows.push(("signal points", format!("{points_tried} of their {points}")));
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
    if settings.check.is_none() {
        rows.push(("not checked", "lost data, which only a --check command can see".into()));
    }
    let list = |paths: &[PathBuf]| shell::command(paths);
    if !copies.for_program.is_empty() {
        rows.push(("copied for the program", list(&copies.for_program)));
    }
    if !copies.for_check.is_empty() {
        rows.push(("copied for the check", list(&copies.for_check)));
    }
    Section::new("Covered", rows)
}

fn coverage_json(coverage: &Coverage) -> serde_json::Value {
    json!({
        "executions": coverage.executions,
        "signalled": coverage.signalled,
        "schedules": coverage.schedules,
        "whole_schedules": coverage.whole_schedules,
        "points": coverage.points,
        "points_tried": coverage.points_tried,
        "not_repeated": coverage.strays,
        "seconds_to_failure": coverage.time_to_failure.map(|time| time.as_secs_f64()),
    })
}

fn report(judged: Judged, settings: &Settings) -> Report {
    let mut report = Report::new(verdict(&judged, settings));
    let Judged { execution, record, failure } = judged;
    let story = execution.story;
    report.rule = story.rule;
    report.source = story.source;
    report.interleaving = Some(Interleaving::new(cut(story.steps))).filter(|i| !i.steps.is_empty());
    match &failure {
        Some(Failure::Deadlock) => report.hang = Some(Hang::deadlock(story.waits)),
        Some(Failure::Late) => report.hang = Some(Hang::late(settings.grace, story.waits)),
        _ => report.notes.extend(story.waits.iter().map(ToString::to_string)),
    }
    report.notes.extend(story.notes);
    if !record.stalled.is_zero() {
        report.notes.push(format!(
            "A thread that could move is held up for {}, as on a busy machine, and a timer runs out \
             meanwhile. `--stall 0s` rules that out.",
            time(record.stalled)
        ));
    }
    report.notes.extend(last_lines("The program", &String::from_utf8_lossy(&execution.output)));
    if let Some(Failure::Check(rejection)) = &failure {
        report.notes.extend(last_lines("The check", &rejection.output));
    }
    if failure.as_ref().is_none_or(Failure::is_violation) {
        let (before, after) = settings.replay_command.clone();
        let flag = ["--replay".into(), record.token.to_string().into()];
        report.replay = Some(shell::command(before.into_iter().chain(flag).chain(after)));
    }
    report
}

fn verdict(judged: &Judged, settings: &Settings) -> String {
    let when = match &settings.signals[..judged.record.signals_sent] {
        [] if settings.signals.is_empty() => "With no signal".into(),
        [] => "Before any signal".into(),
        sent => format!("After {}", signal_names(sent)),
    };
    let end = &judged.execution.end;
    match &judged.failure {
        None => format!("{when}, the program ends with `{end}`, and nothing is wrong"),
        Some(Failure::Deadlock) => format!("{when}, the program never ends"),
        Some(Failure::Late) => {
            format!("{when}, the program is still running {} later", time(settings.grace))
        }
        Some(Failure::Crash) => format!("{when}, the program crashes: {end}"),
        Some(Failure::Panic(panic)) => format!("{when}, {panic}"),
        Some(Failure::Check(rejection)) => {
            format!(
                "{when}, the program ends with `{end}`, and the check fails ({})",
                rejection.status
            )
        }
        Some(Failure::NoVerdict(why)) => why.clone(),
    }
}

fn cut(steps: Vec<Step>) -> Vec<Step> {
    let signals: Vec<_> = (0..steps.len()).filter(|&index| steps[index].culprit).collect();
    let tail = steps.len().saturating_sub(LAST_STEPS);
    let is_kept = |index: usize| {
        index >= tail || signals.iter().any(|signal| signal.abs_diff(index) <= STEPS_AROUND_SIGNAL)
    };
    let (mut kept, mut left_out) = (Vec::new(), 0);
    for (index, step) in steps.into_iter().enumerate() {
        if !is_kept(index) {
            left_out += 1;
            continue;
        }
        if left_out > 0 {
            let words = format!("({} of all threads left out)", count(left_out, "step"));
            kept.push(Step::new(step.thread.clone(), words));
        }
        left_out = 0;
        kept.push(step);
    }
    kept
}

fn last_lines(who: &str, output: &str) -> Option<String> {
    let lines: Vec<_> = output.lines().collect();
    let skipped = lines.len().saturating_sub(LAST_LINES);
    let shown = lines[skipped..]
        .iter()
        .map(|line| line.replace('\t', "    ").chars().take(LONGEST_LINE).collect());
    let heading = format!("{who} printed{}:", if skipped > 0 { ", at its end" } else { "" });
    (!lines.is_empty())
        .then(|| std::iter::once(heading).chain(shown).collect::<Vec<_>>().join("\n"))
}
