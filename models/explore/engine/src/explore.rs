//! A whole exploration: the jobs, and what comes of them.

use std::thread;

use curfew_report::suite::{Result, Suite};

use crate::exploration::Exploration;
use crate::failure::Failure;
use crate::job::{Job, Judged};
use crate::plan::Stop;
use crate::program::Program;
use crate::search::{Halt, Search};
use crate::settings::Settings;
use crate::tally::Tally;
use crate::token::Token;
use crate::{report, shrink};

/// Searches for an execution of `program` that fails, or replays one.
pub fn explore(program: &dyn Program, settings: &Settings) -> Result<Suite> {
    let exploration = Exploration::new(program, settings)?;
    let tally = Tally::new(settings);
    let work = |number| {
        let found = Job::open(&exploration, number).and_then(|mut job| match &settings.replay {
            Some(token) => replay(&mut job, token, &tally).map(Some),
            None => search(&exploration, &mut job, &tally, number),
        });
        found.inspect_err(|_| _ = tally.end())
    };
    let found: Vec<_> = thread::scope(|scope| {
        let (work, jobs) = (&work, 0..exploration.sandbox.jobs);
        let threads: Vec<_> = jobs.map(|number| scope.spawn(move || work(number))).collect();
        let joined = threads.into_iter().map(|thread| thread.join());
        joined.map(|found| found.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    });
    let found = found.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().next();
    Ok(report::suite(&exploration, &tally, found))
}

fn search(
    exploration: &Exploration,
    job: &mut Job,
    tally: &Tally,
    number: usize,
) -> Result<Option<Judged>> {
    match Search::new(job, tally, number).run() {
        Halt::Found(found) if tally.end() => {
            let first_report = || report::suite(exploration, tally, Some((*found).clone()));
            exploration.settings.first_report.get_or_init(first_report);
            let deadline = tally.budget.deadline_to_explain(found.took);
            shrink::explain(job, *found, deadline).map(Some)
        }
        Halt::Found(_) | Halt::Over => Ok(None),
        Halt::Error(error) => Err(error),
    }
}

fn replay(job: &mut Job, token: &Token, tally: &Tally) -> Result<Judged> {
    let mut judged = shrink::trace(job, token, tally.deadline())?;
    let why = match &judged.record {
        _ if judged.failure.is_some() => None,
        record if record.stop == Some(Stop::Abandoned) => {
            Some("The time ran out before the execution had ended")
        }
        record if !record.fits => {
            Some("The token does not fit: the program or its options have changed, so search again")
        }
        _ => None,
    };
    judged.failure = judged.failure.or(why.map(|why| Failure::NoVerdict(why.into())));
    tally.count(&judged);
    Ok(judged)
}
