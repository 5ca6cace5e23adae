//! The half of `check` that needs only the spec: its invariants, and the scenario's expectations.

use curfew_report::suite::Grade;
use curfew_report::{Evidence, Report};

use super::findings::Slot;
use super::room::Room;
use crate::commands::searched::{Searched, evidence};
use crate::commands::token::{self, Sought, SpecToken};
use crate::explain::Unmet;

/// An outcome that breaks an expectation is real, even if the search was cut short.
pub(super) fn check_expectations(searched: &Searched<'_>, room: &Room, slot: &Slot) {
    let allowance = &searched.allowance;
    slot.lock().searched(searched.evidence());
    // The search for outcomes may have taken all the time that there is for verdicts.
    let limits =
        allowance.for_verdict().with_time(allowance.search_time().max(allowance.report_time()));
    let judged = searched.explainer_within(limits).expectations(&searched.outcomes);
    let mut findings = slot.lock();
    findings.expectations_held = judged.held;
    findings.unreported = judged.unreported;
    if let Some(why) = judged.cut_short {
        findings.gave_up("the expectations", why);
    }
    for unmet in judged.unmet {
        findings.reach(Grade::Fail);
        findings.broken.extend(unmet.outcome.map(|_| unmet.index));
        if room.take_for_report(&unmet.report) {
            findings.found(Grade::Fail, complete(searched, unmet));
        } else {
            findings.unreported += 1;
        }
    }
}

fn complete(searched: &Searched<'_>, Unmet { outcome, mut report, .. }: Unmet<'_>) -> Report {
    let Searched { case, spec, allowance, .. } = searched;
    if let Some(outcome) = outcome {
        return sign(
            searched,
            report,
            searched.evidence(),
            Sought::outcome(&case.scenario, outcome),
        );
    }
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
