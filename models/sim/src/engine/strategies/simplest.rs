//! Looks for an execution with fewer switches than the best so far.

use std::collections::hash_map::Entry;

use curfew_schedule::{Chooser, Dfs};
use foldhash::HashMap;

use super::fair;
use crate::engine::findings::{Findings, Goal};
use crate::engine::fingerprint::fingerprint;
use crate::engine::limits::{Spending, Stop};
use crate::engine::strategy::{Refusal, Strategy};
use crate::engine::world::World;

/// What a kept state costs, with the table's slack and the copy made when it grows.
const BYTES_PER_STATE: usize = 96;

#[derive(Default)]
pub(crate) struct Simplest {
    dfs: Dfs,
    /// The fewest switches that reached each state.
    seen: HashMap<u128, u32>,
    best: u32,
}

impl Strategy for Simplest {
    fn begin(&mut self, findings: &Findings, _: &Spending) -> Result<bool, Stop> {
        if let Goal::Simplest { best, .. } = findings.goal {
            self.best = best;
        }
        Ok(self.dfs.begin())
    }

    fn prepare(&mut self, world: &mut World) {
        world.keeps_hashes = true;
        // If that is wrong, it only misses a simpler execution.
        world.forgets_workers = true;
    }

    fn next_task(&mut self, world: &mut World, ready: &[usize]) -> Result<usize, Refusal> {
        if self.dfs.is_at_frontier() && !(world.switches < self.best && self.is_cheaper(world)) {
            return Err(Refusal::Pruned);
        }
        let candidates = fair::candidates(world, ready);
        Ok(candidates[self.dfs.pick(candidates.len())?])
    }

    fn pick(&mut self, ways: usize) -> Result<usize, Refusal> {
        Ok(self.dfs.pick(ways)?)
    }

    fn bytes(&self) -> usize {
        self.seen.len() * BYTES_PER_STATE
    }
}

impl Simplest {
    /// Whether no path came to this state, on this task, in as few switches.
    fn is_cheaper(&mut self, world: &World) -> bool {
        let last = (world.task_fingerprint(world.last_task), world.last_thread);
        let key = fingerprint(&(world.fingerprint(), last, world.probe.failure()));
        match self.seen.entry(key) {
            Entry::Occupied(known) if *known.get() <= world.switches => false,
            entry => {
                entry.insert_entry(world.switches);
                true
            }
        }
    }
}
