//! One job's sandbox, and what both levels do to judge an execution in it.

use std::env;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use curfew_process::sandbox::{Confinement, Denial, Instance, Observed, Sandbox};
use curfew_report::suite::{Error, Result};
use curfew_search::{Doubt, End, Execution, Failure, Stop, Violation};

use crate::check::{self, CheckRunner, Checked};
use crate::exploration::Exploration;
use crate::folder::Folders;
use crate::output::Output;
use crate::program::{Refusal, Transcript, Workplace};
use crate::settings::Settings;

/// What the report needs of an execution, besides what the search does.
#[derive(Clone, Debug, Default)]
pub(crate) struct Details {
    pub output: Output,
    pub transcript: Transcript,
    pub is_traced: bool,
    pub refusal: Option<Arc<dyn Refusal>>,
    pub checked: Option<Checked>,
    pub limit: Option<Limit>,
}

impl Details {
    /// The check, if it has failed.
    pub fn rejection(&self) -> Option<&Checked> {
        self.checked.as_ref().filter(|checked| !checked.status.success())
    }
}

/// How the sandbox got in an execution's way.
#[derive(Clone, Debug)]
pub(crate) enum Limit {
    Denied(Denial),
    /// It has failed after looking for this file, of which its scratch folder had no copy.
    NotCopied(PathBuf),
}

pub(crate) struct Job<'a> {
    exploration: &'a Exploration<'a>,
    sandbox: Sandbox,
    pub workplace: Workplace,
    /// Only Landlock needs them.
    folders: Option<Folders<'a>>,
    has_check_passed: bool,
    /// That of the current execution.
    deadline: Option<Instant>,
}

impl<'a> Job<'a> {
    /// `prepare` comes before the sandbox, which inherits what that sets for this thread.
    pub fn open<T>(
        exploration: &'a Exploration,
        number: usize,
        prepare: impl FnOnce(&Workplace) -> Result<T>,
    ) -> Result<(Self, T)> {
        let Exploration { settings, inputs, sandbox, .. } = exploration;
        // Every job's paths have one length, so that a program takes the same steps in each.
        let policy = sandbox.policy(settings, &format!("job{number:03}"))?;
        let folders = (policy.confinement == Confinement::Landlock)
            .then(|| Folders::new(&policy.folder, inputs, &settings.scratch))
            .transpose()?;
        let (folder, temporary) = match &folders {
            Some(Folders { work, temporary, .. }) => (work.clone(), Some(temporary.clone())),
            None => (env::current_dir().map_err(Error::new)?, None),
        };
        let workplace = Workplace { job: number, folder, temporary };
        let prepared = prepare(&workplace)?;
        let sandbox = Sandbox::open(&policy, &settings.scratch)?;
        Ok((
            Self {
                exploration,
                sandbox,
                workplace,
                folders,
                has_check_passed: false,
                deadline: None,
            },
            prepared,
        ))
    }

    pub fn settings(&self) -> &'a Settings {
        self.exploration.settings
    }

    pub fn deadline_to_explain(&self, took: Duration) -> Option<Instant> {
        self.exploration.tally.budget.deadline_to_explain(took)
    }

    /// Clients that have had their turn and missed the program will do no better in another execution.
    pub fn end_if_clients_miss(&self) {
        if self.exploration.do_clients_miss() {
            self.exploration.tally.end();
        }
    }

    /// `date` is in seconds since 1970.
    pub fn begin(&mut self, date: u64, deadline: Option<Instant>) -> Result<Instance> {
        self.folders.iter().try_for_each(Folders::prepare_for_program)?;
        self.deadline = deadline;
        self.sandbox.begin(Duration::from_secs(date), deadline)
    }

    /// Runs the check, unless the program has failed without it. A failing status is no such failure: what
    /// the check finds says more.
    pub fn check(
        &self,
        execution: &mut Execution<Details>,
        runner: &mut dyn CheckRunner,
    ) -> Result<()> {
        let Execution { end, failure, details, .. } = execution;
        let command = self.settings().check.as_deref();
        let is_due = matches!(failure, None | Some(Failure::Violation(Violation::Status)));
        if let Some(command) = command.filter(|_| is_due && end.status().is_some()) {
            self.folders.iter().try_for_each(Folders::prepare_for_check)?;
            details.checked =
                Some(check::run(command, &self.workplace, *end, &details.output, runner)?);
        }
        Ok(())
    }

    /// Judges an execution, unless the sandbox had to change for it. Then it has to be run again.
    pub fn finish(
        &mut self,
        instance: Instance,
        execution: &mut Execution<Details>,
        result: Result<()>,
    ) -> Result<bool> {
        let mut observed = self.sandbox.finish(instance)?;
        // A tracer may see the deadline before the sandbox does, and then gives the check up.
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        observed.is_out_of_time |=
            execution.record.stop == Some(Stop::Abandoned) || (is_late && result.is_err());
        if !observed.is_out_of_time && self.sandbox.adapt(&mut observed)? {
            return Ok(false);
        }
        self.judge(execution, result, &observed)?;
        self.exploration.surroundings().add(&observed, &execution.details);
        Ok(true)
    }

    /// Whatever went wrong may have come of the sandbox, so that is looked at before `result`.
    fn judge(
        &mut self,
        execution: &mut Execution<Details>,
        result: Result<()>,
        observed: &Observed,
    ) -> Result<()> {
        let settings = self.exploration.settings;
        let is_allowed =
            |denial: &&Denial| matches!(denial, Denial::Connection(_)) && settings.allows_offline;
        let denial = observed.denials.iter().find(|denial| !is_allowed(denial));
        if denial.is_none() && observed.is_out_of_time {
            (execution.failure, execution.record.stop) = (None, Some(Stop::Abandoned));
            return Ok(());
        }
        let details = &mut execution.details;
        let has_failed = execution.failure.is_some()
            || details.rejection().is_some()
            || matches!(execution.end, End::Exit(1..128));
        let missed =
            || self.folders.as_ref().filter(|_| has_failed && result.is_ok())?.missed(observed);
        details.limit =
            denial.cloned().map(Limit::Denied).or_else(|| missed().map(Limit::NotCopied));
        if details.limit.is_some() {
            execution.failure = Some(Failure::NoVerdict(Doubt::Sandbox));
            return Ok(());
        }
        result?;
        match (details.rejection(), &settings.check) {
            (Some(checked), Some(check))
                if checked.could_not_run(self.has_check_passed, observed.check_saw_changes) =>
            {
                return Err(Error::new(format!(
                    "the check `{check}` cannot be run:\n{}",
                    checked.output
                )));
            }
            (Some(_), _) => execution.failure = Some(Failure::Violation(Violation::Check)),
            (None, _) => self.has_check_passed |= details.checked.is_some(),
        }
        Ok(())
    }
}

/// A tracer can tell that its processes are quiet only if they all share its processor.
pub(crate) fn choose_processor(job: usize) -> Result<()> {
    curfew_process::share_one_processor(job)
        .map_err(|error| Error::new(format!("cannot choose a processor: {error}")))
}

/// A whole second, so that a program rounds it alike in every run, and not before any file's time.
pub(crate) fn date() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() + 1
}
