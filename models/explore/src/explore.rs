//! A whole exploration: the jobs, and what comes of them.

use std::thread;

use curfew_report::suite::{Result, Suite};

use crate::failure::Failure;
use crate::folder::Copies;
use crate::job::{Job, Judged};
use crate::program::Program;
use crate::search::{Halt, Search};
use crate::settings::Settings;
use crate::tally::Tally;
use crate::token::Token;
use crate::{report, shrink};

/// Searches for an execution of `program` that fails, or replays one.
pub fn explore(program: &dyn Program, settings: &Settings) -> Result<Suite> {
    let copies = Copies::find(settings, &program.arguments())?;
    let tally = Tally::new(settings);
    let work = |number| {
        let found =
            Job::open(program, settings, &copies, number).and_then(|mut job| {
                match &settings.replay {
                    Some(token) => replay(&mut job, token, &tally).map(Some),
                    None => search(&mut job, &tally, number),
                }
            });
        found.inspect_err(|_| _ = tally.end())
    };
    let jobs = if settings.replay.is_some() { 1 } else { settings.jobs };
    let found: Vec<_> = thread::scope(|scope| {
        let work = &work;
        let threads: Vec<_> = (0..jobs).map(|number| scope.spawn(move || work(number))).collect();
        let joined = threads.into_iter().map(|thread| thread.join());
        joined.map(|found| found.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    });
    let found = found.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().next();
    Ok(report::suite(program, settings, &copies, &tally, found))
}

fn search(job: &mut Job, tally: &Tally, number: usize) -> Result<Option<Judged>> {
    match Search::new(job, tally, number).run() {
        Halt::Found(found) if tally.end() => shrink::explain(job, *found, tally.deadline).map(Some),
        Halt::Found(_) | Halt::Over => Ok(None),
        Halt::Error(error) => Err(error),
    }
}

fn replay(job: &mut Job, token: &Token, tally: &Tally) -> Result<Judged> {
    let mut judged = shrink::trace(job, token)?;
    if judged.failure.is_none() && !judged.record.fits {
        let why =
            "The token does not fit: the program or its options have changed, so search again";
        judged.failure = Some(Failure::NoVerdict(why.into()));
    }
    tally.count(&judged);
    Ok(judged)
}
