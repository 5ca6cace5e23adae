//! A suite as JUnit XML. Only a pass looks like one: an inconclusive search is an error.

use std::io::{self, Write};
use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::class::without_flags;
use super::{Entry, Grade, Section, Status, Suite};
use crate::{Report, escape};

/// Times are added up, so each is kept far below what a `Duration` can hold.
const LONGEST: Duration = Duration::from_secs(1 << 40);

pub fn write(suite: &Suite, out: &mut impl Write) -> io::Result<()> {
    let name = format!("curfew {}", suite.command);
    let target = suite.entries.first().map_or("", |entry| &entry.target);
    let subject = suite.subject.replacen(target, &without_flags(target), 1);
    let mut tests = TestSuite::new(format!("{name}: {}", escape(&subject)));
    let counted = suite.entries.iter().filter(|entry| !entry.sums_up);
    // Most viewers show only a test's own output, so the tests of a lone subject get the suite's sections.
    let is_lone = suite.entries.iter().all(|entry| entry.name == suite.entries[0].name);
    let sections = if is_lone { &suite.sections[..] } else { &[] };
    tests.add_test_cases(counted.map(|entry| test_case(&suite.command, entry, sections)));
    if suite.status() == Status::BadInput {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message("nothing was checked");
        tests.add_test_case(TestCase::new("at least one scenario is checked", status));
    }
    let mut report = quick_junit::Report::new(name);
    report.add_test_suite(tests);
    report.serialize(out).map_err(io::Error::other)
}

fn test_case(command: &str, entry: &Entry, sections: &[Section]) -> TestCase {
    let mut status = match entry.grade {
        Grade::Pass => TestCaseStatus::success(),
        Grade::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Grade::Inconclusive => TestCaseStatus::non_success(NonSuccessKind::Error),
        Grade::Skipped | Grade::Known => TestCaseStatus::skipped(),
    };
    let message = entry.reports.first().map_or(entry.detail.clone(), Report::gist);
    status.set_message(&*escape(&message)).set_type(entry.grade.name());
    if !entry.reports.is_empty() {
        let reports: Vec<_> = entry.reports.iter().map(ToString::to_string).collect();
        status.set_description(reports.join("\n\n"));
    }
    let mut case = TestCase::new(&*escape(&entry.title()), status);
    case.set_classname(format!("curfew.{command}.{}", escape(&without_flags(&entry.target))));
    case.set_time(Duration::try_from_secs_f64(entry.seconds).unwrap_or_default().min(LONGEST));
    let evidence = entry.evidence.iter().map(|evidence| escape(&evidence.to_string()).into_owned());
    let mut lines: Vec<_> =
        std::iter::once(escape(&entry.detail).into_owned()).chain(evidence).collect();
    let shortened = entry.reports.iter().filter(|report| report.short_replay.is_some());
    let commands = shortened.filter_map(|report| report.replay.as_deref());
    lines.extend(commands.map(|command| format!("The whole replay command: {}", escape(command))));
    for Section { title, rows } in sections {
        let rows = rows.iter().map(|(label, value)| format!("  {label}  {value}"));
        lines.extend(
            std::iter::once(title.clone()).chain(rows).map(|line| escape(&line).into_owned()),
        );
    }
    case.set_system_out(lines.join("\n").trim());
    case
}
