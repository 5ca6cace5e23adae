//! The distinct results of a scenario's runs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use curfew_corpus::Case;
use curfew_spec::{End, Spec, Trace};

use crate::attempt::{AdapterFault, AdapterRun, Trial};
use crate::steer::Uncontrolled;
use crate::target::hang_is_final;

/// Why a run was made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Aim,
    SteeredRuns,
    Replay,
}

/// The runs that printed one trace.
pub(super) struct Seen {
    /// The one with the lowest seed.
    pub run: AdapterRun,
    pub seed: u64,
    pub count: u64,
}

/// What the runs of one scenario gave.
pub(super) struct Sample<'a> {
    pub case: &'a Case,
    /// The scenario in each dialect that is to judge it. With none, it is not run.
    pub specs: Vec<Spec>,
    pub seen: BTreeMap<Trace, Seen>,
    /// The first fault, with its seed.
    pub fault: Option<(AdapterFault, u64)>,
    /// Why a run could not be controlled, for the first that could not.
    pub uncontrolled: Option<Uncontrolled>,
    /// Steered runs that were aimed at an outcome, and those that searched.
    pub aimed: usize,
    pub searched: usize,
    /// Whether only a sample of its outcomes was aimed at.
    pub is_crowd: bool,
    /// Runs that timed out, and then did not on their second try.
    pub recovered: u64,
    pub time: Duration,
    /// More runs would only cost time: it is skipped, has faulted, or has timed out twice.
    pub finished: bool,
}

impl<'a> Sample<'a> {
    pub fn new(case: &'a Case, specs: Vec<Spec>) -> Self {
        Self {
            case,
            finished: specs.is_empty(),
            specs,
            seen: BTreeMap::new(),
            fault: None,
            uncontrolled: None,
            aimed: 0,
            searched: 0,
            is_crowd: false,
            recovered: 0,
            time: Duration::ZERO,
        }
    }

    /// Whether the adapter has been seen to use the gates.
    pub fn is_steered(&self) -> bool {
        self.seen.values().any(|seen| seen.run.steered.is_some())
    }

    /// The text of each distinct trace.
    pub fn traces(&self) -> BTreeSet<String> {
        self.seen.keys().map(|trace| self.case.scenario.show(trace)).collect()
    }

    pub fn add(&mut self, trial: Trial, seed: u64, purpose: Purpose) {
        match trial {
            Trial::Skipped => self.finished = true,
            // Only a violation or an error elsewhere stops a run, and that decides the whole.
            Trial::Stuck => {}
            Trial::Fault(fault) => {
                self.fault.get_or_insert((fault, seed));
                self.finished = true;
            }
            Trial::Uncontrolled(why) => _ = self.uncontrolled.get_or_insert(why),
            Trial::Ran(run) => {
                self.aimed += usize::from(run.steered.is_some() && purpose == Purpose::Aim);
                self.searched +=
                    usize::from(run.steered.is_some() && purpose == Purpose::SteeredRuns);
                let hung = run.trace.end == End::Hang;
                self.finished |= run.retried && hung && !hang_is_final(&self.specs, &run.trace);
                self.recovered += u64::from(run.retried && !hung);
                let earlier = self.seen.remove(&run.trace);
                let count = earlier.as_ref().map_or(0, |seen| seen.count) + 1;
                let first =
                    earlier.filter(|seen| seen.seed < seed).unwrap_or(Seen { run, seed, count });
                self.seen.insert(first.run.trace.clone(), Seen { count, ..first });
            }
        }
    }
}
