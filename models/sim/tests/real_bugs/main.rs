//! Shutdown bugs from public reports, each cut down and written afresh against std's or
//! parking_lot's API. A model has to find each bug and to pass its fix.
//!
//! A comment names each report on GitHub, as `owner/repository#number`.

mod deadlocks;
mod lost_output;
mod lost_work;
mod missed_stops;
mod panics;

use curfew_sim::{Model, Runtime, Strength, Verdict};

/// Which side of its fix a program is on.
#[derive(Clone, Copy, PartialEq)]
enum Version {
    Buggy,
    Fixed,
}

type Program = fn(&Runtime, Version);

/// An exhaustive search of a program that keeps its own `main`, as all of these do.
fn model() -> Model {
    Model::exhaustive().kept_main().max_executions(3_000)
}

/// The bug is reported with each of `phrases`, and its token replays to the same report.
#[track_caller]
fn assert_finds_bug(model: &Model, program: Program, phrases: &[&str]) {
    let buggy = move |rt: &Runtime| program(rt, Version::Buggy);
    let found = model.explore(buggy);
    let story = story_of(&found);
    for phrase in phrases {
        assert!(story.contains(phrase), "the report lacks {phrase:?}:\n{found}");
    }
    let token = found.token().expect("one execution shows the bug");
    let replayed = model.clone().replay(token).explore(buggy);
    assert_eq!(story_of(&replayed), story);
    assert_eq!(replayed.token(), Some(token));
}

#[track_caller]
fn assert_passes_fix(model: &Model, program: Program) {
    let verdict = model.check(move |rt| program(rt, Version::Fixed));
    // A fix that polls or waits in a loop rests on an assumption, and may meet no other bound.
    let bounds = match verdict.strength() {
        Strength::Exhaustive => 0,
        Strength::Bounded { bound } => bound.split("; ").count(),
        _ => panic!("{verdict}"),
    };
    assert_eq!(bounds, verdict.assumptions().len(), "{verdict}");
}

/// The report, without the strength, in which a search and a replay differ.
#[track_caller]
fn story_of(verdict: &Verdict) -> String {
    let Some(report) = verdict.report() else { panic!("the bug was missed: {verdict}") };
    report.clone().with_strength(Strength::sampled(1), "any method").to_string()
}
