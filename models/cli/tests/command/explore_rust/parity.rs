//! System calls behave as Linux has them: in the shim's models, and under the tracer with its clock.

use std::fs;

use super::catalogue::workspace;
use super::in_programs;

/// Each topic of `tests/programs/parity` runs natively, and then at each level, where the check
/// compares what the two have printed.
#[test]
fn each_topic_prints_the_same_natively_and_under_explore() {
    in_programs("cargo build --locked --package parity", 0);
    for entry in fs::read_dir(workspace().join("parity/src/topics")).unwrap() {
        let path = entry.unwrap().path();
        let topic = path.file_stem().unwrap().display();
        let options =
            "--signal none --stall 0s --check 'cat >explored && printenv NATIVE | diff - explored'";
        let mut line = format!(
            "parity=$CARGO_TARGET_DIR/debug/parity && NATIVE=$(\"$parity\" {topic}) && \
             test -n \"$NATIVE\" && export NATIVE && \
             curfew explore --bin parity {options} --replay x1-0 -- {topic}"
        );
        // It reads the counter with SIGSEGV blocked, and under a tracer Linux then drops the handler.
        if !path.ends_with("faults_and_ticks.rs") {
            line +=
                &format!(" && \"$CURFEW\" explore {options} --replay p1-e2 -- \"$parity\" {topic}");
        }
        in_programs(&line, 0);
    }
}
