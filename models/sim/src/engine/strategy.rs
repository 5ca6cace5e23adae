//! What decides the next task, and what a pick returns.

use curfew_schedule::Diverged;

use super::coverage::Coverage;
use super::findings::Findings;
use super::limits::{Spending, Stop};
use super::world::World;

/// Why an execution is not followed further.
pub(crate) enum Refusal {
    /// It has nothing more to show.
    Pruned,
    /// The same choices led somewhere else than before.
    Diverged,
}

impl From<Diverged> for Refusal {
    fn from(_: Diverged) -> Self {
        Self::Diverged
    }
}

pub(crate) trait Strategy: Send {
    /// Plans the next execution, and says whether there is one.
    fn begin(&mut self, findings: &Findings, spending: &Spending) -> Result<bool, Stop>;

    /// Sets the world of the planned execution up.
    fn prepare(&mut self, _world: &mut World) {}

    /// Sees the world each time that no task is between steps.
    fn observe(&mut self, _world: &mut World) {}

    /// The index in `ready` of the task to step.
    fn next_task(&mut self, world: &mut World, ready: &[usize]) -> Result<usize, Refusal>;

    /// One of `ways`.
    fn pick(&mut self, ways: usize) -> Result<usize, Refusal>;

    /// Whether it picks one way for the end to overtake lines, rather than take every way.
    fn picks_losses(&self) -> bool {
        false
    }

    /// For an engine that schedules by itself: moves to the picks for its next whole search, and
    /// says whether there is one.
    fn next_picks(&mut self) -> bool {
        false
    }

    /// About how much memory it holds.
    fn bytes(&self) -> usize {
        0
    }

    /// Adds what it has to say of a search that ran to its end.
    fn qualify(&self, _coverage: &mut Coverage) {}
}
