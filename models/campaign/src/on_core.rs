//! The core as a campaign's subject: sampled under PCT and, where small, searched exhaustively.

use std::collections::HashSet;

use curfew_check::{Config, Core, Execution, Fault, Method};
use curfew_explain::Explainer;
use curfew_report::suite::{Error, Result};
use curfew_report::{Report, Source, Strength};
use curfew_spec::{Dialect, Judgement, Outcome, Spec, Trace};

use crate::coverage::Reached;
use crate::plan::mix;
use crate::subject::{Examined, Failure, Replay, Runs, Subject, Symptom, Tally, limits};

/// Up to this size, a scenario's outcomes are compared with the spec's.
const COMPARED_BLOCKS: usize = 4;
const COMPARED_OPERATIONS: usize = 10;
/// Executions after which that comparison is given up.
const COMPARING_RUNS: u64 = 500;
/// Executions that are held at once, and that are made before the campaign looks at the time.
const BATCH: u64 = 1000;
/// Shrinking tries harder than the campaign, since a candidate that is missed is missed for good.
const SHRINKING: Effort = Effort { samples: 300, comparing_runs: 5_000 };

pub struct OnCore;

impl OnCore {
    pub const NAME: &str = "the core";
    pub const RUNS: u32 = 100;
}

pub enum Clue {
    Execution(Execution),
    Missing(Outcome),
    /// Why a run could not be finished, such as a livelock.
    Unfinished(String),
}

#[derive(Clone, Copy)]
struct Effort {
    samples: u64,
    comparing_runs: u64,
}

impl Subject for OnCore {
    type Clue = Clue;

    const REPEATS: bool = true;

    fn examine(
        &self,
        spec: &Spec,
        seed: u64,
        runs: Runs,
        stop: &dyn Fn() -> bool,
    ) -> Result<Examined<Clue>> {
        // The core has no gates, and a small scenario gets an exhaustive search anyway.
        let runs = if let Runs::Exactly(runs) = runs { runs } else { Self::RUNS };
        let mut hunt = Hunt::new(spec, None);
        let failure =
            hunt.run(seed, Effort { samples: runs.into(), comparing_runs: COMPARING_RUNS }, stop)?;
        Ok(Examined {
            tally: hunt.tally,
            reached: hunt.reached.points(),
            guidance: None,
            failure,
            uncontrolled: Vec::new(),
            is_stuck: false,
        })
    }

    fn retry(
        &self,
        spec: &Spec,
        like: &Failure<Clue>,
        stop: &dyn Fn() -> bool,
    ) -> Result<Option<Failure<Clue>>> {
        Hunt::new(spec, Some(like.symptom)).run(0, SHRINKING, stop)
    }

    fn simplify_schedule(&self, spec: &Spec, failure: Failure<Clue>) -> Failure<Clue> {
        let Clue::Execution(execution) = &failure.clue else { return failure };
        let mut hunt = Hunt::new(spec, Some(failure.symptom));
        let simplest = hunt.core.fewest_switches(execution.clone());
        // That keeps only the outcome, and it may be the order of the lines that is wrong.
        hunt.check(simplest).or_else(|| hunt.without_preemptions(execution)).unwrap_or(failure)
    }

    fn explain(&self, spec: &Spec, file: &str, failure: &Failure<Clue>) -> Report {
        let allowed = spec.outcomes(&limits());
        let explainer = Explainer::new(spec, limits()).named(file).allowing(&allowed.set);
        match &failure.clue {
            Clue::Execution(execution) => {
                let method = "a schedule of the core, which replays exactly";
                execution.report(&explainer).with_strength(Strength::sampled(1), method)
            }
            Clue::Missing(outcome) => {
                explainer.missing(outcome).with_strength(Strength::Exhaustive, "the core")
            }
            Clue::Unfinished(why) => {
                let report = Report::new(format!("the core did not finish a run: {why}"));
                report.with_source(Source::new(file, spec.scenario().source()))
            }
        }
    }

    fn replay(&self, dialect: Dialect, failure: &Failure<Clue>) -> Replay {
        let Clue::Execution(execution) = &failure.clue else {
            return Replay { command: "check".into(), arguments: Vec::new() };
        };
        let mut arguments = vec![execution.token.to_string()];
        if dialect != Dialect::Curfew {
            arguments.extend(["--dialect".into(), dialect.to_string()]);
        }
        Replay { command: "replay".into(), arguments }
    }
}

/// The search of one scenario for a failure, or for one with the `wanted` symptom.
struct Hunt<'a> {
    spec: &'a Spec,
    core: Core,
    wanted: Option<Symptom>,
    allowed: HashSet<Trace>,
    tally: Tally,
    reached: Reached,
}

impl<'a> Hunt<'a> {
    fn new(spec: &'a Spec, wanted: Option<Symptom>) -> Self {
        let core = Core::new(spec.scenario());
        Self {
            spec,
            core,
            wanted,
            allowed: HashSet::new(),
            tally: Tally::default(),
            reached: Reached::default(),
        }
    }

    fn run(
        &mut self,
        seed: u64,
        effort: Effort,
        stop: &dyn Fn() -> bool,
    ) -> Result<Option<Failure<Clue>>> {
        for done in (0..effort.samples).step_by(BATCH as usize) {
            if stop() {
                return Err(Error::new("the case was stopped"));
            }
            let seed = if done == 0 { seed } else { mix((seed, done)) };
            let executions = match self.core.sample(seed, BATCH.min(effort.samples - done)) {
                Ok(executions) => executions,
                Err(why) => return Ok(self.failure(Symptom::Fault, None, Clue::Unfinished(why))),
            };
            if let Some(failure) = executions.into_iter().find_map(|run| self.check(run)) {
                return Ok(Some(failure));
            }
        }
        let scenario = self.spec.scenario();
        // Only its own dialect promises that the core has every outcome.
        let comparable = self.spec.dialect() == Dialect::Curfew
            && scenario.blocks().len() <= COMPARED_BLOCKS
            && scenario.ops().count() <= COMPARED_OPERATIONS;
        Ok(if comparable { self.compare(effort.comparing_runs) } else { None })
    }

    /// Holds one execution against the invariants and the judge, and counts it.
    fn check(&mut self, execution: Execution) -> Option<Failure<Clue>> {
        let symptom = match &execution.fault {
            Some(Fault::Breach(breach)) => Some(Symptom::Breaks(breach.rule)),
            Some(Fault::Panic(_)) => Some(Symptom::Fault),
            None if self.allowed.contains(&execution.trace) => None,
            None => match self.spec.judge(&execution.trace, &limits()) {
                Judgement::Allowed => {
                    self.allowed.insert(execution.trace.clone());
                    None
                }
                Judgement::Refused(refusal) => Some(Symptom::of(&refusal)),
                Judgement::Inconclusive(_) => {
                    self.tally.unjudged += 1;
                    return None;
                }
            },
        };
        self.tally.runs += 1;
        let Some(symptom) = symptom else {
            self.reached.observe(self.spec.scenario(), &execution.events);
            return None;
        };
        self.failure(symptom, Some(execution.trace.clone()), Clue::Execution(execution))
    }

    fn failure(&self, symptom: Symptom, trace: Option<Trace>, clue: Clue) -> Option<Failure<Clue>> {
        let is_wanted = self.wanted.is_none_or(|wanted| wanted == symptom);
        is_wanted.then_some(Failure { symptom, trace, clue })
    }

    fn compare(&mut self, max_runs: u64) -> Option<Failure<Clue>> {
        let found =
            self.core.explore(Method::Exhaustive, &Config { max_runs, ..Config::default() });
        let allowed = self.spec.outcomes(&limits());
        let complete = found.strength.is_exhaustive() && allowed.is_complete();
        let missing = allowed
            .set
            .into_iter()
            .find(|outcome| complete && !found.outcomes.contains_key(outcome));
        // The tally's runs are the sampled ones alone.
        let sampled = self.tally;
        let failure = found
            .faulty
            .into_iter()
            .chain(found.outcomes.into_values())
            .find_map(|run| self.check(run));
        self.tally = Tally {
            compared: complete.into(),
            compared_in_part: (!complete).into(),
            comparing_runs: found.runs,
            ..sampled
        };
        failure.or_else(|| {
            let outcome = missing?;
            let (lines, left) = (outcome.lines().to_vec(), outcome.left().to_vec());
            let trace = Trace { lines, left, end: outcome.end() };
            self.failure(Symptom::MissingOutcome, Some(trace), Clue::Missing(outcome))
        })
    }

    /// Takes out, from last to first, each choice of another thread that the failure can spare.
    fn without_preemptions(&mut self, execution: &Execution) -> Option<Failure<Clue>> {
        let (mut choices, mut best) = (execution.token.choices().to_vec(), None);
        for at in (0..choices.len()).rev() {
            let choice = std::mem::take(&mut choices[at]);
            match self.core.run_choices(&choices).ok().and_then(|run| self.check(run)) {
                Some(failure) => best = Some(failure),
                None => choices[at] = choice,
            }
        }
        best
    }
}
