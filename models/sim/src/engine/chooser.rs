//! Who decides which thread steps next, and what a pick returns.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use shuttle::scheduler::Task;

use super::dfs::Dfs;
use super::fingerprint;
use super::pct::Pct;
use super::world::World;

pub(super) enum Chooser {
    /// Every path, but for those through a state that was seen, if states are kept.
    Exhaustive { dfs: Dfs, seen: Option<HashSet<u128>> },
    /// Every path with fewer switches than `best`. `seen` has the fewest that reached each state.
    Simplest { dfs: Dfs, seen: HashMap<u128, u32>, best: u32 },
    /// So many executions.
    Pct(Box<Pct>, u64),
    /// One path.
    Follow(VecDeque<u8>),
    /// loom schedules, and each whole loom search has one vector of picks.
    LoomPicks(Dfs),
}

/// Why a path is not followed further.
pub(super) enum Refusal {
    Pruned,
    /// The same choices led somewhere else than before.
    Nondeterministic,
}

impl Chooser {
    /// Prepares the next execution, and says whether there is one.
    pub fn begin(&mut self, runs_so_far: u64) -> bool {
        let is_first = runs_so_far == 0;
        match self {
            Self::Exhaustive { dfs, .. } | Self::Simplest { dfs, .. } => is_first || dfs.advance(),
            Self::Pct(pct, runs) => {
                pct.begin(runs_so_far);
                runs_so_far < *runs
            }
            Self::Follow(_) => is_first,
            Self::LoomPicks(dfs) => {
                dfs.rewind();
                true
            }
        }
    }

    /// Moves to the picks for loom's next search, and says whether there is one.
    pub fn next_loom_picks(&mut self) -> bool {
        if let Self::LoomPicks(picks) = self { picks.advance() } else { false }
    }

    pub fn states(&self) -> usize {
        match self {
            Self::Exhaustive { seen: Some(seen), .. } => seen.len(),
            Self::Simplest { seen, .. } => seen.len(),
            _ => 0,
        }
    }

    /// The index in `ready` of the task to step.
    pub fn next_task(
        &mut self,
        world: &mut World,
        ready: &[usize],
        tasks: &[&Task],
    ) -> Result<usize, Refusal> {
        // A failing execution runs to its end, so that it can be shown and replayed whole.
        let may_prune = world.probe.failure().is_none();
        let is_new = match self {
            Self::Exhaustive { dfs, seen: Some(seen) } if dfs.is_at_frontier() && may_prune => {
                seen.insert(world.fingerprint())
            }
            Self::Simplest { dfs, seen, best } if dfs.is_at_frontier() => {
                world.switches < *best && is_cheaper(seen, world)
            }
            Self::Pct(pct, _) => return Ok(pct.next_task(world.last_task, ready, tasks)),
            _ => true,
        };
        if is_new { self.pick(ready.len()) } else { Err(Refusal::Pruned) }
    }

    /// One of `ways`.
    pub fn pick(&mut self, ways: usize) -> Result<usize, Refusal> {
        Ok(match self {
            Self::Exhaustive { dfs, .. } | Self::Simplest { dfs, .. } => {
                dfs.choose(ways).ok_or(Refusal::Nondeterministic)?
            }
            _ if ways == 1 => 0,
            Self::Pct(pct, _) => pct.pick(ways),
            Self::Follow(choices) => usize::from(choices.pop_front().unwrap_or(0)) % ways,
            Self::LoomPicks(dfs) => dfs.choose_among_up_to(ways),
        })
    }
}

/// Whether no path came to this state, on this task, in as few switches.
fn is_cheaper(seen: &mut HashMap<u128, u32>, world: &mut World) -> bool {
    let last = (world.task_fingerprint(world.last_task), world.last_thread);
    let key = fingerprint(&(world.fingerprint(), last));
    match seen.entry(key) {
        Entry::Occupied(known) if *known.get() <= world.switches => false,
        entry => {
            entry.insert_entry(world.switches);
            true
        }
    }
}
