//! Bugs in a rare timer are found within a few executions, and so are those of a program that varies.

use std::process::Command;

use crate::support::{Explored, explore, java, passes};

const MAX_EXECUTIONS: u64 = 20;

/// How many executions the search makes, under the default budget.
fn executions_to(verdict: &str, seed: u64, jobs: &str, java: &[String]) -> u64 {
    let mut command = Command::new(env!("CARGO_BIN_EXE_curfew"));
    command.args(["explore", "--level", "threads", "--json", "--after", "Started"]);
    // Each job has executions of its own to begin with, so the count must not depend on the machine.
    command.args(["--jobs", jobs, "--seed", &seed.to_string(), "--"]).args(java);
    Explored::by(command).expect(1, &[verdict]).count("executions")
}

#[test]
#[ignore = "needs a JDK"]
fn cycles_of_locks_joins_and_exits_and_a_race_on_a_field_come_first() {
    for (bug, verdict) in [
        ("locks", "WriteLock.lock"),
        ("join", "the monitor of Reporter"),
        ("exit", "is in exit(143)"),
        ("field", "NullPointerException"),
    ] {
        let count = executions_to(verdict, 1, "1", &java("bugs.Housekeeping", bug));
        println!("Housekeeping {bug}: found in {count} executions");
        assert!(count <= MAX_EXECUTIONS);
    }
    passes(60, &[], &java("bugs.Housekeeping", "fixed"));
}

#[test]
#[ignore = "needs a JDK"]
fn a_bug_after_work_that_varies_is_found_counted_and_replayed() {
    let bug = java("bugs.VaryingWork", "bug");
    let found = explore(&[], &bug).expect(1, &["the monitor of Object"]).entry;
    assert_eq!(found["repeats"]["failed"], found["repeats"]["runs"]);
    assert_eq!(found["first_difference"]["thread"], "main");
    let token = found["token"].as_str().unwrap();
    assert!(token.starts_with("x2-"), "{token}");
    explore(&["--replay", token], &bug).expect(1, &["the monitor of Object"]);
    let passed = passes(40, &[], &java("bugs.VaryingWork", "fixed"));
    assert_eq!(passed.entry["first_difference"]["after"], "VaryingWork.java:32");
}

#[test]
#[ignore = "needs a JDK and Debian's jars: `ci/explore-java spring` runs it"]
fn spring_has_its_cycle_found_with_nine_seeds_of_ten() {
    let bug = java("libraries.WithSpring", "bug");
    let find = |seed| executions_to("the monitor of AuditLog", seed, "2", &bug);
    let counts: Vec<_> = (1..=10).map(find).collect();
    println!("Tomcat and Spring: found in {counts:?} executions");
    assert!(counts.iter().filter(|&&count| count <= MAX_EXECUTIONS).count() >= 9);
}

#[test]
#[ignore = "needs a JDK and Debian's jars: `ci/explore-java spring` runs it"]
fn spring_passes_with_its_fix() {
    let passed = passes(60, &["--allow", "idle"], &java("libraries.WithSpring", "fixed"));
    let [executions, sites] = ["executions", "sites"].map(|name| passed.count(name));
    println!("Tomcat and Spring, fixed: {executions} executions for {sites} sites");
}
