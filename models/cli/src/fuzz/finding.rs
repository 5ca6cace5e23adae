//! Findings: one for each symptom, shrunk, saved and tried again.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use curfew_report::Report;
use curfew_spec::generate::simpler;
use curfew_spec::{Dialect, Scenario, Spec};
use serde::{Deserialize, Deserializer, Serialize, de};

use super::plan::{Stored, mix};
use super::regression;
use super::store::Folder;
use super::subject::{Failure, Replay, Subject, Symptom};
use crate::conform::interrupt;
use crate::error::{Error, Result, Status};
use crate::output;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    #[serde(deserialize_with = "file_name")]
    pub symptom: String,
    /// The name of its `.litmus` and `.trace` files.
    #[serde(deserialize_with = "file_name")]
    pub name: String,
    /// The first case with this symptom, counted from 0.
    pub case: u64,
    /// How many operations the scenario had before it was shrunk.
    pub found_with: usize,
    /// Whether no simpler scenario was left to try.
    pub shrunk: bool,
    pub scenario: Stored,
    pub trace: Option<String>,
    pub report: Report,
    pub replay: Replay,
    /// Whether the replay command failed again when it was tried, if it has been.
    pub reproduced: Option<bool>,
}

/// Records come from other machines, so their names must not lead out of the folder.
fn file_name<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<String, D::Error> {
    let name = String::deserialize(deserializer)?;
    let plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    if plain { Ok(name) } else { Err(de::Error::custom(format!("{name:?} is no plain name"))) }
}

impl Finding {
    pub fn operations(&self) -> usize {
        self.scenario.0.ops().count()
    }

    /// Of duplicates, the lowest is the one to keep.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.reproduced != Some(true), self.operations(), !self.shrunk)
    }

    /// The replay command's arguments, for the copy in `folder`.
    fn arguments(&self, folder: &Folder) -> Vec<String> {
        let path = folder.scenario_path(self).display().to_string();
        let path = if path.starts_with('-') { format!("./{path}") } else { path };
        [&[self.replay.command.clone(), path][..], &self.replay.arguments].concat()
    }

    pub fn replay_command(&self, folder: &Folder) -> String {
        output::shell_command(["curfew".to_owned()].into_iter().chain(self.arguments(folder)))
    }
}

/// The findings of a running campaign.
pub struct Findings<'a, S> {
    subject: &'a S,
    dialect: Dialect,
    folder: &'a Folder,
    saved: Mutex<BTreeMap<String, Finding>>,
}

impl<'a, S: Subject> Findings<'a, S> {
    pub fn open(subject: &'a S, dialect: Dialect, folder: &'a Folder) -> Result<Self> {
        let saved = folder.read_findings()?.into_iter().map(|f| (f.symptom.clone(), f)).collect();
        Ok(Self { subject, dialect, folder, saved: Mutex::new(saved) })
    }

    fn saved(&self) -> MutexGuard<'_, BTreeMap<String, Finding>> {
        self.saved.lock().expect("nothing panics while saving")
    }

    pub fn count(&self) -> usize {
        self.saved().len()
    }

    /// Saves a failure just as it is if its symptom is new, so that no kill can lose it.
    pub fn note(&self, case: u64, scenario: &Scenario, failure: &Failure<S::Clue>) -> Result<()> {
        let mut saved = self.saved();
        if !saved.contains_key(&failure.symptom.name()) {
            let finding = self.describe(case, scenario, failure);
            self.folder.write_finding(&finding, None)?;
            saved.insert(finding.symptom.clone(), finding);
        }
        Ok(())
    }

    /// Shrinks a failure and saves it, unless it is a duplicate that promises no better.
    pub fn work_out(
        &self,
        case: u64,
        scenario: &Scenario,
        failure: Failure<S::Clue>,
        deadline: Instant,
    ) -> Result<()> {
        self.note(case, scenario, &failure)?;
        let old = self.saved()[&failure.symptom.name()].clone();
        let found_with = scenario.ops().count();
        let promising = found_with < old.operations() || old.reproduced == Some(false);
        if old.reproduced.is_some() && (!promising || Instant::now() >= deadline) {
            return Ok(());
        }
        let (scenario, failure, shrunk) = self.shrink(scenario.clone(), failure, deadline)?;
        let failure = self.subject.simplify_schedule(&self.spec(&scenario), failure);
        let mut finding = Finding {
            found_with,
            shrunk,
            ..self.describe(old.case.min(case), &scenario, &failure)
        };
        self.replace(&finding)?;
        finding.reproduced = self.try_replay(&finding, failure.symptom)?;
        let worse = old.reproduced.is_some() && old.rank() <= finding.rank();
        self.replace(if worse { &old } else { &finding })
    }

    fn replace(&self, finding: &Finding) -> Result<()> {
        let mut saved = self.saved();
        let old = saved.insert(finding.symptom.clone(), finding.clone());
        self.folder.write_finding(finding, old.as_ref())
    }

    /// Also says whether it got to the end before the deadline.
    fn shrink(
        &self,
        mut scenario: Scenario,
        mut failure: Failure<S::Clue>,
        deadline: Instant,
    ) -> Result<(Scenario, Failure<S::Clue>, bool)> {
        'simpler: loop {
            for candidate in simpler(&scenario) {
                if Instant::now() >= deadline || interrupt::caught().is_some() {
                    return Ok((scenario, failure, false));
                }
                match self.subject.retry(&self.spec(&candidate), &failure) {
                    Ok(Some(again)) => {
                        (scenario, failure) = (candidate, again);
                        continue 'simpler;
                    }
                    Err(error) if interrupt::caught().is_none() => return Err(error),
                    Ok(None) | Err(_) => {}
                }
            }
            return Ok((scenario, failure, interrupt::caught().is_none()));
        }
    }

    fn describe(&self, case: u64, scenario: &Scenario, failure: &Failure<S::Clue>) -> Finding {
        let scenario = regression::scenario(&self.spec(scenario), failure);
        let symptom = failure.symptom.name();
        let name = format!("fuzz-{symptom}-{:06x}", mix(scenario.source()) >> 40);
        let (report, replay) =
            self.subject.explain(&self.spec(&scenario), &format!("{name}.litmus"), failure);
        Finding {
            symptom,
            name,
            case,
            found_with: scenario.ops().count(),
            shrunk: false,
            trace: failure.trace.as_ref().map(|trace| scenario.show(trace)),
            scenario: Stored(scenario),
            report,
            replay,
            reproduced: None,
        }
    }

    /// Runs the very command that the report gives.
    fn try_replay(&self, finding: &Finding, symptom: Symptom) -> Result<Option<bool>> {
        if interrupt::caught().is_some() {
            return Ok(None);
        }
        let program = std::env::current_exe().map_err(Error::new)?;
        let mut command = Command::new(&program);
        command.args(finding.arguments(self.folder));
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let status = command.status().map_err(Error::io("run", &program))?;
        let fault = symptom == Symptom::Fault;
        Ok(status
            .code()
            .map(|code| code == Status::Violation as i32 || fault && code != Status::Holds as i32))
    }

    fn spec(&self, scenario: &Scenario) -> Spec {
        Spec::new(scenario, self.dialect).expect("shrinking adds no form that the dialect lacks")
    }
}
