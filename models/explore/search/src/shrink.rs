//! Turns a failure into one that can be reported: repeated, short and traced.

use std::time::{Duration, Instant};

use curfew_report::suite::Result;

use crate::executor::{Execution, Executor};
use crate::failure::Doubt;
use crate::plan::{Listing, Plan, SignalPoint, Stop};
use crate::recur;
use crate::stray::{self, TRIES};
use crate::tally::Tally;
use crate::token::{Decision, Token};

const TIME_TO_SHRINK: Duration = Duration::from_secs(15);
const EARLIER_VISITS: usize = 4;

type Executed<X> = Result<Execution<<X as Executor>::Details>>;

/// The shortest execution found that fails as `found` does, with its trace. A violation that does
/// not come again is no verdict. One that there is no time to run again stays as it was found.
/// Its token is exact only if the program has repeated its steps under it.
pub fn explain<X: Executor>(
    executor: &mut X,
    found: Execution<X::Details>,
    tally: &Tally,
) -> Executed<X> {
    if found.violation().is_some() && tally.coverage().varies {
        return recur::explain(executor, &found, tally);
    }
    let deadline = tally.budget.deadline_to_explain(found.took);
    let left = deadline.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()));
    if found.took > left || found.record.stop == Some(Stop::Abandoned) {
        return Ok(found);
    }
    if found.violation().is_none() {
        // Where each thread stands tells the user why a program went idle, or which line made a call.
        let again = trace(executor, &found.record.token, deadline)?;
        return Ok(if again.failure == found.failure { again } else { found });
    }
    tally.progress.say("shrinking a failure");
    // The trace matters more than a short token, and tracing is slower than searching.
    let for_shrinking = left.saturating_sub(found.took * TRIES).min(TIME_TO_SHRINK).min(left / 2);
    let shrunk = if for_shrinking > found.took {
        shrink(executor, found.clone(), Instant::now() + for_shrinking)?
    } else {
        found.clone()
    };
    // After one execution has strayed, one that does not may be luck.
    let mut confirmations = if tally.coverage().strays == 0 { 1 } else { TRIES };
    loop {
        let again = trace(executor, &shrunk.record.token, deadline)?;
        confirmations -= 1;
        if again.record.stop == Some(Stop::Abandoned) {
            return Ok(shrunk);
        }
        let has_same_steps =
            again.record.fits && again.record.fingerprint == shrunk.record.fingerprint;
        if !has_same_steps || again.failure != found.failure {
            let explained = recur::explain(executor, &found, tally)?;
            // A check can fail by chance in a program whose steps are all the same.
            if !has_same_steps || again.end != shrunk.end {
                stray::count(executor, tally, [&shrunk.record, &again.record], again.took)?;
            }
            return Ok(explained);
        } else if confirmations == 0 {
            return Ok(again);
        }
    }
}

/// Runs the execution of `token`, with its trace.
pub fn replay<X: Executor>(executor: &mut X, token: &Token, tally: &Tally) -> Executed<X> {
    let execution = if token.is_inexact {
        recur::replay(executor, token, tally)?
    } else {
        trace(executor, token, tally.deadline())?
    };
    let execution = match (execution.failure, execution.record.stop) {
        (None, Some(Stop::Abandoned)) => execution.doubted(Doubt::CutShort),
        (None, _) if !execution.record.fits => execution.doubted(Doubt::TokenDoesNotFit),
        _ => execution,
    };
    tally.count(&execution);
    Ok(execution)
}

fn trace<X: Executor>(executor: &mut X, token: &Token, deadline: Option<Instant>) -> Executed<X> {
    executor.execute(Plan { is_traced: true, deadline, ..Plan::repeating(token.clone()) })
}

/// The token with its signal at the first few visits to the same site, as in a loop's first rounds.
/// A late one is moved to ever later rounds, since what fails may need some of them.
fn with_earlier_signal(
    executor: &mut impl Executor,
    token: &Token,
    deadline: Instant,
) -> Result<Vec<Token>> {
    let Some(signal) = token.decisions.iter().position(Decision::is_signal) else {
        return Ok(Vec::new());
    };
    let is_late = token.wait > 0;
    let listing = if is_late { Listing::Sparse { seed: 0 } } else { Listing::All };
    let plan = Plan { listing, deadline: Some(deadline), ..Plan::following(token.clone()) };
    let points = executor.execute(plan)?.record.points;
    let Some((now, before)) = points.split_last() else { return Ok(Vec::new()) };
    let visits =
        before.iter().filter(|point| (point.site, point.at.thread) == (now.site, now.at.thread));
    let moved = |visit: &SignalPoint| {
        let mut later = token.decisions[signal..].to_vec();
        for decision in later.iter_mut().filter(|decision| decision.at.thread == now.at.thread) {
            decision.at.steps = decision.at.steps.saturating_sub(now.at.steps - visit.at.steps);
        }
        let earlier = token.decisions.iter().copied().take(visit.decisions_before);
        Token { wait: visit.wait, decisions: earlier.chain(later).collect(), ..token.clone() }
    };
    Ok(visits.take(if is_late { usize::MAX } else { EARLIER_VISITS }).map(moved).collect())
}

/// Drops ever shorter stretches of decisions, for as long as the failure stays.
fn shrink<X: Executor>(
    executor: &mut X,
    mut best: Execution<X::Details>,
    deadline: Instant,
) -> Executed<X> {
    let size = |execution: &Execution<_>| {
        let Token { decisions, seed, .. } = &execution.record.token;
        (decisions.len(), *seed != 0, execution.record.steps)
    };
    let earlier = with_earlier_signal(executor, &best.record.token, deadline)?;
    let mut improve = |best: &mut Execution<_>, token: Token| -> Result<bool> {
        let tried =
            executor.execute(Plan { deadline: Some(deadline), ..Plan::following(token) })?;
        let is_better = tried.failure == best.failure && size(&tried) < size(best);
        if is_better {
            *best = tried;
        }
        Ok(is_better)
    };
    for token in earlier {
        if Instant::now() > deadline || improve(&mut best, token)? {
            break;
        }
    }
    let mut has_improved = true;
    while has_improved {
        has_improved = false;
        let mut length = best.record.token.decisions.len();
        while length > 0 {
            // From the end, since dropping a decision leaves those before it as they were.
            let mut end = best.record.token.decisions.len();
            while end > 0 && Instant::now() < deadline {
                let start = end.saturating_sub(length);
                let mut token = best.record.token.clone();
                token.decisions.drain(start..end);
                has_improved |= improve(&mut best, token)?;
                end = start.min(best.record.token.decisions.len());
            }
            length /= 2;
        }
    }
    if best.record.token.seed != 0 && Instant::now() < deadline {
        let token = Token { seed: 0, ..best.record.token.clone() };
        improve(&mut best, token)?;
    }
    Ok(best)
}
