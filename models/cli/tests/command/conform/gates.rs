//! Steering through an adapter's gates.

use serde_json::json;

use super::{RUNS_THE_HOOK, conform, mock, working_mock};
use crate::Folder;

/// `gate PLACE` waits for its turn, and `line TEXT` also prints. A script has one thread.
const GATES: &str = r#"
exec 3>"$CURFEW_GATES/at" 4<"$CURFEW_GATES/go"
gate() { echo "$1" >&3; read -r answer <&4; }
line() { gate "$1"; echo "$1"; }"#;

const NATIVE: &str = "-- \"$CURFEW\" adapter";

fn gated(script: &str) -> Folder {
    working_mock(&format!("{GATES}\n{script}"))
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "gates need Linux")]
fn each_run_is_aimed_at_an_outcome_not_yet_seen() {
    let line = format!("curfew conform remove-races-exit two-signals --json {NATIVE}");
    let json = Folder::new().run(&line, 0).json();
    let outcomes = &json["totals"]["outcomes_allowed"];
    assert!(outcomes.as_u64().unwrap() >= 6, "{json}");
    assert_eq!(&json["totals"]["outcomes_seen"], outcomes, "{json}");
    assert_eq!(&json["totals"]["runs"], outcomes);
    assert_eq!(json["steering"]["gates"], "adapter");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "gates need Linux")]
fn further_runs_search_and_a_crowd_is_called_a_sample() {
    let run = Folder::new().run(&format!("curfew conform two-exits --runs 8 {NATIVE}"), 0);
    run.says("8 runs").says("by pauses, random priorities and bounded delays");
    let run = Folder::new().run(&format!("curfew conform crowd-of-adders --runs 3 {NATIVE}"), 0);
    run.says("a crowd, so only a sample was aimed at");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "gates need Linux")]
fn a_run_without_gates_says_so() {
    let said = "none, so only random pauses varied the schedules";
    mock(RUNS_THE_HOOK).run(&conform("hook.litmus"), 0).says(said).says("5 runs");
    let offered = mock(&format!("test -n \"$CURFEW_GATES\" || {{ {RUNS_THE_HOOK}; }}"));
    offered.run(&format!("CURFEW_GATES=stale {}", conform("hook.litmus --no-gates")), 0).says(said);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "gates need Linux")]
fn the_harness_sends_the_signal() {
    let folder = gated("gate 'main 1'; line 'main 1 ok'; exec sleep 600");
    let folder = folder.with("kill.litmus", "thread main\nsignal KILL\nawait never\n");
    let json = folder.run(&conform("kill.litmus --json"), 0).json();
    assert_eq!(json["totals"]["outcomes_seen"], 2, "{json}");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "gates need Linux")]
fn a_failure_has_the_observed_turns_and_a_token_that_repeats_them() {
    let folder = gated("gate 'main 1'; line 'main 1 ok'; gate 'main 2'; exit 3");
    let found = folder.run(&conform("hook.litmus"), 1);
    found.says("--replay g1-1-000").says("add h → ok").says("> 3 │            │ ends: exit 3");
    assert!(!found.stdout.contains("inferred"), "{found:?}");
    folder.run(found.replay(), 1).says("1 run, 1 refused by accepted-hook-runs");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "gates need Linux")]
fn a_token_that_does_not_fit_is_no_pass() {
    let other_turns =
        format!("curfew conform two-exits --hang-after 50ms --replay g1--11 {NATIVE}");
    Folder::new().run(&other_turns, 3).says("did not take the token's turns");
    let folder = mock(RUNS_THE_HOOK);
    folder.run(&conform("hook.litmus --replay g1-1-000"), 3).says("could not be controlled");
    folder.run(&conform("hook.litmus --replay j1-1-000"), 3).says("needs gates inside a JVM");
    folder.run(&conform("hook.litmus --replay s1-01"), 2).says("not the token of a steered run");
    folder.run(&conform("races --replay g1--0"), 2).says("a token is of one scenario");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "gates need Linux")]
fn a_gate_that_the_scenario_lacks_is_the_adapters_fault() {
    for place in ["ghost 1", "main 9", "main"] {
        let run = gated(&format!("gate '{place}'")).run(&conform("hook.litmus --json"), 1);
        run.says(&format!("the adapter waits at `{place}`, which is no gate"));
        assert_eq!(run.json()["entries"][0]["reports"][0]["rule"], json!(null));
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "gates need Linux")]
fn a_campaign_steers_and_its_finding_has_a_token() {
    let flags = "--dialect jdk17 --seed 1 --cases 1 --corpus f.litmus --out out";
    let folder = Folder::new().with("f.litmus", "thread main\nfinalizers-on-exit on\n");
    let run = folder.run(&format!("curfew fuzz {flags} {NATIVE}"), 1);
    assert!(run.replay().contains("--replay g1-") && !run.stdout.contains("inferred"), "{run:?}");
    folder.run(run.replay(), 1);
}
