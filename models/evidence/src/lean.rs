//! Runs the Lean program that lists outcomes, proofs/Outcomes.lean.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

use curfew_spec::Scenario;

use crate::sources::Result;

const PROGRAM: &str = "proofs/.lake/build/bin/outcomes";
const TOO_MANY_STATES: i32 = 3;
/// The largest scenario of the corpus needs less than a quarter of this.
const REDUCED_STATES: usize = 2_000_000;

/// One string for each outcome: its sorted lines, then its end, joined by `; `.
pub type Outcomes = BTreeSet<String>;

#[derive(clap::Args)]
pub struct Lean {
    /// The most states that Lean's plain search may visit in one scenario
    #[arg(long)]
    pub states: usize,
    /// Use a system of proofs/Curfew/Faults.lean in place of the model
    #[arg(long)]
    pub wrong_step: Option<String>,
}

impl Lean {
    /// Tries every interleaving. `None` if there are too many states.
    pub fn plain(&self, normalised: &Scenario) -> Result<Option<Outcomes>> {
        run(normalised, self.states, self.wrong_step.as_deref())
    }

    /// Takes steps that no other thread can see at once. No wrong system has such a search.
    pub fn reduced(&self, normalised: &Scenario) -> Result<Option<Outcomes>> {
        match self.wrong_step {
            Some(_) => Ok(None),
            None => run(normalised, REDUCED_STATES, Some("reduced")),
        }
    }
}

fn run(normalised: &Scenario, states: usize, system: Option<&str>) -> Result<Option<Outcomes>> {
    let mut child = Command::new(PROGRAM)
        .arg(states.to_string())
        .args(system)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|error| format!("cannot run {PROGRAM}: {error}"))?;
    let source = normalised.source();
    let written = child.stdin.take().expect("it is piped").write_all(source.as_bytes());
    let output = child.wait_with_output()?;
    match (output.status.code(), written) {
        (Some(0), Ok(())) => {
            Ok(Some(str::from_utf8(&output.stdout)?.lines().map(Into::into).collect()))
        }
        (Some(TOO_MANY_STATES), _) => Ok(None),
        _ => {
            let message = String::from_utf8_lossy(&output.stderr);
            Err(format!("{PROGRAM}: {}: {message}{source}", output.status).into())
        }
    }
}
