//! Random scenarios for property tests and fuzzing campaigns.
//!
//! Every scenario made here is valid, uses only what its dialect models, and has a finite search.
//! Each draws on its own random subset of the [`Feature`]s: with most of them left out, the few
//! that remain meet often enough to race.
//!
//! ```
//! use curfew_spec::Dialect;
//! use curfew_spec::generate::{Settings, Size};
//!
//! let settings = Settings::new(Dialect::Jdk17, Size::Small);
//! assert_eq!(settings.scenario(7).to_string(), settings.scenario(7).to_string());
//! ```

mod forms;
mod grow;
mod program;
mod shrink;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

pub use forms::Feature;
use forms::Features;
use program::Program;
pub use shrink::simpler;

use crate::{Dialect, Scenario};

/// How large a scenario may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Size {
    /// Up to 3 blocks, 7 operations and one signal.
    Tiny,
    /// Up to 4 blocks, 10 operations and two signals: still quick to search exhaustively.
    Small,
    /// Up to 6 blocks, 16 operations and two signals.
    Medium,
    /// Up to 10 blocks, 28 operations and three signals: for sampling only.
    Large,
}

/// The most of each thing that a [`Size`] allows. Groups do not count as blocks.
#[derive(Clone, Copy)]
struct Limits {
    blocks: usize,
    operations: usize,
    signals: usize,
}

impl Size {
    fn limits(self) -> Limits {
        let (blocks, operations, signals) = match self {
            Self::Tiny => (3, 7, 1),
            Self::Small => (4, 10, 2),
            Self::Medium => (6, 16, 2),
            Self::Large => (10, 28, 3),
        };
        Limits { blocks, operations, signals }
    }
}

/// Which scenarios to generate.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    dialect: Dialect,
    size: Size,
    features: Features,
}

impl Settings {
    /// Scenarios of up to `size`, over everything that `dialect` models.
    pub fn new(dialect: Dialect, size: Size) -> Self {
        Self { dialect, size, features: Features::modelled_by(dialect) }
    }

    /// Leaves a feature out of every scenario.
    #[must_use]
    pub fn without(self, feature: Feature) -> Self {
        Self { features: self.features.without(feature), ..self }
    }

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
