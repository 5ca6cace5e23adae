//! A `java` command as a program that can be explored.

use std::ffi::OsString;
use std::time::Duration;

use curfew_explore::{Context, Flow, Launcher, Program, Running, Workplace};
use curfew_report::suite::{Result, Section};

use crate::runner::JavaRunner;
use crate::scope::Scope;
use crate::setup::{Java, STEP_TIME};
use crate::virtual_threads;

impl Program for Java {
    fn name(&self) -> String {
        self.command.name.clone()
    }

    fn step_time(&self) -> Duration {
        STEP_TIME
    }

    fn arguments(&self) -> Vec<OsString> {
        self.command.possible_paths()
    }

    fn launcher(&self, workplace: &Workplace) -> Result<Box<dyn Launcher + '_>> {
        Ok(Box::new(JavaLauncher(self, workplace.clone())))
    }

    fn reports_facts(&self) -> bool {
        true
    }

    fn not_covered(&self) -> Vec<(&'static str, String)> {
        [self.processors.row(), virtual_threads::row(self), self.mapped_files.row()]
            .into_iter()
            .flatten()
            .collect()
    }

    fn sections(&self) -> Vec<Section> {
        self.scope.get().map(Scope::section).into_iter().collect()
    }
}

struct JavaLauncher<'a>(&'a Java, Workplace);

impl Launcher for JavaLauncher<'_> {
    fn launch<'a>(&'a self, context: Context<'a>) -> Flow<Box<dyn Running + 'a>> {
        Ok(Box::new(JavaRunner::start(self.0, &self.1, context)?))
    }
}
