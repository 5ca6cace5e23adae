//! Delay-bounded scheduling (Emmi, Qadeer and Rakamarić, POPL 2011).

use fastrand::Rng;

use crate::chooser::{Chooser, Diverged};

/// After the first run, which has none, runs take these numbers of delays in turn.
const DELAYS: [usize; 4] = [1, 1, 2, 3];

/// Lets each thread run until it blocks, but for a few delays. A delayed thread stands still until
/// no other can move.
///
/// Runs with one delay try each place for it once, in a random order, before any is tried again.
#[derive(Debug)]
pub struct Delays {
    random: Rng,
    runs_wanted: u64,
    runs_begun: u64,
    /// The choices of this run at which the thread that would go next is delayed.
    places: Vec<usize>,
    untried_places: Vec<usize>,
    /// The one that was delayed first comes first.
    delayed: Vec<usize>,
    last: Option<usize>,
    choices: usize,
    most_choices: usize,
}

impl Delays {
    /// So many runs. The same seed gives the same ones.
    pub fn new(seed: u64, runs: u64) -> Self {
        Self {
            random: Rng::with_seed(seed),
            runs_wanted: runs,
            runs_begun: 0,
            places: Vec::new(),
            untried_places: Vec::new(),
            delayed: Vec::new(),
            last: None,
            choices: 0,
            most_choices: 0,
        }
    }

    fn draw_places(&mut self) -> Vec<usize> {
        let delays = DELAYS[(self.runs_begun - 1) as usize % DELAYS.len()];
        if delays > 1 {
            return (0..delays).map(|_| self.random.usize(..self.most_choices)).collect();
        }
        if self.untried_places.is_empty() {
            self.untried_places.extend(0..self.most_choices);
            self.random.shuffle(&mut self.untried_places);
        }
        Vec::from_iter(self.untried_places.pop())
    }

    /// The thread that went last, or else any that is not delayed, or else the first delayed one.
    fn due(&mut self, ready: &[usize]) -> usize {
        let mut free = ready.to_vec();
        free.retain(|thread| !self.delayed.contains(thread));
        if let Some(last) = self.last.filter(|last| free.contains(last)) {
            return last;
        }
        let first_delayed = self.delayed.iter().copied().find(|thread| ready.contains(thread));
        self.random.choice(free).or(first_delayed).expect("some thread is ready")
    }
}

impl Chooser for Delays {
    fn begin(&mut self) -> bool {
        self.most_choices = self.most_choices.max(self.choices);
        self.places = if self.most_choices == 0 { Vec::new() } else { self.draw_places() };
        self.delayed.clear();
        self.last = None;
        self.choices = 0;
        self.runs_begun += 1;
        self.runs_begun <= self.runs_wanted
    }

    fn pick(&mut self, ways: usize) -> Result<usize, Diverged> {
        Ok(self.random.usize(..ways))
    }

    fn next_thread(&mut self, ready: &[usize]) -> Result<usize, Diverged> {
        let mut thread = self.due(ready);
        if ready.len() > 1 {
            if self.places.contains(&self.choices) {
                self.delayed.retain(|&delayed| delayed != thread);
                self.delayed.push(thread);
                thread = self.due(ready);
            }
            self.choices += 1;
        }
        self.delayed.retain(|&delayed| delayed != thread);
        self.last = Some(thread);
        Ok(ready.iter().position(|&other| other == thread).expect("it is one of them"))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// The order of the steps of two threads of three steps each, in each run.
    fn runs(seed: u64) -> Vec<Vec<usize>> {
        let (mut delays, mut runs) = (Delays::new(seed, 400), Vec::new());
        while delays.begin() {
            let mut order = Vec::new();
            while order.len() < 6 {
                let has_steps = |thread: &usize| order.iter().filter(|t| *t == thread).count() < 3;
                let ready: Vec<usize> = (0..2).filter(has_steps).collect();
                order.push(ready[delays.next_thread(&ready).unwrap()]);
            }
            runs.push(order);
        }
        runs
    }

    #[test]
    fn a_seed_decides_the_runs_and_the_first_has_no_delay() {
        assert_eq!(runs(1), runs(1));
        assert_ne!(runs(1), runs(2));
        let first = &runs(1)[0];
        assert_eq!(first.windows(2).filter(|pair| pair[0] != pair[1]).count(), 1);
    }

    #[test]
    fn it_reaches_orders_that_need_one_and_two_delays() {
        let seen = BTreeSet::from_iter(runs(1));
        for order in [[0, 1, 1, 1, 0, 0], [1, 1, 0, 0, 0, 1], [0, 0, 1, 1, 0, 1]] {
            assert!(seen.contains(&order[..]), "{order:?}");
        }
    }
}
