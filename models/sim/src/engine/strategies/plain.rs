//! The strategies that are one chooser and little more.

use curfew_schedule::{Chooser, Dfs, Pct, Replay};

use super::fair;
use crate::engine::findings::Findings;
use crate::engine::limits::{Spending, Stop};
use crate::engine::strategy::{Refusal, Strategy};
use crate::engine::world::World;
use crate::engine::world::stamina::FREE_PAUSES;

/// Every path.
#[derive(Default)]
pub(crate) struct Unpruned(Dfs);

/// One path.
pub(crate) struct Follow(pub Replay);

/// Paths drawn by PCT.
pub(crate) struct Sample {
    pct: Pct,
    runs: usize,
}

/// loom schedules, and each whole loom search has one vector of picks.
#[derive(Default)]
pub(crate) struct LoomPicks(Dfs);

impl Strategy for Unpruned {
    fn begin(&mut self, _: &Findings, _: &Spending) -> Result<bool, Stop> {
        Ok(self.0.begin())
    }

    fn next_task(&mut self, world: &mut World, ready: &[usize]) -> Result<usize, Refusal> {
        let candidates = fair::candidates(world, ready);
        Ok(candidates[self.0.pick(candidates.len())?])
    }

    fn pick(&mut self, ways: usize) -> Result<usize, Refusal> {
        Ok(self.0.pick(ways)?)
    }
}

impl Strategy for Follow {
    fn begin(&mut self, _: &Findings, _: &Spending) -> Result<bool, Stop> {
        Ok(self.0.begin())
    }

    fn next_task(&mut self, _: &mut World, ready: &[usize]) -> Result<usize, Refusal> {
        Ok(self.0.next_thread(ready)?)
    }

    fn pick(&mut self, ways: usize) -> Result<usize, Refusal> {
        Ok(self.0.pick(ways)?)
    }

    fn picks_losses(&self) -> bool {
        true
    }
}

impl Sample {
    /// How long a loop may run before the others go first, in one execution after another. The
    /// longest lets a loop with a limited number of tries use them up.
    const FREE_PAUSES: [u32; 5] = [FREE_PAUSES, 1, FREE_PAUSES, 0, 1000];
    /// A thread that has not paused for so many steps has probably left its loop.
    const ROUND_STEPS: usize = 6;

    pub fn new(seed: u64, runs: u64) -> Self {
        Self { pct: Pct::new(seed, runs), runs: 0 }
    }
}

impl Strategy for Sample {
    fn begin(&mut self, _: &Findings, _: &Spending) -> Result<bool, Stop> {
        Ok(self.pct.begin())
    }

    fn prepare(&mut self, world: &mut World) {
        world.free_pauses = Self::FREE_PAUSES[self.runs % Self::FREE_PAUSES.len()];
        self.runs += 1;
    }

    fn next_task(&mut self, world: &mut World, ready: &[usize]) -> Result<usize, Refusal> {
        if world.tasks.iter().all(|task| task.stamina.last_pause.is_none()) {
            return Ok(self.pct.next_thread(ready)?);
        }
        let candidates = fair::candidates(world, ready);
        // PCT spreads its demotions over the longest execution, so a long loop must not count.
        let stamina = &world.tasks[ready[0]].stamina;
        let is_in_long_loop = stamina.last_pause.is_some_and(|(at, site)| {
            stamina.pauses_at(site) > FREE_PAUSES && at + Self::ROUND_STEPS > world.steps
        });
        if is_in_long_loop && candidates[0] == 0 && ready[0] == world.last_task {
            return Ok(0);
        }
        let tasks: Vec<usize> = candidates.iter().map(|index| ready[*index]).collect();
        Ok(candidates[self.pct.next_thread(&tasks)?])
    }

    fn pick(&mut self, ways: usize) -> Result<usize, Refusal> {
        Ok(self.pct.pick(ways)?)
    }

    fn picks_losses(&self) -> bool {
        true
    }
}

impl Strategy for LoomPicks {
    fn begin(&mut self, _: &Findings, _: &Spending) -> Result<bool, Stop> {
        self.0.rewind();
        Ok(true)
    }

    fn next_task(&mut self, _: &mut World, _: &[usize]) -> Result<usize, Refusal> {
        unreachable!("loom chooses its own threads")
    }

    fn pick(&mut self, ways: usize) -> Result<usize, Refusal> {
        Ok(self.0.pick_among_up_to(ways))
    }

    fn next_picks(&mut self) -> bool {
        self.0.advance()
    }
}
