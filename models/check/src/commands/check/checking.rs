//! A check under way: scenarios side by side, each within its share of the allowance.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use curfew_corpus::Case;
use curfew_report::suite::style::count;
use curfew_report::suite::{Error, Grade, Result, Suite};
use curfew_spec::{Dialect, Rule, Spec};
use rayon::prelude::*;

use super::findings::{EntryFields, Findings, Slot, Stage};
use super::room::Room;
use super::settings::Check;
use super::{core, listing, spec, summary};
use crate::commands::allowance::Allowance;
use crate::commands::searched::Searched;
use crate::{Engine, explain};

/// A check of some scenarios. One thread [runs](Self::run) it, and any may take the
/// [report](Self::take_suite) at any time.
pub struct Checking {
    settings: Check,
    cases: Vec<Case>,
    jobs: Vec<Job>,
    room: Room,
    has_failed: AtomicBool,
}

/// One scenario in one dialect.
struct Job {
    case: usize,
    dialect: Dialect,
    slot: Slot,
}

impl Checking {
    /// A lone scenario that its lone dialect cannot model is an error. Among others, it is skipped.
    pub fn new(settings: Check, cases: Vec<Case>) -> Result<Self> {
        if let ([case], [dialect]) = (&cases[..], &settings.dialects[..]) {
            case.spec(*dialect)?;
        }
        let mut jobs = Vec::new();
        for &dialect in &settings.dialects {
            for (index, case) in cases.iter().enumerate() {
                let mut findings = Findings::new(case, dialect);
                if let Some(reason) = case.skip_reason(dialect) {
                    findings.skip(reason);
                }
                jobs.push(Job { case: index, dialect, slot: Slot::new(findings) });
            }
        }
        let room = Room::new(&settings.allowance);
        Ok(Self { settings, cases, jobs, room, has_failed: AtomicBool::new(false) })
    }

    /// Checks every scenario, or as many as the allowance lasts for.
    pub fn run(&self) -> Result<()> {
        let Check { jobs: threads, allowance, progress, .. } = &self.settings;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0));
        let pool = pool.build().map_err(Error::new)?;
        let waiting = self.jobs.iter().filter(|job| job.slot.lock().stage == Stage::Waiting);
        let waiting: Vec<_> = waiting.collect();
        progress.start(0, Some(waiting.len() as u64));
        let at_once = pool.current_num_threads().min(waiting.len());
        let check = |job: &&Job| {
            if self.is_stopped() {
                job.slot.lock().skip("--fail-fast had stopped the run".into());
            } else {
                self.check(job, allowance.shared_by(at_once));
            }
            progress.advance();
        };
        // One scenario a task: their costs differ a thousandfold.
        pool.install(|| waiting.par_iter().with_max_len(1).for_each(check));

        // So that no verdict depends on the number of cores, what a share of the memory was too
        // small for gets all of it.
        if at_once > 1 && allowance.bytes().is_some() {
            for job in waiting {
                if job.slot.lock().entry.grade == Grade::Inconclusive && !self.is_stopped() {
                    pool.install(|| self.check(job, *allowance));
                }
            }
        }
        Ok(())
    }

    /// The report on what has been found. A check that has not ended is inconclusive for the reason
    /// `why`, unless it has failed already. Call it once.
    pub fn take_suite(&self, why: &str) -> Suite {
        let take = |job: &Job| std::mem::take(&mut *job.slot.lock());
        let mut findings: Vec<_> = self.jobs.iter().map(take).collect();
        findings.iter_mut().for_each(|findings| findings.conclude(why));
        let names: Vec<_> = self.settings.dialects.iter().map(|dialect| dialect.name()).collect();
        let subject = format!("{} in {}", count(self.cases.len(), "scenario"), names.join(", "));
        let mut suite = Suite::new("check", subject, Rule::ALL.iter().copied().map(explain::rule));
        suite.sections = summary::sections(&findings, &self.settings);
        suite.entries = findings.into_iter().map(|findings| findings.entry).collect();
        suite
    }

    fn is_stopped(&self) -> bool {
        self.settings.fail_fast && self.has_failed.load(Ordering::Relaxed)
    }

    fn check(&self, job: &Job, allowance: Allowance) {
        if allowance.search_time().is_zero() {
            return;
        }
        let (case, slot, started) = (&self.cases[job.case], &job.slot, Instant::now());
        self.settings.progress.say(&case.file.name);
        *slot.lock() = Findings { stage: Stage::Begun, ..Findings::new(case, job.dialect) };
        let spec = Spec::new(&case.scenario, job.dialect).expect("it would have been skipped");
        let searched = Searched::new(case, spec, allowance);
        let is_complete = searched.outcomes.is_complete();
        slot.lock().outcomes = is_complete.then_some(searched.outcomes.set.len());
        spec::check_expectations(&searched, &self.room, slot);
        spec::check_invariants(&searched, slot);
        // An outcome that an incomplete set lacks would look like a fault of the core.
        if job.dialect == Dialect::Curfew && is_complete {
            self.check_core(&searched, slot);
        }
        slot.lock().stage = Stage::Graded;
        if slot.lock().entry.grade == Grade::Fail {
            self.has_failed.store(true, Ordering::Relaxed);
        }
        listing::list(&searched, self.settings.listed, &self.room, slot);
        slot.lock().entry.seconds = started.elapsed().as_secs_f64();
    }

    fn check_core(&self, searched: &Searched<'_>, slot: &Slot) {
        for engine in Engine::ALL.into_iter().filter(|e| self.settings.engines.contains(e)) {
            core::check(searched, engine, &self.settings, slot);
        }
        let Findings { entry, engines, .. } = &mut *slot.lock();
        entry.fields.add(EntryFields { core: engines });
    }
}
