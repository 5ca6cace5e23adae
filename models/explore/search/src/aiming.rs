//! Makes the survey that [`targets`](crate::targets) needs, and tries those within the budget.

use std::time::{Duration, Instant};

use fastrand::Rng;
use rustc_hash::FxHashSet;

use crate::allowance::EFFORT_TO_START;
use crate::executor::Executor;
use crate::ids::Site;
use crate::plan::{FarLimit, Plan, Record};
use crate::runs::{Halt, Runs, Searched};
use crate::strategy::Strategy;
use crate::tally::Tally;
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
const LATER_TARGETS: u64 = 4;

/// One job's aiming.
pub(crate) struct Aiming {
    random: Rng,
    /// The sites of the first schedule, and what that has cost.
    floor: FxHashSet<Site>,
    effort: u64,
    /// The survey waits until the budget can spare it.
    targets: Option<Targets>,
}

impl Aiming {
    pub fn new(first_schedule: &Record, random: Rng) -> Self {
        let floor = first_schedule.points.iter().map(|point| point.site).collect();
        Self { random, floor, effort: first_schedule.effort, targets: None }
    }

    /// Whether a site of the floor should come before the others.
    pub fn is_promising(&self, site: Site) -> bool {
        self.targets.as_ref().is_some_and(|targets| targets.promising.contains(&site))
    }

    /// Tries the next targets, after the survey if that is still to be made.
    pub fn go_on<X: Executor>(&mut self, runs: &mut Runs<X>) -> Searched<(), X> {
        if !can_spare_run(runs.tally) {
            return Ok(());
        }
        let (targets, count) = match &mut self.targets {
            Some(targets) => (targets, LATER_TARGETS),
            None => {
                let record = survey(runs, self.effort)?;
                let targets =
                    self.targets.insert(Targets::of(&record, &self.floor, &mut self.random));
                targets.queue.retain(|target| runs.tally.budget.shard.owns(target.site().0));
                (targets, FIRST_TARGETS + self.floor.len() as u64 / SITES_FOR_A_TARGET)
            }
        };
        for _ in 0..count {
            let Some(target) = targets.queue.pop_if(|_| can_spare_run(runs.tally)) else { break };
            let has_hit = runs.far(target.plan())?.record.fits;
            let mut coverage = runs.tally.coverage();
            coverage.points += 1;
            coverage.points_tried += u64::from(has_hit);
        }
        Ok(())
    }
}

fn can_spare_run(tally: &Tally) -> bool {
    tally.budget.is_early() || tally.can_spare_run()
}

fn survey<X: Executor>(runs: &mut Runs<X>, effort_of_schedule: u64) -> Searched<Record, X> {
    let now = Instant::now();
    let left = runs.tally.deadline().map(|end| end.saturating_duration_since(now) / 3);
    let limit = FarLimit {
        effort: SURVEY_EFFORT * (EFFORT_TO_START + effort_of_schedule),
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
