//! Holds the core's outcomes against the spec's.

use std::collections::BTreeSet;
use std::fmt;
use std::time::{Duration, Instant};

use curfew_report::{Report, Strength};
use curfew_spec::{Outcome, Spec};

use crate::explain::Explainer;
use crate::{Core, Execution, Exploration, Fault, Limits, Method, Token};

/// Up to this many threads, the exhaustive search has to finish. Beyond, it is only tried.
pub const MAX_EXHAUSTIVE_THREADS: usize = 8;

/// The bound under which loom takes what it cannot finish unbounded.
const LOOM_PREEMPTIONS: u8 = 2;
/// Beyond a small search, loom needs at least this many times as many executions without the bound.
/// It is not tried where that alone would be over the budget.
const UNBOUNDED_GROWTH: u64 = 10;
const SMALL_BOUNDED_SEARCH: u64 = 300;

/// What runs the core.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Engine {
    /// The search that covers every interleaving.
    Exhaustive,
    /// loom.
    Loom,
    /// PCT, on shuttle's coroutines.
    Shuttle,
}

/// How much each engine may spend on one scenario.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// For all its searches and the report.
    pub time: Option<Duration>,
    /// Bytes of states, for each search.
    pub memory: usize,
    /// Executions for a search that need not finish: loom's, and that of a large scenario.
    pub attempt_runs: u64,
    /// Executions under PCT.
    pub samples: u64,
    /// PCT's seed.
    pub seed: u64,
}

/// One engine's verdict on one scenario.
#[derive(Debug)]
pub struct Checked {
    /// How the core and the spec compare.
    pub agreement: Agreement,
    /// What the search amounts to.
    pub strength: Strength,
    /// Why the search was less than exhaustive, for an engine that can be.
    pub shortfall: Option<String>,
    /// How many outcomes the core had.
    pub outcomes: usize,
    /// How many executions were begun.
    pub runs: u64,
}

/// How the core's outcomes compare with the spec's.
#[derive(Debug)]
pub enum Agreement {
    /// An exhaustive search found exactly the spec's outcomes.
    Equal,
    /// A bounded or sampled search found only outcomes of the spec's.
    Subset,
    /// The engine cannot run the scenario, which is no pass.
    NotTaken,
    /// A search that had to finish was cut short, with nothing wrong until then.
    Inconclusive,
    /// They disagree, or an invariant broke. The report lacks only its replay command.
    Violation {
        /// What is wrong.
        report: Box<Report>,
        /// The core's execution. An outcome that the core lacks has none.
        token: Option<Token>,
    },
}

impl Engine {
    /// Every engine.
    pub const ALL: [Self; 3] = [Self::Exhaustive, Self::Loom, Self::Shuttle];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Exhaustive => "exhaustive",
            Self::Loom => "loom",
            Self::Shuttle => "shuttle",
        }
    }

    /// Lists outcomes as completely as this engine can, for as long as time and memory last.
    pub fn explore(self, core: &Core, budget: &Budget) -> Exploration {
        let method = match self {
            Self::Exhaustive => Method::Exhaustive,
            Self::Loom => Method::Loom(None),
            Self::Shuttle => Method::Pct { seed: budget.seed, runs: budget.samples },
        };
        core.explore(method, &budget.limits(u64::MAX))
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self { time: None, memory: 1 << 30, attempt_runs: 3_000, samples: 500, seed: 0 }
    }
}

impl Budget {
    /// What is left of a budget that began to run at `started`.
    fn left_since(&self, started: Instant) -> Self {
        Self { time: self.time.map(|time| time.saturating_sub(started.elapsed())), ..*self }
    }

    fn limits(&self, max_runs: u64) -> Limits {
        Limits { max_runs, max_time: self.time, max_memory: self.memory, ..Limits::default() }
    }
}

/// Runs the core under `engine` and compares it with `allowed`, which is every outcome of `spec`.
/// `name` is what a report calls the scenario.
pub fn check_core(
    name: &str,
    spec: &Spec,
    allowed: &BTreeSet<Outcome>,
    engine: Engine,
    budget: &Budget,
) -> Checked {
    let (core, started) = (Core::new(spec.scenario()), Instant::now());
    let is_clean = |found: &Exploration| {
        found.faulty.is_none() && found.outcomes.keys().all(|outcome| allowed.contains(outcome))
    };
    let is_large = spec.scenario().threads().len() > MAX_EXHAUSTIVE_THREADS;
    let is_attempt = engine == Engine::Loom || (engine == Engine::Exhaustive && is_large);
    let (mut found, shortfall) = if engine == Engine::Loom {
        attempt_loom(&core, budget, is_clean)
    } else {
        let found = if is_attempt {
            core.explore(Method::Exhaustive, &budget.limits(budget.attempt_runs))
        } else {
            engine.explore(&core, budget)
        };
        let shortfall = why_cut_short(&found);
        (found, shortfall)
    };
    if is_attempt {
        count_as_sample_if_spent(&mut found);
    }
    let agreement =
        compare(name, spec, allowed, engine, &core, &found, &budget.left_since(started));
    let Exploration { strength, runs, outcomes, .. } = found;
    Checked { agreement, strength, shortfall, outcomes: outcomes.len(), runs }
}

/// The most complete search that loom can do in the budget, and why it is less than exhaustive.
fn attempt_loom(
    core: &Core,
    budget: &Budget,
    is_clean: impl Fn(&Exploration) -> bool,
) -> (Exploration, Option<String>) {
    let started = Instant::now();
    let attempt = |bound| {
        let limits = budget.left_since(started).limits(budget.attempt_runs);
        core.explore(Method::Loom(bound), &limits)
    };
    let bounded = attempt(Some(LOOM_PREEMPTIONS));
    if bounded.strength.is_inconclusive() || !is_clean(&bounded) {
        let shortfall = why_cut_short(&bounded);
        return (bounded, shortfall);
    }
    let hopeless = (budget.attempt_runs / UNBOUNDED_GROWTH).max(SMALL_BOUNDED_SEARCH);
    if bounded.runs > hopeless {
        return (bounded, Some(format!("even bounded, it needs more than {hopeless} executions")));
    }
    let unbounded = attempt(None);
    let shortfall = why_cut_short(&unbounded);
    let is_only_unfinished = unbounded.spent_budget && is_clean(&unbounded);
    (if is_only_unfinished { bounded } else { unbounded }, shortfall)
}

/// A search that only ran out of budget has sampled. One that met a livelock, or a program that
/// does not repeat itself, stays inconclusive.
fn count_as_sample_if_spent(found: &mut Exploration) {
    if found.spent_budget && !found.outcomes.is_empty() {
        found.strength = Strength::sampled(found.runs);
    }
}

fn why_cut_short(found: &Exploration) -> Option<String> {
    match &found.strength {
        Strength::Inconclusive { reason, .. } => Some(reason.clone()),
        _ => None,
    }
}

fn compare(
    name: &str,
    spec: &Spec,
    allowed: &BTreeSet<Outcome>,
    engine: Engine,
    core: &Core,
    found: &Exploration,
    budget: &Budget,
) -> Agreement {
    // A report has several searches, so none gets all the time that is left.
    let time = budget.time.map(|time| time / 4);
    let mut limits = curfew_spec::Limits::default().with_memory(budget.memory);
    if let Some(time) = time {
        limits = limits.with_time(time);
    }
    let explainer = Explainer::new(spec, limits).named(name).allowing(allowed);
    let violation = |report: Report, token| {
        let method = format!("the core under {engine}");
        let report = Box::new(report.with_strength(found.strength.clone(), method));
        Agreement::Violation { report, token }
    };
    let forbidden = found.outcomes.iter().find(|(outcome, _)| !allowed.contains(outcome));
    if let Some(wrong) = found.faulty.as_ref().or(forbidden.map(|(_, execution)| execution)) {
        let wrong = core.fewest_switches_within(wrong.clone(), time);
        return violation(wrong.report(&explainer), Some(wrong.token));
    }
    if found.too_many_threads {
        Agreement::NotTaken
    } else if found.strength.is_inconclusive() {
        Agreement::Inconclusive
    } else if !found.strength.is_exhaustive() {
        Agreement::Subset
    } else if let Some(missing) = allowed.iter().find(|o| !found.outcomes.contains_key(o)) {
        violation(explainer.missing(missing), None)
    } else {
        Agreement::Equal
    }
}

impl Execution {
    /// Says what is wrong with an execution that has a fault, or that the spec refuses.
    pub fn report(&self, explainer: &Explainer<'_>) -> Report {
        match &self.fault {
            Some(Fault::Breach(breach)) => explainer.breach(breach, &self.events),
            Some(Fault::Panic(message)) => Report::new(format!("The core panicked: {message}"))
                .with_interleaving(crate::explain::timeline(explainer.scenario(), &self.events)),
            None => explainer.forbidden(&self.trace, &self.events),
        }
    }
}

#[cfg(test)]
mod tests {
    use curfew_spec::Scenario;

    use super::*;

    #[test]
    fn only_a_search_that_spent_its_budget_counts_as_a_sample() {
        let text = "thread main\nstart t\nexit 1\nthread t\nset f\nset f\nset f\nset f\nset f\n";
        let core = Core::new(&Scenario::parse(text).unwrap());
        let strength = |method, limits| {
            let mut found = core.explore(method, &limits);
            count_as_sample_if_spent(&mut found);
            found.strength.name()
        };
        for method in [Method::Exhaustive, Method::Loom(None)] {
            assert_eq!(strength(method, Limits { max_runs: 2, ..Limits::default() }), "sampled");
            // To the engine, an execution with too many steps is one that never ends.
            assert_eq!(
                strength(method, Limits { max_steps: 8, ..Limits::default() }),
                "inconclusive"
            );
        }
    }
}
