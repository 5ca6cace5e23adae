//! Runs the Lean program that lists outcomes, proofs/Outcomes.lean.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

use crate::sources::Result;

const PROGRAM: &str = "proofs/.lake/build/bin/outcomes";
const TOO_MANY_STATES: i32 = 3;
/// How many outcomes of each side of a difference are printed.
const SHOWN: usize = 5;

/// One string for each outcome: its lines, joined by `; `.
pub type Outcomes = BTreeSet<String>;

/// What the program prints for `model`, which is the rest of its arguments. `None` if it would have
/// to visit more than so many states.
pub fn outcomes(states: usize, model: &[&str], input: &str) -> Result<Option<Outcomes>> {
    let mut child = Command::new(PROGRAM)
        .arg(states.to_string())
        .args(model)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|error| format!("cannot run {PROGRAM}: {error}"))?;
    let written = child.stdin.take().expect("it is piped").write_all(input.as_bytes());
    let output = child.wait_with_output()?;
    match (output.status.code(), written) {
        (Some(0), Ok(())) => {
            Ok(Some(str::from_utf8(&output.stdout)?.lines().map(Into::into).collect()))
        }
        (Some(TOO_MANY_STATES), _) => Ok(None),
        _ => {
            let message = String::from_utf8_lossy(&output.stderr);
            Err(format!("{PROGRAM} {model:?}: {}: {message}{input}", output.status).into())
        }
    }
}

/// Some of the outcomes that only one side has, a line each.
pub fn difference(in_lean: &Outcomes, in_rust: &Outcomes) -> String {
    let only_lean = in_lean.difference(in_rust).map(|outcome| format!("only Lean: {outcome}\n"));
    let only_rust = in_rust.difference(in_lean).map(|outcome| format!("only Rust: {outcome}\n"));
    only_lean.take(SHOWN).chain(only_rust.take(SHOWN)).collect()
}
