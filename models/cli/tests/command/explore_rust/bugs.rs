//! Each bug is found, told and repeated, and each fix passes.

use super::catalogue::{Program, programs};
use super::in_programs;
use crate::Folder;

/// How hard a program is tried.
struct Effort {
    seeds: u32,
    replays: u32,
    runs_of_a_fix: u32,
}

const QUICK: Effort = Effort { seeds: 1, replays: 2, runs_of_a_fix: 300 };
const THOROUGH: Effort = Effort { seeds: 20, replays: 100, runs_of_a_fix: 10_000 };
/// Every bug is found within this many runs.
const MAX_RUNS: u32 = 3000;

fn try_out(program: &Program, effort: &Effort) {
    let explore = format!("curfew explore --bin {} {}", program.name, program.options);
    if let Some(verdict) = &program.verdict {
        let find = |seed| {
            let found = in_programs(&format!("{explore} -j 1 --seed {seed} --runs {MAX_RUNS}"), 1);
            found.says(verdict).says(&format!("{}.rs:", program.name));
            found
        };
        let found: Vec<_> = (1..=effort.seeds).map(find).collect();
        let steps = |text: &str| {
            let from_steps = text.split_once("Interleaving").unwrap().1;
            from_steps.split_once("\n\n").unwrap().0.to_owned()
        };
        for _ in 0..effort.replays {
            let again = in_programs(found[0].replay(), 1);
            assert_eq!(steps(&again.says(verdict).stdout), steps(&found[0].stdout));
        }
    }
    let runs = effort.runs_of_a_fix;
    let passed = in_programs(&format!("{explore} --runs {runs} -- fixed"), 0);
    passed.says(&format!("sampled, {runs} runs (the signal at "));
    assert!(!passed.stdout.contains("exhaustive"));
}

fn try_plain(name: &str) {
    try_out(programs("plain").iter().find(|program| program.name == name).unwrap(), &QUICK);
}

fn try_all(effort: &Effort) {
    for program in ["plain", "libraries", "on_curfew"].into_iter().flat_map(programs) {
        println!("{}", program.name);
        try_out(&program, effort);
    }
}

#[test]
fn a_lost_job_is_found_and_its_fix_passes() {
    try_plain("lost_job");
}

#[test]
fn a_race_with_code_that_is_not_instrumented_is_found() {
    try_plain("lost_notification");
}

#[test]
fn waiting_is_no_hang() {
    try_plain("patient");
}

#[test]
#[ignore = "builds Tokio: ci/explore runs it"]
fn the_process_layer() {
    programs("on_curfew").iter().for_each(|program| try_out(program, &QUICK));
}

#[test]
#[ignore = "builds Tokio and axum: `ci/explore --all` runs it"]
fn every_program_quickly() {
    // A pass needs the signal at each site, and Tokio has many.
    try_all(&Effort { runs_of_a_fix: 2000, ..QUICK });
}

#[test]
#[ignore = "takes half an hour: `ci/explore --thorough` runs it"]
fn every_program_thoroughly() {
    try_all(&THOROUGH);
}

#[test]
fn a_deadlock_names_the_lines_and_who_waits_for_whom() {
    in_programs("curfew explore --bin lock_in_handler --after ready", 1)
        .says("TERM arrives while main")
        .says("TERM handler waits at plain/src/bin/lock_in_handler.rs:17 for the lock of")
        .says("cycle: main → TERM handler → main");
}

#[test]
fn a_signal_that_signal_hook_loses_is_explained() {
    in_programs("curfew explore --bin lost_notification -- fixed", 1)
        .says("The signal arrives inside signal-hook-registry");
    in_programs("curfew explore --bin lost_notification --after-idle --runs 100 -- fixed", 0);
}

#[test]
fn the_report_comes_in_every_form() {
    let folder = Folder::new();
    let out = folder.0.path().display();
    let forms = format!("--json --junit '{out}/report.xml' --html '{out}/report.html'");
    let run =
        in_programs(&format!("curfew explore --bin lock_in_handler --after ready {forms}"), 1);
    assert!(run.json()["entries"][0]["token"].as_str().unwrap().starts_with("x1-"));
    assert!(folder.read("report.xml").contains("<failure"));
    assert!(folder.read("report.html").contains("lock_in_handler.rs:17"));
}

#[test]
fn a_panic_fails_unless_it_is_allowed() {
    let explore = "curfew explore --bin send_after_close --after ready -j 1 --runs 300";
    in_programs(explore, 1).says("`main` panics");
    in_programs(&format!("{explore} --allow panic"), 0).says("exit 101");
}
