//! Random executions.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use crate::budget::CutShort;
use crate::execution::Execution;
use crate::machine::Machine;
use crate::run::Run;
use crate::trace::Trace;

/// Random numbers that depend on nothing but a seed.
struct Dice {
    hasher: FixedState,
    throws: u64,
}

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.throws += 1;
        (self.hasher.hash_one(self.throws) % bound as u64) as usize
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }
}

pub(crate) fn walk(machine: &Machine, seed: u64) -> Result<(Execution, Trace), CutShort> {
    let mut dice = Dice { hasher: FixedState::with_seed(seed), throws: 0 };
    // Some races need a thread to run undisturbed for long, others need many switches, and
    // others again need a thread to be held up, as one is whose line is lost.
    let patience = 1 << dice.below(5);
    let (mut thread, mut held_up) = (0, None);
    let mut run = Run::new(machine, machine.start());
    let mut trial = machine.start();
    while !run.is_over() {
        let count = run.state.threads.len();
        if dice.one_in(patience) {
            if dice.one_in(8) {
                held_up = Some(thread);
            }
            thread = dice.below(count);
        }
        let others = (0..count).map(|n| (thread + n) % count).filter(|&t| Some(t) != held_up);
        trial.clone_from(&run.state);
        let can_move = |t| Some((t, machine.step(&mut trial, t, 0, &mut Vec::new()).ok()?));
        let Some((next, ways)) = others.chain(held_up).find_map(can_move) else { break };
        thread = next;
        run.step(thread, dice.below(ways)).expect("the thread can move");
    }
    if let Some(bound) = run.state.beyond() {
        return Err(bound);
    }
    let trace = run.trace();
    Ok((run.into_execution(), trace))
}
