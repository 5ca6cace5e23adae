//! One report for both levels. The level `threads` can add a failure, and cannot take a verdict away.

use curfew_report::suite::{Entry, Grade, Result, Section, Suite};

use crate::report::{FIRST_DIFFERENCE, LevelField};
use crate::settings::Level;

type Row = (String, String);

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
        let mut rows = threads.sections.iter().flat_map(|section| &section.rows);
        let difference = rows.find(|(name, _)| name == FIRST_DIFFERENCE);
        let difference = difference.map(|(name, words)| format!("; {name}: {words}"));
        let why = format!("{why}{} (`--level threads` says more)", difference.unwrap_or_default());
        return skip_threads(processes, &why);
    }
    // A failure needs no account of what the other level has covered.
    processes.sections = match (processes.entries[0].grade, entry.grade) {
        (Grade::Fail, _) => processes.sections,
        (_, Grade::Fail) => threads.sections,
        _ => join_sections(processes.sections, threads.sections),
    };
    with_second(processes, entry)
}

fn join_sections(mut processes: Vec<Section>, threads: Vec<Section>) -> Vec<Section> {
    for section in threads {
        match processes.iter_mut().find(|it| it.title == section.title) {
            Some(same) => same.rows = join_rows(&same.rows, &section.rows),
            None => processes.push(section),
        }
    }
    processes
}

/// A row that both levels have stands once, and any other names its level.
fn join_rows(processes: &[Row], mut threads: &[Row]) -> Vec<Row> {
    let of =
        |level: Level| move |(label, value): &Row| (format!("{label} [{level}]"), value.clone());
    let mut rows = Vec::new();
    for row in processes {
        if let Some(at) = threads.iter().position(|it| it == row) {
            rows.extend(threads[..at].iter().map(of(Level::Threads)).chain([row.clone()]));
            threads = &threads[at + 1..];
        } else {
            rows.push(of(Level::Processes)(row));
        }
    }
    rows.extend(threads.iter().map(of(Level::Threads)));
    rows
}
