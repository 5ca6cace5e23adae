//! Makes the survey that [`targets`](crate::targets) needs, and tries those within the budget.

use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::allowance::EFFORT_TO_START;
use crate::executor::Executor;
use crate::plan::{FarLimit, Plan, Record};
use crate::runs::{Halt, Runs, Searched};
use crate::strategy::Strategy;
use crate::targets::Targets;
use crate::token::{Hold, Token};

/// A survey lets a timer of five minutes run out.
const SURVEY_TIME: Duration = Duration::from_secs(310);
/// It may cost so many times as much as the first schedule, its start included.
const SURVEY_EFFORT: u64 = 8;
const MAX_REAL_TIME: Duration = Duration::from_secs(120);
/// So many targets come before the floor, and one more for each so many of its sites.
const FIRST_TARGETS: u64 = 12;
const SITES_FOR_A_TARGET: u64 = 10;
/// So many more come after each schedule.
pub(crate) const LATER_TARGETS: u64 = 4;

/// Surveys the program whose first schedule this is, tries the best targets, and gives the rest.
pub(crate) fn begin<X: Executor>(
    runs: &mut Runs<X>,
    schedule: &Record,
    random: &mut Rng,
) -> Searched<Targets, X> {
    if !runs.executor.reports_facts() || !runs.tally.can_spare_run() {
        return Ok(Targets::default());
    }
    let floor = schedule.points.iter().map(|point| point.site).collect();
    let mut targets = Targets::of(&survey(runs, schedule)?, &floor, random);
    targets.queue.retain(|target| runs.tally.budget.shard.owns(target.site().0));
    go_on(runs, &mut targets, FIRST_TARGETS + floor.len() as u64 / SITES_FOR_A_TARGET)?;
    Ok(targets)
}

/// Tries up to `count` more.
pub(crate) fn go_on<X: Executor>(
    runs: &mut Runs<X>,
    targets: &mut Targets,
    count: u64,
) -> Searched<(), X> {
    for _ in 0..count {
        let Some(target) = targets.queue.pop_if(|_| runs.tally.can_spare_run()) else { break };
        let has_hit = runs.far(target.plan())?.record.fits;
        let mut coverage = runs.tally.coverage();
        coverage.points += 1;
        coverage.points_tried += u64::from(has_hit);
    }
    Ok(())
}

fn survey<X: Executor>(runs: &mut Runs<X>, schedule: &Record) -> Searched<Record, X> {
    let now = Instant::now();
    let left = runs.tally.deadline().map(|end| end.saturating_duration_since(now) / 3);
    let limit = FarLimit {
        effort: SURVEY_EFFORT * (EFFORT_TO_START + schedule.effort),
        time: SURVEY_TIME,
        until: now + left.unwrap_or(MAX_REAL_TIME).min(MAX_REAL_TIME),
    };
    let mut strategy = Strategy::holding(Hold::UntilEnd);
    (strategy.holds_back, strategy.stalls) = (false, false);
    let plan = Plan::following(Token::default());
    match runs.far(Plan {
        strategy: Some(strategy),
        far_limit: Some(limit),
        is_observed: true,
        ..plan
    }) {
        // Asking a JVM for its locks changes its identity hashes, and so the steps that a token counts.
        Err(Halt::Found(found)) if found.violation().is_some() => {
            let deadline = runs.tally.budget.deadline_to_explain(found.took);
            let plan = Plan { deadline, ..Plan::repeating(found.record.token.clone()) };
            let plain = runs.executor.execute(plan).map_err(Halt::Error)?;
            Err(Halt::Found(if plain.failure == found.failure { Box::new(plain) } else { found }))
        }
        other => other.map(|execution| execution.record),
    }
}
