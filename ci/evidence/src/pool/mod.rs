//! Holds the outcome sets of Lean's model of the worker pool against those of the core. An outcome
//! says on which thread each hook ran, so it shows the pool's steps and not only their results.

mod cases;
mod on_core;

use self::cases::Case;
use crate::lean::{self, Outcomes};
use crate::sources::Result;

const STATES: usize = 1_000_000;
/// Those of proofs/Outcomes/Pool.lean.
const WRONG_STEPS: [&str; 4] = ["no-next-worker", "no-reuse", "no-stand-in", "lost-notification"];

fn in_lean(case: Case, model: &[&str]) -> Result<Outcomes> {
    let outcomes = lean::outcomes(STATES, model, &case.to_string())?;
    outcomes.ok_or_else(|| format!("{}: too many states in Lean", case.name).into())
}

/// Whether the sets are equal on every case, and differ on some for each wrong step.
pub fn compare() -> Result<bool> {
    let mut on_core = Vec::new();
    let mut differing = 0;
    for case in cases::all() {
        let (in_lean, in_rust) = (in_lean(case, &["pool"])?, on_core::outcomes(case)?);
        if in_lean != in_rust {
            differing += 1;
            println!("differs: {}\n{}{case}", case.name, lean::difference(&in_lean, &in_rust));
        }
        on_core.push((case, in_rust));
    }
    let outcomes: usize = on_core.iter().map(|(_, outcomes)| outcomes.len()).sum();
    println!("pool: {} cases ({outcomes} outcomes), {differing} differ", on_core.len());

    let mut catches_all = true;
    for step in WRONG_STEPS {
        let mut caught = 0;
        for (case, in_rust) in &on_core {
            caught += usize::from(in_lean(*case, &["pool", step])? != *in_rust);
        }
        println!("  with the wrong step {step}, {caught} differ");
        catches_all &= caught > 0;
    }
    Ok(differing == 0 && catches_all)
}
