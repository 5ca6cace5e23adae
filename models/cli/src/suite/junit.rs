//! A suite as JUnit XML. Only a pass looks like one: an inconclusive search is an error.

use std::time::Duration;

use curfew_report::escape;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Entry, Suite, Verdict};
use crate::error::{Error, Result, Status};

pub fn render(suite: &Suite) -> Result<String> {
    let name = format!("curfew {}", suite.command);
    let mut tests = TestSuite::new(format!("{name}: {}", escape(&suite.subject)));
    tests.add_test_cases(suite.entries.iter().map(|entry| test_case(&suite.command, entry)));
    if suite.status() == Status::BadInput {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message("nothing was checked");
        tests.add_test_case(TestCase::new("at least one scenario is checked", status));
    }
    let mut report = quick_junit::Report::new(name);
    report.add_test_suite(tests);
    report.to_string().map_err(Error::new)
}

fn test_case(command: &str, entry: &Entry) -> TestCase {
    let mut status = match entry.verdict {
        Verdict::Pass => TestCaseStatus::success(),
        Verdict::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Inconclusive => TestCaseStatus::non_success(NonSuccessKind::Error),
        Verdict::Skipped | Verdict::Known => TestCaseStatus::skipped(),
    };
    let message = entry.reports.first().map_or(entry.detail.clone(), |report| report.headline());
    status.set_message(&*escape(&message)).set_type(entry.verdict.name());
    if !entry.reports.is_empty() {
        let reports: Vec<_> = entry.reports.iter().map(ToString::to_string).collect();
        status.set_description(reports.join("\n\n"));
    }
    let mut case = TestCase::new(&*escape(&entry.name), status);
    case.set_classname(format!("curfew.{command}.{}", escape(&entry.target)));
    case.set_time(Duration::from_secs_f64(entry.seconds));
    let evidence = entry.evidence.iter().map(|evidence| escape(&evidence.to_string()).into_owned());
    let lines: Vec<_> =
        std::iter::once(escape(&entry.detail).into_owned()).chain(evidence).collect();
    case.set_system_out(lines.join("\n").trim());
    case
}
