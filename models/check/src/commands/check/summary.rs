//! The counts at the end of `check`.

use std::collections::BTreeMap;

use curfew_report::suite::style::count;
use curfew_report::suite::{Grade, Section};
use curfew_spec::Dialect;

use super::findings::{Compared, Findings, Kind};
use super::settings::Check;
use crate::Engine;

pub(super) fn sections(all: &[Findings], settings: &Check) -> Vec<Section> {
    let checked: Vec<_> = all.iter().filter(|f| f.entry.grade != Grade::Skipped).collect();
    if checked.is_empty() {
        return Vec::new();
    }
    let mut sections = vec![spec(&checked), core(&checked, settings)];
    sections.extend(Engine::ALL.into_iter().flat_map(|engine| shortfalls(&checked, engine)));
    sections
}

fn spec(checked: &[&Findings]) -> Section {
    let complete = checked.iter().filter_map(|findings| findings.outcomes);
    let searched = complete.clone().count();
    let held: usize = checked.iter().map(|findings| findings.expectations_held).sum();
    let rows = [
        ("searched exhaustively", format!("{searched} of {}", checked.len())),
        ("outcomes", complete.sum::<usize>().to_string()),
        ("expectations held", held.to_string()),
    ];
    Section::new("The spec", rows)
}

/// Each scenario's name, with how it fared under `engine`.
fn under<'a>(checked: &[&'a Findings], engine: Engine) -> Vec<(&'a str, &'a Compared)> {
    let own = |findings: &&'a Findings| {
        let compared = findings.engines.iter().find(|compared| compared.engine == engine.name());
        Some((findings.entry.name.as_str(), compared?))
    };
    checked.iter().filter_map(own).collect()
}

fn core(checked: &[&Findings], settings: &Check) -> Section {
    if checked.iter().all(|findings| findings.engines.is_empty()) {
        let of_core = checked.iter().filter(|f| f.entry.target == Dialect::Curfew.name());
        let why = match of_core.map(|findings| findings.outcomes.is_some()).max() {
            None => "it has only the curfew dialect",
            Some(false) => "the spec's outcomes, which it is held against, are incomplete",
            Some(true) if settings.engines.is_empty() => "--engine leaves it out",
            Some(true) => "the budget ran out first",
        };
        return Section::new("The core was not run", [("", why)]);
    }
    let row = |engine| {
        let (mut kinds, mut executions) = (BTreeMap::<_, usize>::new(), 0);
        for (_, compared) in under(checked, engine) {
            *kinds.entry((compared.agreement, compared.words())).or_default() += 1;
            executions += compared.executions as usize;
        }
        let kinds: Vec<_> = kinds.iter().map(|((_, words), n)| format!("{n} {words}")).collect();
        match kinds.len() {
            0 => (engine, "not run".into()),
            _ => (engine, format!("{}; {}", kinds.join(", "), count(executions, "execution"))),
        }
    };
    Section::new("The core's outcomes against the spec's", Engine::ALL.map(row))
}

/// Names the scenarios that `engine` could not take, and those that it took only in part.
fn shortfalls(checked: &[&Findings], engine: Engine) -> Vec<Section> {
    let mut groups: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (name, compared) in under(checked, engine) {
        let title = match (compared.agreement, &compared.shortfall, &compared.strength) {
            (Kind::NotTaken, Some(why), _) => format!("Not taken by {engine}: {why}"),
            (Kind::Subset, Some(why), Some(strength)) => {
                format!("Only {} under {engine}: {why}", strength.name())
            }
            _ => continue,
        };
        groups.entry(title).or_default().push(name);
    }
    groups.into_iter().map(|(title, names)| Section::new(title, [("", names.join(", "))])).collect()
}
