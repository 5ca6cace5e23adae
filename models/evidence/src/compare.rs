//! Holds the outcome sets of the Lean model against those of the Rust spec.

use std::collections::{BTreeMap, BTreeSet};

use curfew_spec::generate::{Settings, Size};
use curfew_spec::{Dialect, Limits, Scenario, Spec};
use rayon::prelude::*;

use crate::lean::{Lean, Outcomes};
use crate::sources::Result;

/// How many outcomes of a difference, or names of a list, are printed.
const SHOWN: usize = 5;

enum Verdict {
    Equal { outcomes: usize, reduced: bool },
    Skipped { why: String },
    Differs { how: String },
}

fn compare(lean: &Lean, scenario: &Scenario, may_reduce: bool) -> Result<Verdict> {
    let scenario = scenario.normalised();
    let plain = lean.plain(&scenario)?;
    let reduced = plain.is_none() && may_reduce;
    let Some(in_lean) = (if reduced { lean.reduced(&scenario)? } else { plain }) else {
        let why = format!("more than {} states in Lean", lean.states);
        return Ok(Verdict::Skipped { why });
    };
    let search = Spec::new(&scenario, Dialect::Curfew)?.outcomes(&Limits::default());
    if let Some(cut_short) = search.cut_short {
        return Ok(Verdict::Skipped { why: format!("the Rust search was cut short: {cut_short}") });
    }
    let in_rust: Outcomes = (search.set.iter())
        .map(|outcome| [outcome.text_lines(&scenario), vec![format!("end {}", outcome.end())]])
        .map(|parts| parts.concat().join("; "))
        .collect();
    if in_lean == in_rust {
        return Ok(Verdict::Equal { outcomes: in_rust.len(), reduced });
    }
    let only_lean = in_lean.difference(&in_rust).map(|outcome| format!("only Lean: {outcome}\n"));
    let only_rust = in_rust.difference(&in_lean).map(|outcome| format!("only Rust: {outcome}\n"));
    let how: String = only_lean.take(SHOWN).chain(only_rust.take(SHOWN)).collect();
    Ok(Verdict::Differs { how: how + scenario.source() })
}

#[derive(Default)]
struct Tally {
    equal: usize,
    outcomes: usize,
    differing: usize,
    /// The names of the equal scenarios that needed the reduced search.
    reduced: Vec<String>,
    /// The names of the skipped scenarios, by reason.
    skipped: BTreeMap<String, Vec<String>>,
}

impl Tally {
    fn add(&mut self, lean: &Lean, cases: Vec<(String, Scenario)>, may_reduce: bool) -> Result<()> {
        let verdicts: Result<Vec<_>> = (cases.par_iter().with_max_len(1))
            .map(|(_, scenario)| compare(lean, scenario, may_reduce))
            .collect();
        for ((name, _), verdict) in cases.into_iter().zip(verdicts?) {
            match verdict {
                Verdict::Equal { outcomes, reduced } => {
                    self.equal += 1;
                    self.outcomes += outcomes;
                    self.reduced.extend(reduced.then_some(name));
                }
                Verdict::Skipped { why } => self.skipped.entry(why).or_default().push(name),
                Verdict::Differs { how } => {
                    self.differing += 1;
                    println!("differs: {name}\n{how}");
                }
            }
        }
        Ok(())
    }

    fn skips(&self) -> usize {
        self.skipped.values().map(Vec::len).sum()
    }

    fn print(&self, what: &str) {
        let (Tally { equal, outcomes, differing, .. }, skips) = (self, self.skips());
        println!(
            "{what}: {equal} equal ({outcomes} outcomes), {differing} differ, {skips} skipped"
        );
        print_names("equal by Lean's reduced search, which is not proved complete", &self.reduced);
        for (why, names) in &self.skipped {
            print_names(&format!("skipped, {why}"), names);
        }
    }
}

fn print_names(what: &str, names: &[String]) {
    if !names.is_empty() {
        let shown = names[..names.len().min(SHOWN)].join(", ");
        let more = if names.len() > SHOWN { ", ..." } else { "" };
        println!("  {} {what}: {shown}{more}", names.len());
    }
}

/// Whether the sets are equal on every scenario of the corpus. A skip is a failure.
pub fn corpus(lean: &Lean) -> Result<bool> {
    let named = crate::sources::corpus()?
        .into_iter()
        .map(|(path, case)| (path.display().to_string(), case));
    let mut tally = Tally::default();
    tally.add(lean, named.collect(), true)?;
    tally.print("corpus");
    Ok(tally.differing == 0 && tally.skips() == 0)
}

/// Whether the sets are equal on `count` distinct generated scenarios. Each skipped one is
/// replaced, but it is a failure to skip more than one for every ten.
pub fn generated(lean: &Lean, count: usize) -> Result<bool> {
    let mut seen = BTreeSet::new();
    let mut scenarios = (0..)
        .zip([Size::Tiny, Size::Small, Size::Small, Size::Medium].into_iter().cycle())
        .map(|(seed, size)| {
            (format!("{size:?} {seed}"), Settings::new(Dialect::Curfew, size).scenario(seed))
        })
        .filter(|(_, scenario)| seen.insert(scenario.normalised().source().to_owned()));
    let mut tally = Tally::default();
    let sound = |tally: &Tally| tally.differing == 0 && tally.skips() <= count / 10;
    while tally.equal < count && sound(&tally) {
        tally.add(lean, scenarios.by_ref().take(count - tally.equal).collect(), false)?;
    }
    tally.print("generated");
    Ok(sound(&tally))
}
