//! What all the jobs of one level share.

use std::ffi::OsString;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use curfew_report::suite::{Result, Section};
use curfew_search::{Budget, Tally};

use crate::check;
use crate::inputs::Inputs;
use crate::sandbox::Choice;
use crate::settings::{Level, Settings};
use crate::surroundings::Surroundings;

pub(crate) struct Exploration<'a> {
    pub level: Level,
    /// The program's.
    pub name: String,
    pub settings: &'a Settings,
    pub inputs: Inputs,
    pub sandbox: Choice,
    pub tally: Tally<'a>,
    surroundings: Mutex<Surroundings>,
}

/// What a level adds to the report.
#[derive(Default)]
pub(crate) struct Remarks {
    pub not_covered: Vec<(&'static str, String)>,
    pub sections: Vec<Section>,
}

impl<'a> Exploration<'a> {
    pub fn new(
        level: Level,
        name: String,
        arguments: &[OsString],
        settings: &'a Settings,
    ) -> Result<Self> {
        settings.check.as_deref().map(check::refuse_if_empty).transpose()?;
        let (inputs, sandbox) = (Inputs::find(settings, arguments)?, Choice::make(settings)?);
        let mut budget = Budget::new(settings.time, settings.runs);
        (budget.shard, budget.is_shared) = (settings.shard, settings.is_budget_shared);
        let tally = Tally::new(&settings.rules, budget, settings.progress.clone());
        Ok(Self { level, name, settings, inputs, sandbox, tally, surroundings: Mutex::default() })
    }

    pub fn surroundings(&self) -> MutexGuard<'_, Surroundings> {
        self.surroundings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn do_clients_miss(&self) -> bool {
        let around = self.surroundings();
        !self.settings.clients.is_empty()
            && !self.settings.allows_idle
            && (around.is_idle_server() || around.missed_address().is_some())
    }

    /// Runs each job on a thread of its own, and gives what one of them has found.
    pub fn in_jobs<T: Send>(
        &self,
        job: impl Fn(usize) -> Result<Option<T>> + Sync,
    ) -> Result<Option<T>> {
        let work = |number| job(number).inspect_err(|_| _ = self.tally.end());
        let found: Vec<_> = thread::scope(|scope| {
            let (work, jobs) = (&work, 0..self.sandbox.jobs);
            let threads: Vec<_> = jobs.map(|number| scope.spawn(move || work(number))).collect();
            threads.into_iter().map(join).collect()
        });
        Ok(found.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().next())
    }
}

pub(crate) fn join<T>(thread: thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
