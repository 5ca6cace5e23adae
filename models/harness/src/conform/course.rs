//! Makes the runs of every scenario, in parallel: an ordinary one, the aimed ones, and then a search.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::Instant;

use curfew_corpus::Case;
use curfew_report::suite::{Error, Result};
use curfew_spec::{Dialect, Judgement, Spec, Trace};
use rayon::ScopeFifo;

use super::aiming::Aiming;
use super::sample::{Purpose, Sample};
use super::settings::Conformance;
use crate::attempt::Trial;
use crate::steer::{Gates, Ordinary, Schedule, Setup, Strategy, StrategyKind, Uncontrolled};
use crate::target::{Target, judge_limits};

const JOBS_PER_CORE: usize = 4;
const MAX_JOBS: usize = 32;
/// For an adapter with no gates, unless another number is asked for.
const UNSTEERED_RUNS: u64 = 5;

/// What the scenarios share.
struct Shared<'a> {
    settings: &'a Conformance,
    target: &'a Target,
    jobs: usize,
    stopped: AtomicBool,
    error: OnceLock<Error>,
}

/// The runs of one scenario.
struct Course<'a, 'c> {
    shared: &'a Shared<'a>,
    case: &'c Case,
    specs: Vec<Spec>,
    sample: Mutex<Sample<'c>>,
}

pub(super) fn collect<'c>(
    settings: &Conformance,
    target: &Target,
    cases: &'c [Case],
    dialects: &[Dialect],
) -> Result<Vec<Sample<'c>>> {
    if settings.replay.is_some() && cases.len() != 1 {
        return Err(Error::new("a token is of one scenario").help("name that scenario alone"));
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let jobs = settings.jobs.unwrap_or((cores * JOBS_PER_CORE).min(MAX_JOBS));
    let shared = Shared { settings, target, jobs, stopped: false.into(), error: OnceLock::new() };
    let course = |case| {
        let specs = specs(settings, case, dialects);
        Course {
            shared: &shared,
            case,
            sample: Mutex::new(Sample::new(case, specs.clone())),
            specs,
        }
    };
    let courses: Vec<_> = cases.iter().map(course).collect();

    settings.progress.start(0, Some(settings.runs.max(1).saturating_mul(cases.len() as u64)));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build().map_err(Error::new)?;
    pool.scope_fifo(|scope| {
        for course in &courses {
            scope.spawn_fifo(|scope| course.begin(scope));
        }
    });
    let samples = courses.into_iter().map(|it| it.sample.into_inner().expect("no run panicked"));
    let samples = samples.collect();
    shared.error.into_inner().map_or(Ok(samples), Err)
}

impl Course<'_, '_> {
    fn begin<'s>(&'s self, scope: &ScopeFifo<'s>) {
        let Shared { settings, target, jobs, .. } = *self.shared;
        if let Some(schedule) = &settings.replay {
            self.replay(schedule);
            return;
        }
        // Whatever its outcome, it is one that has not been seen.
        self.run(0, Purpose::Aim, |seed, stop| {
            let setup = Setup::shuffled(&self.case.scenario, Gates::Adapter, seed);
            target.steered(&self.specs, seed, setup, &mut Ordinary, stop)
        });
        if !self.sample().is_steered() {
            let runs = if settings.runs == 0 { UNSTEERED_RUNS } else { settings.runs };
            for first in (1..runs).take(jobs) {
                scope.spawn_fifo(move |_| {
                    for number in (first..runs).step_by(jobs) {
                        self.run(number, Purpose::SteeredRuns, |seed, stop| {
                            target.trial(&self.specs, seed, stop)
                        });
                    }
                });
            }
            return;
        }
        let aimed = self.aim();
        for which in StrategyKind::ALL {
            scope.spawn_fifo(move |_| {
                let mut strategy = Strategy::new(which, settings.seed);
                let is_its = |number: &u64| StrategyKind::of_run(number - aimed) == which;
                for number in (aimed..settings.runs).filter(is_its) {
                    self.run(number, Purpose::SteeredRuns, |seed, stop| {
                        target.searched(&self.specs, seed, &mut strategy, stop)
                    });
                }
            });
        }
    }

    /// Gives the number of runs so far.
    fn aim(&self) -> u64 {
        let Shared { settings, target, .. } = *self.shared;
        let most = if settings.runs == 0 { u64::MAX } else { settings.runs };
        let Some(inside) = self.shared.ok(target.gates_inside(&|| self.shared.is_stopped())) else {
            return most;
        };
        let own = self.specs.iter().find(|spec| spec.dialect() == target.dialect());
        let spec = own.unwrap_or(&self.specs[0]);
        let mut aiming = Aiming::new(spec, inside.is_ok(), settings.seed, settings.runs);
        self.sample().is_crowd = aiming.is_sample;
        for number in 1..most {
            let seen = self.sample().seen.keys().map(Trace::outcome).collect();
            let next = if self.is_over() { None } else { aiming.next(&seen, self.seed(number)) };
            let Some((setup, mut aim)) = next else { return number };
            self.run(number, Purpose::Aim, |seed, stop| {
                target.steered(&self.specs, seed, setup, &mut *aim, stop)
            });
        }
        most
    }

    fn replay(&self, schedule: &Schedule) {
        let mut is_faithful = true;
        self.run(0, Purpose::Replay, |_, stop| {
            let (trial, kept) = self.shared.target.replay(&self.specs, schedule, stop)?;
            is_faithful = kept || !matches!(trial, Trial::Ran(_));
            Ok(trial)
        });
        if !is_faithful {
            self.sample().add(Trial::Uncontrolled(Uncontrolled::Strayed), 0, Purpose::Replay);
        }
    }

    /// Makes the run of this number, from 0, unless it is no longer wanted.
    fn run(
        &self,
        number: u64,
        purpose: Purpose,
        trial: impl FnOnce(u64, &dyn Fn() -> bool) -> Result<Trial>,
    ) {
        let (shared, settings) = (self.shared, self.shared.settings);
        if !self.is_over() {
            settings.progress.say(&self.case.file.name);
            let (start, seed) = (Instant::now(), self.seed(number));
            let Some(trial) = shared.ok(trial(seed, &|| shared.is_stopped())) else { return };
            if settings.fail_fast && fails(settings, &self.specs[0], &trial) {
                shared.stopped.store(true, Ordering::SeqCst);
            }
            let mut sample = self.sample();
            sample.time += start.elapsed();
            sample.add(trial, seed, purpose);
        }
        if number < settings.runs.max(1) {
            settings.progress.advance();
        }
    }

    fn seed(&self, number: u64) -> u64 {
        self.shared.settings.seed.wrapping_add(number) % (1 << 63)
    }

    fn is_over(&self) -> bool {
        self.shared.is_stopped() || self.sample().finished
    }
}

impl<'c> Course<'_, 'c> {
    fn sample(&self) -> MutexGuard<'_, Sample<'c>> {
        self.sample.lock().expect("no run panicked")
    }
}

impl Shared<'_> {
    fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::SeqCst)
    }

    /// An error stops every run. Only the first is a cause, and the others come of stopping.
    fn ok<T>(&self, result: Result<T>) -> Option<T> {
        let keep_the_first = |error| {
            if !self.stopped.swap(true, Ordering::SeqCst) {
                self.error.get_or_init(|| error);
            }
        };
        result.map_err(keep_the_first).ok()
    }
}

fn fails(settings: &Conformance, spec: &Spec, trial: &Trial) -> bool {
    let Trial::Ran(run) = trial else { return matches!(trial, Trial::Fault(_)) };
    matches!(spec.judge(&run.trace, &judge_limits()), Judgement::Refused(why) if !settings.waives(&why))
}

fn specs(settings: &Conformance, case: &Case, dialects: &[Dialect]) -> Vec<Spec> {
    let judges = dialects.iter().filter(|&&dialect| settings.skip_reason(case, dialect).is_none());
    judges.filter_map(|&dialect| Spec::new(&case.scenario, dialect).ok()).collect()
}
