//! Runs one plan after another in the job's sandbox, and judges each execution.

use std::collections::BTreeSet;
use std::env;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use curfew_process::sandbox::{Confinement, Denial, Instance, Name, Observed, Sandbox};
use curfew_report::suite::{Error, Result};

use crate::check::{self, Checked};
use crate::director::Director;
use crate::exploration::Exploration;
use crate::failure::Failure;
use crate::folder::Folders;
use crate::plan::{Plan, Record, Stop};
use crate::program::{End, Execution, Runner, Workplace};
use crate::settings::Settings;
use crate::surroundings::Surroundings;

/// An execution, with what the director did and the verdict.
#[derive(Clone, Debug)]
pub(crate) struct Judged {
    pub execution: Execution,
    pub record: Record,
    pub failure: Option<Failure>,
    pub surroundings: Surroundings,
    pub is_traced: bool,
    /// In real time.
    pub took: Duration,
}

impl Judged {
    pub fn fails_like(&self, other: &Self) -> bool {
        self.failure.as_ref().zip(other.failure.as_ref()).is_some_and(|(a, b)| a.is_like(b))
    }
}

/// What has come of an execution before the sandbox has had its say.
struct Attempt {
    execution: Execution,
    failure: Option<Failure>,
    checked: Option<Checked>,
}

pub(crate) struct Job<'a> {
    pub settings: &'a Settings,
    runner: Box<dyn Runner + 'a>,
    sandbox: Sandbox,
    workplace: Workplace,
    /// Only Landlock needs them.
    folders: Option<Folders<'a>>,
    step_time: Duration,
    /// In seconds since 1970.
    date: u64,
    was_armed: bool,
    has_check_passed: bool,
}

impl<'a> Job<'a> {
    pub fn open(exploration: &'a Exploration, number: usize) -> Result<Self> {
        let &Exploration { program, settings, ref inputs, ref sandbox } = exploration;
        // Every job's paths have one length, so that a program takes the same steps in each.
        let policy = sandbox.policy(settings, &format!("job{number:03}"))?;
        let folders = (policy.confinement == Confinement::Landlock)
            .then(|| Folders::new(&policy.folder, inputs, &settings.scratch))
            .transpose()?;
        let workplace = match &folders {
            Some(Folders { work, temporary, .. }) => {
                Workplace { job: number, folder: work.clone(), temporary: Some(temporary.clone()) }
            }
            None => Workplace {
                job: number,
                folder: env::current_dir().map_err(Error::new)?,
                temporary: None,
            },
        };
        // The runner comes first, as the sandbox inherits what it sets for this thread.
        let runner = program.runner(&workplace)?;
        Ok(Self {
            settings,
            runner,
            sandbox: Sandbox::open(&policy, &settings.scratch)?,
            workplace,
            folders,
            step_time: program.step_time(),
            date: date(),
            // A token is made only after an execution that was armed, or else it reports that none was.
            was_armed: settings.replay.as_ref().is_some_and(|token| !token.turns.is_empty()),
            has_check_passed: false,
        })
    }

    /// The executions of one schedule share their date, as a program's steps may depend on it.
    pub fn update_date(&mut self) {
        self.date = date();
    }

    pub fn run(&mut self, plan: Plan) -> Result<Judged> {
        // A new binding can have a shorter lifetime, which the director shares with the settings.
        let mut plan: Plan = plan;
        loop {
            let (started, is_traced) = (Instant::now(), plan.is_traced);
            self.folders.iter().try_for_each(Folders::prepare_for_program)?;
            let instance = self.sandbox.begin(Duration::from_secs(self.date), plan.deadline)?;
            let mut director = Director::new(self.settings, self.step_time, self.date, plan);
            let execution = self.runner.run(&instance, &mut director);
            let mut record;
            (record, plan) = director.finish();
            let attempt = execution.and_then(|execution| self.check(execution, &record, &instance));
            let mut observed = instance.finish()?;
            if !observed.is_out_of_time && self.sandbox.adapt(&mut observed)? {
                continue;
            }
            self.was_armed |= record.is_armed;
            let denial = observed.denials.iter().find(|denial| !self.allows(denial));
            let mut attempt = match attempt {
                // Whatever went wrong may have come of the sandbox.
                Err(_) if observed.is_out_of_time || denial.is_some() => Attempt {
                    execution: Execution::new(End::Stopped, Vec::new()),
                    failure: None,
                    checked: None,
                },
                attempt => attempt?,
            };
            let failure = if let Some(denial) = denial {
                Some(Failure::Denied(denial.clone()))
            } else if observed.is_out_of_time {
                record.stop = Some(Stop::Abandoned);
                None
            } else {
                self.judge(&mut attempt, &observed)?
            };
            let surroundings = surroundings(&observed, attempt.checked);
            let (execution, took) = (attempt.execution, started.elapsed());
            return Ok(Judged { execution, record, failure, surroundings, is_traced, took });
        }
    }

    fn allows(&self, denial: &Denial) -> bool {
        matches!(denial, Denial::Connection(_)) && self.settings.allows_offline
    }

    /// Runs the check, unless the execution has failed without it.
    fn check(&self, execution: Execution, record: &Record, instance: &Instance) -> Result<Attempt> {
        let failure = Failure::of(&execution, record, self.settings, self.was_armed);
        let has_ended = matches!(execution.end, End::Exit(_) | End::Killed(_));
        let mut checked = None;
        if let (Some(command), None, true) = (&self.settings.check, &failure, has_ended) {
            self.folders.iter().try_for_each(Folders::prepare_for_check)?;
            checked = Some(check::run(command, &self.workplace, instance, &execution)?);
        }
        Ok(Attempt { execution, failure, checked })
    }

    fn judge(&mut self, attempt: &mut Attempt, observed: &Observed) -> Result<Option<Failure>> {
        let rejection = attempt.checked.take_if(|checked| !checked.status.success());
        self.has_check_passed |= attempt.checked.is_some();
        let has_failed = rejection.is_some() || attempt.failure.is_some();
        let has_given_up = matches!(attempt.execution.end, End::Exit(1..128));
        if let Some(folders) = self.folders.as_ref().filter(|_| has_failed || has_given_up)
            && let Some(path) = folders.missed(observed)
        {
            return Ok(Some(Failure::NotCopied(path)));
        }
        match (rejection, &self.settings.check) {
            (Some(checked), Some(check))
                if checked.could_not_run(self.has_check_passed, observed.check_saw_changes) =>
            {
                Err(Error::new(format!("the check `{check}` cannot be run:\n{}", checked.output)))
            }
            (rejection, _) => Ok(attempt.failure.take().or(rejection.map(Failure::Check))),
        }
    }
}

/// A whole second, so that a program rounds it alike in every run, and not before any file's time.
fn date() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() + 1
}

/// `passed` is the check, if it has run and passed.
fn surroundings(observed: &Observed, passed: Option<Checked>) -> Surroundings {
    let on_the_machine = |paths: &BTreeSet<Name>| -> BTreeSet<PathBuf> {
        paths.iter().filter(|path| path.exists()).map(|path| path.to_path_buf()).collect()
    };
    let addresses = observed.denials.iter().filter_map(|denial| match denial {
        Denial::Connection(address) => Some(address.clone()),
        _ => None,
    });
    Surroundings {
        has_listened: observed.has_listened,
        has_client: observed.has_client,
        refused_calls: addresses.collect(),
        old_files_written: on_the_machine(&observed.written),
        old_files_checked: on_the_machine(&observed.old_for_check),
        has_passed_quietly: passed.as_ref().is_some_and(|checked| checked.complaint.is_empty()),
        complaint: passed.map(|checked| checked.complaint).filter(|text| !text.is_empty()),
    }
}
