//! One report for both levels. The level `threads` can add a failure, and cannot take a verdict away.

use curfew_report::suite::{Entry, Grade, Result, Suite};

use crate::report::LevelField;
use crate::settings::Level;

/// Whether the level `processes` has a failure that came every time. For any other, `threads` may find
/// a token that repeats it.
pub fn has_sure_failure(processes: &Suite) -> bool {
    let entry = &processes.entries[0];
    let fields = serde_json::to_value(&entry.fields).unwrap_or_default();
    entry.grade == Grade::Fail && fields["repeats"]["failed"] == fields["repeats"]["runs"]
}

/// The report of the level `processes`, with the reason why the other was not explored.
pub fn skip_threads(processes: Suite, why: &str) -> Suite {
    let mut entry = Entry::new("", &processes.entries[0].target, Grade::Skipped);
    entry.detail = why.into();
    entry.fields.add(LevelField::of(Level::Threads));
    with_second(processes, entry)
}

fn with_second(mut suite: Suite, mut entry: Entry) -> Suite {
    suite.entries[0].label = Some(Level::Processes.to_string());
    (entry.name, entry.label) = (suite.entries[0].name.clone(), Some(Level::Threads.to_string()));
    suite.entries.push(entry);
    suite
}

/// The reports of both. An error at the second level is a reason to skip that.
pub fn join_levels(mut processes: Suite, threads: Result<Suite>) -> Suite {
    let mut threads = match threads {
        Ok(threads) => threads,
        Err(error) => return skip_threads(processes, &error.to_string().replace('\n', " ")),
    };
    let entry = threads.entries.remove(0);
    if entry.grade == Grade::Inconclusive {
        let why = entry.reports.first().map_or(&entry.detail, |report| &report.verdict);
        return skip_threads(processes, &format!("{why} (`--level threads` says more)"));
    }
    for (level, sections) in
        [(Level::Processes, &mut processes.sections), (Level::Threads, &mut threads.sections)]
    {
        sections.iter_mut().for_each(|section| section.title += &format!(" [{level}]"));
    }
    processes.sections.append(&mut threads.sections);
    with_second(processes, entry)
}
