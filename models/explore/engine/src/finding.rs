//! The report on one execution: a failure, or a replay.

use curfew_report::suite::shell;
use curfew_report::{Hang, Report};
use curfew_search::sweep::{Course, Input, Repeats, Surroundings};
use curfew_search::{Doubt, Execution, Failure, Readiness, Rules, Stop, Violation};

use crate::exploration::Exploration;
use crate::job::{Details, Limit};
use crate::narrator;
use crate::program::Panic;
use crate::words::{count, label, last_lines, panic_message, rough_time, signal_names, time};

/// A longer command is not printed: the user has just typed all of it but the token.
const LONGEST_REPLAY: usize = 160;

/// The failure that has ended a search, or the execution that was replayed.
pub(crate) struct Finding {
    pub token: String,
    pub execution: Execution<Details>,
    /// It is not counted for a token that is exact.
    pub repeats: Repeats,
    /// Only the level `processes` has one.
    pub course: Option<Course>,
}

impl Finding {
    pub fn new(token: String, execution: Execution<Details>) -> Self {
        Self { token, repeats: execution.record.repeats, execution, course: None }
    }

    /// One that is late since its threads wait for one another is a deadlock, though others can move.
    pub fn violation(&self) -> Option<Violation> {
        let trace = &self.execution.details.transcript.trace;
        match self.execution.violation() {
            Some(Violation::Late) if narrator::has_cycle(trace) => Some(Violation::Deadlock),
            violation => violation,
        }
    }
}

pub(crate) fn report(finding: &Finding, exploration: &Exploration) -> Report {
    let Finding { token, execution, repeats, course } = finding;
    let (Execution { end, record, failure, details, .. }, settings) =
        (execution, exploration.settings);
    let trace = &details.transcript.trace;
    let mut report = Report::new(match *failure {
        Some(Failure::NoVerdict(doubt)) => no_verdict(doubt, execution, &settings.rules),
        _ => verdict(finding, &settings.rules),
    });
    let mut sources = narrator::sources(trace).into_iter();
    (report.source, report.other_sources) = (sources.next(), sources.collect());
    (report.answers_first, report.interleaving) = (true, narrator::interleaving(trace));
    report.rule.clone_from(&trace.rule);
    let (waits, notes) = (narrator::waits(trace), &mut report.notes);
    match execution.violation() {
        Some(_) if !details.is_traced => {
            notes.push("Its steps could not be recorded during the search. The replay shows them.".into());
        }
        Some(Violation::Orphan) => {
            report.summary.extend(waits.map(|wait| wait.to_string()));
            notes.push("If it is meant to stay, give `--allow orphans`.".into());
        }
        Some(Violation::Deadlock) => report.hang = Some(Hang::deadlock(waits)),
        Some(Violation::Late) => report.hang = Some(Hang::late(settings.rules.grace, waits)),
        Some(Violation::Status) => notes.extend(end.status().map(|status| {
            format!("Whoever sent the signal takes that for a failed shutdown. If it is none, give `--allow {status}`.")
        })),
        _ => notes.extend(waits.map(|wait| wait.to_string())),
    }
    notes.extend(details.limit.as_ref().map(|limit| match limit {
        Limit::Denied(denial) => exploration.sandbox.advice_on(denial),
        Limit::NotCopied(path) => {
            format!("Give `--copy {}`. {}", shell::command([path]), exploration.sandbox.advice())
        }
    }));
    notes.extend(
        details.refusal.as_ref().filter(|_| details.limit.is_none()).and_then(|why| why.advice()),
    );
    notes.extend(course.as_ref().and_then(|course| unusual(course.surroundings)));
    notes.extend(narrator::bystanders(trace));
    notes.extend_from_slice(&trace.notes);
    if execution.violation().is_some() && !record.stalled.is_zero() {
        notes.push(format!(
            "A thread that could move is held up for {}, as on a busy machine, and a timer runs out \
             meanwhile. `--stall 0s` rules that out.",
            rough_time(record.stalled)
        ));
    }
    let output = details.output.text();
    let last_words = last_lines("The program", &output);
    let cause = match execution.violation() {
        Some(Violation::Panic) => panic_message(&output, &narrator::own_files(trace)),
        Some(Violation::Crash | Violation::Status) => last_words.clone(),
        _ => details.rejection().map(|check| {
            last_lines("The check", &check.output).unwrap_or("The check printed nothing.".into())
        }),
    };
    notes.extend(last_words.filter(|words| cause.as_ref() != Some(words)));
    if repeats.runs > 0 {
        notes.push(format!(
            "Run again, it failed in this way {} of {}.",
            count(repeats.failed.into(), "time"),
            repeats.runs
        ));
    }
    let summary = &mut report.summary;
    summary.extend(cause);
    summary.extend(narrator::signal_moment(trace).into_iter().chain(trace.summary.iter().cloned()));
    if !matches!(failure, Some(Failure::NoVerdict(_))) {
        let (before, after) = settings.replay_command.clone();
        let flag = ["--replay".into(), token.into()];
        let place = if after.is_empty() { "" } else { " added before the --" };
        let command = shell::command(before.into_iter().chain(flag).chain(after));
        report.short_replay =
            (command.len() > LONGEST_REPLAY + token.len()).then(|| match settings.replay {
                Some(_) => "the same command".into(),
                None => format!("the same command, with --replay {token}{place}"),
            });
        report.replay = Some(command);
    }
    report
}

fn unusual(Surroundings { input, processors }: Surroundings) -> Option<String> {
    let input = match input {
        Input::Empty => None,
        Input::Open => Some("a standard input that stays open".into()),
        Input::Terminal => Some("a terminal".into()),
    };
    let is_usual = processors == Surroundings::default().processors;
    let all: Vec<_> = input
        .into_iter()
        .chain((!is_usual).then(|| count(processors.into(), "processor")))
        .collect();
    (!all.is_empty()).then(|| format!("The program has {} here.", all.join(" and ")))
}

fn verdict(finding: &Finding, rules: &Rules) -> String {
    let execution @ Execution { end, details, .. } = &finding.execution;
    let when = match &rules.signals[..execution.record.signals_sent] {
        [] if rules.signals.is_empty() => "With no signal".into(),
        [] => "Before any signal".into(),
        sent => format!("After {}", signal_names(sent)),
    };
    let what = match finding.violation() {
        None => format!("the program ends with `{end}`, and nothing is wrong"),
        Some(Violation::Deadlock) if narrator::has_cycle(&details.transcript.trace) => {
            "the program never ends: its threads are in a deadlock".into()
        }
        Some(Violation::Deadlock) => "the program never ends".into(),
        Some(Violation::Late) => {
            format!("the program is still running {} later", time(rules.grace))
        }
        Some(Violation::Orphan) => {
            format!(
                "the program ends with `{end}`, and a process of its own is still alive {} later",
                time(rules.grace)
            )
        }
        Some(Violation::Crash) => format!("the program crashes: {end}"),
        Some(Violation::Status) => format!("the program fails with `{end}`"),
        Some(Violation::Panic) => match details.transcript.panic.clone().unwrap_or_default() {
            Panic { thread: None, .. } => "a thread panics".into(),
            Panic { thread: Some(name), exception: None } => format!("`{name}` panics"),
            Panic { thread: Some(name), exception: Some(it) } => {
                format!("thread `{name}` does not catch {it}")
            }
        },
        Some(Violation::Check) => {
            // The usual status says nothing, and would be taken for the program's.
            let status = details.rejection().map(|it| it.status).filter(|it| it.code() != Some(1));
            let status = status.map(|status| format!(" ({status})")).unwrap_or_default();
            format!("the program ends with `{end}`, and the check fails{status}")
        }
    };
    format!("{when}, {what}")
}

fn no_verdict(
    doubt: Doubt,
    Execution { end, record, details, .. }: &Execution<Details>,
    rules: &Rules,
) -> String {
    match (doubt, &details.limit, &rules.readiness) {
        (Doubt::Sandbox, Some(Limit::Denied(denial)), _) => {
            format!("The sandbox has stopped a run: it {denial}")
        }
        (Doubt::Sandbox, Some(Limit::NotCopied(path)), _) => {
            format!("A run failed after looking for {}, which it had no copy of", path.display())
        }
        (Doubt::Uncontrolled | Doubt::Sandbox, ..) => {
            details.refusal.as_ref().map(|why| why.verdict()).unwrap_or_default()
        }
        (Doubt::NeverReady, _, Readiness::Printed(text)) => {
            let instead = match record.stop {
                Some(Stop::Deadlock) => "went idle".into(),
                Some(_) => "went on and on".into(),
                None => format!("ended with `{end}`"),
            };
            format!("No signal was sent, since the program {instead} and had not printed `{text}`")
        }
        (Doubt::NeverReady, ..) => "No signal was sent, since the program never went idle".into(),
        (Doubt::Endless, ..) => "The program does not end by itself".into(),
        (Doubt::FailsByItself, ..) => {
            let status = end.status().unwrap_or_default();
            format!(
                "The program fails before any signal, with status {status}; if it is meant to, give `--allow {status}`"
            )
        }
        (Doubt::NotConfirmed(violation), ..) => {
            format!(
                "The program does not repeat itself: a run failed ({}), but not when it was run again",
                label(violation)
            )
        }
        (Doubt::CutShort, ..) => "The time ran out in a run that may never have ended".into(),
        (Doubt::TokenDoesNotFit, ..) => {
            "The token does not fit: the program or its options have changed, so search again"
                .into()
        }
    }
}
