//! A failure as a plain Java program, for a bug report. It prints the lines that the adapter does.

mod class;
mod header;
mod helper;
mod names;
mod shape;
mod statement;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};
use std::io::Write;
use std::path::Path;

use curfew_corpus::Case;
use curfew_report::suite::{Entry, Error, Grade, Result, Section, Suite, create_file};
use curfew_spec::{Line, Scenario};

use crate::target::Target;
use class::Class;

/// Writes a program into `folder` for each [cause](Suite::causes) of new failures in a run of
/// conformance, and lists them in a section of the suite. `cases` and `target` are those of the run.
///
/// The program is of the smallest scenario with that cause.
pub fn write_java_programs(
    suite: &mut Suite,
    cases: &[Case],
    target: &Target,
    folder: &Path,
) -> Result<()> {
    let (mut rows, mut classes) = (Vec::new(), HashSet::new());
    for cause in suite.causes().iter().filter(|cause| cause.grade == Grade::Fail) {
        // Names may repeat from folder to folder, so it is the entry's place that finds its case.
        let mut pairs = suite.entries.iter().zip(cases);
        let Some((_, case)) = pairs.find(|(entry, _)| std::ptr::eq(*entry, cause.lead)) else {
            return Err(Error::new("the scenarios are not those of the run"));
        };
        let name = names::unique(names::class(&case.file.name), &mut classes);
        let version = target.vm().map(|vm| vm.version);
        let lines = possible_lines(cause.lead, &case.scenario);
        let text = match Class::new(&case.scenario, lines, version).write(&name) {
            Ok(class) => header::header(cause, &case.scenario, target, &name) + &class,
            Err(form) => {
                rows.push((cause.name.to_owned(), format!("none, as Java has no `{form}`")));
                continue;
            }
        };
        let path = folder.join(format!("{name}.java"));
        create_file(&path)?.write_all(text.as_bytes()).map_err(Error::io("write", &path))?;
        rows.push((cause.name.to_owned(), path.display().to_string()));
    }
    if !rows.is_empty() {
        suite.sections.push(Section::new("Java programs", rows));
    }
    Ok(())
}

/// The lines that were seen or are allowed, unless the entry does not list them all.
fn possible_lines(entry: &Entry, scenario: &Scenario) -> Option<BTreeSet<Line>> {
    let texts = entry.outcomes.iter().flat_map(|row| &row.outcome.lines);
    // A `left` line is no operation's.
    let lines = texts.filter_map(|text| Line::parse(scenario, text).ok());
    entry.lists_all_outcomes.then(|| lines.collect())
}
