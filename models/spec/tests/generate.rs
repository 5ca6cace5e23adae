//! The scenario generator, and the parser and printer on what it generates.

use std::collections::BTreeSet;

use curfew_spec::generate::{Feature, Settings, Size, simpler};
use curfew_spec::{Dialect, Op, Scenario};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// Each size, with the most blocks and operations that its documentation promises.
const SIZES: [(Size, usize, usize); 4] =
    [(Size::Tiny, 3, 7), (Size::Small, 4, 10), (Size::Medium, 6, 16), (Size::Large, 10, 28)];

fn any_scenario() -> impl Strategy<Value = Scenario> {
    (select(Dialect::ALL), select(&SIZES))
        .prop_flat_map(|(dialect, (size, ..))| Settings::new(dialect, size).strategy())
}

/// Everything that decides what a scenario does, read without the printer.
fn structure(scenario: &Scenario) -> impl PartialEq + std::fmt::Debug {
    let blocks = scenario.blocks().into_iter().map(|actor| {
        let block = scenario.block(actor);
        (actor, block.name.clone(), block.daemon, block.is_virtual, block.group, block.ops.clone())
    });
    let groups =
        scenario.groups().map(|id| (scenario.group(id).name.clone(), scenario.group(id).parent));
    (blocks.collect::<Vec<_>>(), groups.collect::<Vec<_>>(), scenario.options())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(500)
    })]

    #[test]
    fn printing_and_parsing_round_trip(scenario in any_scenario()) {
        let text = scenario.to_string();
        let again = Scenario::parse(&text).unwrap();
        prop_assert_eq!(structure(&again), structure(&scenario));
        prop_assert_eq!(again.to_string(), text);
    }

    #[test]
    fn a_file_as_people_save_it_reads_the_same(scenario in any_scenario()) {
        let saved = scenario.to_string().replace(' ', "\t").replace('\n', " # why\r\n\r\n");
        let saved = format!("\u{feff}{}", saved.replace("thread", "THREAD").replace("TERM", "sigterm"));
        let again = Scenario::parse(&saved).unwrap();
        prop_assert_eq!(structure(&again), structure(&scenario));
    }

    #[test]
    fn every_source_keeps_to_the_size_and_the_dialect(
        dialect in select(Dialect::ALL),
        (size, blocks, operations) in select(&SIZES),
        parent in any_scenario(),
        seed: u64,
        bytes in proptest::collection::vec(any::<u8>(), 0..400),
    ) {
        let settings = Settings::new(dialect, size);
        let made = [settings.scenario(seed), settings.mutate(&parent, seed), settings.scenario_from_bytes(&bytes)];
        for scenario in made {
            prop_assert!(dialect.models(&scenario).is_ok(), "{scenario}");
            prop_assert!(scenario.blocks().len() <= blocks, "{scenario}");
            prop_assert!(scenario.ops().count() <= operations, "{scenario}");
        }
    }

    #[test]
    fn shrinking_ends_whichever_candidate_is_taken(mut scenario in any_scenario(), pick in 0..40usize) {
        let mut seen = BTreeSet::new();
        while let Some(next) = simpler(&scenario).take(pick + 1).last() {
            prop_assert!(next.ops().count() <= scenario.ops().count());
            prop_assert!(seen.insert(next.to_string()), "came back to\n{next}");
            scenario = next;
        }
        prop_assert_eq!(scenario.to_string(), "thread main\n");
    }
}

fn operations(settings: Settings) -> BTreeSet<String> {
    let scenarios = (0..600).map(|seed| settings.scenario(seed));
    scenarios.flat_map(|scenario| scenario.ops().map(Op::syntax).collect::<Vec<_>>()).collect()
}

#[test]
fn every_operation_is_generated() {
    let all = Op::ALL.iter().map(|op| op.syntax());
    assert_eq!(operations(Settings::new(Dialect::Curfew, Size::Small)), all.collect());
}

#[test]
fn every_declaration_is_generated() {
    let settings = Settings::new(Dialect::Curfew, Size::Small);
    let all: String = (0..200).map(|seed| settings.scenario(seed).to_string()).collect();
    for words in [" daemon", " virtual", "deadline", "second-signal", "hook-failure", "kept-main"] {
        assert!(all.contains(words), "{words}");
    }
}

#[test]
fn a_feature_can_be_left_out() {
    let settings = Settings::new(Dialect::Jdk17, Size::Medium);
    let (with, without) = (operations(settings), operations(settings.without(Feature::Files)));
    assert_eq!(
        Vec::from_iter(&with - &without),
        ["create FILE", "delete-on-exit FILE", "exists FILE"]
    );
    let without = operations(settings.without(Feature::Joins));
    assert_eq!(Vec::from_iter(&with - &without), ["join THREAD", "join THREAD timed"]);
}

#[test]
fn a_seed_decides_the_scenario_and_seeds_differ() {
    let settings = Settings::new(Dialect::Curfew, Size::Medium);
    let texts = || (0..100).map(|seed| settings.scenario(seed).to_string()).collect::<Vec<_>>();
    assert_eq!(texts(), texts());
    assert!(BTreeSet::from_iter(texts()).len() > 95);
}

#[test]
fn shrinking_finds_the_few_operations_that_matter() {
    let matters = |scenario: &Scenario| {
        ["remove", "interrupt"].iter().all(|&word| scenario.ops().any(|op| op.keyword() == word))
    };
    let settings = Settings::new(Dialect::Curfew, Size::Large);
    let mut scenario = (0..).map(|seed| settings.scenario(seed)).find(matters).unwrap();
    while let Some(next) = simpler(&scenario).find(matters) {
        scenario = next;
    }
    assert!(scenario.ops().count() <= 3, "{scenario}");
}
