//! What to search, and what counts as a failure.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use curfew::platform::{Identity, Platform};
use curfew::{Options, Runtime, Signal};
use curfew_report::Strength;
use parking_lot::Mutex;

use crate::ending::Ending;
use crate::engine::{Code, Config, Engine, Exploration, Program, Stop, Token, tasks};
use crate::installed::{self, raise};
use crate::platform::{self, Sim};
use crate::process;
use crate::seen::Seen;
use crate::timeline::{Claim, Demands, Failure, Timeline};
use crate::verdict::Verdict;

/// A search through the interleavings of a program. A hang or a panic in any of them is a failure.
#[derive(Clone)]
#[must_use = "a model does nothing until `check` or `explore`"]
pub struct Model {
    engine: Engine,
    search: Config,
    options: Options,
    signals: Vec<Signal>,
    keeps_main: bool,
    demands: Demands,
    /// Each has to hold of some ending.
    hopes: Vec<Claim>,
    replay: Option<String>,
}

/// A process that ends runs no destructors, so each execution leaks what its threads held.
const DEFAULT_MAX_EXECUTIONS: u64 = 250_000;
const MAX_STEPS: usize = 200_000;
const AUDITS: u64 = 100;
const SIMPLIFYING_EXECUTIONS: u64 = 1_000;
/// How many executions on real threads follow a search that could not see everything.
const SECOND_OPINION: u64 = 50;
const SECOND_OPINION_WHEN_UNSURE: u64 = 500;
/// The status of a Rust program whose `main` panics.
const PANICKED: i32 = 101;

impl Model {
    /// Every interleaving, with any number of threads. It runs only those that can show something
    /// new, and knows states by a 128-bit hash.
    ///
    /// # Loops that poll
    ///
    /// To learn what kind of loop a thread is in, the search runs the thread alone for up to
    /// 100,000 steps:
    ///
    /// | alone, the loop | is searched | verdict |
    /// |---|---|---|
    /// | repeats the same round for ever | to its end, skipping the repeats | bounded |
    /// | gives up within 128 rounds | round by round | exhaustive |
    /// | gives up later | with no switch in its middle | bounded |
    /// | changes something in every round, or takes a `curfew::Lock` | for 3 rounds, and then fairly to an end | bounded |
    /// | never pauses | not at all | inconclusive |
    ///
    /// A loop of the first row may count its rounds where a model cannot look: in a variable, on the
    /// heap or in a thread-local. So the round is also really repeated 100 times. If that changes
    /// what any thread does, its repeats are no longer skipped. If not, another count still might.
    pub fn exhaustive() -> Self {
        Self::on(Engine::Exhaustive)
    }

    /// Every interleaving, under loom, which also checks accesses to a `loom::cell::UnsafeCell`.
    /// It takes five threads in all: `main`, each started thread, hook and signal. Those share
    /// one real thread, so use [`thread_local!`](crate::thread_local) in place of std's.
    pub fn loom() -> Self {
        Self::on(Engine::Loom(None))
    }

    /// As [`loom`](Self::loom), but only the interleavings with at most so many preemptions.
    pub fn loom_bounded(preemptions: u8) -> Self {
        Self::on(Engine::Loom(Some(preemptions)))
    }

    /// So many interleavings, drawn by probabilistic concurrency testing (PCT). The same seed draws the same ones.
    pub fn pct(executions: u64, seed: u64) -> Self {
        Self::on(Engine::Pct { seed, runs: executions.max(1) }).max_executions(u64::MAX)
    }

    fn on(engine: Engine) -> Self {
        Self {
            engine,
            search: Config {
                max_runs: DEFAULT_MAX_EXECUTIONS,
                max_steps: MAX_STEPS,
                code: Code::Users,
                audits: AUDITS,
                ..Config::default()
            },
            options: Options::new(),
            signals: Vec::new(),
            keeps_main: false,
            demands: Demands::default(),
            hopes: Vec::new(),
            replay: None,
        }
    }

    /// Has `signal` arrive at every possible point, from before `main`'s first step to after the
    /// end. To keep it out until some point, call [`raise`] there instead.
    pub fn signal(mut self, signal: Signal) -> Self {
        self.signals.push(signal);
        self
    }

    /// Models a program that keeps its own `main` and calls [`curfew::install`]. When `main` returns
    /// or panics, the hooks run and no thread is waited for. Without this, the model is of a program
    /// under [`curfew::run`], which first waits for the runtime's non-daemon threads.
    pub fn kept_main(mut self) -> Self {
        self.keeps_main = true;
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

    /// Makes it a failure if `holds` is true of no ending. That shows an [`always`](Self::always)
    /// to have tested something, where a misspelt line would make it true of every ending.
    pub fn sometimes(
        mut self,
        claim: impl Into<String>,
        holds: impl Fn(&Ending) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.hopes.push(Claim { text: claim.into(), holds: Arc::new(holds) });
        self
    }

    /// Counts a deadlock or a livelock as an ending like any other, and lets a deadline end one.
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

    /// Gives up, as inconclusive, after so long. Without this, it gives up on a thread that stays
    /// outside the model for ten seconds.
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
    pub fn check(&self, main: impl Fn(&Runtime<Sim>) + Send + Sync + 'static) -> Verdict {
        let verdict = self.explore(main);
        assert!(verdict.passed(), "{verdict}");
        println!("{verdict}");
        verdict
    }

    /// As [`check`](Self::check), but returns whatever the verdict.
    #[must_use = "this reports no failure by itself; `check` does"]
    pub fn explore(&self, main: impl Fn(&Runtime<Sim>) + Send + Sync + 'static) -> Verdict {
        let seen = Arc::new(Mutex::new(Seen::default()));
        let program = self.program(main, &seen);
        if let Some(token) = &self.replay {
            let found = self.replay_once(&program, token);
            return Verdict::new(found, "a replay", &seen.lock());
        }
        let (mut found, mut engine) = (self.search.explore(&program, self.engine), self.engine);
        if let Some((failed, by)) = self.second_opinion(&program, &mut found) {
            (found, engine) = (failed, by);
        }
        // The program may use loom's cells, which work under no other engine.
        if found.failure.is_some() && !matches!(engine, Engine::Loom(_)) {
            let search = Config { max_runs: SIMPLIFYING_EXECUTIONS, ..self.search.clone() };
            let simplest = found.executions.pop().map(|failed| search.simplest(&program, failed));
            found.executions.extend(simplest);
        }
        let method = match engine {
            Engine::Exhaustive | Engine::Unpruned => "the exhaustive engine",
            Engine::Loom(_) => "loom",
            Engine::Pct { .. } => "PCT",
        };
        let seen = seen.lock().clone();
        Verdict::new(found, method, &seen).requiring(&self.hopes)
    }

    /// Samples a program on real threads, if loom has run it on one, or if it does not repeat itself.
    /// Gives a failure if it finds one, and takes back a pass of loom's that it shows to be wrong.
    fn second_opinion(
        &self,
        program: &Program<Timeline>,
        first: &mut Exploration<Timeline>,
    ) -> Option<(Exploration<Timeline>, Engine)> {
        let runs = match (&first.stop, self.engine) {
            (None, Engine::Loom(None)) => SECOND_OPINION,
            (Some(Stop::Nondeterministic(_) | Stop::BeyondLoom(_)), _) => {
                SECOND_OPINION_WHEN_UNSURE
            }
            _ => return None,
        };
        let engine = Engine::Pct { seed: 0, runs };
        let second = Config { max_runs: runs, ..self.search.clone() }.explore(program, engine);
        if let Some(failure) = second.failure {
            let needs_loom = matches!(
                &second.executions[failure].probe.failure,
                Some(Failure::Panic { message, .. }) if message.contains("outside a Loom model")
            );
            return (!needs_loom).then_some((second, engine));
        }
        let is_known =
            |ending: &Ending| first.executions.iter().any(|run| run.probe.ending == *ending);
        if first.is_complete && !second.executions.iter().all(|run| is_known(&run.probe.ending)) {
            first.strength = Strength::inconclusive(
                "on real threads it has an ending that loom did not find, as it would if it used \
                 std's thread_local!, or shared something of std's",
            );
        }
        None
    }

    fn program(
        &self,
        main: impl Fn(&Runtime<Sim>) + Send + Sync + 'static,
        seen: &Arc<Mutex<Seen>>,
    ) -> Program<Timeline> {
        let (options, signals, keeps_main) =
            (self.options.clone(), self.signals.clone(), self.keeps_main);
        let (demands, seen) = (Arc::new(self.demands.clone()), Arc::clone(seen));
        platform::program(
            move || Timeline::new(Arc::clone(&demands), Arc::clone(&seen)),
            move || {
                let runtime = installed::install(options.clone());
                for signal in &signals {
                    raise(runtime, *signal);
                }
                if keeps_main { run_kept(runtime, &main) } else { runtime.run(&main) }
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
        let runs = executions.len() as u64;
        Exploration {
            runs,
            executions,
            failure,
            strength,
            assumptions: Vec::new(),
            is_complete: false,
            stop: None,
        }
    }
}

/// Runs `main` as Rust's own start-up code does, which exits when it returns.
fn run_kept(runtime: &Runtime<Sim>, main: impl FnOnce(&Runtime<Sim>)) -> ! {
    Sim::act_as(&Identity::hidden::<Sim>("main"), || {
        let status = if tasks::catch(|| main(runtime)).is_ok() { 0 } else { PANICKED };
        process::exit_from(None, status)
    })
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model").field("engine", &self.engine).finish_non_exhaustive()
    }
}
