//! Assertions about verdicts.

use std::collections::BTreeSet;

use curfew_sim::{Ending, Model, Runtime, Verdict};

pub fn engines() -> [Model; 3] {
    [Model::exhaustive(), Model::loom(), Model::pct(300, 1)]
}

/// Such as `a b: 0`.
pub fn describe(ending: &Ending) -> String {
    let status = ending.status().map(|status| status.to_string());
    let end = status.or(ending.killed_by().map(|signal| signal.to_string()));
    format!("{}: {}", ending.lines().join(" "), end.as_deref().unwrap_or("hang"))
}

#[track_caller]
pub fn assert_endings(verdict: &Verdict, expected: &[&str]) {
    assert!(verdict.passed(), "{verdict}");
    let seen: BTreeSet<String> = verdict.endings().iter().map(describe).collect();
    assert_eq!(seen, expected.iter().map(ToString::to_string).collect(), "{verdict}");
}

/// Asserts that every engine finds exactly the `expected` endings.
#[track_caller]
pub fn ends(expected: &[&str], main: fn(&Runtime)) {
    for model in engines() {
        assert_endings(&model.explore(main), expected);
    }
}

/// The verdict with its wrapping undone.
fn words(verdict: &Verdict) -> String {
    verdict.to_string().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn assert_says(verdict: &Verdict, phrases: &[&str]) {
    for phrase in phrases {
        assert!(words(verdict).contains(phrase), "no {phrase:?} in:\n{verdict}");
    }
}

#[track_caller]
pub fn assert_inconclusive(verdict: &Verdict, reason: &str) {
    assert!(!verdict.passed() && verdict.strength().is_inconclusive(), "{verdict}");
    assert_says(verdict, &[reason]);
}

/// Asserts that `model` finds a failure whose report has each of `phrases`, and can replay it.
#[track_caller]
pub fn assert_fails(model: Model, main: fn(&Runtime), phrases: &[&str]) -> Verdict {
    let verdict = model.explore(main);
    let report = verdict.report().unwrap_or_else(|| panic!("{model:?} missed it: {verdict}"));
    assert_says(&verdict, phrases);
    let replayed = model.replay(verdict.token().unwrap()).explore(main);
    let again = replayed.report().unwrap_or_else(|| panic!("{verdict}\nreplays as {replayed}"));
    assert_eq!((&again.verdict, &again.interleaving), (&report.verdict, &report.interleaving));
    verdict
}

/// The phrase by which a report names the line of the calling file that ends in `marker`.
#[track_caller]
pub fn line_of(source: &str, marker: &str) -> String {
    let file = std::panic::Location::caller().file().rsplit('/').next().unwrap();
    let line = source.lines().position(|line| line.ends_with(marker)).unwrap();
    format!("{file}:{}", line + 1)
}
