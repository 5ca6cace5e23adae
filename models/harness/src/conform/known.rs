//! The known-failures file: one `SCENARIO [RULE...] [flaky]` a line.

use std::collections::BTreeMap;
use std::path::Path;

use curfew_corpus::File;
use curfew_report::suite::{Entry, Error, Grade, Result, Suite};
use curfew_report::{Report, Source};
use curfew_spec::Rule;

use crate::target::Target;

const STALE: &str = "stale entry among the known failures";
/// Each report holds the whole file, so only this many lines that name no scenario get one.
const MOST_SHOWN: usize = 20;

#[derive(Debug)]
struct Known {
    line: usize,
    /// The rules that it may fail for. If none is named, any failure will do.
    rules: Vec<Rule>,
    /// It fails only in some runs, so a pass does not make the line stale.
    flaky: bool,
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
        suite.entries.iter_mut().for_each(|entry| self.apply_to(entry));
    }

    fn apply_to(&self, entry: &mut Entry) {
        let Some(known) = self.by_name.get(&entry.name) else { return };
        let listed = |report: &Report| {
            let blamed = report.rule.as_ref().and_then(|rule| Rule::from_id(&rule.id));
            known.rules.is_empty() || blamed.is_some_and(|rule| known.rules.contains(&rule))
        };
        match entry.grade {
            Grade::Fail if entry.reports.iter().all(listed) => entry.grade = Grade::Known,
            Grade::Fail => entry.detail += ", not only for the rules listed as known",
            Grade::Pass if !known.flaky => {
                self.mark_stale(entry, known, "passed", "remove this line, or add `flaky`");
            }
            _ => {}
        }
    }

    /// Adds a failure for each line whose scenario does not exist.
    pub fn fail_unknown(&self, suite: &mut Suite, target: &Target, exists: impl Fn(&str) -> bool) {
        let unknown = self.by_name.iter().filter(|(name, _)| !exists(name));
        for (index, (name, known)) in unknown.enumerate() {
            let mut entry = Entry::new(name, target.name(), Grade::Fail);
            if index < MOST_SHOWN {
                self.mark_stale(&mut entry, known, "is no scenario", "remove or correct this line");
            } else {
                entry.detail = format!("{STALE}: line {} names no scenario", known.line);
            }
            suite.entries.push(entry);
        }
    }

    fn mark_stale(&self, entry: &mut Entry, known: &Known, what: &str, advice: &str) {
        let verdict = format!("a known failure is stale: `{}` {what}", entry.name);
        entry.reports.push(Report::new(verdict).with_source(self.place(known.line, advice)));
        entry.detail = STALE.into();
        // No rule is broken, so it must not count against any.
        entry.rules.clear();
        entry.grade = Grade::Fail;
    }

    fn place(&self, line: usize, label: &str) -> Source {
        Source::new(&self.path, &self.text).underline_line(line, label).excerpt()
    }
}
