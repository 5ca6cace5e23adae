//! The scheduler, the search and the shrinker, on a fake program.

mod look_ahead;
mod scheduler;
mod search;
mod shrink;
mod targets;
mod varying;

use crate::fake::Op::{self, *};
use crate::fake::{Fake, STOP, World};
use crate::plan::Listing;
use crate::{Budget, Coverage, Execution, Executor, Plan, Record, Tally, Token};

/// It hangs if the signal comes while `B` is set, which is one step in each round of a loop.
const WINDOW: [&[Op]; 2] = [
    &[Work, Set('B'), Clear('B'), Work, Sleep(10), GoTo(0)],
    &[Await(STOP), If('B', 3), Exit(0), Set('X'), Await('N')],
];

impl Fake {
    fn replay(&mut self, token: &str) -> Execution<World> {
        let rules = self.rules.clone();
        let tally = Tally::new(&rules, Budget::new(None, Some(1)), Default::default());
        crate::replay(self, &token.parse().unwrap(), &tally).unwrap()
    }

    /// The default schedule, with its points.
    fn list(&mut self, listing: Listing) -> Record {
        self.execute(Plan { listing, ..Plan::following(Token::default()) }).unwrap().record
    }

    /// The failure is explained, as the command does.
    fn search(&mut self, runs: u64, seed: u64) -> (Option<Execution<World>>, Coverage) {
        self.search_within(Budget::new(None, Some(runs)), seed)
    }

    fn search_within(&mut self, budget: Budget, seed: u64) -> (Option<Execution<World>>, Coverage) {
        let rules = self.rules.clone();
        let tally = Tally::new(&rules, budget, Default::default());
        let found = crate::search(self, &tally, seed, 0).unwrap();
        let explained = found.map(|found| crate::explain(self, found, &tally).unwrap());
        (explained, tally.coverage().clone())
    }
}

fn log(execution: &Execution<World>) -> String {
    execution.details.log.join(" ")
}
