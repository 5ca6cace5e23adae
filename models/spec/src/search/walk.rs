//! Random executions.

use std::hash::BuildHasher;

use crate::execution::Run;
use crate::{CutShort, Execution, Spec, Trace};

impl Spec {
    /// A random execution with its trace. A seed gives the same one each time in one release.
    ///
    /// # Errors
    /// If it passes a bound of the model.
    pub fn walk(&self, seed: u64) -> Result<(Execution, Trace), CutShort> {
        let (hasher, mut draws) = (foldhash::quality::FixedState::with_seed(seed), 0_u64);
        let mut below = |bound: usize| {
            draws += 1;
            (hasher.hash_one(draws) % bound as u64) as usize
        };
        // Some races need a thread to run undisturbed for long, and others need many switches.
        let patience = 1 << below(5);
        let mut run = Run::new(&self.machine, self.machine.start());
        let (mut thread, mut untried) = (0, Vec::new());
        while !run.is_over() {
            untried.clear();
            untried.extend(0..run.state.threads.len());
            if below(patience) == 0 {
                thread = below(untried.len());
            }
            let ways = loop {
                match self.machine.step(&mut run.state.clone(), thread, 0, &mut Vec::new()) {
                    Ok(ways) => break ways,
                    Err(_) if untried.is_empty() => break 0,
                    Err(_) => thread = untried.swap_remove(below(untried.len())),
                }
            };
            if ways == 0 {
                break;
            }
            run.step(thread, below(ways)).expect("the thread can move");
        }
        let trace = run.state.beyond().map_or_else(|| Ok(run.trace()), Err)?;
        Ok((run.into_execution(), trace))
    }
}
