//! Runs one plan after another, and judges each execution.

use std::time::Duration;

use curfew_report::suite::Result;

use crate::check;
use crate::director::Director;
use crate::failure::Failure;
use crate::folder::{Copies, Folders};
use crate::plan::{Plan, Record};
use crate::program::{End, Execution, Program, Runner};
use crate::settings::Settings;

/// An execution, with what the director did and the verdict.
#[derive(Clone, Debug)]
pub(crate) struct Judged {
    pub execution: Execution,
    pub record: Record,
    pub failure: Option<Failure>,
}

impl Judged {
    pub fn fails_like(&self, other: &Self) -> bool {
        self.failure.as_ref().zip(other.failure.as_ref()).is_some_and(|(a, b)| a.is_like(b))
    }
}

pub(crate) struct Job<'a> {
    pub settings: &'a Settings,
    runner: Box<dyn Runner + 'a>,
    folders: Folders<'a>,
    step_time: Duration,
    was_armed: bool,
}

impl<'a> Job<'a> {
    pub fn open(
        program: &'a dyn Program,
        settings: &'a Settings,
        copies: &'a Copies,
        number: usize,
    ) -> Result<Self> {
        let folders = Folders::new(settings, copies, number)?;
        let runner = program.runner(&folders.workplace)?;
        // A token is made only after an execution that was armed, or else it reports that none was.
        let was_armed = settings.replay.as_ref().is_some_and(|token| !token.turns.is_empty());
        Ok(Self { settings, runner, folders, step_time: program.step_time(), was_armed })
    }

    pub fn run(&mut self, plan: Plan) -> Result<Judged> {
        self.folders.prepare_for_program()?;
        let mut director = Director::new(self.settings, self.step_time, plan);
        let execution = self.runner.run(&mut director)?;
        let record = director.into_record();
        self.was_armed |= record.is_armed;
        let mut failure = Failure::of(&execution, &record, self.settings, self.was_armed);
        let has_ended = matches!(execution.end, End::Exit(_) | End::Killed(_));
        if let (Some(command), None, true) = (&self.settings.check, &failure, has_ended) {
            self.folders.prepare_for_check()?;
            failure = check::run(command, &self.folders.workplace, &execution)?.map(Failure::Check);
        }
        Ok(Judged { execution, record, failure })
    }
}
