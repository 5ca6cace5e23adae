//! Setting a search up, and saying what it amounts to.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use curfew_report::Strength;

use super::chooser::Chooser;
use super::dfs::Dfs;
use super::on_loom::{self, Gates};
use super::pct::Pct;
use super::session::{Goal, Session, Stop};
use super::{Execution, Exploration, Probe, Token, TokenError, on_shuttle};

/// How to choose among interleavings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// Depth-first on shuttle, leaving out states that it has seen.
    Exhaustive,
    /// Depth-first on shuttle, leaving out nothing. It is what `Exhaustive` is held against.
    Unpruned,
    /// loom, with at most so many preemptions if a bound is given.
    Loom(Option<u8>),
    /// shuttle's probabilistic concurrency testing.
    Pct {
        /// The same seed gives the same executions.
        seed: u64,
        /// How many executions.
        runs: u64,
    },
}

/// A search's limits and settings.
#[derive(Clone, Debug)]
pub struct Search {
    /// The most executions to begin.
    pub max_runs: u64,
    /// The longest that it may take.
    pub max_time: Option<Duration>,
    /// The most bytes of states and outcomes to keep.
    pub max_memory: usize,
    /// The most steps in one execution.
    pub max_steps: usize,
    /// Whether each thread creation may fail.
    pub thread_faults: bool,
    /// Whether the program may make a late request for a slot, which can see each empty one pass.
    pub late_slots: bool,
    /// Whether threads unwind when the process ends, as under loom they must. Otherwise they leak.
    pub unwinds: bool,
}

/// What to run, and what watches it.
pub struct Program<T> {
    main: Arc<dyn Fn() + Send + Sync>,
    new_probe: Arc<dyn Fn() -> T + Send + Sync>,
}

impl<T> Program<T> {
    /// Each execution gets a new probe and runs `main`, which must end the process or block.
    pub fn new(
        new_probe: impl Fn() -> T + Send + Sync + 'static,
        main: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        Self { main: Arc::new(main), new_probe: Arc::new(new_probe) }
    }
}

impl Default for Search {
    fn default() -> Self {
        Self {
            max_runs: u64::MAX,
            max_time: None,
            max_memory: 1 << 30,
            max_steps: 10_000,
            thread_faults: false,
            late_slots: false,
            unwinds: true,
        }
    }
}

impl Search {
    /// Finds an execution for each outcome, until one fails.
    pub fn explore<T: Probe>(&self, program: &Program<T>, engine: Engine) -> Exploration<T> {
        self.explore_for(program, engine, Goal::EachOutcome)
    }

    /// Keeps every one of `runs` executions under PCT, until one fails.
    pub fn sample<T: Probe>(&self, program: &Program<T>, seed: u64, runs: u64) -> Exploration<T> {
        self.explore_for(program, Engine::Pct { seed, runs }, Goal::All)
    }

    /// Runs the execution that `token` names.
    pub fn replay<T: Probe>(
        &self,
        program: &Program<T>,
        token: &Token,
    ) -> Result<Execution<T>, TokenError> {
        let execution = match token.loom {
            None => self.follow(program, &token.choices)?,
            Some(run) => {
                let goal = Goal::Numbered(run.number, token.choices.clone());
                let picks = Chooser::LoomPicks(Dfs::default());
                only_execution(self.run(program, picks, goal, Some(Gates::new(run.preemptions))))?
            }
        };
        // A choice out of range, or one left over, shows as a different token.
        if execution.token == *token { Ok(execution) } else { Err(TokenError::Misfit) }
    }

    /// Runs one execution. Any bytes are a schedule: each counts modulo the ways that there are.
    pub fn follow<T: Probe>(
        &self,
        program: &Program<T>,
        choices: &[u8],
    ) -> Result<Execution<T>, TokenError> {
        only_execution(self.run(program, Chooser::Follow(choices.to_vec().into()), Goal::All, None))
    }

    /// An execution with the same failure or, if there was none, the same outcome, and with the
    /// fewest switches between threads that the limits let it find.
    pub fn simplest<T: Probe>(&self, program: &Program<T>, like: Execution<T>) -> Execution<T> {
        // A token of loom's takes a search to replay, so a schedule that is as good is better.
        let best = like.switches + u32::from(like.token.loom.is_some());
        let chooser = Chooser::Simplest { dfs: Dfs::default(), seen: Default::default(), best };
        let mut session = self.run(program, chooser, Goal::Simplest(like.key), None);
        session.found.pop().map_or(like, downcast)
    }

    fn explore_for<T: Probe>(
        &self,
        program: &Program<T>,
        engine: Engine,
        goal: Goal,
    ) -> Exploration<T> {
        let (dfs, seen) = (Dfs::default(), Some(Default::default()));
        let (chooser, gates) = match engine {
            Engine::Exhaustive => (Chooser::Exhaustive { dfs, seen }, None),
            Engine::Unpruned => (Chooser::Exhaustive { dfs, seen: None }, None),
            Engine::Loom(bound) => (Chooser::LoomPicks(dfs), Some(Gates::new(bound))),
            Engine::Pct { seed, runs } => (Chooser::Pct(Box::new(Pct::new(seed)), runs), None),
        };
        let Session { found, stop, runs, .. } = self.run(program, chooser, goal, gates);
        let strength = match (&stop, engine) {
            (Some(Stop::CutShort(reason)), _) => Strength::inconclusive(reason),
            (Some(Stop::TooManyThreads), _) => Strength::inconclusive(format!(
                "it needs more than loom's {} threads",
                on_loom::MAX_THREADS
            )),
            // Every path ends somewhere, so two states must have been taken for one.
            (None, _) if found.is_empty() => Strength::inconclusive("no execution came to an end"),
            (Some(Stop::Found), _) | (None, Engine::Pct { .. }) => Strength::sampled(runs),
            (None, Engine::Loom(Some(bound))) => {
                Strength::bounded(format!("at most {bound} preemptions"))
            }
            (None, _) => Strength::Exhaustive,
        };
        Exploration {
            failure: matches!(stop, Some(Stop::Found)).then(|| found.len() - 1),
            executions: found.into_iter().map(downcast).collect(),
            strength,
            runs,
            too_many_threads: matches!(stop, Some(Stop::TooManyThreads)),
        }
    }

    fn run<T: Probe>(
        &self,
        program: &Program<T>,
        chooser: Chooser,
        goal: Goal,
        gates: Option<Gates>,
    ) -> Session {
        let new_probe = Arc::clone(&program.new_probe);
        let new_probe = Arc::new(move || Box::new(new_probe()) as Box<dyn Probe>);
        let mut session = Session::new(self, chooser, goal, Arc::clone(&program.main), new_probe);
        let drive = if gates.is_some() { on_loom::drive } else { on_shuttle::drive };
        session.loom = gates;
        session.run(drive)
    }
}

fn only_execution<T: Probe>(mut session: Session) -> Result<Execution<T>, TokenError> {
    match (session.found.pop(), session.stop) {
        (Some(execution), _) => Ok(downcast(execution)),
        (None, Some(Stop::CutShort(reason))) => Err(TokenError::CutShort(reason)),
        (None, _) => Err(TokenError::Misfit),
    }
}

fn downcast<T: Probe>(execution: Execution<dyn Probe>) -> Execution<T> {
    let Execution { probe, finish, lost_lines, token, switches, key } = execution;
    let probe: Arc<dyn Any + Send + Sync> = probe;
    let probe = probe.downcast().expect("the program made this probe");
    Execution { probe, finish, lost_lines, token, switches, key }
}
