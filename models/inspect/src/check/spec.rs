//! The half of `check` that needs only the spec: its invariants, and the scenario's expectations.

use std::time::Instant;

use curfew_report::suite::Grade;
use curfew_report::{Evidence, Report};
use curfew_spec::{CutShort, Expectation, Finding, Outcome};

use super::findings::Slot;
use crate::searched::{Searched, evidence};
use crate::token::{self, Sought, SpecToken};

// Each report holds the scenario's text. So past either limit, a broken expectation is only counted.
const MOST_REPORTS: usize = 100;
const MOST_REPORTED_BYTES: usize = 2 << 20;

/// An outcome that breaks an expectation is real, even if the search was cut short.
pub(super) fn check_expectations(searched: &Searched<'_>, slot: &Slot) {
    let Searched { case, spec, allowance, outcomes } = searched;
    slot.lock().searched(searched.evidence());
    let (started, time) = (Instant::now(), allowance.search_time().max(allowance.report_time()));
    let mut broken = Vec::new();
    let own = case.scenario.expectations().iter().filter(|line| line.applies_to(spec.dialect()));
    for expectation in own {
        if started.elapsed() > time {
            slot.lock().gave_up("the expectations", CutShort::Time);
            break;
        }
        let finding = expectation.evaluate(&outcomes.set, outcomes.is_complete());
        let mut findings = slot.lock();
        let culprit = match finding {
            Finding::Undecided => continue,
            Finding::Holds => {
                findings.expectations_held += 1;
                continue;
            }
            Finding::BrokenBy(outcome) => Some(outcome),
            Finding::NeverMet => None,
        };
        findings.reach(Grade::Fail);
        findings.unreported += 1;
        broken.push((expectation, culprit));
    }
    let most = MOST_REPORTS.min(MOST_REPORTED_BYTES.div_ceil(case.file.text.len()));
    for (expectation, culprit) in broken.into_iter().take(most) {
        let report = explain(searched, expectation, culprit);
        let mut findings = slot.lock();
        findings.unreported = findings.unreported.saturating_sub(1);
        findings.found(Grade::Fail, report);
        if allowance.report_time().is_zero() {
            break;
        }
    }
}

fn explain(
    searched: &Searched<'_>,
    expectation: &Expectation,
    culprit: Option<&Outcome>,
) -> Report {
    let Searched { case, spec, allowance, .. } = searched;
    if let Some(outcome) = culprit {
        let report = searched.explainer().broken(expectation, outcome);
        return sign(
            searched,
            report,
            searched.evidence(),
            Sought::outcome(&case.scenario, outcome),
        );
    }
    let mut report = searched.explainer().never_met(expectation);
    report.evidence = Some(searched.evidence());
    // No one execution shows that something never happens, so the whole search is repeated.
    let flags = allowance.flags_after(&["--dialect", spec.dialect().name()]);
    report.with_replay(case.file.command("outcomes", flags))
}

pub(super) fn check_invariants(searched: &Searched<'_>, slot: &Slot) {
    let breaches = searched.spec.breaches(&searched.allowance.for_verdict());
    let evidence = evidence("invariants", breaches.cut_short.as_ref(), breaches.states);
    for breached in &breaches.found {
        let grade = if breached.deviation.is_some() { Grade::Known } else { Grade::Fail };
        let report = searched.explainer().breached(breached);
        let report = sign(searched, report, evidence.clone(), Sought::Breach(breached.breach.rule));
        slot.lock().found(grade, report);
    }
    slot.lock().searched(evidence);
}

/// Completes a report about what a search of the spec found.
fn sign(searched: &Searched<'_>, mut report: Report, evidence: Evidence, sought: Sought) -> Report {
    report.evidence = Some(evidence);
    let token = SpecToken { dialect: searched.spec.dialect(), sought };
    report.with_replay(token::command(searched.case, token, &searched.allowance))
}
