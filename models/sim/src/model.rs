//! What to search, and what counts as a failure.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use curfew::{Options, Signal};
use curfew_report::Strength;

use crate::engine::{self, Engine, Exploration, Program, Search, Token};
use crate::timeline::{Claim, Demands, Timeline};
use crate::{Ending, Runtime, Verdict};

/// A search through the interleavings of a program. A hang or a panic in any of them is a failure.
#[derive(Clone)]
#[must_use = "a model does nothing until `check` or `explore`"]
pub struct Model {
    engine: Engine,
    search: Search,
    options: Options,
    signals: Vec<Signal>,
    demands: Demands,
    replay: Option<String>,
}

/// A process that ends runs no destructors, so each execution leaks what its threads held.
const DEFAULT_MAX_EXECUTIONS: u64 = 250_000;
const SIMPLIFYING_EXECUTIONS: u64 = 10_000;

impl Model {
    /// Every interleaving, with any number of threads. It leaves out states that it has seen, which
    /// it knows by a 128-bit hash.
    pub fn exhaustive() -> Self {
        Self::on(Engine::Exhaustive)
    }

    /// Every interleaving, under loom, which also checks accesses to a `loom::cell::UnsafeCell`.
    /// It takes five threads in all: `main`, each started thread, hook and signal. When the process
    /// ends, loom's threads have to unwind, so no destructor of theirs may block or panic.
    pub fn loom() -> Self {
        Self::on(Engine::Loom(None))
    }

    /// As [`loom`](Self::loom), but only the interleavings with at most so many preemptions.
    pub fn loom_bounded(preemptions: u8) -> Self {
        Self::on(Engine::Loom(Some(preemptions)))
    }

    /// So many interleavings, drawn by shuttle's PCT. The same seed draws the same ones.
    pub fn pct(executions: u64, seed: u64) -> Self {
        Self::on(Engine::Pct { seed, runs: executions.max(1) }).max_executions(u64::MAX)
    }

    fn on(engine: Engine) -> Self {
        Self {
            engine,
            search: Search {
                max_runs: DEFAULT_MAX_EXECUTIONS,
                unwinds: false,
                ..Search::default()
            },
            options: Options::new(),
            signals: Vec::new(),
            demands: Demands::default(),
            replay: None,
        }
    }

    /// Has `signal` arrive at every possible point, from before `main`'s first step to after the
    /// end. To keep it out until some point, call [`raise`] there instead.
    pub fn signal(mut self, signal: Signal) -> Self {
        self.signals.push(signal);
        self
    }

    /// Sets the runtime up with `options`.
    pub fn options(mut self, options: Options) -> Self {
        self.options = options;
        self
    }

    /// Lets each creation of a thread fail, the hook workers' included.
    pub fn thread_faults(mut self) -> Self {
        self.search.thread_faults = true;
        self
    }

    /// Lets the program call [`set_slot_late`](curfew::Runtime::set_slot_late), at the price of a
    /// step for each empty slot. Without this such a call makes the verdict inconclusive.
    pub fn late_slots(mut self) -> Self {
        self.search.late_slots = true;
        self
    }

    /// Makes it a failure if `holds` is false of any ending. `claim` says what it means.
    pub fn always(
        mut self,
        claim: impl Into<String>,
        holds: impl Fn(&Ending) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.demands.claims.push(Claim { text: claim.into(), holds: Arc::new(holds) });
        self
    }

    /// Counts a hang as an ending like any other.
    pub fn allow_hangs(mut self) -> Self {
        self.demands.allow_hangs = true;
        self
    }

    /// Lets a panic do only what it does in a real process. Failed assertions then go unnoticed.
    pub fn allow_panics(mut self) -> Self {
        self.demands.allow_panics = true;
        self
    }

    /// Gives up, as inconclusive, after so many executions rather than 250,000. Each one leaks
    /// what its threads held when the process ended, usually a few kilobytes.
    pub fn max_executions(mut self, executions: u64) -> Self {
        self.search.max_runs = executions;
        self
    }

    /// Gives up, as inconclusive, after so long.
    pub fn max_time(mut self, time: Duration) -> Self {
        self.search.max_time = Some(time);
        self
    }

    /// Runs only the execution that a report's token names. A token that does not fit the program
    /// makes the verdict inconclusive.
    pub fn replay(mut self, token: impl Into<String>) -> Self {
        self.replay = Some(token.into());
        self
    }

    /// Searches, with `main` as the program's main thread.
    ///
    /// # Panics
    ///
    /// With a report if an execution fails, and if the search is cut short.
    #[track_caller]
    pub fn check(&self, main: impl Fn(&Runtime) + Send + Sync + 'static) -> Verdict {
        let verdict = self.explore(main);
        assert!(verdict.passed(), "{verdict}");
        println!("{verdict}");
        verdict
    }

    /// As [`check`](Self::check), but returns whatever the verdict.
    #[must_use = "this reports no failure by itself; `check` does"]
    pub fn explore(&self, main: impl Fn(&Runtime) + Send + Sync + 'static) -> Verdict {
        let program = self.program(main);
        if let Some(token) = &self.replay {
            return Verdict::new(self.replay_once(&program, token), "a replay");
        }
        let mut found = self.search.explore(&program, self.engine);
        // The program may use loom's cells, which work under no other engine.
        let is_loom = matches!(self.engine, Engine::Loom(_));
        if found.failure.is_some() && !is_loom {
            let search = Search { max_runs: SIMPLIFYING_EXECUTIONS, ..self.search.clone() };
            let simplest = found.executions.pop().map(|failed| search.simplest(&program, failed));
            found.executions.extend(simplest);
        }
        let method = match self.engine {
            Engine::Exhaustive | Engine::Unpruned => "the exhaustive engine",
            Engine::Loom(_) => "loom",
            Engine::Pct { .. } => "shuttle's PCT",
        };
        Verdict::new(found, method)
    }

    fn program(&self, main: impl Fn(&Runtime) + Send + Sync + 'static) -> Program<Timeline> {
        let (options, signals) = (self.options.clone(), self.signals.clone());
        let demands = Arc::new(self.demands.clone());
        Program::new(
            move || Timeline::new(Arc::clone(&demands)),
            move || {
                let runtime = Runtime::with_options(options.clone());
                signals.iter().for_each(|signal| raise(&runtime, *signal));
                runtime.run(&main)
            },
        )
    }

    fn replay_once(&self, program: &Program<Timeline>, token: &str) -> Exploration<Timeline> {
        let replayed = token.parse().and_then(|token: Token| self.search.replay(program, &token));
        let strength = match &replayed {
            Ok(_) => Strength::sampled(1),
            Err(error) => Strength::inconclusive(error.to_string()),
        };
        let executions = Vec::from_iter(replayed);
        let failure = executions.iter().position(|execution| execution.probe.has_failed());
        Exploration {
            runs: executions.len() as u64,
            executions,
            failure,
            strength,
            too_many_threads: false,
        }
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model").field("engine", &self.engine).finish_non_exhaustive()
    }
}

/// Has `signal` arrive at every possible point from here on. It begins shutdown, whichever it is.
pub fn raise(runtime: &Runtime, signal: Signal) {
    let runtime = runtime.clone();
    engine::fork_signal_thread("signal", move || runtime.exit_by_signal(signal));
}
