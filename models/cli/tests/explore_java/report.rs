//! The report on a program whose threads are mostly a library's.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Explored, java_with, run_tool, source};

/// Finds the deadlock of `Crowded`, with its own source at hand and `Pollers` in a jar.
fn report(options: &str) -> Value {
    let folder = TempDir::new().unwrap();
    let here = folder.path();
    let [library, program] = ["libraries.Pollers", "bugs.Crowded"].map(source);
    std::fs::create_dir_all(here.join("src/bugs")).unwrap();
    std::fs::copy(program, here.join("src/bugs/Crowded.java")).unwrap();
    run_tool("javac", &["-d", ".", library.to_str().unwrap()], here);
    run_tool("jar", &["cf", "pollers.jar", "libraries"], here);
    run_tool("javac", &["-d", "src", "-cp", "pollers.jar", "src/bugs/Crowded.java"], here);
    let mut command = Command::new(env!("CARGO_BIN_EXE_curfew"));
    command.args(["explore", "--json", "--jobs", "1"]).args(options.split(' ')).current_dir(here);
    command.arg("--").args(java_with(&["-cp", "src:pollers.jar", "bugs.Crowded"]));
    let found = Explored::by(command).expect(1, &["its threads are in a deadlock", "(deadlock)"]);
    let report = found.entry["reports"][0].clone();
    let marked = all(&report["source"]["marks"], "label");
    assert_eq!(marked.iter().filter(|label| label.contains("waits here")).count(), 2, "{report}");
    assert!(report["hang"].to_string().contains("the monitor of Cache"), "{report}");
    assert!(!found.text.contains("--stall"), "{}", found.text);
    assert!(report["replay"].as_str().unwrap().len() < 250, "{report}");
    report
}

fn all<'a>(list: &'a Value, field: &str) -> BTreeSet<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}

#[test]
#[ignore = "needs a JDK"]
fn the_timeline_has_the_programs_own_steps_and_no_idle_lane() {
    let report = report("--level threads --after Started");
    let steps = &report["interleaving"]["steps"];
    assert_eq!(all(steps, "thread"), ["SIGTERM handler", "flush", "main"].into(), "{steps}");
    for line in [22, 31] {
        let blocks = format!("finds the monitor taken (Crowded.java:{line})");
        assert!(all(steps, "action").contains(&*blocks), "{steps}");
    }
}

#[test]
#[ignore = "needs a JDK"]
fn a_cycle_of_monitors_is_a_deadlock_among_free_threads_after_idle() {
    let report = report("--after-idle");
    assert_eq!(all(&report["hang"]["waits"], "thread"), ["java (flush)", "java (main)"].into());
}
