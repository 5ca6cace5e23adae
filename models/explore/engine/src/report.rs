//! An exploration as the shared report.

use std::time::Duration;

use curfew_process::sandbox::Confinement;
use curfew_report::suite::{Entry, Flaw, Grade, OutcomeRow, Section, Suite, shell};
use curfew_report::{Evidence, Hang, Interleaving, Outcome, Report, Step, Strength};
use nix::sys::signal::Signal;
use serde_json::json;

use crate::exploration::Exploration;
use crate::failure::{Failure, NO_VERDICT};
use crate::gaps;
use crate::job::Judged;
use crate::program::{End, Program};
use crate::settings::Settings;
use crate::tally::{Coverage, Tally};
use crate::words::{count, last_lines};

/// A longer interleaving keeps the steps around the signal, and its last ones.
const STEPS_AROUND_SIGNAL: usize = 20;
const LAST_STEPS: usize = 30;

/// `found` is the failure that ended the search, or the execution that was replayed.
pub(crate) fn suite(exploration: &Exploration, tally: &Tally, found: Option<Judged>) -> Suite {
    let &Exploration { program, settings, .. } = exploration;
    let coverage = tally.coverage().clone();
    let evidence = evidence(settings, &coverage);
    let mut entry = Entry::new(program.name(), signal_names(&settings.signals), Grade::Pass);
    entry.seconds = tally.budget.started.elapsed().as_secs_f64();
    entry.outcomes = endings(&coverage);
    entry.detail = evidence.to_string();
    entry.extra.insert("coverage".into(), coverage_json(&coverage));
    if let Some(judged) = found {
        entry.grade = match &judged.failure {
            None => Grade::Pass,
            Some(failure) if failure.is_violation() => Grade::Fail,
            Some(_) => Grade::Inconclusive,
        };
        entry.extra.insert("token".into(), judged.record.token.to_string().into());
        entry.reports.push(report(judged, exploration));
    }
    if entry.grade == Grade::Pass {
        let gaps = gaps::reasons_for_no_pass(exploration, &coverage);
        entry.grade = if gaps.is_empty() { Grade::Pass } else { Grade::Inconclusive };
        entry.reports.splice(..0, gaps);
    }
    entry.evidence.push(evidence);

    let mut suite = Suite::new("explore", subject(program, settings), []);
    suite.entries.push(entry);
    suite.sections.push(covered(exploration, &coverage));
    let not_covered = gaps::not_covered(exploration, &coverage);
    suite.sections.push(Section::new("Not covered", not_covered));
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

fn covered(exploration: &Exploration, coverage: &Coverage) -> Section {
    let Exploration { settings, inputs, sandbox, .. } = exploration;
    let mut rows = vec![("executions", coverage.executions.to_string())];
    if settings.replay.is_none() && !settings.signals.is_empty() {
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

fn coverage_json(coverage: &Coverage) -> serde_json::Value {
    json!({
        "executions": coverage.executions,
        "signalled": coverage.signalled,
        "schedules": coverage.schedules,
        "whole_schedules": coverage.whole_schedules,
        "points": coverage.points,
        "points_tried": coverage.points_tried,
        "sites": coverage.floor.sites(),
        "sites_tried": coverage.floor.tried,
        "not_repeated": coverage.strays,
        "seconds_to_failure": coverage.time_to_failure.map(|time| time.as_secs_f64()),
    })
}

fn report(judged: Judged, exploration: &Exploration) -> Report {
    let settings = exploration.settings;
    let mut report = Report::new(verdict(&judged, settings));
    let Judged { execution, record, failure, is_traced, .. } = judged;
    let story = execution.story;
    report.rule = story.rule;
    report.source = story.source;
    report.interleaving = Some(Interleaving::new(cut(story.steps))).filter(|i| !i.steps.is_empty());
    match &failure {
        Some(Failure::Denied(denial)) => report.notes.push(exploration.sandbox.advice_on(denial)),
        Some(Failure::NotCopied(path)) => {
            report.notes.push(format!(
                "Give `--copy {}`. {}",
                shell::command([path]),
                exploration.sandbox.advice()
            ));
        }
        Some(failure) if failure.is_violation() && !is_traced => report.notes.push(
            "The search ended before this could be run again. The replay shows its steps.".into(),
        ),
        Some(Failure::Deadlock) => report.hang = Some(Hang::deadlock(story.waits)),
        Some(Failure::Late) => report.hang = Some(Hang::late(settings.grace, story.waits)),
        _ => report.notes.extend(story.waits.iter().map(ToString::to_string)),
    }
    report.notes.extend(story.notes);
    if let Some(Failure::Status) = failure {
        let status = match execution.end {
            End::Killed(signal) => 128 + signal,
            End::Exit(status) => status,
            End::Stopped | End::Uncontrolled(_) => unreachable!("only an end has a status"),
        };
        report.notes.push(format!(
            "Whoever sent the signal takes that for a failed shutdown. If it is none, give `--allow {status}`."
        ));
    }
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
        Some(Failure::Status) => format!("{when}, the program fails with `{end}`"),
        Some(Failure::Denied(denial)) => {
            format!("The sandbox has stopped an execution: it {denial}")
        }
        Some(Failure::NotCopied(path)) => {
            format!(
                "An execution failed after looking for {}, which it had no copy of",
                path.display()
            )
        }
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
