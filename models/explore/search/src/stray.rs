//! An execution *strays* if the same decisions lead it to other steps than an earlier one.
//!
//! A busy machine can disturb one, which is then run again. A program whose executions stray often
//! *varies*. Counting steps finds no point of it again, so the search goes by sites and their visits.
//!
//! The two executions that differed show only in which turn they did. A few more go through that turn
//! step by step, to find the line. Tracing every execution was rejected, as it is several times slower.

use std::time::{Duration, Instant};

use curfew_report::suite::Result;

use crate::executor::{Execution, Executor};
use crate::path::MAX_MARKS;
use crate::plan::{Plan, Record};
use crate::tally::Tally;

/// A busy machine can disturb one execution, but not so many in a row.
pub(crate) const TRIES: u32 = 3;
/// Besides so many, one execution in a hundred may stray.
const FEW_STRAYS: u64 = 2;
/// If a program goes either of two ways, so many probes show both seven times of eight.
const MIN_PROBES: usize = 4;
/// A way that is seldom taken needs more, which a quick program gets.
const MAX_PROBES: usize = 32;
const TIME_TO_PROBE: Duration = Duration::from_secs(1);

/// Counts an execution that has strayed from `earlier`, which `took` so long, and [`locate`]s that.
pub(crate) fn count<X: Executor>(
    executor: &mut X,
    tally: &Tally,
    [earlier, strayed]: [&Record; 2],
    took: Duration,
) -> Result<Option<Execution<X::Details>>> {
    let mut coverage = tally.coverage();
    coverage.strays += 1;
    coverage.varies |= coverage.strays > FEW_STRAYS + coverage.executions / 100;
    drop(coverage);
    locate(executor, tally, [earlier, strayed], took)
}

/// Finds the thread and the line at which two executions part, unless the search has such a place.
/// Gives an execution that had a violation on the way, if any had.
pub(crate) fn locate<X: Executor>(
    executor: &mut X,
    tally: &Tally,
    [earlier, strayed]: [&Record; 2],
    took: Duration,
) -> Result<Option<Execution<X::Details>>> {
    if tally.coverage().difference.is_some() {
        return Ok(None);
    }
    // With the same turns, it is the last step that has ended them differently.
    let turn = earlier.path.parts_from(&strayed.path).unwrap_or(earlier.path.len());
    if turn >= MAX_MARKS {
        return Ok(None);
    }
    let (deadline, mut probes) = (tally.budget.deadline_to_explain(took), Vec::new());
    let (started, mut difference, mut failed) = (Instant::now(), None, None);
    let limit = || if started.elapsed() < TIME_TO_PROBE { MAX_PROBES } else { MIN_PROBES };
    while difference.is_none() && probes.len() < limit() {
        let plan = Plan::repeating(earlier.token.clone());
        let plan = Plan { probed_turn: Some(turn), is_traced: true, deadline, ..plan };
        let probe = executor.execute(plan)?;
        probes.push(probe.record.path.clone());
        failed = failed.or(probe.violation().map(|_| probe));
        if let [first, .., last] = &probes[..] {
            // A probe that the time has cut short has not gone another way.
            let parts = first.parts_from(last).filter(|&mark| mark < first.len().min(last.len()));
            difference = parts.and_then(|mark| first.difference(last, mark, &probes));
        }
    }
    let difference = difference.or_else(|| earlier.path.difference(&strayed.path, turn, &probes));
    let known = &mut tally.coverage().difference;
    *known = known.take().or(difference);
    Ok(failed)
}
