//! Dresses a failing scenario as a member of the corpus: a comment, its rule and an expectation.

use std::collections::BTreeSet;

use curfew_spec::{Item, Outcome, Scenario, Spec};

use crate::subject::{Failure, Symptom, limits};

/// The scenario of `spec` as a regression test for `failure`. Its ids are unchanged.
pub fn scenario<Clue>(spec: &Spec, failure: &Failure<Clue>) -> Scenario {
    let what = failure.symptom.describe();
    let rules = failure.symptom.rule().map(|rule| format!("rules {rule}\n")).unwrap_or_default();
    let spec =
        Spec::new(&spec.scenario().normalised(), spec.dialect()).expect("only names changed");
    let (dialect, program) = (spec.dialect(), spec.scenario());
    let expectation = expectation(&spec, failure).unwrap_or_default();
    let text = format!(
        "# Found by `curfew fuzz`: {what}.\n{rules}dialects {dialect}\n\n{program}\n{expectation}\n"
    );
    Scenario::parse(&text).expect("a comment, a rule and an expectation keep a scenario valid")
}

/// A line that the spec meets and, if an outcome can show the failure, that the failure does not.
fn expectation<Clue>(spec: &Spec, failure: &Failure<Clue>) -> Option<String> {
    let (scenario, allowed) = (spec.scenario(), spec.outcomes(&limits()));
    let seen = failure.trace.as_ref().map(|trace| trace.outcome());
    let mut others = allowed.set.clone();
    let missing = failure.symptom == Symptom::MissingOutcome;
    others.retain(|other| !missing || Some(other) != seen.as_ref());
    if allowed.is_complete()
        && let Some(condition) = seen.and_then(|seen| telling_apart(scenario, &seen, &others))
    {
        return Some(format!("{} {condition}", if missing { "sometimes" } else { "never" }));
    }
    let ends: BTreeSet<_> = allowed.set.iter().map(|outcome| Item::End(outcome.end())).collect();
    let ends: Vec<_> = ends.iter().map(|end| scenario.show(end)).collect();
    let quantifier = if allowed.is_complete() { "always" } else { "sometimes" };
    (!ends.is_empty()).then(|| format!("{quantifier} {}", ends.join(" or ")))
}

/// A conjunction, with nothing to spare, that holds of `seen` and of none of `others`.
fn telling_apart(
    scenario: &Scenario,
    seen: &Outcome,
    others: &BTreeSet<Outcome>,
) -> Option<String> {
    let all: BTreeSet<Item> = others.iter().chain([seen]).flat_map(items).collect();
    let mut kept: Vec<Item> = all.iter().copied().collect();
    let tells = |items: &[Item]| {
        let differs = |other: &Outcome| items.iter().any(|&item| other.has(item) != seen.has(item));
        !items.is_empty() && others.iter().all(differs)
    };
    // Lines that were absent go first, since those that were seen say more.
    let (absent, present): (Vec<Item>, Vec<Item>) = all.iter().partition(|&&item| !seen.has(item));
    for item in absent.into_iter().chain(present) {
        let fewer: Vec<Item> = kept.iter().copied().filter(|&other| other != item).collect();
        if tells(&fewer) {
            kept = fewer;
        }
    }
    let term = |item: &Item| {
        format!("{}{}", if seen.has(*item) { "" } else { "not " }, scenario.show(item))
    };
    tells(&kept).then(|| kept.iter().map(term).collect::<Vec<_>>().join(" and "))
}

fn items(outcome: &Outcome) -> impl Iterator<Item = Item> {
    let lines = outcome.lines().iter().copied().map(Item::Line);
    lines.chain(outcome.left().iter().copied().map(Item::Left)).chain([Item::End(outcome.end())])
}
