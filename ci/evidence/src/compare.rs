//! Holds the outcome sets of the Lean model against those of the Rust spec, in every dialect.

use std::collections::{BTreeMap, BTreeSet};

use curfew_spec::generate::{Settings, Size};
use curfew_spec::{CutShort, Dialect, Limits, Scenario, Spec, Switch};
use rayon::prelude::*;

use crate::lean::{self, Outcomes};
use crate::sources::Result;

/// How many names of a list are printed.
const SHOWN: usize = 5;
/// The largest scenario of the corpus needs less than half of this.
const REDUCED_STATES: usize = 2_000_000;
/// A wrong switch has to show in a scenario as small as this.
const WRONG_SWITCH_STATES: usize = 3_000;

/// How Lean searches.
#[derive(Clone, Copy)]
struct Method {
    dialect: Dialect,
    states: usize,
    /// Past `states`, search again, taking at once each step that no other thread can see.
    may_reduce: bool,
    wrong_switch: Option<Switch>,
}

enum Verdict {
    Equal {
        outcomes: usize,
        reduced: bool,
    },
    /// The slots start again and again, so the spec lists no complete set.
    Endless,
    Skipped {
        why: String,
    },
    Differs {
        how: String,
    },
}

fn compare(scenario: &Scenario, method: Method) -> Result<Verdict> {
    let Method { dialect, states, may_reduce, wrong_switch } = method;
    let scenario = scenario.normalised();
    let search = Spec::new(&scenario, dialect)?.outcomes(&Limits::default());
    match search.cut_short {
        None => {}
        Some(CutShort::Nesting) => return Ok(Verdict::Endless),
        Some(why) => {
            return Ok(Verdict::Skipped { why: format!("the Rust search was cut short: {why}") });
        }
    }
    let in_rust: Outcomes = (search.set.iter())
        .map(|outcome| [outcome.text_lines(&scenario), vec![format!("end {}", outcome.end())]])
        .map(|parts| parts.concat().join("; "))
        .collect();

    let mut model = vec![dialect.name()];
    model.extend(wrong_switch.map(Switch::id));
    let mut in_lean = lean::outcomes(states, &model, scenario.source())?;
    let reduced = in_lean.is_none() && may_reduce;
    if reduced {
        in_lean = lean::outcomes(REDUCED_STATES, &[dialect.name(), "reduced"], scenario.source())?;
    }
    Ok(match in_lean {
        None => Verdict::Skipped { why: "too many states in Lean".into() },
        Some(in_lean) if in_lean == in_rust => Verdict::Equal { outcomes: in_rust.len(), reduced },
        Some(in_lean) => {
            Verdict::Differs { how: lean::difference(&in_lean, &in_rust) + scenario.source() }
        }
    })
}

#[derive(Default)]
struct Tally {
    equal: usize,
    outcomes: usize,
    differing: usize,
    /// The names of the equal scenarios that needed the reduced search.
    reduced: Vec<String>,
    endless: Vec<String>,
    /// The names of the skipped scenarios, by reason.
    skipped: BTreeMap<String, Vec<String>>,
}

impl Tally {
    fn add(&mut self, cases: Vec<(String, Scenario)>, method: Method) -> Result<()> {
        let verdicts: Result<Vec<_>> = (cases.par_iter().with_max_len(1))
            .map(|(_, scenario)| compare(scenario, method))
            .collect();
        for ((name, _), verdict) in cases.into_iter().zip(verdicts?) {
            match verdict {
                Verdict::Equal { outcomes, reduced } => {
                    self.equal += 1;
                    self.outcomes += outcomes;
                    self.reduced.extend(reduced.then_some(name));
                }
                Verdict::Endless => self.endless.push(name),
                Verdict::Skipped { why } => self.skipped.entry(why).or_default().push(name),
                Verdict::Differs { how } => {
                    self.differing += 1;
                    println!("differs: {name} in {}\n{how}", method.dialect);
                }
            }
        }
        Ok(())
    }

    fn skips(&self) -> usize {
        self.skipped.values().map(Vec::len).sum()
    }

    fn print(&self, what: &str, dialect: Dialect) {
        let (Tally { equal, outcomes, differing, .. }, skips) = (self, self.skips());
        println!(
            "{what}, {dialect}: {equal} equal ({outcomes} outcomes), {differing} differ, \
             {skips} skipped"
        );
        print_names("equal by Lean's reduced search, which is not proved complete", &self.reduced);
        print_names("not compared, as the slots start again past the spec's bound", &self.endless);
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

/// The scenarios of the corpus to which `dialect` gives a meaning, whatever they are meant for.
fn corpus_of(dialect: Dialect) -> Result<Vec<(String, Scenario)>> {
    Ok((crate::sources::corpus()?.into_iter())
        .filter(|(_, scenario)| dialect.models(scenario).is_ok())
        .map(|(path, scenario)| (crate::sources::stem(&path), scenario))
        .collect())
}

/// The scenarios with the most threads, which cost Lean more than the rest of the corpus together.
fn is_crowd(name: &str) -> bool {
    name.starts_with("crowd-")
}

/// Whether the sets are equal on every scenario of the corpus. A skip is a failure.
pub fn corpus(dialect: Dialect, states: usize, with_crowds: bool) -> Result<bool> {
    let (cases, left_out): (Vec<_>, Vec<_>) =
        corpus_of(dialect)?.into_iter().partition(|(name, _)| with_crowds || !is_crowd(name));
    let mut tally = Tally::default();
    tally.add(cases, Method { dialect, states, may_reduce: true, wrong_switch: None })?;
    tally.print("corpus", dialect);
    let left_out = Vec::from_iter(left_out.into_iter().map(|(name, _)| name));
    print_names("not compared without --crowds", &left_out);
    Ok(tally.differing == 0 && tally.skips() == 0)
}

/// Whether the sets are equal on `count` distinct generated scenarios. Each one that is not compared
/// is replaced, but it is a failure to replace more than one for every five.
pub fn generated(dialect: Dialect, states: usize, count: usize) -> Result<bool> {
    // Neighbouring dialects would otherwise be given the same scenarios.
    let first_seed = (dialect as u64) << 32;
    let mut seen = BTreeSet::new();
    let mut scenarios = (first_seed..)
        .zip([Size::Tiny, Size::Small, Size::Small, Size::Medium].into_iter().cycle())
        .map(|(seed, size)| {
            (format!("{size:?} {seed}"), Settings::new(dialect, size).scenario(seed))
        })
        .filter(|(_, scenario)| seen.insert(scenario.normalised().source().to_owned()));
    let mut tally = Tally::default();
    let method = Method { dialect, states, may_reduce: false, wrong_switch: None };
    let sound =
        |tally: &Tally| tally.differing == 0 && tally.skips() + tally.endless.len() <= count / 5;
    while tally.equal < count && sound(&tally) {
        tally.add(scenarios.by_ref().take(count - tally.equal).collect(), method)?;
    }
    tally.print("generated", dialect);
    Ok(sound(&tally))
}

/// Whether the comparison finds a difference when Lean's model has `switch` off where it is on.
pub fn catches(switch: Switch) -> Result<bool> {
    for &dialect in Dialect::ALL.iter().filter(|dialect| dialect.has(switch)) {
        let (states, wrong_switch) = (WRONG_SWITCH_STATES, Some(switch));
        let method = Method { dialect, states, may_reduce: false, wrong_switch };
        let mut cases = corpus_of(dialect)?;
        cases.retain(|(name, _)| !is_crowd(name));
        cases.sort_by_key(|(_, scenario)| !scenario.rules().contains(&switch.rule()));
        for (name, scenario) in cases {
            if let Verdict::Differs { .. } = compare(&scenario, method)? {
                println!("the comparison catches {dialect} without {}: {name}", switch.id());
                return Ok(true);
            }
        }
    }
    println!("the comparison misses a model without {}", switch.id());
    Ok(false)
}
