//! A JVM or an adapter as a campaign's subject.
//!
//! Real runs differ from day to day, so walks of the spec choose the scenarios to vary. The steps that
//! count for coverage are those of one execution of the spec that explains the trace.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use curfew_explain::Explainer;
use curfew_harness::{Steered, Target, Trial};
use curfew_report::suite::Result;
use curfew_report::{Report, Source, Strength};
use curfew_spec::{Dialect, Judgement, Refusal, Scenario, Spec};

use crate::coverage::{Point, Reached};
use crate::plan::mix;
use crate::subject::{Examined, Failure, Replay, Runs, Subject, Symptom, Tally, limits};

/// Walks of the spec that decide whether a scenario is kept.
const WALKS: u64 = 32;
/// Runs that a simpler scenario gets in which to fail again.
const SHRINKING_RUNS: u32 = 3;
/// The same if the failure took a search of the schedules to find.
const SHRINKING_RUNS_OF_A_RACE: u32 = 8;
/// Runs of a pair. With no gates it gets the fewest, each with other random pauses.
const RUNS_OF_A_PAIR: Range<u32> = 8..96;
/// Runs in a replay command that has no token. A seed does not repeat the system's scheduler.
const REPLAY_RUNS: u32 = 10;

pub struct BlackBox<'a>(pub &'a Target);

pub struct Clue {
    seed: u64,
    /// The refusal and how long the run took, or how the adapter broke the protocol.
    cause: std::result::Result<(Refusal, Duration), String>,
    stderr_note: Option<String>,
    /// The turns of the run, and the normalised scenario that they are of.
    steered: Option<(Steered, Scenario)>,
    /// Whether the scenario's first run passed.
    is_race: bool,
}

impl BlackBox<'_> {
    pub const RUNS: u32 = 2;

    /// Takes up to so many runs of a search whose seeds count up from `first`, while it has any.
    fn sample(
        spec: &Spec,
        first: u64,
        runs: u32,
        mut next: impl FnMut() -> Result<Option<Trial>>,
    ) -> Result<Examined<Clue>> {
        let (mut tally, mut reached, mut failure) = (Tally::default(), Reached::default(), None);
        let (mut uncontrolled, mut is_stuck) = (Vec::new(), false);
        for seed in (first..).take(runs as usize) {
            let clue = |cause, stderr_note, steered: Option<Steered>| Clue {
                seed,
                cause,
                stderr_note,
                steered: steered.map(|steered| (steered, spec.scenario().normalised())),
                is_race: seed != first,
            };
            let Some(trial) = next()? else { break };
            let run = match trial {
                Trial::Ran(run) => run,
                Trial::Fault(fault) => {
                    let clue = clue(Err(fault.message), fault.stderr_note, None);
                    failure = Some(Failure { symptom: Symptom::Fault, trace: None, clue });
                    break;
                }
                Trial::Stuck => {
                    is_stuck = true;
                    break;
                }
                Trial::Uncontrolled(why) => {
                    uncontrolled.push(why);
                    tally.uncontrolled += 1;
                    continue;
                }
                _ => {
                    tally.skipped = 1;
                    break;
                }
            };
            let refusal = match spec.judge(&run.trace, &limits()) {
                Judgement::Allowed => {
                    tally.runs += 1;
                    if let Some(inferred) = spec.explain(&run.trace, &limits()) {
                        reached.observe(spec.scenario(), &inferred.events);
                    }
                    continue;
                }
                Judgement::Inconclusive(_) => {
                    tally.unjudged += 1;
                    continue;
                }
                Judgement::Refused(refusal) => refusal,
            };
            tally.runs += 1;
            let symptom = Symptom::of(&refusal);
            let clue = clue(Ok((refusal, run.elapsed)), run.stderr_note, run.steered);
            failure = Some(Failure { symptom, trace: Some(run.trace), clue });
            break;
        }
        let reached = reached.points();
        Ok(Examined { tally, reached, guidance: None, failure, uncontrolled, is_stuck })
    }
}

/// What the spec says that the scenario can reach. Real runs differ from day to day, and a campaign
/// that they steered would not have the same cases twice.
fn guidance(spec: &Spec, seed: u64) -> BTreeSet<Point> {
    let mut reached = Reached::default();
    for (execution, _) in (0..WALKS).filter_map(|walk| spec.walk(mix((seed, walk))).ok()) {
        reached.observe(spec.scenario(), &execution.events);
    }
    reached.points()
}

impl Subject for BlackBox<'_> {
    type Clue = Clue;

    const REPEATS: bool = false;

    fn examine(
        &self,
        spec: &Spec,
        seed: u64,
        runs: Runs,
        stop: &dyn Fn() -> bool,
    ) -> Result<Examined<Clue>> {
        // A short seed, since it ends up in a command.
        let first = seed >> 32;
        let mut search = self.0.search(std::slice::from_ref(spec), first);
        let examined = match runs {
            Runs::Exactly(runs) => Self::sample(spec, first, runs, || search.run(stop).map(Some))?,
            Runs::UntilSwept => {
                let (mut search, mut made) = (search.sweeping(), 0);
                Self::sample(spec, first, RUNS_OF_A_PAIR.end, || {
                    made += 1;
                    let is_wanted = made <= RUNS_OF_A_PAIR.start || !search.has_swept();
                    is_wanted.then(|| search.run(stop)).transpose()
                })?
            }
        };
        Ok(Examined { guidance: Some(guidance(spec, seed)), ..examined })
    }

    fn retry(
        &self,
        spec: &Spec,
        like: &Failure<Clue>,
        stop: &dyn Fn() -> bool,
    ) -> Result<Option<Failure<Clue>>> {
        let (specs, clue) = (std::slice::from_ref(spec), &like.clue);
        let mut search = self.0.search(specs, clue.seed);
        let mut runs = SHRINKING_RUNS;
        if let Some((steered, scenario)) = &clue.steered {
            if scenario.source() == spec.scenario().normalised().source() {
                let again = || Ok(Some(self.0.replay(specs, &steered.schedule, stop)?.0));
                let failure = Self::sample(spec, clue.seed, 1, again)?.failure;
                return Ok(failure.filter(|failure| failure.symptom == like.symptom));
            }
            search = search.near(steered);
            if clue.is_race {
                runs = SHRINKING_RUNS_OF_A_RACE;
            }
        }
        let failure = Self::sample(spec, clue.seed, runs, || search.run(stop).map(Some))?.failure;
        Ok(failure.filter(|failure| failure.symptom == like.symptom))
    }

    fn explain(&self, spec: &Spec, file: &str, failure: &Failure<Clue>) -> Report {
        let Clue { cause, stderr_note, steered, .. } = &failure.clue;
        let allowed = spec.outcomes(&limits());
        let explainer = Explainer::new(spec, limits()).named(file).allowing(&allowed.set);
        let mut report = match cause {
            Ok((refusal, elapsed)) => {
                let trace = failure.trace.as_ref().expect("a refusal is of a trace");
                explainer.timed_out(trace, refusal, *elapsed)
            }
            Err(message) => {
                Report::new(message).with_source(Source::new(file, spec.scenario().source()))
            }
        };
        report.notes.extend(stderr_note.clone());
        if let Some((steered, _)) = steered {
            report.interleaving = Some(match cause {
                Ok((refusal, _)) => steered.interleaving_with_fault(spec.scenario(), refusal.item),
                Err(_) => steered.interleaving(spec.scenario()),
            });
        }
        report.with_strength(Strength::sampled(1), self.0.name())
    }

    fn replay(&self, dialect: Dialect, failure: &Failure<Clue>) -> Replay {
        let Clue { seed, steered, .. } = &failure.clue;
        let flags = match steered {
            Some((steered, _)) => format!("--dialect {dialect} --replay {}", steered.schedule),
            None => format!("--dialect {dialect} --seed {seed} --runs {REPLAY_RUNS}"),
        };
        let target = self.0.flags().iter().map(|flag| flag.to_string_lossy().into_owned());
        let arguments = flags.split(' ').map(String::from).chain(target).collect();
        Replay { command: "conform".into(), arguments }
    }
}
