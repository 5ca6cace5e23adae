//! A failure that its exact token does not repeat: finds the token under which it comes most often, and
//! counts how often that is.

use std::time::Instant;

use curfew_report::suite::Result;

use crate::executor::{Execution, Executor};
use crate::failure::Doubt;
use crate::plan::{Plan, Stop};
use crate::stray::TRIES;
use crate::sweep::Repeats;
use crate::tally::Tally;
use crate::token::Token;

/// How often each token is tried, before a failure is said not to come again.
const MAX_ROUNDS: u32 = 20;

/// Runs one failure again under several tokens.
struct Trials<'a, X: Executor> {
    executor: &'a mut X,
    found: &'a Execution<X::Details>,
    deadline: Option<Instant>,
    /// The first execution of each token that has failed in the same way, with its trace.
    traced: Vec<(Token, Execution<X::Details>)>,
}

/// `found` once more, with its trace and an inexact token. One that never comes again is no verdict.
pub(crate) fn explain<X: Executor>(
    executor: &mut X,
    found: &Execution<X::Details>,
    tally: &Tally,
) -> Result<Execution<X::Details>> {
    tally.progress.say("running a failure again");
    let deadline = tally.budget.deadline_to_count(found.took);
    let mut trials = Trials { executor, found, deadline, traced: Vec::new() };
    let tokens = found.record.inexact_tokens();
    let (best, first) = trials.choose(&tokens)?;
    // The trials that chose the token would flatter it, so they count only if there is no time for more.
    let (started, mut repeats) = (Instant::now(), Repeats::default());
    while first.failed > 0 && repeats.wants_more(started) && trials.add(best, &mut repeats)? {}
    if repeats.failed == 0 || repeats.runs < TRIES {
        repeats =
            Repeats { failed: repeats.failed + first.failed, runs: repeats.runs + first.runs };
    }
    let traced = trials.traced.into_iter().find(|(token, _)| token == best);
    let mut execution = match (traced, found.violation()) {
        (Some((_, traced)), _) => traced,
        (None, Some(violation)) if repeats.runs > 0 => {
            found.clone().doubted(Doubt::NotConfirmed(violation))
        }
        (None, _) => found.clone(),
    };
    (execution.record.token, execution.record.repeats) = (best.clone(), repeats);
    Ok(execution)
}

impl<X: Executor> Trials<'_, X> {
    /// The first token that fails several times in a row, or else the one that fails most.
    fn choose<'t>(&mut self, tokens: &'t [Token]) -> Result<(&'t Token, Repeats)> {
        let mut counts = vec![Repeats::default(); tokens.len()];
        'rounds: for round in 1..=MAX_ROUNDS {
            for (token, count) in tokens.iter().zip(&mut counts) {
                loop {
                    if !self.add(token, count)? {
                        break 'rounds;
                    } else if count.failed < count.runs {
                        break;
                    } else if count.runs == TRIES {
                        return Ok((token, *count));
                    }
                }
            }
            if round >= TRIES && counts.iter().any(|count| count.failed > 0) {
                break;
            }
        }
        let best = tokens.iter().zip(counts).rev().max_by_key(|(_, count)| count.failed);
        Ok(best.expect("every execution has an inexact token"))
    }

    /// Counts one more execution, and says whether there was time for it.
    fn add(&mut self, token: &Token, count: &mut Repeats) -> Result<bool> {
        if self.deadline.is_some_and(|end| Instant::now() + self.found.took > end) {
            return Ok(false);
        }
        let is_traced = self.traced.iter().all(|(other, _)| other != token);
        let plan = Plan { is_traced, deadline: self.deadline, ..Plan::repeating(token.clone()) };
        let again = self.executor.execute(plan)?;
        if again.record.stop == Some(Stop::Abandoned) {
            return Ok(false);
        }
        count.runs += 1;
        if again.failure == self.found.failure {
            count.failed += 1;
            self.traced.extend(is_traced.then(|| (token.clone(), again)));
        }
        Ok(true)
    }
}

/// Runs an inexact token until it fails, or as often as a failure is counted. Without a failure, it gives
/// an execution that came to the token's point, if any did.
pub(crate) fn replay<X: Executor>(
    executor: &mut X,
    token: &Token,
    tally: &Tally,
) -> Result<Execution<X::Details>> {
    let (started, mut repeats, mut kept) = (Instant::now(), Repeats::default(), None);
    let mut last = loop {
        let plan = Plan::repeating(token.clone());
        let next =
            executor.execute(Plan { is_traced: true, deadline: tally.deadline(), ..plan })?;
        let is_final = next.failure.is_some() || next.record.stop.is_some();
        repeats.runs += 1;
        let (better, worse) = match kept.take() {
            Some(earlier) if !is_final && !next.record.fits => (earlier, Some(next)),
            earlier => (next, earlier),
        };
        worse.iter().for_each(|execution| tally.count(execution));
        if is_final || !repeats.wants_more(started) {
            break better;
        }
        kept = Some(better);
    };
    last.record.token = token.clone();
    Ok(last)
}
