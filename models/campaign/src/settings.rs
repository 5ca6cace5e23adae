//! What a campaign is asked to do.

use std::path::PathBuf;
use std::time::Duration;

use curfew_corpus::Case;
use curfew_harness::Scratch;
use curfew_report::suite::Progress;
use curfew_spec::Dialect;

use crate::plan::Shard;

/// The settings of a campaign. Change those of the default, and hand them to
/// [`Campaign::open`](crate::Campaign::open).
///
/// When a campaign resumes, the seed, shard, dialect, runs and starters keep the values that it
/// began with. It is an error to give others.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Fuzzing {
    /// The folder to keep the campaign in, or to resume. The default is a new `curfew-fuzz/run-N`.
    pub out: Option<PathBuf>,
    /// How long to run, shrinking included. The default is a minute, unless `cases` is given.
    pub time: Option<Duration>,
    /// Stop when the campaign has had this many cases, those of earlier runs included.
    pub cases: Option<u64>,
    /// Stop at the first failure, once it is shrunk.
    pub fail_fast: bool,
    /// What decides the cases. The default is random.
    pub seed: Option<u64>,
    /// The part of all scenarios to take. The default is the whole.
    pub shard: Option<Shard>,
    /// The dialect to generate for and to judge by. The default is the target's own, or `curfew`.
    pub dialect: Option<Dialect>,
    /// Runs of each scenario. The default is 100 on the core. Otherwise it is 2, and some cases
    /// are pairs of calls that race, which get as many runs as a search of them needs.
    pub runs: Option<u32>,
    /// Scenarios to begin with.
    pub starters: Vec<Case>,
    /// The longest to shrink one failure. The default is a minute.
    pub shrink_time: Option<Duration>,
    /// Cases at a time. The default is one for each core, or two behind an adapter.
    pub jobs: Option<usize>,
    /// List every point of coverage that was never reached, and not just the first.
    pub verbose: bool,
    /// The `curfew` command with which to try each finding's replay command, and the scratch to run
    /// it in. Without one, the failure is tried again in this process.
    pub command: Option<(PathBuf, Scratch)>,
    /// Where the cases are counted.
    pub progress: Progress,
}
