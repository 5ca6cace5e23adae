//! Another agent that replaces the code of a class hides no bug.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{compile, explore, java, java_with, run_tool, source};

const THROWS: &str = "`audit` does not catch java.lang.IllegalStateException: money is missing";

/// Explores `Instrumented` with itself as the agent, and expects its bug at this line.
fn finds_the_bug(folder: &TempDir, argument: &str, line: &str) {
    let manifest = "Premain-Class: bugs.Instrumented\nCan-Retransform-Classes: true\n\
                    Can-Redefine-Classes: true\n";
    fs::write(folder.path().join("manifest"), manifest).unwrap();
    run_tool("jar", &["cfm", "agent.jar", "manifest"], folder.path());
    let agent = format!("-javaagent:{}/agent.jar", folder.path().display());
    let classes = compile("bugs.Instrumented");
    let java = java_with(&[&agent, "-cp", &classes, "bugs.Instrumented", argument]);
    explore(&["--jobs", "1"], &java).expect(1, &[THROWS, line]);
}

#[test]
#[ignore = "needs a JDK"]
fn retransformed_classes_keep_their_points() {
    finds_the_bug(&TempDir::new().unwrap(), "retransforms", "Instrumented.java:23");
}

#[test]
#[ignore = "needs a JDK"]
fn new_code_gets_points_of_its_own() {
    let folder = TempDir::new().unwrap();
    let text = fs::read_to_string(source("bugs.Instrumented")).unwrap();
    // The window moves to other offsets, and to a line far below the old ones.
    let moved = text.replace("here--;", &format!("here -= Math.abs(-1);{}", "\n".repeat(100)));
    fs::write(folder.path().join("Instrumented.java"), moved).unwrap();
    run_tool("javac", &["-d", ".", "Instrumented.java"], folder.path());
    let code = folder.path().join("bugs/Instrumented$Account.class");
    finds_the_bug(&folder, code.to_str().unwrap(), "Instrumented.java:123");
}

#[test]
#[ignore = "needs a JDK"]
fn the_flight_recorder_hides_no_bug() {
    let recorded = |argument| {
        let mut java = java("bugs.Slow", argument);
        java.insert(1, "-XX:StartFlightRecording".into());
        java
    };
    let (bug, fixed) = (recorded("bug"), recorded("fixed"));
    if Command::new(&bug[0]).args([&bug[1], "-version"]).output().unwrap().status.success() {
        explore(&["--replay", "x1-0"], &bug).expect(1, &["still running 30s later"]);
        explore(&["--replay", "x1-0"], &fixed).expect(0, &["exit 143"]);
    }
}
