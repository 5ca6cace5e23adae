//! Setting a search up, and saying what it amounts to.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use curfew_report::Strength;
use curfew_schedule::{Replay, Token, TokenError};
use parking_lot::Mutex;

use super::carrier::{Carrier, Root};
use super::carriers::{OnLoom, OnShuttle, OnThreads};
use super::coverage::Coverage;
use super::findings::{Findings, Goal, Run};
use super::guard::{panic_hook, supervisor};
use super::limits::{Code, Config, LOOM_MAX_STEPS, Spending, Stop};
use super::probe::Probe;
use super::session::{self, Session, Shared};
use super::strategies::{Follow, LoomPicks, Reduced, Sample, Simplest, Unpruned};
use super::strategy::Strategy;
use super::{steps, tasks};

/// How to choose among interleavings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// Every interleaving, of which it runs only those that can show something new.
    Exhaustive,
    /// Every interleaving, leaving out nothing. It is what `Exhaustive` is held against.
    Unpruned,
    /// loom, with at most so many preemptions if a bound is given.
    Loom(Option<u8>),
    /// Probabilistic concurrency testing.
    Pct {
        /// The same seed gives the same executions.
        seed: u64,
        /// How many executions.
        runs: u64,
    },
}

/// What to run, and what watches it.
pub struct Program<T> {
    main: Root,
    new_probe: Arc<dyn Fn() -> T + Send + Sync>,
}

/// What a search found.
#[derive(Debug)]
pub struct Exploration<T: ?Sized> {
    /// An execution for each distinct outcome, or all of them if the search was to keep them.
    pub executions: Vec<Run<T>>,
    /// The execution that stopped the search, which is also the last of `executions`.
    pub failure: Option<usize>,
    /// What the search amounts to.
    pub strength: Strength,
    /// What the search took for granted. With any, it is not exhaustive.
    pub assumptions: Vec<String>,
    /// Whether it left out nothing but what those assumptions let it.
    pub is_complete: bool,
    /// How many executions were begun.
    pub runs: u64,
    /// Why it ended early, if it did.
    pub stop: Option<Stop>,
}

/// How a session is to go about its search.
struct Approach<'a> {
    strategy: &'a dyn Fn() -> Box<dyn Strategy>,
    goal: Goal,
    /// loom's bound on preemptions, under loom.
    loom: Option<Option<u8>>,
}

impl<T> Program<T> {
    /// Each execution gets a new probe and runs `main`, which must end the process or block.
    pub fn new(
        new_probe: impl Fn() -> T + Send + Sync + 'static,
        main: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        let main = move || {
            // The process's own monitor comes first.
            steps::add_object(None);
            _ = tasks::catch(&main);
        };
        Self { main: Arc::new(main), new_probe: Arc::new(new_probe) }
    }
}

impl Config {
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
    ) -> Result<Run<T>, TokenError> {
        let choices = token.choices().to_vec();
        let session = match token.loom() {
            None => {
                let max_steps = token.steps().unwrap_or(self.max_steps);
                Self { max_steps, ..self.clone() }.run_choices(program, &choices)
            }
            Some(loom) => {
                let strategy = &|| Box::new(LoomPicks::default()) as _;
                let (goal, loom) = (Goal::Numbered(loom.number, choices), Some(loom.preemptions));
                self.run(program, Approach { strategy, goal, loom })
            }
        };
        let run = only_execution(&session)?;
        if !token.fits(&run.token, session.lock().outdated) {
            return Err(TokenError::Misfit);
        }
        Ok(Run { token: token.clone(), ..run })
    }

    /// Runs one execution. Any bytes are a schedule: each counts modulo the ways that there are.
    pub fn follow<T: Probe>(
        &self,
        program: &Program<T>,
        choices: &[u8],
    ) -> Result<Run<T>, TokenError> {
        only_execution(&self.run_choices(program, choices))
    }

    fn run_choices<T: Probe>(&self, program: &Program<T>, choices: &[u8]) -> Shared {
        let strategy = &|| Box::new(Follow(Replay::new(choices.to_vec()))) as _;
        self.run(program, Approach { strategy, goal: Goal::All, loom: None })
    }

    /// An execution with the same failure or, if there was none, the same outcome, and with the
    /// fewest switches between threads that the limits let it find.
    pub fn simplest<T: Probe>(&self, program: &Program<T>, like: Run<T>) -> Run<T> {
        // A token of loom's takes a search to replay, so a schedule that is as good is better.
        let best = like.switches + u32::from(like.token.loom().is_some());
        let (strategy, goal) =
            (&|| Box::new(Simplest::default()) as _, Goal::Simplest { key: like.key, best });
        let session = self.run(program, Approach { strategy, goal, loom: None });
        session.lock().findings.runs.pop().map_or(like, downcast)
    }

    fn explore_for<T: Probe>(
        &self,
        program: &Program<T>,
        engine: Engine,
        goal: Goal,
    ) -> Exploration<T> {
        let strategy = &|| -> Box<dyn Strategy> {
            match engine {
                Engine::Exhaustive => Box::new(Reduced::new()),
                Engine::Unpruned => Box::new(Unpruned::default()),
                Engine::Loom(_) => Box::new(LoomPicks::default()),
                Engine::Pct { seed, runs } => Box::new(Sample::new(seed, runs)),
            }
        };
        let loom = if let Engine::Loom(bound) = engine { Some(bound) } else { None };
        let session = self.run(program, Approach { strategy, goal, loom });
        let mut session = session.lock();
        let coverage = coverage(&session, engine);
        let (stop, runs) = (session.stop.clone(), session.spending.runs);
        let found = std::mem::take(&mut session.findings.runs);
        let strength = if let Some(reason) = stop.as_ref().and_then(Stop::reason) {
            Strength::inconclusive(reason)
        } else if found.is_empty() {
            // Every path ends somewhere, so two states must have been taken for one.
            Strength::inconclusive("no execution came to an end")
        } else if stop.is_some() || matches!(engine, Engine::Pct { .. }) {
            Strength::sampled(runs)
        } else {
            coverage.strength()
        };
        Exploration {
            failure: (stop == Some(Stop::Found)).then(|| found.len() - 1),
            executions: found.into_iter().map(downcast).collect(),
            is_complete: matches!(strength, Strength::Exhaustive | Strength::Bounded { .. })
                && coverage.bounds.is_empty(),
            strength,
            assumptions: coverage.assumptions(),
            runs,
            stop,
        }
    }

    fn run<T: Probe>(&self, program: &Program<T>, approach: Approach<'_>) -> Shared {
        assert!(!session::is_attached(), "a model cannot run inside a model");
        panic_hook::install();
        let mut search = self.clone();
        let carrier: &'static dyn Carrier = match (approach.loom, self.code) {
            (Some(_), _) => {
                search.max_steps = search.max_steps.min(LOOM_MAX_STEPS);
                &OnLoom
            }
            (None, Code::Ours) => &OnShuttle,
            (None, Code::Users) => &OnThreads,
        };
        let new_session = || {
            let new_probe = Arc::clone(&program.new_probe);
            let new_probe = Arc::new(move || Box::new(new_probe()) as Box<dyn Probe>);
            let (spending, findings) =
                (Spending::new(&search), Findings::new(approach.goal.clone()));
            let mut session =
                Session::new(spending, (approach.strategy)(), carrier, findings, new_probe);
            session.preemptions = approach.loom.flatten();
            Arc::new(Mutex::new(session))
        };
        let main = Arc::clone(&program.main);
        match self.code {
            Code::Users => {
                supervisor::supervise(new_session, move |s: Shared| drive(&s, carrier, main))
            }
            Code::Ours => {
                let session = new_session();
                drive(&session, carrier, main);
                session
            }
        }
    }
}

/// Runs the session's executions from the calling thread.
fn drive(session: &Shared, carrier: &dyn Carrier, main: Root) {
    session::attach(Some(Arc::clone(session)));
    let driven = panic::catch_unwind(AssertUnwindSafe(|| {
        carrier.drive(main);
        session::with(Session::collect);
    }));
    session::attach(None);
    if let Err(payload) = driven {
        panic_hook::release();
        panic::resume_unwind(payload);
    }
}

fn coverage(session: &Session, engine: Engine) -> Coverage {
    let mut coverage = session.coverage.clone();
    session.strategy.qualify(&mut coverage);
    if let Engine::Loom(Some(bound)) = engine {
        coverage.bounds.insert(0, format!("at most {bound} preemptions"));
    }
    if matches!(engine, Engine::Loom(_) | Engine::Unpruned) {
        coverage.bounds.extend(session.bound_of_fairness());
    }
    coverage
}

fn only_execution<T: Probe>(session: &Shared) -> Result<Run<T>, TokenError> {
    let mut session = session.lock();
    match session.stop.as_ref().and_then(Stop::reason) {
        Some(reason) => Err(TokenError::CutShort(reason)),
        None => session.findings.runs.pop().map(downcast).ok_or(TokenError::Misfit),
    }
}

fn downcast<T: Probe>(run: Run<dyn Probe>) -> Run<T> {
    let Run { probe, finish, lost_lines, token, switches, key } = run;
    let probe: Arc<dyn Any + Send + Sync> = probe;
    let probe = probe.downcast().expect("the program made this probe");
    Run { probe, finish, lost_lines, token, switches, key }
}
