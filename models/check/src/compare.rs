//! Holds the core's outcomes against the spec's.

use std::collections::BTreeSet;
use std::fmt;

use curfew_report::{Report, Strength};
use curfew_spec::{Limits, Outcome, Spec};

use crate::explain::Explainer;
use crate::{Config, Core, Execution, Exploration, Fault, Method, Token};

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

/// The executions of one scenario for the searches that need not finish.
#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    /// Executions under PCT.
    pub runs: u64,
    /// PCT's seed.
    pub seed: u64,
    /// Executions for loom, and for the exhaustive search of a large scenario.
    pub attempt_runs: u64,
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
    pub fn explore(self, core: &Core, limits: &Limits, sampling: Sampling) -> Exploration {
        let method = match self {
            Self::Exhaustive => Method::Exhaustive,
            Self::Loom => Method::Loom(None),
            Self::Shuttle => Method::Pct { seed: sampling.seed, runs: sampling.runs },
        };
        core.explore(method, &config(limits, u64::MAX))
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Default for Sampling {
    fn default() -> Self {
        Self { runs: 500, seed: 0, attempt_runs: 3_000 }
    }
}

fn config(limits: &Limits, max_runs: u64) -> Config {
    Config {
        max_runs,
        max_time: limits.time_left(),
        max_memory: limits.memory(),
        ..Config::default()
    }
}

/// Runs the core under `engine` and compares it with `allowed`, which is every outcome of `spec`.
/// `name` is what a report calls the scenario.
pub fn check_core(
    name: &str,
    spec: &Spec,
    allowed: &BTreeSet<Outcome>,
    engine: Engine,
    limits: &Limits,
    sampling: Sampling,
) -> Checked {
    let (core, limits) = (Core::new(spec.scenario()), &limits.started());
    let is_clean = |found: &Exploration| {
        found.faulty.is_none() && found.outcomes.keys().all(|outcome| allowed.contains(outcome))
    };
    let is_large = spec.scenario().threads().len() > MAX_EXHAUSTIVE_THREADS;
    let is_attempt = engine == Engine::Loom || (engine == Engine::Exhaustive && is_large);
    let (mut found, shortfall) = if engine == Engine::Loom {
        attempt_loom(&core, limits, sampling, is_clean)
    } else {
        let found = if is_attempt {
            core.explore(Method::Exhaustive, &config(limits, sampling.attempt_runs))
        } else {
            engine.explore(&core, limits, sampling)
        };
        let shortfall = why_cut_short(&found);
        (found, shortfall)
    };
    if is_attempt {
        count_as_sample_if_spent(&mut found);
    }
    let agreement = compare(name, spec, allowed, engine, &core, &found, limits);
    let Exploration { strength, runs, outcomes, .. } = found;
    Checked { agreement, strength, shortfall, outcomes: outcomes.len(), runs }
}

/// The most complete search that loom can do in the budget, and why it is less than exhaustive.
fn attempt_loom(
    core: &Core,
    limits: &Limits,
    sampling: Sampling,
    is_clean: impl Fn(&Exploration) -> bool,
) -> (Exploration, Option<String>) {
    let attempt = |bound| core.explore(Method::Loom(bound), &config(limits, sampling.attempt_runs));
    let bounded = attempt(Some(LOOM_PREEMPTIONS));
    if bounded.strength.is_inconclusive() || !is_clean(&bounded) {
        let shortfall = why_cut_short(&bounded);
        return (bounded, shortfall);
    }
    let hopeless = (sampling.attempt_runs / UNBOUNDED_GROWTH).max(SMALL_BOUNDED_SEARCH);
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
    limits: &Limits,
) -> Agreement {
    // A report has several searches, so none gets all the time that is left.
    let own = Limits::default().with_memory(limits.memory());
    let limits = limits.time_left().map_or(own, |time| own.with_time(time / 4));
    let explainer = Explainer::new(spec, limits).named(name).allowing(allowed);
    let violation = |report: Report, token| {
        let method = format!("the core under {engine}");
        let report = Box::new(report.with_strength(found.strength.clone(), method));
        Agreement::Violation { report, token }
    };
    let forbidden = found.outcomes.iter().find(|(outcome, _)| !allowed.contains(outcome));
    if let Some(wrong) = found.faulty.as_ref().or(forbidden.map(|(_, execution)| execution)) {
        let wrong = core.fewest_switches_within(wrong.clone(), limits.time_left());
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
            assert_eq!(strength(method, Config { max_runs: 2, ..Config::default() }), "sampled");
            // To the engine, an execution with too many steps is one that never ends.
            assert_eq!(
                strength(method, Config { max_steps: 8, ..Config::default() }),
                "inconclusive"
            );
        }
    }
}
