//! The half of `check` that needs only the spec: its invariants, and the scenario's expectations.

use curfew_check::explain::Explainer;
use curfew_report::{Evidence, Report};
use curfew_spec::{Finding, Outcomes, Spec};

use super::Findings;
use crate::corpus::Case;
use crate::search::{self, Budget};
use crate::suite::Verdict;
use crate::token::{self, SpecToken, Target};

/// One scenario in one dialect, with the outcomes that the spec allows.
pub struct Subject<'a> {
    pub case: &'a Case,
    pub spec: Spec,
    pub budget: &'a Budget,
    pub outcomes: Outcomes,
}

impl<'a> Subject<'a> {
    /// Searches the spec.
    pub fn new(case: &'a Case, spec: Spec, budget: &'a Budget) -> Self {
        let outcomes = spec.outcomes(&budget.limits());
        Self { case, spec, budget, outcomes }
    }

    pub fn explainer(&self) -> Explainer<'_> {
        let explainer = Explainer::new(&self.spec, self.budget.limits());
        explainer.named(&self.case.file.path).allowing(&self.outcomes.set)
    }

    pub fn evidence(&self) -> Evidence {
        search::evidence("outcomes", self.outcomes.cut_short.as_ref(), self.outcomes.states)
    }

    /// Completes a report about what a search of the spec found.
    pub fn sign(&self, mut report: Report, evidence: Evidence, target: Target) -> Report {
        report.evidence = Some(evidence);
        let token = SpecToken { dialect: self.spec.dialect(), target };
        report.with_replay(token::command(self.case, token, self.budget))
    }

    /// An outcome that breaks an expectation is real, even if the search was cut short.
    pub(super) fn check_expectations(&self, findings: &mut Findings) {
        let scenario = &self.case.scenario;
        findings.searched(self.evidence());
        for expectation in scenario.expectations() {
            if !expectation.applies_to(self.spec.dialect()) {
                continue;
            }
            let report = match expectation.evaluate(&self.outcomes.set, self.outcomes.is_complete())
            {
                Finding::Holds => None,
                Finding::Undecided => continue,
                Finding::BrokenBy(outcome) => {
                    let report = self.explainer().broken(expectation, outcome);
                    Some(self.sign(report, self.evidence(), Target::outcome(scenario, outcome)))
                }
                Finding::NeverMet => {
                    let mut report = self.explainer().never_met(expectation);
                    report.evidence = Some(self.evidence());
                    Some(report.with_replay(self.command(
                        "outcomes",
                        "--dialect",
                        self.spec.dialect().name(),
                    )))
                }
            };
            match report {
                Some(report) => findings.found(Verdict::Fail, report),
                None => findings.expectations_held += 1,
            }
        }
    }

    pub(super) fn check_invariants(&self, findings: &mut Findings) {
        let breaches = self.spec.breaches(&self.budget.limits());
        let evidence = search::evidence("invariants", breaches.cut_short.as_ref(), breaches.states);
        for breached in &breaches.found {
            let verdict = if breached.deviation.is_some() { Verdict::Known } else { Verdict::Fail };
            let target = Target::Breach(breached.breach.rule);
            let report = self.explainer().breached(breached);
            findings.found(verdict, self.sign(report, evidence.clone(), target));
        }
        findings.searched(evidence);
    }

    /// Repeats a whole search, since no one execution shows that something never happens.
    pub(super) fn command(&self, command: &str, flag: &str, value: &str) -> String {
        let words = ["curfew", command, &self.case.file.path, flag, value];
        crate::output::shell_command(words.map(String::from).into_iter().chain(self.budget.flags()))
    }
}
