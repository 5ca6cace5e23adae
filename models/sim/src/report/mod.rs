//! The report of a failed execution.

mod names;
mod steps;

use std::fs;

use curfew_report::{Hang, Interleaving, Outcome, Report, Source, Wait};

use self::names::Names;
use crate::engine::{Finish, Need, Run, Standing};
use crate::timeline::{Failure, Timeline};

pub(crate) fn of(failed: &Run<Timeline>) -> Report {
    let timeline = &*failed.probe;
    let mut names = Names::new(timeline);
    let steps = steps::of(timeline, matches!(failed.finish, Finish::Livelock(_)), &mut names);
    let report = match (&timeline.failure, &failed.finish) {
        (Some(Failure::Panic { thread, message, site }), _) => {
            let report = Report::new(format!("{} panicked: {message}", names.thread(*thread)));
            match site {
                Some(at) => with_source(report, &at.file, at.line, "the panic")
                    .with_note(format!("It panicked at {}:{}.", at.file, at.line)),
                None => report,
            }
        }
        (Some(Failure::Claim(claim)), _) => {
            let ending = &timeline.ending;
            Report::new(format!("It is not always so that {claim}"))
                .with_outcome(Outcome::new(&ending.lines, ending.end_text()), None)
        }
        (_, Finish::Hang(threads)) => {
            standstill("The process hangs", Hang::deadlock, threads, timeline, &mut names)
        }
        (_, Finish::Ended { rescued: Some(threads), .. }) => {
            let verdict = "The process hangs, and only its deadline ends it";
            standstill(verdict, Hang::deadlock, threads, timeline, &mut names)
        }
        (_, Finish::Livelock(threads)) => {
            let verdict = "The process never ends: it is in a livelock";
            standstill(verdict, Hang::livelock, threads, timeline, &mut names)
        }
        (_, Finish::Ended { .. }) => {
            unreachable!("an execution fails by a panic, a claim or a hang")
        }
    };
    let report = report.with_interleaving(Interleaving::new(steps));
    match names.legend() {
        Some(legend) => report.with_note(legend),
        None => report,
    }
}

fn standstill(
    verdict: &str,
    hang: fn(Vec<Wait>) -> Hang,
    threads: &[Standing],
    timeline: &Timeline,
    names: &mut Names,
) -> Report {
    let needs: Vec<String> = threads.iter().map(|standing| need(standing, names)).collect();
    let waits = threads.iter().zip(&needs).map(|(standing, need)| {
        wait(
            standing,
            need,
            blocker(standing, threads, timeline).map(|it| names.identity(it)),
            names,
        )
    });
    let report = Report::new(verdict).with_hang(hang(waits.collect()));
    // The wait nearest to the root of it: a loop, or one that names a thread, and the newest such.
    let nearness = |it: &Standing| {
        (matches!(it.need, Need::Polls), it.held_at.is_some(), it.blocker.is_some())
    };
    let placed = threads.iter().zip(&needs).filter_map(|(it, need)| Some((it, need, it.at?)));
    match placed.max_by_key(|(standing, ..)| nearness(standing)) {
        Some((standing, need, at)) => {
            let label = format!("{} waits here for {need}", names.identity(&standing.thread));
            with_source(report, at.file(), at.line(), &label)
        }
        None => report,
    }
}

/// Worded to follow "waits for".
fn need(standing: &Standing, names: &mut Names) -> String {
    match &standing.need {
        Need::Core(what) => what.clone(),
        Need::Polls => "a change that would end its loop".into(),
        Need::Object(step, object, label) => {
            let thread = standing.blocker.as_ref().map(|blocker| names.identity(blocker));
            let object = names.object(*object, *label).or(thread).unwrap_or_default();
            format!("{} {object}", step.awaits).trim().to_owned()
        }
    }
}

/// The core knows that a hook is stuck only if it waits for something of the core's.
fn blocker<'a>(
    standing: &'a Standing,
    threads: &'a [Standing],
    timeline: &Timeline,
) -> Option<&'a curfew::platform::Identity> {
    let awaits_hooks =
        timeline.runner == Some(standing.thread.id()) && matches!(standing.need, Need::Core(_));
    let stuck_hook = || {
        let mut others = threads.iter().map(|other| &other.thread);
        others.find(|other| awaits_hooks && timeline.running_hooks.contains(&other.id()))
    };
    standing.blocker.as_ref().or_else(stuck_hook)
}

fn wait(standing: &Standing, need: &str, blocker: Option<String>, names: &Names) -> Wait {
    let what = match (&blocker, standing.held_at) {
        (Some(holder), Some(at)) => format!("{need}, which {holder} took at {at}"),
        (Some(blocker), None) => format!("{need}, so {blocker} has to move"),
        (None, _) => need.to_owned(),
    };
    let mut wait = Wait::new(names.identity(&standing.thread), what);
    wait.holder = blocker;
    wait.location = standing.at.map(ToString::to_string);
    wait
}

/// The source is shown if the test runs where the compiler's path leads to it, or below that.
fn with_source(report: Report, file: &str, line: u32, label: &str) -> Report {
    let here = std::env::current_dir().unwrap_or_default();
    match here.ancestors().find_map(|folder| fs::read_to_string(folder.join(file)).ok()) {
        Some(text) => report
            .with_source(Source::new(file, text).underline_line(line as usize, label).excerpt()),
        None => report,
    }
}
