//! Turns a failure into a finding: saved at once, then explained, shrunk and tried again.
//!
//! Shrinking takes out threads and operations and makes the rest plainer. On the core it then looks for
//! the schedule with the fewest switches.

use std::process::Command;
use std::time::{Duration, Instant};

use curfew_report::suite::{Result, Status};
use curfew_report::{Report, Source};
use curfew_spec::generate::simpler;
use curfew_spec::{Dialect, Scenario, Spec};

use crate::finding::Finding;
use crate::ledger::Ledger;
use crate::plan::{Stored, mix};
use crate::regression;
use crate::settings::Fuzzing;
use crate::subject::{Failure, Subject, Symptom};

const DEFAULT_TIME: Duration = Duration::from_secs(60);

pub struct Shrinker<'a, S> {
    pub subject: &'a S,
    pub dialect: Dialect,
    pub settings: &'a Fuzzing,
    pub ledger: &'a Ledger,
    /// Whether the campaign is over.
    pub stop: &'a dyn Fn() -> bool,
}

impl<S: Subject> Shrinker<'_, S> {
    /// Saves a failure just as it is if its symptom is new, so that no kill can lose it.
    pub fn note(&self, case: u64, scenario: &Scenario, failure: &Failure<S::Clue>) -> Result<()> {
        // An explanation takes searches, and the campaign may end before they do.
        let bare = self.bare(case, scenario.normalised(), failure);
        if self.ledger.offer(&bare, |old| old.is_none())? {
            let is_bare = |old: Option<&Finding>| old.is_some_and(|old| old.name == bare.name);
            self.ledger.offer(&self.explained(case, scenario, failure), is_bare)?;
        }
        Ok(())
    }

    /// Shrinks a failure and saves it, unless it is a duplicate that promises no better.
    pub fn work_out(
        &self,
        case: u64,
        scenario: &Scenario,
        failure: Failure<S::Clue>,
    ) -> Result<()> {
        self.note(case, scenario, &failure)?;
        let Some(old) = self.ledger.finding(&failure.symptom.name()) else { return Ok(()) };
        let found_with = scenario.ops().count();
        let promising = found_with < old.operations() || old.reproduced != Some(true);
        if !promising || (self.stop)() {
            return Ok(());
        }
        let (scenario, mut failure, shrunk) = self.shrink(scenario.clone(), failure)?;
        if !(self.stop)() {
            failure = self.subject.simplify_schedule(&self.spec(&scenario), failure);
        }
        let explained = self.explained(old.case.min(case), &scenario, &failure);
        let mut finding = Finding { found_with, shrunk, ..explained };
        self.ledger.offer(&finding, |_| true)?;
        finding.tried_in_process = self.settings.command.is_none();
        finding.reproduced = match self.try_again(&finding, &failure) {
            Err(_) | Ok(Some(false)) if (self.stop)() => None,
            reproduced => reproduced?,
        };
        let worse = old.reproduced.is_some() && old.rank() <= finding.rank();
        self.ledger.offer(if worse { &old } else { &finding }, |_| true)?;
        Ok(())
    }

    /// Also says whether it got to the end in time.
    fn shrink(
        &self,
        mut scenario: Scenario,
        mut failure: Failure<S::Clue>,
    ) -> Result<(Scenario, Failure<S::Clue>, bool)> {
        let (started, time) = (Instant::now(), self.settings.shrink_time.unwrap_or(DEFAULT_TIME));
        let stop = || started.elapsed() >= time || (self.stop)();
        'simpler: loop {
            for candidate in simpler(&scenario) {
                if stop() {
                    return Ok((scenario, failure, false));
                }
                match self.subject.retry(&self.spec(&candidate), &failure, &stop) {
                    Ok(Some(again)) => {
                        (scenario, failure) = (candidate, again);
                        continue 'simpler;
                    }
                    _ if stop() => return Ok((scenario, failure, false)),
                    Ok(None) => {}
                    Err(error) => return Err(error),
                }
            }
            return Ok((scenario, failure, true));
        }
    }

    /// A finding that takes no search to make.
    fn bare(&self, case: u64, scenario: Scenario, failure: &Failure<S::Clue>) -> Finding {
        let symptom = failure.symptom.name();
        let name = format!("fuzz-{symptom}-{:06x}", mix(scenario.source()) >> 40);
        let source = Source::new(format!("{name}.litmus"), scenario.source());
        Finding {
            symptom,
            name,
            case,
            found_with: scenario.ops().count(),
            shrunk: false,
            trace: failure.trace.as_ref().map(|trace| scenario.show(trace)),
            scenario: Stored(scenario),
            report: Report::new(failure.symptom.describe()).with_source(source),
            replay: self.subject.replay(self.dialect, failure),
            reproduced: None,
            tried_in_process: false,
        }
    }

    fn explained(&self, case: u64, scenario: &Scenario, failure: &Failure<S::Clue>) -> Finding {
        let scenario = regression::scenario(&self.spec(scenario), failure);
        let spec = self.spec(&scenario);
        let mut finding = self.bare(case, scenario, failure);
        finding.report = self.subject.explain(&spec, &format!("{}.litmus", finding.name), failure);
        finding
    }

    /// Runs the very command that the report gives, if there is one to run.
    fn try_again(&self, finding: &Finding, failure: &Failure<S::Clue>) -> Result<Option<bool>> {
        let Some((program, scratch)) = &self.settings.command else {
            let again = self.subject.retry(&self.spec(&finding.scenario.0), failure, self.stop)?;
            return Ok(Some(again.is_some()));
        };
        let mut command = Command::new(program);
        command.args(finding.arguments(&self.ledger.folder.scenario_path(finding)));
        let (status, _) = scratch.run(&mut command, self.stop)?;
        let fails = |code| match failure.symptom {
            Symptom::Fault => code != Status::Holds as i32,
            _ => code == Status::Violation as i32,
        };
        Ok(status.code().map(fails))
    }

    fn spec(&self, scenario: &Scenario) -> Spec {
        Spec::new(scenario, self.dialect).expect("shrinking adds no form that the dialect lacks")
    }
}
