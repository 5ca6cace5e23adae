//! Processes whose threads add, remove and exit at random while signals arrive from outside.
//!
//! `ci/storm` sets `CURFEW_STORM_PROCESSES` and `CURFEW_STORM_SEED`. A seed fixes what a process
//! tries to do, but not its timing.

mod judge;
mod victim;

use std::collections::BTreeMap;
use std::time::Duration;
use std::{env, thread};

use fastrand::Rng;
use nix::sys::signal::Signal::{self, SIGHUP, SIGINT, SIGTERM};

use crate::harness::{Ended, Program, program};

tests![nothing_is_lost_repeated_hung_or_misreported, the_judge_notices_each_kind_of_fault];

const AT_ONCE: u64 = 4;

/// Runs one process, and returns the signals that it was sent.
fn strike(
    program: &Program,
    seed: u64,
    sabotage: &str,
    patience: Duration,
) -> (Ended, Vec<Signal>) {
    let mut rng = Rng::with_seed(!seed);
    let sent =
        Vec::from_iter((0..rng.usize(0..3)).map(|_| [SIGHUP, SIGINT, SIGTERM][rng.usize(..3)]));
    let mut child = program.start(&format!("{seed} {sabotage}"));
    for &signal in &sent {
        thread::sleep(Duration::from_micros(rng.u64(..1500)));
        child.signal(signal);
    }
    (child.end_within(patience), sent)
}

fn nothing_is_lost_repeated_hung_or_misreported() {
    let program = program(victim::main);
    let setting = |name, default| env::var(name).map_or(default, |text| text.parse().expect(name));
    let (count, first) = (setting("CURFEW_STORM_PROCESSES", 300), setting("CURFEW_STORM_SEED", 0));
    let share = |lane: u64| {
        let seeds = (lane..count).step_by(AT_ONCE as usize).map(|n| n.wrapping_add(first));
        Vec::from_iter(seeds.flat_map(|seed| {
            let (ended, sent) = strike(&program, seed, "none", Duration::from_secs(30));
            judge::judge(&ended, &sent).unwrap_or_else(|fault| {
                panic!("seed {seed}: {fault}\nsent {sent:?}, {:?}\n{}", ended.status, ended.stdout)
            })
        }))
    };
    let mut tally = BTreeMap::new();
    thread::scope(|scope| {
        for lane in Vec::from_iter((0..AT_ONCE).map(|lane| scope.spawn(move || share(lane)))) {
            lane.join().unwrap().into_iter().for_each(|what| *tally.entry(what).or_insert(0) += 1);
        }
    });
    if env::var_os("CURFEW_STORM_PROCESSES").is_some() {
        println!("{count} processes from seed {first}: {tally:#?}");
    }
    // A storm that never reaches a race shows nothing.
    let missed = Vec::from_iter(judge::SIGHTS.iter().filter(|what| !tally.contains_key(*what)));
    assert!(missed.is_empty(), "too few processes: none showed {missed:?}");
}

fn the_judge_notices_each_kind_of_fault() {
    let program = program(victim::main);
    for (sabotage, fault) in [
        ("lose", "hook 1 was lost"),
        ("repeat", "hook 1 ran twice"),
        ("keep", "hook 1 ran, though it was removed"),
        ("reorder", "hook 1 ran after a later stage"),
        ("tear down", "a library was torn down before a hook ran"),
        ("skip", "an exit handler was skipped"),
        ("status", "wrong status"),
        ("hang", "the process hung"),
    ] {
        let patience = Duration::from_millis(if sabotage == "hang" { 200 } else { 30_000 });
        let (ended, sent) = strike(&program, 1, sabotage, patience);
        assert_eq!(judge::judge(&ended, &sent).unwrap_err(), fault);
    }
}
