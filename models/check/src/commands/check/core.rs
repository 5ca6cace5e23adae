//! The half of `check` that runs the core.

use curfew_report::Strength;
use curfew_report::suite::Grade;
use curfew_spec::CutShort;

use super::findings::{Compared, Kind, Slot};
use super::settings::Check;
use crate::commands::searched::{Searched, core_evidence};
use crate::commands::token;
use crate::{Agreement, Engine, check_core};

pub(super) fn check(searched: &Searched<'_>, engine: Engine, settings: &Check, slot: &Slot) {
    let Searched { case, spec, allowance, outcomes } = searched;
    if allowance.search_time().is_zero() {
        return slot.lock().gave_up(&format!("the core, engine {engine}"), CutShort::Time);
    }
    let sampling = crate::Sampling { attempt_runs: settings.attempt, ..settings.sampling };
    let checked = check_core(
        &case.file.path,
        spec,
        &outcomes.set,
        engine,
        &allowance.for_verdict(),
        sampling,
    );
    let mut findings = slot.lock();
    let agreement = match checked.agreement {
        Agreement::Equal => Kind::Equal,
        Agreement::Subset => Kind::Subset,
        Agreement::NotTaken => Kind::NotTaken,
        Agreement::Inconclusive => Kind::Inconclusive,
        Agreement::Violation { report, token } => {
            let replay = match token {
                Some(token) => token::command(case, token, allowance),
                None => case
                    .file
                    .command("outcomes", allowance.flags_after(&["--engine", engine.name()])),
            };
            findings.found(Grade::Fail, report.with_replay(replay));
            Kind::Violation
        }
    };
    let (strength, shortfall) = match (agreement, checked.strength) {
        (Kind::NotTaken, Strength::Inconclusive { reason }) => (None, Some(reason)),
        (_, strength) => (Some(strength), checked.shortfall),
    };
    if let Some(strength) = &strength {
        findings.searched(core_evidence(engine, strength.clone(), checked.runs));
    }
    findings.engines.push(Compared {
        engine: engine.name(),
        agreement,
        strength,
        shortfall,
        outcomes: checked.outcomes,
        executions: checked.runs,
    });
}
