//! Picks the allowed outcomes to aim at, and the way to try each.

use std::collections::{BTreeSet, VecDeque};

use curfew_spec::{Execution, Outcome, Spec};
use fastrand::Rng;

use super::histogram;
use crate::steer::{Aim, Gates, Pilot, Setup, Stepwise, needs_gates_inside, order_hooks};

/// A scenario with more threads or outcomes than these is a crowd, of which a sample is aimed at.
const MAX_THREADS: usize = 6;
const MAX_OUTCOMES: usize = 256;
const SAMPLE: u64 = 8;
const WALKS_FOR_AN_OUTCOME: u64 = 8;
/// Runs with gates inside a JVM that one outcome may take. A JVM lets every thread go as it dies,
/// so which of two ends wins is partly luck.
const TRIES_INSIDE: u32 = 6;
const WALKS_FOR_ANOTHER_WAY: usize = 2000;

/// The runs that are aimed at the outcomes of one scenario.
pub(super) struct Aiming<'a> {
    spec: &'a Spec,
    /// Each outcome, with the number of its next try. Try 0 has the adapter's gates alone, which
    /// costs less and leaves the JVM as it is in production.
    wanted: VecDeque<(Outcome, u32)>,
    last_try: u32,
    pub is_sample: bool,
}

impl<'a> Aiming<'a> {
    /// `runs` is the scenario's allowance, of which a crowd's sample takes half.
    pub fn new(spec: &'a Spec, has_gates_inside: bool, seed: u64, runs: u64) -> Self {
        let is_small = spec.scenario().threads().len() <= MAX_THREADS;
        let listed = is_small.then(|| histogram::allowed(spec));
        let all = listed
            .filter(|all| all.is_complete() && all.set.len() <= MAX_OUTCOMES.max(runs as usize));
        let is_sample = all.is_none();
        let outcomes = all.map_or_else(|| sample(spec, seed, SAMPLE.max(runs / 2)), |all| all.set);
        let wanted = outcomes.into_iter().map(|outcome| (outcome, 0)).collect();
        let last_try = match (has_gates_inside, is_sample) {
            (false, _) => 0,
            (true, true) => 1,
            (true, false) => TRIES_INSIDE,
        };
        Self { spec, wanted, last_try, is_sample }
    }

    /// How to steer at an outcome that has not been seen, while one is left to try.
    pub fn next(&mut self, seen: &BTreeSet<Outcome>, seed: u64) -> Option<(Setup, Box<dyn Pilot>)> {
        let scenario = self.spec.scenario();
        while let Some((outcome, number)) = self.wanted.pop_front() {
            if seen.contains(&outcome) || number > self.last_try {
                continue;
            }
            // The simplest execution may need a step at a point that no gate marks.
            let other = (number > 1).then(|| another_way(self.spec, &outcome, seed));
            let simplest = || histogram::witness(self.spec, &outcome);
            let Some(execution) = other.flatten().or_else(simplest) else { continue };
            self.wanted.push_back((outcome, number + 1));
            if number == 0 && self.last_try > 0 && needs_gates_inside(&execution) {
                continue;
            }
            let (gates, pilot): (_, Box<dyn Pilot>) = match number {
                0 => (Gates::Adapter, Box::new(Aim::new(scenario, &execution))),
                _ => (Gates::Steps, Box::new(Stepwise::new(scenario, &execution))),
            };
            let mut setup = Setup::shuffled(scenario, gates, seed);
            order_hooks(&mut setup, &execution);
            return Some((setup, pilot));
        }
        None
    }
}

/// A random execution with this outcome, if that is not too rare.
fn another_way(spec: &Spec, outcome: &Outcome, seed: u64) -> Option<Execution> {
    let mut random = Rng::with_seed(seed);
    let mut walks = (0..WALKS_FOR_ANOTHER_WAY).filter_map(|_| spec.walk(random.u64(..)).ok());
    walks.find(|(_, trace)| trace.outcome() == *outcome).map(|(execution, _)| execution)
}

/// The outcomes of random executions, which need no listing.
fn sample(spec: &Spec, seed: u64, size: u64) -> BTreeSet<Outcome> {
    let (mut outcomes, mut random) = (BTreeSet::new(), Rng::with_seed(seed));
    for _ in 0..size * WALKS_FOR_AN_OUTCOME {
        outcomes.extend(spec.walk(random.u64(..)).ok().map(|(_, trace)| trace.outcome()));
        if outcomes.len() as u64 == size {
            break;
        }
    }
    outcomes
}
