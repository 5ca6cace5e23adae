//! What the search and the shrinker need of whoever runs the program.

use std::time::Duration;

use curfew_report::suite::Result;

use crate::failure::{Doubt, End, Failure, Violation};
use crate::plan::{Plan, Record};

/// Runs one plan after another, each from the program's start.
pub trait Executor {
    /// Whatever else the report needs of an execution.
    type Details: Clone;

    /// An error means bad input, and ends the search.
    fn execute(&mut self, plan: Plan) -> Result<Execution<Self::Details>>;

    /// A new schedule is about to be drawn. Until then, the program's surroundings must not vary.
    fn begin_schedule(&mut self) {}

    /// Whether its runner can report all [`Facts`](crate::Facts). Any other says only what is the user's
    /// own, and only in a traced execution.
    fn reports_facts(&self) -> bool {
        false
    }
}

/// One run of the program, judged.
#[derive(Clone, Debug)]
pub struct Execution<D> {
    /// How it ended.
    pub end: End,
    /// What the scheduler did.
    pub record: Record,
    /// What is wrong with it.
    pub failure: Option<Failure>,
    /// How long it took, in real time.
    pub took: Duration,
    /// The executor's own.
    pub details: D,
}

impl<D> Execution<D> {
    /// Its failure, if that is the program's fault.
    pub fn violation(&self) -> Option<Violation> {
        match self.failure? {
            Failure::Violation(violation) => Some(violation),
            Failure::NoVerdict(_) => None,
        }
    }

    pub(crate) fn doubted(self, doubt: Doubt) -> Self {
        Self { failure: Some(Failure::NoVerdict(doubt)), ..self }
    }
}
