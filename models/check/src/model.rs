//! A scenario on the simulated core.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use curfew::Runtime;
use curfew_report::Strength;
use curfew_sim::Sim;
use curfew_sim::engine::{self, Program, Stop};
pub use curfew_sim::engine::{Config, Engine as Method};
use curfew_spec::{Event, Op, Outcome, Scenario, Trace, What};

use crate::recorder::{Fault, Recorder, end_of};
use crate::{Token, TokenError, interpreter};

/// The shipped core, ready to run one scenario again and again.
pub struct Core {
    scenario: Arc<Scenario>,
    program: Program<Recorder>,
    /// What a search of this scenario needs, and no limit but the defaults.
    limits: Config,
}

/// One execution of the core.
#[derive(Clone, Debug)]
pub struct Execution {
    /// What happened, in order.
    pub events: Vec<Event>,
    /// What it printed.
    pub trace: Trace,
    /// What went wrong, whatever the scenario expects.
    pub fault: Option<Fault>,
    /// What replays it.
    pub token: Token,
}

/// What a search of the core found.
#[derive(Debug)]
pub struct Exploration {
    /// Each outcome, with an execution that has it.
    pub outcomes: BTreeMap<Outcome, Execution>,
    /// The execution with a fault, which stopped the search.
    pub faulty: Option<Execution>,
    /// What the search amounts to.
    pub strength: Strength,
    /// How many executions were begun.
    pub runs: u64,
    /// The scenario needs more threads than loom has.
    pub too_many_threads: bool,
    /// It was cut short by its budget alone, so all that it ran was as it should be.
    pub spent_budget: bool,
}

/// Enough to find the fewest switches in any scenario that a person would read.
const SIMPLIFYING_RUNS: u64 = 20_000;

impl Core {
    /// Prepares `scenario`, in the `curfew` dialect.
    pub fn new(scenario: &Scenario) -> Self {
        let scenario = Arc::new(scenario.clone());
        let (for_probe, for_main) = (Arc::clone(&scenario), Arc::clone(&scenario));
        let program = curfew_sim::program(
            move || Recorder::new(&for_probe),
            move || interpreter::run(&for_main, Runtime::<Sim>::with_options),
        );
        let late_slots = scenario.ops().any(|op| matches!(op, Op::Slot { late: true, .. }));
        Self { scenario, program, limits: Config { late_slots, ..Config::default() } }
    }

    /// Lists outcomes, with the invariants on.
    pub fn explore(&self, method: Method, limits: &Config) -> Exploration {
        let late_slots = limits.late_slots || self.limits.late_slots;
        let found = Config { late_slots, ..limits.clone() }.explore(&self.program, method);
        let mut executions: Vec<_> = found.executions.iter().map(|run| self.tell(run)).collect();
        let faulty = found.failure.map(|index| executions.remove(index));
        Exploration {
            outcomes: executions.into_iter().rev().map(|run| (run.trace.outcome(), run)).collect(),
            faulty,
            strength: found.strength,
            runs: found.runs,
            too_many_threads: found.stop == Some(Stop::TooManyThreads),
            spent_budget: matches!(found.stop, Some(Stop::Spent(_))),
        }
    }

    /// `runs` executions under PCT, or fewer if the last has a fault. The error says why an
    /// execution could not be finished.
    pub fn sample(&self, seed: u64, runs: u64) -> Result<Vec<Execution>, String> {
        let found = self.limits.sample(&self.program, seed, runs);
        match found.strength {
            Strength::Inconclusive { reason, .. } => Err(reason),
            _ => Ok(found.executions.iter().map(|run| self.tell(run)).collect()),
        }
    }

    /// Runs the schedules of [`sample`](Self::sample) with nothing recorded or checked, as a
    /// baseline for benchmarks, and says how many that was.
    pub fn run_unwatched(&self, seed: u64, runs: u64) -> u64 {
        let (for_probe, for_main) = (Arc::clone(&self.scenario), Arc::clone(&self.scenario));
        let program = curfew_sim::program(
            move || Recorder::off(&for_probe),
            move || interpreter::run(&for_main, Runtime::<Sim>::with_options),
        );
        self.limits.explore(&program, Method::Pct { seed, runs }).runs
    }

    /// Exactly the execution that `token` names.
    pub fn replay(&self, token: &Token) -> Result<Execution, TokenError> {
        Ok(self.tell(&self.limits.replay(&self.program, token)?))
    }

    /// The execution that `choices` lead to. Any bytes are a schedule, and zeroes pre-empt nobody.
    pub fn run_choices(&self, choices: &[u8]) -> Result<Execution, TokenError> {
        Ok(self.tell(&self.limits.follow(&self.program, choices)?))
    }

    /// An execution with the same kind of fault or, with none, the same outcome, in the fewest
    /// switches that a search of limited length finds. Its lines may come in another order.
    pub fn fewest_switches(&self, execution: Execution) -> Execution {
        self.fewest_switches_within(execution, None)
    }

    pub(crate) fn fewest_switches_within(
        &self,
        execution: Execution,
        max_time: Option<Duration>,
    ) -> Execution {
        let limits = Config { max_time, ..self.limits.clone() };
        let Ok(like) = limits.replay(&self.program, &execution.token) else {
            return execution;
        };
        self.tell(&Config { max_runs: SIMPLIFYING_RUNS, ..limits }.simplest(&self.program, like))
    }

    fn tell(&self, run: &engine::Run<Recorder>) -> Execution {
        let mut events = Vec::with_capacity(run.probe.events.len());
        let (mut lines, mut left) =
            (Vec::new(), BTreeSet::from_iter(self.scenario.files_at_start()));
        // A thread whose line was lost never got to what it seemed to do after it.
        let (mut overtaken, mut written) = (Vec::new(), 0);
        for &event in &run.probe.events {
            match event.what {
                What::Wrote(line) => {
                    if run.lost_lines.contains(&written) {
                        overtaken.push(event.who);
                    } else {
                        lines.push(line);
                    }
                    written += 1;
                }
                What::Effect(line) => {
                    if let Some(Op::Create(file)) = self.scenario.op(line) {
                        left.insert(file);
                    }
                }
                What::Deleted(file) => _ = left.remove(&file),
                _ => {}
            }
            if !overtaken.contains(&event.who) {
                events.push(event);
            }
        }
        Execution {
            events,
            trace: Trace { lines, left: Vec::from_iter(left), end: end_of(&run.finish) },
            fault: run.probe.fault.clone(),
            token: run.token.clone(),
        }
    }
}
