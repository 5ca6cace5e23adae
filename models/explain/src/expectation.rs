//! Reports about a scenario's `always`, `sometimes` and `never` lines.

use curfew_report::{Interleaving, Report};
use curfew_spec::{CutShort, Event, Expectation, Finding, Outcome, Outcomes, Quantifier};

use super::culprit;
use super::explainer::Explainer;
use super::words::{self, bytes_of_report, rule};

/// Each report holds the scenario's text, so without a bound they would grow with its square.
const MAX_REPORTS: usize = 100;
/// The reports may take one part in so many of the memory, since each is copied when it is printed.
const SHARE_OF_MEMORY: usize = 8;

/// How all of a scenario's expectations fare in one dialect.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Expectations<'a> {
    /// How many are met.
    pub held: usize,
    /// The first of those that are not.
    pub unmet: Vec<Unmet<'a>>,
    /// How many more are not, for which there was no time or room to make a report.
    pub unreported: usize,
    /// Why some were not looked at, if any were not.
    pub cut_short: Option<CutShort>,
}

/// An expectation that is not met.
#[derive(Debug)]
#[non_exhaustive]
pub struct Unmet<'a> {
    /// Its place among the scenario's expectations.
    pub index: usize,
    /// The outcome that breaks an `always` or a `never`. A `sometimes` has none.
    pub outcome: Option<&'a Outcome>,
    /// What is wrong.
    pub report: Report,
}

impl Explainer<'_> {
    /// Holds each expectation that is for the dialect against the spec's outcomes.
    ///
    /// The limits bound all of it together. The first that is unmet always gets a report, and at
    /// most a hundred do.
    pub fn expectations<'o>(&self, outcomes: &'o Outcomes) -> Expectations<'o> {
        let this = self.started();
        let mut found = Expectations::default();
        let mut report_bytes: usize = 0;
        let mut failures = Vec::new();
        let all = self.scenario().expectations();
        let is_due = |(_, it): &(usize, &Expectation)| it.applies_to(self.spec.dialect());
        for (index, expectation) in all.iter().enumerate().filter(is_due) {
            match expectation.evaluate_within(&outcomes.set, outcomes.is_complete(), &this.limits) {
                Ok(Finding::Holds) => found.held += 1,
                Ok(Finding::Undecided) => {}
                Ok(Finding::BrokenBy(outcome)) => failures.push((index, Some(outcome))),
                Ok(Finding::NeverMet) => failures.push((index, None)),
                Err(why) => found.cut_short = Some(why),
            }
        }
        // Only now, so that a slow report cannot keep an expectation from being judged.
        for &(index, outcome) in failures.iter().take(MAX_REPORTS) {
            let has_room = this.limits.check(report_bytes.saturating_mul(SHARE_OF_MEMORY)).is_ok();
            if !has_room && !found.unmet.is_empty() {
                break;
            }
            let report = match outcome {
                Some(outcome) => this.broken(&all[index], outcome),
                None => this.never_met(&all[index]),
            };
            report_bytes += bytes_of_report(&report);
            found.unmet.push(Unmet { index, outcome, report });
        }
        found.unreported = failures.len() - found.unmet.len();
        found
    }

    /// An `always` or a `never` that an outcome of the spec breaks.
    pub fn broken(&self, expectation: &Expectation, outcome: &Outcome) -> Report {
        let always = expectation.quantifier == Quantifier::Always;
        let label = if always { "false of the outcome below" } else { "true of the outcome below" };
        let this = self.started();
        // A condition can be long enough for the limits to matter between two outcomes.
        let meets = |other: &Outcome| {
            expectation.evaluate_within([other], true, &this.limits) == Ok(Finding::Holds)
        };
        let report = self.unmet(expectation, "has an outcome that breaks", label);
        this.with_breach(this.compared(report, outcome, meets), expectation, outcome)
    }

    /// One way to reach an outcome that breaks an expectation, with the step that settles that marked.
    pub fn witness_against(
        &self,
        expectation: &Expectation,
        outcome: &Outcome,
    ) -> Option<Interleaving> {
        self.started().with_breach(Report::default(), expectation, outcome).interleaving
    }

    fn with_breach(&self, report: Report, expectation: &Expectation, outcome: &Outcome) -> Report {
        let settling =
            |events: &[Event]| culprit::settling(&expectation.condition, outcome, events);
        culprit::or_the_end(self.witnessed_marking(report, outcome, settling))
    }

    /// A `sometimes` that no outcome of the spec meets.
    pub fn never_met(&self, expectation: &Expectation) -> Report {
        const LISTED: usize = 8;
        let report = self.unmet(expectation, "has no outcome that meets", "true of no outcome");
        let Some(allowed) = self.allowed else { return report };
        let mut note = String::from("the outcomes are");
        for outcome in allowed.iter().take(LISTED) {
            note += &format!("\n{}", words::outcome(self.scenario(), outcome));
        }
        if allowed.len() > LISTED {
            note += &format!("\nand {} more", allowed.len() - LISTED);
        }
        report.with_note(note)
    }

    fn unmet(&self, expectation: &Expectation, how: &str, label: &str) -> Report {
        let (dialect, shown) = (self.spec.dialect(), self.scenario().show(expectation));
        let mut report = Report::new(format!("the {dialect} dialect {how} `{shown}`"))
            .with_source(self.source(Some((expectation.span.clone(), label))));
        // With several rules, nothing says which of them the expectation is about.
        match self.scenario().rules() {
            [] => {}
            [only] => report.rule = Some(rule(*only)),
            rules => {
                let named = rules.iter().map(|rule| format!("{rule}, {}", rule.authority()));
                report.verdict += &format!(" (rules {})", named.collect::<Vec<_>>().join("; "));
            }
        }
        report
    }
}
