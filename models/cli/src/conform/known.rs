//! The known-failures file: one `SCENARIO [RULE...] [flaky]` a line.

use std::collections::BTreeMap;
use std::path::Path;

use curfew_report::{Report, Source};
use curfew_spec::Rule;

use crate::error::{Error, Result};
use crate::input;
use crate::suite::{Entry, Verdict};

struct Known {
    line: usize,
    /// The rules that it may fail for. If none is named, any failure will do.
    rules: Vec<Rule>,
    /// It fails only in some runs, so a pass does not make the line stale.
    flaky: bool,
}

#[derive(Default)]
pub(super) struct KnownFailures {
    path: String,
    text: String,
    by_name: BTreeMap<String, Known>,
}

impl KnownFailures {
    pub fn read(path: &Path) -> Result<Self> {
        let text = input::read_text(path, input::MAX_BYTES)?.trim_start_matches('\u{feff}').into();
        let mut file = Self { path: path.display().to_string(), text, ..Self::default() };
        for (line, text) in (1..).zip(file.text.lines()) {
            let mut words = text.split('#').next().unwrap_or_default().split_whitespace();
            let Some(name) = words.next() else { continue };
            let name = name.strip_suffix(".litmus").unwrap_or(name);
            let (flaky, rules): (Vec<_>, Vec<_>) =
                words.partition(|word| word.eq_ignore_ascii_case("flaky"));
            let rules = rules.into_iter().map(crate::corpus::rule);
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

    /// Excuses a listed failure, and fails a listed scenario that passed.
    pub fn apply(&self, entry: &mut Entry) {
        let Some(known) = self.by_name.get(&entry.name) else { return };
        let listed = |report: &Report| {
            let blamed = report.rule.as_ref().and_then(|rule| Rule::from_id(&rule.id));
            known.rules.is_empty() || blamed.is_some_and(|rule| known.rules.contains(&rule))
        };
        match entry.verdict {
            Verdict::Fail if entry.reports.iter().all(listed) => entry.verdict = Verdict::Known,
            Verdict::Fail => entry.detail += ", not only for the rules listed as known",
            Verdict::Pass if !known.flaky => {
                self.mark_stale(entry, known, "passed", "remove this line, or add `flaky`");
            }
            _ => {}
        }
    }

    /// A failure for each line that names no scenario.
    pub fn unknown(&self, target: &str, exists: impl Fn(&str) -> bool) -> Vec<Entry> {
        let entry = |(name, known): (&String, _)| {
            let mut entry = Entry { name: name.clone(), target: target.into(), ..Entry::default() };
            self.mark_stale(&mut entry, known, "is no scenario", "remove or correct this line");
            entry
        };
        self.by_name.iter().filter(|(name, _)| !exists(name)).map(entry).collect()
    }

    fn mark_stale(&self, entry: &mut Entry, known: &Known, what: &str, advice: &str) {
        let verdict = format!("a known failure is stale: `{}` {what}", entry.name);
        entry.reports.push(Report::new(verdict).with_source(self.place(known.line, advice)));
        entry.detail = "stale entry among the known failures".into();
        // No rule is broken, so it must not count against any.
        entry.rules.clear();
        entry.verdict = Verdict::Fail;
    }

    fn place(&self, line: usize, label: &str) -> Source {
        Source::new(&self.path, &self.text).underline_line(line, label).excerpt()
    }
}
