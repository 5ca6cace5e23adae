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
        // Some races need a thread to run undisturbed for long, others need many switches, and
        // others again need a thread to be held up, as one is whose line is lost.
        let patience = 1 << below(5);
        let mut run = Run::new(&self.machine, self.machine.start());
        let (mut thread, mut held_up, mut tried) = (0, None, self.machine.start());
        while !run.is_over() {
            let count = run.state.threads.len();
            if below(patience) == 0 {
                held_up = if below(8) == 0 { Some(thread) } else { held_up };
                thread = below(count);
            }
            let others = (0..count).map(|n| (thread + n) % count).filter(|&t| Some(t) != held_up);
            tried.clone_from(&run.state);
            let can_move =
                |t| Some((t, self.machine.step(&mut tried, t, 0, &mut Vec::new()).ok()?));
            let Some((next, ways)) = others.chain(held_up).find_map(can_move) else { break };
            thread = next;
            run.step(thread, below(ways)).expect("the thread can move");
        }
        let trace = run.state.beyond().map_or_else(|| Ok(run.trace()), Err)?;
        Ok((run.into_execution(), trace))
    }
}
