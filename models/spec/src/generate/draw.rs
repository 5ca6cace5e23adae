//! The ways to draw a scenario: by a strategy, a seed, a fuzzer's bytes or a parent.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::grow;
use super::program::Program;
use super::settings::Settings;
use crate::scenario::Scenario;

impl Settings {
    /// The proptest strategy.
    pub fn strategy(self) -> impl Strategy<Value = Scenario> + use<> {
        grow::programs(self).prop_map(|program| program.to_scenario())
    }

    /// The scenario that belongs to `seed`. Another release may give another.
    pub fn scenario(self, seed: u64) -> Scenario {
        draw(&self.strategy(), seed)
    }

    /// The scenario that `bytes` spell, for a fuzzer: a small change in them is a small change in it.
    pub fn scenario_from_bytes(self, bytes: &[u8]) -> Scenario {
        grow::spelled(self, bytes).to_scenario()
    }

    /// A scenario a few edits away from `parent`, cut down to these settings, with no expectations.
    pub fn mutate(self, parent: &Scenario, seed: u64) -> Scenario {
        draw(&grow::mutants(self, Program::of(parent)), seed).to_scenario()
    }
}

fn draw<S: Strategy>(strategy: &S, seed: u64) -> S::Value {
    let key = [seed.to_le_bytes(); 4];
    let rng = TestRng::from_seed(RngAlgorithm::ChaCha, key.as_flattened());
    let mut runner = TestRunner::new_with_rng(Config::default(), rng);
    strategy.new_tree(&mut runner).expect("these strategies reject nothing").current()
}
