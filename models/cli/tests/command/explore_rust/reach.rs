//! How late and how deep the search reaches, and how many runs it takes.

use serde_json::Value;

use super::catalogue::programs;
use super::in_programs;

/// The median of the runs to the first failure over eleven seeds, when the search swept every point of
/// each schedule and did not look ahead. Whatever else it spends runs on must not double these.
const RUNS_OF_A_PLAIN_SWEEP: [(&str, u64); 16] = [
    ("cancelled_write", 3),
    ("check_then_block", 6),
    ("counted_late", 8),
    ("detached_task", 5),
    ("exit_mid_record", 11),
    ("halted", 1),
    ("late_handler", 8),
    ("lock_in_handler", 5),
    ("lock_order", 7),
    ("long_backoff", 7),
    ("lost_job", 18),
    ("lost_notification", 6),
    ("lost_wakeup", 70),
    ("second_signal", 33),
    ("send_after_close", 17),
    ("torn_file", 6),
];

/// The command for a program, with the options of its header and one job.
fn explore(name: &str, more: &str) -> String {
    let mut all = ["plain", "libraries", "on_curfew"].into_iter().flat_map(programs);
    let options = all.find(|program| program.name == name).unwrap().options;
    format!("curfew explore --bin {name} {options} -j 1 {more}")
}

fn count(report: &Value, name: &str) -> u64 {
    report["entries"][0]["coverage"][name].as_u64().unwrap()
}

/// With each seed from 1 on, sorted.
fn runs_to_failure(name: &str, seeds: u32, more: &str) -> Vec<u64> {
    let find = |seed| in_programs(&explore(name, &format!("--json --seed {seed} {more}")), 1);
    let mut runs: Vec<_> =
        (1..=seeds).map(|seed| count(&find(seed).json(), "executions")).collect();
    runs.sort();
    println!("{name} {more}: {runs:?}");
    runs
}

#[test]
fn a_queue_that_fills_after_seconds_is_found_and_replayed() {
    let found = in_programs(&explore("full_queue", "--seed 1 --runs 1000"), 1);
    in_programs(found.says("never ends").replay(), 1).says("never ends").says("full_queue.rs:");
}

#[test]
fn a_flood_far_ahead_is_no_reason_not_to_pass() {
    in_programs(&explore("chatty", "--seed 1 --runs 80"), 0).says("sampled, 80 runs");
}

#[test]
#[ignore = "takes minutes: ci/explore --thorough runs it"]
fn late_bugs_are_found_with_every_seed_also_at_ten_times_the_distance() {
    let late =
        [("full_queue", 100), ("autosave", 60), ("checkpoint", 5000), ("spilled_buffer", 8192)];
    for (name, distance) in late {
        for times in [1, 10] {
            runs_to_failure(name, 10, &format!("-- {}", distance * times));
        }
    }
}

#[test]
#[ignore = "takes a minute: ci/explore --thorough runs it"]
fn races_of_two_and_three_preemptions_are_found() {
    runs_to_failure("two_preemptions", 10, "--runs 2000");
    runs_to_failure("three_preemptions", 10, "--runs 20000");
}

#[test]
#[ignore = "builds axum: ci/explore --thorough runs it"]
fn a_service_gets_its_floor_and_fifty_schedules() {
    let report = in_programs(&explore("detached_task", "--json --runs 3000 -- fixed"), 0).json();
    let [schedules, points] = ["schedules", "points"].map(|name| count(&report, name));
    println!("{schedules} schedules, {points} points, {} sites", count(&report, "sites"));
    assert!(schedules > 50 && points > 1000 * schedules);
}

#[test]
#[ignore = "builds Tokio and axum: ci/explore --thorough runs it"]
fn no_bug_takes_more_than_twice_the_runs_of_a_plain_sweep() {
    for (name, swept) in RUNS_OF_A_PLAIN_SWEEP {
        let median = runs_to_failure(name, 11, "")[5];
        assert!(median <= 2 * swept, "{name}: {median} runs, against {swept}");
    }
}
