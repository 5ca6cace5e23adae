//! Turns a failure into one that can be reported: repeated, short and traced.

use std::time::{Duration, Instant};

use curfew_report::suite::Result;

use crate::failure::Failure;
use crate::job::{Job, Judged};
use crate::plan::{Plan, SignalPoint, Stop};
use crate::token::{Action, Token};

const TIME_TO_SHRINK: Duration = Duration::from_secs(15);
const TRIES: u32 = 3;
const EARLIER_VISITS: usize = 4;

/// The shortest execution found that fails as `found` does, with its story. A violation that does
/// not come again is no verdict. One that there is no time to run again stays as it was found.
pub(crate) fn explain(job: &mut Job, found: Judged, deadline: Option<Instant>) -> Result<Judged> {
    let left = deadline.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()));
    let Some(failure) = found.failure.clone().filter(Failure::is_violation) else {
        return if found.took < left { with_story(job, found, deadline) } else { Ok(found) };
    };
    if found.took > left {
        return Ok(found);
    }
    job.settings.progress.say("shrinking a failure");
    // The story matters more than a short token, and tracing is slower than searching.
    let for_shrinking = left.saturating_sub(found.took * TRIES).min(TIME_TO_SHRINK).min(left / 2);
    let shrunk = if for_shrinking > found.took {
        shrink(job, found.clone(), Instant::now() + for_shrinking)?
    } else {
        found.clone()
    };
    for candidate in [&shrunk, &found] {
        for _ in 0..TRIES {
            let again = trace(job, &candidate.record.token, deadline)?;
            if again.record.stop == Some(Stop::Abandoned) {
                return Ok(shrunk.clone());
            }
            if again.fails_like(&found) && again.record.fits {
                return Ok(again);
            }
        }
    }
    let why = format!(
        "The program does not repeat itself: an execution failed ({}), but not when it was run again",
        failure.label()
    );
    Ok(Judged { failure: Some(Failure::NoVerdict(why)), ..found })
}

pub(crate) fn trace(job: &mut Job, token: &Token, deadline: Option<Instant>) -> Result<Judged> {
    job.run(Plan { is_traced: true, deadline, ..Plan::repeating(token.clone()) })
}

/// Where each thread stands tells the user why a program went idle, or which line made a call.
fn with_story(job: &mut Job, mut found: Judged, deadline: Option<Instant>) -> Result<Judged> {
    let has_run_enough = matches!(found.failure, Some(Failure::Denied(_)));
    if found.record.stop != Some(Stop::Abandoned) && !has_run_enough {
        let again = trace(job, &found.record.token, deadline)?;
        if again.fails_like(&found) {
            found.execution.story = again.execution.story;
        }
    }
    Ok(found)
}

/// The token with its signal at the first few visits to the same site, as in a loop's first rounds.
fn with_earlier_signal(job: &mut Job, token: &Token, deadline: Instant) -> Result<Vec<Token>> {
    let Some(signal) = token.turns.iter().position(|turn| turn.action == Action::Signal) else {
        return Ok(Vec::new());
    };
    let points = job
        .run(Plan {
            lists_points: true,
            deadline: Some(deadline),
            ..Plan::following(token.clone())
        })?
        .record
        .points;
    let Some((now, before)) = points.split_last() else { return Ok(Vec::new()) };
    let visits =
        before.iter().filter(|point| (point.site, point.at.thread) == (now.site, now.at.thread));
    let moved = |visit: &SignalPoint| {
        let mut later = token.turns[signal..].to_vec();
        for turn in later.iter_mut().filter(|turn| turn.at.thread == now.at.thread) {
            turn.at.steps = turn.at.steps.saturating_sub(now.at.steps - visit.at.steps);
        }
        let earlier = token.turns.iter().copied().take(visit.turns_before);
        Token { seed: token.seed, turns: earlier.chain(later).collect() }
    };
    Ok(visits.take(EARLIER_VISITS).map(moved).collect())
}

/// Drops ever shorter stretches of turns, for as long as the failure stays.
fn shrink(job: &mut Job, mut best: Judged, deadline: Instant) -> Result<Judged> {
    let size = |judged: &Judged| {
        let Token { turns, seed } = &judged.record.token;
        (turns.len(), *seed != 0, judged.record.steps)
    };
    let earlier = with_earlier_signal(job, &best.record.token, deadline)?;
    let mut improve = |best: &mut Judged, token: Token| -> Result<bool> {
        let tried = job.run(Plan { deadline: Some(deadline), ..Plan::following(token) })?;
        let is_better = tried.fails_like(best) && size(&tried) < size(best);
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
        let mut length = best.record.token.turns.len();
        while length > 0 {
            // From the end, since dropping a turn leaves those before it as they were.
            let mut end = best.record.token.turns.len();
            while end > 0 && Instant::now() < deadline {
                let start = end.saturating_sub(length);
                let mut token = best.record.token.clone();
                token.turns.drain(start..end);
                has_improved |= improve(&mut best, token)?;
                end = start.min(best.record.token.turns.len());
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
