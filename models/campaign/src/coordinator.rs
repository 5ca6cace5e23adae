//! Runs cases on every core, and takes in their results in order.
//!
//! A case may only mutate scenarios kept at least [`WINDOW`] cases before it. So that many can run
//! at once, and yet each is the same on any number of cores and after any resumption.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Instant;

use curfew_report::suite::style::count;
use curfew_report::suite::{Error, Result};
use curfew_spec::{Scenario, Spec};

use crate::ledger::Ledger;
use crate::pairs;
use crate::plan::{Plan, Stored, mix};
use crate::settings::Fuzzing;
use crate::shrinker::Shrinker;
use crate::subject::{Examined, Runs, Subject};

const WINDOW: u64 = 256;

/// What the workers share.
pub struct Coordinator<'a> {
    settings: &'a Fuzzing,
    plan: &'a Plan,
    ledger: &'a Ledger,
    deadline: Option<Instant>,
    /// No more results will be taken in.
    over: AtomicBool,
}

/// A case's scenario and what came of it, or nothing if the campaign was over before its end.
type Done<S> = Option<(Scenario, Examined<<S as Subject>::Clue>)>;

impl<'a> Coordinator<'a> {
    pub fn new(
        settings: &'a Fuzzing,
        plan: &'a Plan,
        ledger: &'a Ledger,
        deadline: Option<Instant>,
    ) -> Self {
        Self { settings, plan, ledger, deadline, over: AtomicBool::new(false) }
    }

    /// Carries the campaign forward until its time or cases are up, it is closed, or an error occurs.
    pub fn run(&self, subject: &impl Subject, jobs: usize) -> Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build().map_err(Error::new)?;
        pool.in_place_scope_fifo(|scope| {
            let result = self.direct(subject, scope);
            self.over.store(true, Ordering::Relaxed);
            result
        })
    }

    fn must_stop(&self) -> bool {
        self.over.load(Ordering::Relaxed) || self.is_out_of_time() || self.ledger.is_closed()
    }

    fn is_out_of_time(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn direct<'scope, S: Subject>(
        &'scope self,
        subject: &'scope S,
        scope: &rayon::ScopeFifo<'scope>,
    ) -> Result<()> {
        let (sender, receiver) = mpsc::channel();
        let first = self.ledger.read(|standing| standing.tally.cases);
        let last = self.settings.cases.unwrap_or(u64::MAX);
        self.settings.progress.start(first.min(last), self.settings.cases);
        let (mut next, mut early) = (first, BTreeMap::new());
        for due in first..last {
            while next < last.min(due + WINDOW) {
                let (case, parent, sender) = (next, self.parent(next), sender.clone());
                scope.spawn_fifo(move |_| {
                    let work = || self.work(subject, case, parent);
                    // The receiver is gone if the campaign is over.
                    let _ = sender.send((case, panic::catch_unwind(AssertUnwindSafe(work))));
                });
                next += 1;
            }
            let done = loop {
                match early.remove(&due) {
                    Some(done) => break done,
                    None => early.extend(receiver.recv()),
                }
            };
            let panicked =
                |_| Error::new(format!("case {due} panicked; the campaign resumes there"));
            let Some((scenario, examined)) = done.map_err(panicked)?? else {
                drop(sender);
                let later = early.into_iter().chain(receiver);
                let later = later.filter_map(|(case, done)| Some((case, done.ok()?.ok()?)));
                return self.note_failures(subject, later);
            };
            let failed = examined.failure.is_some();
            self.take_in(subject, due, scenario, examined)?;
            if failed && self.settings.fail_fast {
                break;
            }
        }
        Ok(())
    }

    /// Cases that come after one that was cut short are not counted. But a failure is a failure.
    fn note_failures<S: Subject>(
        &self,
        subject: &S,
        cases: impl Iterator<Item = (u64, Done<S>)>,
    ) -> Result<()> {
        for (case, done) in cases {
            if let Some((scenario, Examined { failure: Some(failure), .. })) = done {
                self.shrinker(subject, &|| true).note(case, &scenario, &failure)?;
            }
        }
        Ok(())
    }

    fn parent(&self, case: u64) -> Option<Scenario> {
        self.ledger.read(|standing| {
            let old_enough = standing.kept.partition_point(|(kept_at, _)| kept_at + WINDOW <= case);
            self.plan.parent_of(case, old_enough).map(|index| standing.kept[index].1.0.clone())
        })
    }

    fn work<S: Subject>(
        &self,
        subject: &S,
        case: u64,
        parent: Option<Scenario>,
    ) -> Result<Done<S>> {
        let stop = || self.must_stop();
        if stop() {
            return Ok(None);
        }
        let (scenario, runs) = match pairs::of_case(self.plan, case) {
            Some(pair) => (pair, Runs::UntilSwept),
            None => (self.plan.scenario_of(case, parent.as_ref()), Runs::Exactly(self.plan.runs)),
        };
        let spec = Spec::new(&scenario, self.plan.dialect).map_err(Error::new)?;
        let examined = match subject.examine(&spec, self.plan.seed_of(case), runs, &stop) {
            Err(_) if stop() => return Ok(None),
            examined => examined?,
        };
        if examined.is_stuck {
            // Otherwise a campaign that is shorter than a time-out would pass a runtime that hangs.
            if self.is_out_of_time() {
                self.ledger.update(|standing| standing.cut_off_a_hang = true)?;
            }
            return Ok(None);
        }
        if let Some(failure) = examined.failure.as_ref().filter(|_| !S::REPEATS) {
            self.shrinker(subject, &stop).note(case, &scenario, failure)?;
        }
        Ok(Some((scenario, examined)))
    }

    /// Changes the standing only once nothing can fail, so that a case counts wholly or not at all.
    fn take_in<S: Subject>(
        &self,
        subject: &S,
        case: u64,
        scenario: Scenario,
        examined: Examined<S::Clue>,
    ) -> Result<()> {
        let Examined { tally, reached, guidance, failure, uncontrolled, .. } = examined;
        let guidance = guidance.as_ref().unwrap_or(&reached).iter().map(ToString::to_string);
        let mut new: Vec<_> = guidance.collect();
        self.ledger.read(|standing| new.retain(|point| !standing.guided.contains(point)));
        if !new.is_empty() {
            self.ledger.keep(&scenario)?;
        }
        let symptom = failure.as_ref().map(|failure| failure.symptom.name());
        if let Some(failure) = failure {
            self.settings.progress.say(&format!("shrinking {}", failure.symptom.name()));
            self.shrinker(subject, &|| self.must_stop()).work_out(case, &scenario, failure)?;
        }
        self.ledger.update(|standing| {
            if let Some(symptom) = symptom {
                *standing.failures.entry(symptom).or_default() += 1;
            }
            for why in &uncontrolled {
                standing.note_uncontrolled(why, case);
            }
            standing.tally += tally;
            standing.tally.cases += 1;
            standing.fingerprint = mix((standing.fingerprint, scenario.to_string()));
            for point in reached {
                standing.reached.entry(point.to_string()).or_insert(case);
            }
            if !new.is_empty() {
                standing.guided.extend(new);
                standing.kept.push((case, Stored(scenario)));
            }
        })?;
        self.show_progress();
        Ok(())
    }

    fn shrinker<'s, S>(&'s self, subject: &'s S, stop: &'s dyn Fn() -> bool) -> Shrinker<'s, S> {
        let Self { settings, ledger, plan, .. } = self;
        Shrinker { subject, dialect: plan.dialect, settings, ledger, stop }
    }

    fn show_progress(&self) {
        let (tally, points) = self.ledger.read(|standing| (standing.tally, standing.reached.len()));
        let findings = count(self.ledger.finding_count(), "finding");
        let (cases, runs) = (tally.cases, tally.runs);
        self.settings.progress.advance();
        self.settings
            .progress
            .say(&format!("{cases} cases, {runs} runs, {points} points, {findings}"));
    }
}
