//! A JVM or an adapter as a campaign's subject.

use std::collections::BTreeSet;
use std::time::Duration;

use curfew_check::explain::Explainer;
use curfew_report::{Report, Strength};
use curfew_spec::{Refusal, Spec, Verdict};

use super::coverage::{Point, Reached};
use super::plan::mix;
use super::subject::{Examined, Failure, Replay, Subject, Symptom, Tally, limits};
use crate::conform::{Target, TargetArgs, Trial, stderr_note};
use crate::error::Result;

/// Walks of the spec that decide whether a scenario is kept.
const WALKS: u64 = 32;
/// Runs that a simpler scenario gets in which to fail again.
const SHRINKING_RUNS: u32 = 3;
/// Runs in a replay command. A seed repeats an adapter's delays, but not the system's scheduler.
const REPLAY_RUNS: u32 = 10;

pub struct BlackBox {
    target: Target,
    /// The flags that name it.
    flags: Vec<String>,
}

pub struct Clue {
    seed: u64,
    /// The refusal and how long the run took, or how the adapter broke the protocol.
    cause: std::result::Result<(Refusal, Duration), String>,
    stderr: String,
}

impl BlackBox {
    pub const RUNS: u32 = 2;

    pub fn new(target: Target, args: &TargetArgs) -> Self {
        Self { target, flags: args.words() }
    }

    /// Runs with seeds that count up from `first`, as those of `conform` do.
    fn sample(&self, spec: &Spec, first: u64, runs: u32) -> Result<Examined<Clue>> {
        let (mut tally, mut reached, mut failure) = (Tally::default(), Reached::default(), None);
        for seed in (first..).take(runs as usize) {
            let (symptom, trace, cause, stderr) =
                match self.target.trial(std::slice::from_ref(spec), seed)? {
                    Trial::Skipped => {
                        tally.skipped = 1;
                        break;
                    }
                    Trial::Fault(fault) => (Symptom::Fault, None, Err(fault.message), fault.stderr),
                    Trial::Ran(run) => match spec.judge(&run.trace, &limits()) {
                        Verdict::Allowed => {
                            tally.runs += 1;
                            if let Some(inferred) = spec.explain(&run.trace, &limits()) {
                                reached.observe(spec.scenario(), &inferred.events);
                            }
                            continue;
                        }
                        Verdict::Inconclusive(_) => {
                            tally.unjudged += 1;
                            continue;
                        }
                        Verdict::Refused(refusal) => {
                            tally.runs += 1;
                            (
                                Symptom::of(&refusal),
                                Some(run.trace),
                                Ok((refusal, run.elapsed)),
                                run.stderr,
                            )
                        }
                    },
                };
            failure = Some(Failure { symptom, trace, clue: Clue { seed, cause, stderr } });
            break;
        }
        Ok(Examined { tally, reached: reached.points(), guidance: None, failure })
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

impl Subject for BlackBox {
    type Clue = Clue;

    const REPEATS: bool = false;

    fn examine(&self, spec: &Spec, seed: u64, runs: u32) -> Result<Examined<Clue>> {
        // A short seed, since it ends up in a command.
        let examined = self.sample(spec, seed >> 32, runs)?;
        Ok(Examined { guidance: Some(guidance(spec, seed)), ..examined })
    }

    fn retry(&self, spec: &Spec, like: &Failure<Clue>) -> Result<Option<Failure<Clue>>> {
        let failure = self.sample(spec, like.clue.seed, SHRINKING_RUNS)?.failure;
        Ok(failure.filter(|failure| failure.symptom == like.symptom))
    }

    fn explain(&self, spec: &Spec, file: &str, failure: &Failure<Clue>) -> (Report, Replay) {
        let Clue { seed, cause, stderr } = &failure.clue;
        let allowed = spec.outcomes(&limits());
        let explainer = Explainer::new(spec, limits()).named(file).allowing(&allowed.set);
        let mut report = match cause {
            Ok((refusal, elapsed)) => {
                let trace = failure.trace.as_ref().expect("a refusal is of a trace");
                explainer.timed_out(trace, refusal, *elapsed)
            }
            Err(message) => Report::new(message)
                .with_source(curfew_report::Source::new(file, spec.scenario().source())),
        };
        report.notes.extend(stderr_note(stderr));
        let flags = format!("--dialect {} --seed {seed} --runs {REPLAY_RUNS}", spec.dialect());
        let arguments = flags.split(' ').map(String::from).chain(self.flags.clone()).collect();
        let report = report.with_strength(Strength::sampled(1), &self.target.name);
        (report, Replay { command: "conform".into(), arguments })
    }
}
