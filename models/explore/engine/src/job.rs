//! Runs one plan after another in the job's sandbox, and judges each execution.

use std::env;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use curfew_process::sandbox::{Confinement, Denial, Instance, Observed, Sandbox};
use curfew_report::suite::{Error, Result};
use curfew_search::{
    Doubt, End, Execution, Executor, Failure, Plan, Scheduler, Stop, Violation, drive,
};

use crate::check::{self, Checked};
use crate::exploration::Exploration;
use crate::folder::Folders;
use crate::output::Output;
use crate::program::{Context, Interruption, Launcher, Refusal, Transcript, Workplace};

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
    launcher: Box<dyn Launcher + 'a>,
    sandbox: Sandbox,
    workplace: Workplace,
    /// Only Landlock needs them.
    folders: Option<Folders<'a>>,
    /// In seconds since 1970.
    date: u64,
    was_ready: bool,
    has_check_passed: bool,
}

impl<'a> Job<'a> {
    pub fn open(exploration: &'a Exploration, number: usize) -> Result<Self> {
        let Exploration { program, settings, inputs, sandbox, .. } = exploration;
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
        Ok(Self {
            exploration,
            // The launcher comes first, as the sandbox inherits what it sets for this thread.
            launcher: program.launcher(&workplace)?,
            sandbox: Sandbox::open(&policy, &settings.scratch)?,
            workplace,
            folders,
            date: date(),
            // A token is made only after an execution that was ready, or else it reports that none was.
            was_ready: settings.replay.as_ref().is_some_and(|token| !token.is_default()),
            has_check_passed: false,
        })
    }

    /// Runs the program, and then the check unless the program has failed without it.
    fn attempt<'p>(
        &self,
        instance: &Instance,
        plan: Plan<'p>,
    ) -> (Execution<Details>, Result<()>, Plan<'p>) {
        let Exploration { program, settings, .. } = self.exploration;
        let (started, rules, seed) = (Instant::now(), &settings.rules, plan.token.seed);
        let output = Output::new(&rules.readiness);
        let mut details = Details { output, is_traced: plan.is_traced, ..Details::default() };
        let mut scheduler = Scheduler::new(rules, program.step_time(), plan);
        let ended = self.run(instance, seed, &mut scheduler, &mut details);
        let (record, plan) = scheduler.finish();
        let end = *ended.as_ref().unwrap_or(&End::Stopped);
        let was_ready = self.was_ready || details.output.has_awaited_text();
        let failure =
            Failure::of(end, details.transcript.panic.is_some(), &record, rules, was_ready);
        let mut check = |command| {
            self.folders.iter().try_for_each(Folders::prepare_for_check)?;
            details.checked =
                Some(check::run(command, &self.workplace, instance, end, &details.output)?);
            Ok(())
        };
        let command =
            settings.check.as_deref().filter(|_| failure.is_none() && end.status().is_some());
        let result = ended.and_then(|_| command.map_or(Ok(()), &mut check));
        (Execution { end, record, failure, took: started.elapsed(), details }, result, plan)
    }

    fn run(
        &self,
        sandbox: &Instance,
        seed: u32,
        scheduler: &mut Scheduler,
        details: &mut Details,
    ) -> Result<End> {
        let Details { output, transcript, refusal, is_traced, .. } = details;
        let mut end_of = |interruption| match interruption {
            Interruption::Ended(end) => Ok(end),
            Interruption::Refused(why) => {
                *refusal = Some(why);
                Ok(End::Uncontrolled)
            }
            Interruption::Failed(error) => Err(error),
        };
        let context = Context { sandbox, output, seed, date: self.date, is_traced: *is_traced };
        let mut running = match self.launcher.launch(context) {
            Ok(running) => running,
            Err(interruption) => return end_of(interruption),
        };
        let stopped = drive(&mut [&mut *running], scheduler)
            .and_then(|()| running.stop(scheduler.has_found_hang()));
        let end = stopped.map_or_else(end_of, |()| Ok(End::Stopped))?;
        *transcript = running.finish(end)?;
        Ok(end)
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

impl Executor for Job<'_> {
    type Details = Details;

    fn execute(&mut self, mut plan: Plan) -> Result<Execution<Details>> {
        loop {
            self.folders.iter().try_for_each(Folders::prepare_for_program)?;
            let instance = self.sandbox.begin(Duration::from_secs(self.date), plan.deadline)?;
            let (mut execution, result);
            (execution, result, plan) = self.attempt(&instance, plan);
            let mut observed = self.sandbox.finish(instance)?;
            if observed.is_out_of_time || !self.sandbox.adapt(&mut observed)? {
                self.was_ready |= execution.record.is_ready;
                self.judge(&mut execution, result, &observed)?;
                self.exploration.surroundings().add(&observed, execution.details.checked.as_ref());
                return Ok(execution);
            }
        }
    }

    /// The executions of one schedule share their date, as a program's steps may depend on it.
    fn begin_schedule(&mut self) {
        self.date = date();
    }
}

/// A whole second, so that a program rounds it alike in every run, and not before any file's time.
fn date() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() + 1
}
