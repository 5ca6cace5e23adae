//! Which scenario each case of a campaign is. Nothing here depends on timing or on the cores.
//!
//! From case 257 on, half are variations on scenarios that reached something new.

use std::hash::{DefaultHasher, Hash, Hasher};

pub use curfew_schedule::Shard;
use curfew_spec::generate::{Settings, Size};
use curfew_spec::{Dialect, Scenario};
use serde::{Deserialize, Serialize};

/// Small scenarios find most faults soonest; large ones reach the rest.
const SIZES: [Size; 8] = [
    Size::Tiny,
    Size::Tiny,
    Size::Small,
    Size::Small,
    Size::Small,
    Size::Medium,
    Size::Medium,
    Size::Large,
];
/// After this many mutants that belong to other shards, a fresh scenario is tried instead.
const MAX_MUTANTS: u32 = 4096;

/// A hash that is the same in every run of one build.
pub fn mix(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Each scenario belongs to exactly one shard, whatever the seed.
pub(crate) fn is_in(shard: Shard, scenario: &Scenario) -> bool {
    shard == Shard::WHOLE || shard.owns(mix(scenario.to_string()))
}

/// Everything that decides a campaign's cases.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    /// What is fuzzed: the core, a JDK or an adapter's command.
    pub subject: String,
    #[serde(with = "as_text")]
    pub dialect: Dialect,
    pub seed: u64,
    pub shard: Shard,
    /// Runs of each scenario.
    pub runs: u32,
    /// Whether some cases are pairs of calls that race, which take as many runs as they need.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_pairs: bool,
    /// The scenarios from `--corpus`, which are the first cases.
    pub starters: Vec<Stored>,
}

impl Plan {
    /// The seed of a case's schedules.
    pub fn seed_of(&self, case: u64) -> u64 {
        mix((self.seed, self.shard, case))
    }

    /// Which of `candidates` kept scenarios a case mutates. Half of the cases mutate none.
    pub fn parent_of(&self, case: u64, candidates: usize) -> Option<usize> {
        let choice = mix((self.seed_of(case), "parent")).checked_rem(2 * candidates as u64)?;
        Some(choice as usize).filter(|&choice| choice < candidates)
    }

    /// The scenario of a case that is no pair.
    pub fn scenario_of(&self, case: u64, parent: Option<&Scenario>) -> Scenario {
        if let Some(starter) = self.starters.get(case as usize) {
            return starter.0.clone();
        }
        let seed = self.seed_of(case);
        let size = SIZES[seed as usize % SIZES.len()];
        let settings = Settings::new(self.dialect, size);
        let mut attempts = (0..).map(|attempt| match parent.filter(|_| attempt < MAX_MUTANTS) {
            Some(parent) => {
                Settings::new(self.dialect, room_for(parent)).mutate(parent, mix((seed, attempt)))
            }
            None => settings.scenario(mix((seed, attempt))),
        });
        attempts.find(|scenario| is_in(self.shard, scenario)).expect("attempts do not run out")
    }
}

/// The size in which a scenario can be mutated without being cut down.
fn room_for(parent: &Scenario) -> Size {
    match (parent.blocks().len(), parent.ops().count()) {
        (..=4, ..=9) => Size::Small,
        (..=6, ..=15) => Size::Medium,
        _ => Size::Large,
    }
}

/// A scenario in a campaign file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stored(#[serde(with = "as_text")] pub Scenario);

/// Stores a value as the text that it prints and parses.
mod as_text {
    use std::fmt::Display;
    use std::str::FromStr;

    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(
        value: &impl Display,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_str(value)
    }

    pub fn deserialize<'de, T, D>(deserializer: D) -> Result<T, D::Error>
    where
        T: FromStr<Err: Display>,
        D: Deserializer<'de>,
    {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
