//! The shim's models of system calls behave as Linux does.

use std::fs;

use super::catalogue::workspace;
use super::in_programs;

/// Each topic of `tests/programs/parity` runs natively, and then under `explore`, where the check
/// compares what the two have printed.
#[test]
fn each_topic_prints_the_same_natively_and_under_explore() {
    in_programs("cargo build --locked --package parity", 0);
    for entry in fs::read_dir(workspace().join("parity/src/topics")).unwrap() {
        let path = entry.unwrap().path();
        let topic = path.file_stem().unwrap().display();
        let line = format!(
            "NATIVE=$(\"$CARGO_TARGET_DIR/debug/parity\" {topic}) && test -n \"$NATIVE\" && \
             export NATIVE && curfew explore --bin parity --signal none --stall 0s --replay x1-0 \
             --check 'cat >explored && printenv NATIVE | diff - explored' -- {topic}"
        );
        in_programs(&line, 0);
    }
}
