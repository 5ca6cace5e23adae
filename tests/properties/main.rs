//! Property tests. They are seeded: set `PROPTEST_RNG_SEED` and `PROPTEST_CASES` for other cases.

mod registry;
mod scenarios;

use proptest::test_runner::{Config, RngSeed, contextualize_config};

fn seeded(cases: u32) -> Config {
    let rng_seed = RngSeed::Fixed(1);
    contextualize_config(Config { cases, rng_seed, failure_persistence: None, ..Config::default() })
}
