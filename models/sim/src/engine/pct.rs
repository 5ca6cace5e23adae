//! Sampling by shuttle's probabilistic concurrency testing.

use shuttle::scheduler::{PctScheduler, Scheduler, Task, TaskId};

use super::fingerprint;

/// Executions take these depths in turn. Depth d demotes the running thread d - 1 times, and finds
/// bugs that need d orderings to go wrong. The greatest does not cover the others: it always spends
/// its demotions in the longest execution, so it could never starve a thread for the whole of that.
const DEPTHS: [usize; 4] = [3, 2, 3, 1];

pub(super) struct Pct {
    /// For depths 1, 2 and 3.
    samplers: [Sampler; 3],
    current: usize,
}

struct Sampler {
    scheduler: PctScheduler,
    /// PCT's change points need a first run with a real choice, and it panics without one.
    had_choice: bool,
    seed: u64,
    depth: usize,
}

impl Sampler {
    fn new(seed: u64, depth: usize) -> Self {
        let seed = fingerprint(&(seed, depth)) as u64;
        let scheduler = PctScheduler::new_from_seed(seed, depth, usize::MAX);
        Self { scheduler, had_choice: false, seed, depth }
    }
}

impl Pct {
    pub fn new(seed: u64) -> Self {
        Self { samplers: [1, 2, 3].map(|depth| Sampler::new(seed, depth)), current: 0 }
    }

    pub fn begin(&mut self, runs_so_far: u64) {
        self.current = DEPTHS[runs_so_far as usize % DEPTHS.len()] - 1;
        let sampler = &mut self.samplers[self.current];
        if !sampler.had_choice {
            *sampler = Sampler::new(sampler.seed, sampler.depth);
        }
        sampler.scheduler.new_execution();
    }

    /// The index in `ready` of the task to step after `last`.
    pub fn next_task(&mut self, last: usize, ready: &[usize], tasks: &[&Task]) -> usize {
        let sampler = &mut self.samplers[self.current];
        sampler.had_choice |= ready.len() > 1;
        let is_ready = |task: &&Task| ready.contains(&task.id().into());
        let tasks: Vec<&Task> = tasks.iter().copied().filter(is_ready).collect();
        let chosen = sampler.scheduler.next_task(&tasks, Some(TaskId::from(last)), false);
        ready.iter().position(|task| Some(*task) == chosen.map(usize::from)).unwrap_or(0)
    }

    /// One of `ways`.
    pub fn pick(&mut self, ways: usize) -> usize {
        (self.samplers[self.current].scheduler.next_u64() % ways as u64) as usize
    }
}
