//! What a run of conformance is asked to do.

use curfew_corpus::Case;
use curfew_report::suite::Progress;
use curfew_spec::{Authority, Dialect, Refusal};

use crate::steer::Schedule;

/// The settings of a run of conformance. Change those of the default, and call
/// [`run`](Self::run).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Conformance {
    /// The dialect to judge by. The default is the [target's own](crate::Target::dialect).
    pub dialect: Option<Dialect>,
    /// Judge by every dialect instead, say which fit, and report on the closest.
    pub fit: bool,
    /// Hold the implementation to the Java SE rules only.
    pub se_only: bool,
    /// Runs of each scenario. Those that aiming at its outcomes does not need search its schedules.
    /// The default, 0, is as many as aiming needs, or 5 if the adapter has no gates.
    pub runs: u64,
    /// Make just one run, of just one scenario, with these turns.
    pub replay: Option<Schedule>,
    /// `CURFEW_SEED` of a scenario's first run, 1 by default. Later runs count up from it.
    pub seed: u64,
    /// Runs at once. The default is four for each core, as most of a run is waiting.
    pub jobs: Option<usize>,
    /// Stop at the first violation.
    pub fail_fast: bool,
    /// Find an interleaving for each outcome, which only the HTML form shows.
    pub timelines: bool,
    /// Where the runs are counted.
    pub progress: Progress,
}

impl Default for Conformance {
    fn default() -> Self {
        Self {
            dialect: None,
            fit: false,
            se_only: false,
            runs: 0,
            replay: None,
            seed: 1,
            jobs: None,
            fail_fast: false,
            timelines: false,
            progress: Progress::default(),
        }
    }
}

impl Conformance {
    /// Why a scenario is not judged by a dialect, if it is not.
    pub(super) fn skip_reason(&self, case: &Case, dialect: Dialect) -> Option<String> {
        let rules = case.scenario.rules();
        let beyond_se =
            !rules.is_empty() && rules.iter().all(|r| r.authority() != Authority::JavaSe);
        let reason = || "it demonstrates no Java SE rule".into();
        case.skip_reason(dialect).or((self.se_only && beyond_se).then(reason))
    }

    /// Whether a refusal is of no interest, as it breaks no Java SE rule.
    pub(super) fn waives(&self, refusal: &Refusal) -> bool {
        self.se_only && refusal.authority != Authority::JavaSe
    }
}
