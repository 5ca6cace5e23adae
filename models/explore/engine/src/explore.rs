//! A whole exploration: the jobs, and what comes of them.

use std::thread;

use curfew_report::suite::{Result, Suite};
use curfew_search::{Budget, Execution, Tally};

use crate::exploration::Exploration;
use crate::job::{Details, Job};
use crate::program::Program;
use crate::report;
use crate::settings::Settings;

/// Searches for an execution of `program` that fails, or replays one.
pub fn explore(program: &dyn Program, settings: &Settings) -> Result<Suite> {
    let exploration = Exploration::new(program, settings)?;
    let budget = Budget::new(settings.time, settings.runs);
    let tally = Tally::new(&settings.rules, budget, settings.progress.clone());
    let work = |number| run_job(&exploration, &tally, number).inspect_err(|_| _ = tally.end());
    let found: Vec<_> = thread::scope(|scope| {
        let (work, jobs) = (&work, 0..exploration.sandbox.jobs);
        let threads: Vec<_> = jobs.map(|number| scope.spawn(move || work(number))).collect();
        let joined = threads.into_iter().map(|thread| thread.join());
        joined.map(|found| found.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    });
    let found = found.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().next();
    Ok(report::suite(&exploration, &tally, found.as_ref()))
}

fn run_job(
    exploration: &Exploration,
    tally: &Tally,
    number: usize,
) -> Result<Option<Execution<Details>>> {
    let (settings, mut job) = (exploration.settings, Job::open(exploration, number)?);
    if let Some(token) = &settings.replay {
        return curfew_search::replay(&mut job, token, tally).map(Some);
    }
    let Some(found) = curfew_search::search(&mut job, tally, settings.seed, number)? else {
        return Ok(None);
    };
    settings.first_report.get_or_init(|| report::suite(exploration, tally, Some(&found)));
    // The sandbox has named the cause, and running into it once more would tell nothing.
    if found.details.limit.is_some() {
        return Ok(Some(found));
    }
    curfew_search::explain(&mut job, found, tally).map(Some)
}
