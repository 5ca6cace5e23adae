//! Holds the exhaustive engine against the unreduced search, loom and real threads, on generated
//! programs, and shows that this catches faults in its reductions.

mod interpreter;
mod program;

use std::collections::BTreeSet;
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{iter, slice};

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{self, RngSeed, TestRunner};

use self::interpreter::{in_model, on_std};
use self::program::{Counter, Op, Program, programs, relay};
use crate::engine::planted::{Fault, plant};
use crate::engine::{Code, Config, Engine, Stop};
use crate::timeline::{Demands, Timeline};
use crate::{Strength, platform};

/// `PROPTEST_CASES` asks for more, and `PROPTEST_RNG_SEED` for others.
const CASES: u32 = 150;
const CASES_FOR_EACH_COUNTER: usize = 25;
const UNREDUCED_RUNS: u64 = 300;
const LOOM_RUNS: u64 = 500;
const REAL_RUNS: usize = 8;
const ONE_SPURIOUS_RETURN: &str = "at most 1 spurious return for each thread at each place";

/// The lines and the status, which is `None` for a hang.
type Endings = BTreeSet<(Vec<String>, Option<u8>)>;

/// What one of the others says of a program.
struct Opinion {
    source: &'static str,
    endings: Endings,
    /// `None` for real threads.
    strength: Option<Strength>,
}

impl Opinion {
    /// Whether it has every ending, as long as spurious returns are as few as all engines allow.
    fn is_complete(&self) -> bool {
        match &self.strength {
            Some(Strength::Bounded { bound }) => bound == ONE_SPURIOUS_RETURN,
            other => *other == Some(Strength::Exhaustive),
        }
    }
}

fn search(program: &Program, engine: Engine, max_runs: u64) -> (Endings, Strength, Option<Stop>) {
    let demands = Arc::new(Demands { allow_hangs: true, ..Demands::default() });
    let program = program.clone();
    let program = platform::program(
        move || Timeline::new(Arc::clone(&demands), Arc::default()),
        move || in_model::run(&program, in_model::Host),
    );
    // No audits, which could make up for what a reduction loses.
    let max_steps = if engine == Engine::Exhaustive { 10_000 } else { 200 };
    let found = Config { max_runs, max_steps, code: Code::Users, ..Config::default() }
        .explore(&program, engine);
    let endings = found.executions.iter().map(|run| &run.probe.ending);
    (endings.map(|it| (it.lines().to_vec(), it.status())).collect(), found.strength, found.stop)
}

fn on_real_threads(program: &Program) -> Endings {
    let run = |_| {
        let (ending, ended) = mpsc::channel();
        let (host, copy) =
            (on_std::Host { lines: Some(Vec::new()).into(), ending }, program.clone());
        std::thread::spawn(move || on_std::run(&copy, host));
        let (lines, status) = (ended.recv_timeout(Duration::from_secs(120))).unwrap_or_else(|_| {
            panic!("it hangs on real threads, and not in a model: {program:?}")
        });
        (lines, Some(status as u8))
    };
    (0..REAL_RUNS).map(run).collect()
}

fn opinions(program: &Program) -> Vec<Opinion> {
    let mut opinions = Vec::new();
    for (source, engine, max_runs) in [
        ("the unreduced search", Engine::Unpruned, UNREDUCED_RUNS),
        ("loom", Engine::Loom(None), LOOM_RUNS),
    ] {
        let (endings, strength, stop) = search(program, engine, max_runs);
        let is_excused = matches!(
            stop,
            None | Some(Stop::Spent(_) | Stop::BeyondLoom(_) | Stop::TooManyThreads)
        );
        assert!(is_excused, "{source}: {stop:?}\n{program:?}");
        opinions.push(Opinion { source, endings, strength: Some(strength) });
    }
    if !opinions.iter().any(Opinion::is_complete) {
        let (endings, strength, _) = search(program, Engine::Pct { seed: 0, runs: 200 }, u64::MAX);
        opinions.push(Opinion { source: "PCT", endings, strength: Some(strength) });
    }
    let (endings, ..) = search(program, Engine::Exhaustive, u64::MAX);
    if endings.iter().all(|(_, status)| status.is_some()) {
        opinions.push(Opinion {
            source: "real threads",
            endings: on_real_threads(program),
            strength: None,
        });
    }
    opinions
}

fn is_harmless(bound: &str) -> bool {
    bound == ONE_SPURIOUS_RETURN || bound.starts_with("repeated rounds of the loop at")
}

/// The property. The error says how the exhaustive engine differs from an opinion.
fn check(program: &Program, opinions: &[Opinion]) -> Result<(), String> {
    let (endings, strength, _) = search(program, Engine::Exhaustive, 20_000);
    match &strength {
        Strength::Exhaustive => {}
        // It claims nothing of the rounds that it skipped, and here they matter.
        Strength::Bounded { .. } if program.uses(|op| matches!(op, Op::CountRounds(_))) => {
            return Ok(());
        }
        // What these bounds leave out makes no difference to the other programs.
        Strength::Bounded { bound } if bound.split("; ").all(is_harmless) => {}
        _ => return Err(format!("it is {strength}")),
    }
    for opinion @ Opinion { source, endings: theirs, .. } in opinions {
        if let Some(lost) = theirs.difference(&endings).next() {
            return Err(format!("it lacks {lost:?}, which {source} found"));
        }
        if let Some(extra) = endings.difference(theirs).next().filter(|_| opinion.is_complete()) {
            return Err(format!("it has {extra:?}, which {source} lacks"));
        }
    }
    Ok(())
}

/// One test, because a planted fault holds for the whole process.
#[test]
fn the_reductions_lose_no_ending_and_a_fault_in_any_of_them_would_show() {
    let mut config = test_runner::Config::default();
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = CASES;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    let (count, mut runner) = (config.cases as usize, TestRunner::new(config));
    let mut cases = Vec::new();
    let mut generated = iter::repeat_with(|| programs().new_tree(&mut runner).unwrap().current());
    let mut all = Vec::from_iter(iter::once(relay()).chain(&mut generated).take(count));
    // A loop takes a long trial, so few programs get one. The last three have nothing else.
    let counters = Counter::ALL.into_iter().cycle().take(count / CASES_FOR_EACH_COUNTER);
    all.extend(generated.zip(counters).map(|(program, counter)| program.counting(counter)));
    let empty = Program { threads: vec![Vec::new()], bound: None };
    all.extend(Counter::ALL.map(|counter| empty.clone().counting(counter)));
    for program in all {
        let opinions = opinions(&program);
        check(&program, &opinions).unwrap_or_else(|error| panic!("{error}\n{program:?}"));
        cases.push((program, opinions));
    }
    for (source, completely) in
        [("the unreduced search", true), ("loom", true), ("real threads", false)]
    {
        let counts = |it: &&Opinion| it.source == source && it.is_complete() == completely;
        let compared = cases.iter().flat_map(|(_, opinions)| opinions).filter(counts).count();
        println!("{compared} of {} programs were compared with {source}", cases.len());
        assert!(compared >= count / 3, "only {compared} were compared with {source}");
    }

    let mut missed = Vec::new();
    for fault in Fault::ALL {
        plant(Some(fault));
        let failure =
            |(program, opinions): &(Program, Vec<Opinion>)| check(program, opinions).err();
        let caught = cases.iter().enumerate().find_map(|(case, it)| Some((case, failure(it)?)));
        plant(None);
        match caught {
            Some((case, error)) => println!("{fault:?} fails case {case}: {error}"),
            None => missed.push(fault),
        }
    }
    assert_eq!(missed, [], "these faults went unnoticed");

    plant(Some(Fault::AssumptionsAreFacts));
    for (program, opinions) in cases.iter().rev().take(Counter::ALL.len()) {
        let real = opinions.last().filter(|opinion| opinion.source == "real threads").unwrap();
        let error = check(program, slice::from_ref(real)).expect_err("the count is missed");
        assert!(error.starts_with("it lacks"), "{error}\n{program:?}");
    }
    plant(None);
}
