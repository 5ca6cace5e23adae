//! Probabilistic concurrency testing (Burckhardt and others, ASPLOS 2010).

use fastrand::Rng;

use crate::chooser::{Chooser, Diverged};

/// Runs take these depths in turn. Depth d demotes the running thread d - 1 times, and finds bugs
/// that need d orderings to go wrong. The greatest does not cover the others: it always spends its
/// demotions in the longest run, so it could never starve a thread for the whole of that.
const DEPTHS: [usize; 4] = [3, 2, 3, 1];

/// Gives each thread a random priority, and demotes the running one at a few random points.
#[derive(Debug)]
pub struct Pct {
    random: Rng,
    runs_wanted: u64,
    runs_begun: u64,
    /// By thread. A drawn one is positive, and a demoted one negative.
    priorities: Vec<i64>,
    lowest: i64,
    /// The choices of this run before which a thread is demoted.
    demotions: Vec<usize>,
    choices: usize,
    most_choices: usize,
}

impl Pct {
    /// So many runs. The same seed gives the same ones.
    pub fn new(seed: u64, runs: u64) -> Self {
        Self {
            random: Rng::with_seed(seed),
            runs_wanted: runs,
            runs_begun: 0,
            priorities: Vec::new(),
            lowest: 0,
            demotions: Vec::new(),
            choices: 0,
            most_choices: 0,
        }
    }

    fn demote(&mut self, thread: usize) {
        self.lowest -= 1;
        self.priorities[thread] = self.lowest;
    }

    fn meet(&mut self, thread: usize) {
        while self.priorities.len() <= thread {
            self.priorities.push(self.random.i64(1..));
        }
    }
}

impl Chooser for Pct {
    fn begin(&mut self) -> bool {
        let depth = DEPTHS[self.runs_begun as usize % DEPTHS.len()];
        self.most_choices = self.most_choices.max(self.choices);
        self.choices = 0;
        self.priorities.clear();
        self.demotions.clear();
        // Before the first choice, a demotion would only draw the priorities again.
        if self.most_choices > 1 {
            for _ in 1..depth {
                self.demotions.push(self.random.usize(1..self.most_choices));
            }
        }
        self.runs_begun += 1;
        self.runs_begun <= self.runs_wanted
    }

    fn pick(&mut self, ways: usize) -> Result<usize, Diverged> {
        Ok(self.random.usize(..ways))
    }

    fn next_thread(&mut self, ready: &[usize]) -> Result<usize, Diverged> {
        if ready.len() == 1 {
            return Ok(0);
        }
        for &thread in ready {
            self.meet(thread);
        }
        let highest = |priorities: &[i64]| {
            (0..ready.len()).max_by_key(|&index| priorities[ready[index]]).unwrap_or(0)
        };
        if self.demotions.contains(&self.choices) {
            self.demote(ready[highest(&self.priorities)]);
        }
        self.choices += 1;
        Ok(highest(&self.priorities))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// The order of the steps of two threads of three steps each, in each run.
    fn runs(seed: u64) -> Vec<Vec<usize>> {
        let (mut pct, mut runs) = (Pct::new(seed, 400), Vec::new());
        while pct.begin() {
            let mut order = Vec::new();
            while order.len() < 6 {
                let has_steps = |thread: &usize| order.iter().filter(|t| *t == thread).count() < 3;
                let ready: Vec<usize> = (0..2).filter(has_steps).collect();
                order.push(ready[pct.next_thread(&ready).unwrap()]);
            }
            runs.push(order);
        }
        runs
    }

    #[test]
    fn a_seed_decides_the_runs() {
        assert_eq!(runs(1).len(), 400);
        assert_eq!(runs(1), runs(1));
        assert_ne!(runs(1), runs(2));
    }

    #[test]
    fn it_reaches_orders_that_need_none_one_and_two_demotions() {
        let seen = BTreeSet::from_iter(runs(1));
        for order in [[1, 1, 1, 0, 0, 0], [0, 1, 1, 1, 0, 0], [0, 0, 1, 1, 0, 1]] {
            assert!(seen.contains(&order[..]), "{order:?}");
        }
    }
}
