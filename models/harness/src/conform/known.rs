//! The known-failures file: one `SCENARIO [RULE...] [flaky]` a line.

use std::collections::BTreeMap;
use std::path::Path;

use curfew_corpus::File;
use curfew_report::suite::{Entry, Error, Grade, Result, Suite};
use curfew_report::{Report, Source};
use curfew_spec::Rule;

use crate::target::Target;

/// A report that shows its line holds the whole file, so only this many of each kind do.
const MAX_SHOWN: usize = 20;

#[derive(Clone, Copy)]
struct Staleness {
    fact: &'static str,
    advice: &'static str,
}

const PASSED: Staleness = Staleness { fact: "passed", advice: "remove this line, or add `flaky`" };
const NO_SCENARIO: Staleness =
    Staleness { fact: "is no scenario", advice: "remove or correct this line" };

#[derive(Debug)]
struct Known {
    line: usize,
    /// The rules that it may fail for. If none is named, any failure will do.
    rules: Vec<Rule>,
    /// It fails only in some runs, so a pass does not make the line stale.
    flaky: bool,
}

impl Known {
    fn covers(&self, report: &Report) -> bool {
        let blamed = report.rule.as_ref().and_then(|rule| Rule::from_id(&rule.id));
        self.rules.is_empty() || blamed.is_some_and(|rule| self.rules.contains(&rule))
    }
}

/// The scenarios that an implementation is known to fail: a file with one
/// `SCENARIO [RULE...] [flaky]` a line.
#[derive(Debug)]
pub struct KnownFailures {
    path: String,
    text: String,
    by_name: BTreeMap<String, Known>,
}

impl KnownFailures {
    /// Reads the file.
    pub fn read(path: &Path) -> Result<Self> {
        let File { path, text, .. } = File::read(path)?;
        let text = text.trim_start_matches('\u{feff}').into();
        let mut file = Self { path, text, by_name: BTreeMap::new() };
        for (line, text) in (1..).zip(file.text.lines()) {
            let mut words = text.split('#').next().unwrap_or_default().split_whitespace();
            let Some(name) = words.next() else { continue };
            let name = name.strip_suffix(".litmus").unwrap_or(name);
            let (flaky, rules): (Vec<_>, Vec<_>) =
                words.partition(|word| word.eq_ignore_ascii_case("flaky"));
            let rules = rules.into_iter().map(str::parse::<Rule>);
            let rules = rules.collect::<std::result::Result<_, _>>().map_err(|error| {
                Error::new(error).at(file.place(line, "expected `SCENARIO [RULE...] [flaky]`"))
            })?;
            let known = Known { line, rules, flaky: !flaky.is_empty() };
            if let Some(first) = file.by_name.insert(name.into(), known) {
                let place = file.place(line, &format!("first on line {}", first.line));
                return Err(Error::new(format!("`{name}` is listed twice")).at(place));
            }
        }
        Ok(file)
    }

    /// Excuses each listed failure, and fails each listed scenario that passed.
    pub fn apply(&self, suite: &mut Suite) {
        let mut stale = 0;
        for entry in &mut suite.entries {
            let Some(known) = self.by_name.get(&entry.name) else { continue };
            match entry.grade {
                Grade::Fail if entry.reports.iter().all(|report| known.covers(report)) => {
                    entry.grade = Grade::Known;
                }
                Grade::Fail => entry.detail += ", not only for the rules listed as known",
                Grade::Pass if !known.flaky => {
                    self.mark_stale(entry, known, PASSED, stale < MAX_SHOWN);
                    stale += 1;
                }
                _ => {}
            }
        }
    }

    /// Adds a failure for each line whose scenario does not exist.
    pub fn fail_unknown(&self, suite: &mut Suite, target: &Target, exists: impl Fn(&str) -> bool) {
        let unknown = self.by_name.iter().filter(|(name, _)| !exists(name));
        for (index, (name, known)) in unknown.enumerate() {
            let mut entry = Entry::new(name, target.name(), Grade::Fail);
            self.mark_stale(&mut entry, known, NO_SCENARIO, index < MAX_SHOWN);
            suite.entries.push(entry);
        }
    }

    fn mark_stale(&self, entry: &mut Entry, known: &Known, why: Staleness, shows_line: bool) {
        let report =
            Report::new(format!("a known failure is stale: `{}` {}", entry.name, why.fact));
        entry.reports.push(if shows_line {
            report.with_source(self.place(known.line, why.advice))
        } else {
            report.with_note(format!("{}:{}: {}", self.path, known.line, why.advice))
        });
        entry.detail = "stale entry among the known failures".into();
        // No rule is broken, so it must not count against any.
        entry.rules.clear();
        // Each stale line has to be shown, so they are not grouped.
        entry.scenario.clear();
        entry.grade = Grade::Fail;
    }

    fn place(&self, line: usize, label: &str) -> Source {
        Source::new(&self.path, &self.text).underline_line(line, label).excerpt()
    }
}
