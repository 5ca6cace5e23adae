//! Runs every scenario several times, in parallel, and keeps the distinct results.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use curfew_corpus::Case;
use curfew_report::suite::{Error, Result};
use curfew_spec::{Dialect, End, Spec, Trace, Verdict};
use rayon::prelude::*;

use super::settings::Conformance;
use crate::attempt::{AdapterFault, AdapterRun, Trial};
use crate::target::{Target, hang_is_final, judge_limits};

const JOBS_PER_CORE: usize = 4;
const MOST_JOBS: usize = 32;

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
    /// Runs that timed out, and then did not on their second try.
    pub recovered: u64,
    pub time: Duration,
    /// More runs would only cost time: it is skipped, has faulted, or has timed out twice.
    pub finished: bool,
}

impl Sample<'_> {
    /// The text of each distinct trace.
    pub fn traces(&self) -> BTreeSet<String> {
        self.seen.keys().map(|trace| self.case.scenario.show(trace)).collect()
    }

    fn add(&mut self, trial: Trial, seed: u64) {
        match trial {
            Trial::Skipped => self.finished = true,
            // Only a violation or an error elsewhere stops a run, and that decides the whole.
            Trial::Stuck => {}
            Trial::Fault(fault) => {
                self.fault.get_or_insert((fault, seed));
                self.finished = true;
            }
            Trial::Ran(run) => {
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

pub(super) fn collect<'a>(
    settings: &Conformance,
    target: &Target,
    cases: &'a [Case],
    dialects: &[Dialect],
) -> Result<Vec<Sample<'a>>> {
    let specs: Vec<_> = cases.iter().map(|case| specs(settings, case, dialects)).collect();
    let samples: Vec<_> = (cases.iter().zip(&specs))
        .map(|(case, specs)| Sample {
            case,
            specs: specs.clone(),
            seen: BTreeMap::new(),
            fault: None,
            recovered: 0,
            time: Duration::ZERO,
            finished: specs.is_empty(),
        })
        .map(Mutex::new)
        .collect();

    let progress = &settings.progress;
    progress.start(0, Some(settings.runs.saturating_mul(cases.len() as u64)));
    let stopped = AtomicBool::new(false);
    let is_stopped = || stopped.load(Ordering::SeqCst);
    let try_once = |(round, index): (u64, usize)| {
        let seed = settings.seed.wrapping_add(round) % (1 << 63);
        if !is_stopped() && !lock(&samples[index]).finished {
            progress.say(&cases[index].file.name);
            let start = Instant::now();
            let trial = match target.trial(&specs[index], seed, &is_stopped) {
                Ok(trial) => trial,
                // Only the first error is a cause. The others come of stopping.
                Err(_) if stopped.swap(true, Ordering::SeqCst) => return Ok(()),
                Err(error) => return Err(error),
            };
            if settings.fail_fast && fails(settings, &specs[index][0], &trial) {
                stopped.store(true, Ordering::SeqCst);
            }
            let mut sample = lock(&samples[index]);
            sample.time += start.elapsed();
            sample.add(trial, seed);
        }
        progress.advance();
        Ok(())
    };
    // Round by round, so that a scenario is known to be finished before its next run starts.
    let work =
        (0..settings.runs).flat_map(|round| (0..cases.len()).map(move |index| (round, index)));
    let work = work.take_while(|_| !is_stopped());
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let jobs = settings.jobs.unwrap_or((cores * JOBS_PER_CORE).min(MOST_JOBS));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build().map_err(Error::new)?;
    pool.install(|| work.par_bridge().try_for_each(try_once))?;
    Ok(samples.into_iter().map(|sample| sample.into_inner().expect("no run panicked")).collect())
}

fn fails(settings: &Conformance, spec: &Spec, trial: &Trial) -> bool {
    let Trial::Ran(run) = trial else { return matches!(trial, Trial::Fault(_)) };
    matches!(spec.judge(&run.trace, &judge_limits()), Verdict::Refused(why) if !settings.waives(&why))
}

fn specs(settings: &Conformance, case: &Case, dialects: &[Dialect]) -> Vec<Spec> {
    let judges = dialects.iter().filter(|&&dialect| settings.skip_reason(case, dialect).is_none());
    judges.filter_map(|&dialect| Spec::new(&case.scenario, dialect).ok()).collect()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no run panicked")
}
