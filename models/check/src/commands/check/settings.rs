//! What `check` is asked to do.

use curfew_report::suite::Progress;
use curfew_spec::Dialect;

use crate::Engine;
use crate::Sampling;
use crate::commands::allowance::Allowance;

/// The settings of a check.
#[derive(Clone, Debug)]
pub struct Check {
    /// Each scenario is checked in each of these.
    pub dialects: Vec<Dialect>,
    /// What to run the core under. With none, it is left out.
    pub engines: Vec<Engine>,
    /// Executions for a search that need not finish.
    pub attempt: u64,
    /// For the engine that samples.
    pub sampling: Sampling,
    /// Begin no scenario after the first violation.
    pub fail_fast: bool,
    /// How many scenarios to check at once. The default is one for each core.
    pub jobs: Option<usize>,
    /// What the report has of each scenario's outcomes.
    pub listed: Listed,
    /// For the whole check.
    pub allowance: Allowance,
    /// Where the scenarios are counted.
    pub progress: Progress,
}

impl Check {
    /// The usual value of [`attempt`](Self::attempt).
    pub fn default_attempt() -> u64 {
        Sampling::default().attempt_runs
    }
}

/// What a report has of a scenario's outcomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listed {
    /// Only their number.
    Count,
    /// The outcomes.
    Outcomes,
    /// Each with a timeline.
    Timelines,
}
