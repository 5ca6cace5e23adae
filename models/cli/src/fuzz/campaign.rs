//! Runs cases on every core, and takes in their results in order.
//!
//! A case may only mutate scenarios kept at least [`WINDOW`] cases before it. So that many can run
//! at once, and yet each is the same on any number of cores and after any resumption.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use curfew_spec::{Scenario, Spec};
use indicatif::ProgressBar;

use super::finding::Findings;
use super::plan::{Plan, Stored, mix};
use super::store::{Folder, State};
use super::subject::{Examined, Subject};
use crate::conform::interrupt;
use crate::error::{Error, Result};
use crate::output;

const WINDOW: u64 = 256;
const SAVE_EVERY: Duration = Duration::from_secs(1);

/// When to stop.
pub struct Budget {
    /// For this run.
    pub time: Option<Duration>,
    /// For the whole campaign, earlier runs included.
    pub cases: Option<u64>,
    pub fail_fast: bool,
    /// For each finding, and for all of them once `time` is up.
    pub shrink_time: Duration,
    pub jobs: usize,
}

/// What the workers share.
struct Campaign<'a, S> {
    subject: &'a S,
    plan: Plan,
    budget: &'a Budget,
    folder: &'a Folder,
    findings: Findings<'a, S>,
    start: Instant,
    earlier_seconds: f64,
    over: AtomicBool,
    progress: ProgressBar,
}

/// A case's scenario and what came of it, or nothing if the campaign was over before its turn.
type Done<S> = Option<(Scenario, Examined<<S as Subject>::Clue>)>;

/// Carries `state` forward until the budget is spent, a signal comes or an error occurs.
pub fn run(
    subject: &impl Subject,
    state: &mut State,
    folder: &Folder,
    budget: &Budget,
) -> Result<()> {
    let campaign = Campaign {
        subject,
        plan: state.plan.clone(),
        budget,
        folder,
        findings: Findings::open(subject, state.plan.dialect, folder)?,
        start: Instant::now(),
        earlier_seconds: state.seconds,
        over: AtomicBool::new(false),
        progress: output::progress("Fuzzing", budget.cases),
    };
    state.finished = false;
    campaign.save(state)?;
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(budget.jobs).build().map_err(Error::new)?;
    let result = pool.in_place_scope_fifo(|scope| {
        let result = campaign.direct(scope, state);
        campaign.over.store(true, Ordering::Relaxed);
        result
    });
    let interrupted = interrupt::caught().is_some();
    state.finished = result.is_ok() && !interrupted;
    campaign.save(state)?;
    if interrupted { Ok(()) } else { result }
}

impl<S: Subject> Campaign<'_, S> {
    fn direct<'scope>(
        &'scope self,
        scope: &rayon::ScopeFifo<'scope>,
        state: &mut State,
    ) -> Result<()> {
        let (sender, receiver) = mpsc::channel();
        let last = self.budget.cases.unwrap_or(u64::MAX);
        let (mut next, mut early, mut saved_at) = (state.tally.cases, BTreeMap::new(), self.start);
        while state.tally.cases < last {
            while next < last.min(state.tally.cases + WINDOW) {
                let (case, parent, sender) = (next, self.parent(state, next), sender.clone());
                scope.spawn_fifo(move |_| {
                    let done = panic::catch_unwind(AssertUnwindSafe(|| self.work(case, parent)));
                    // The receiver is gone if the campaign is over.
                    let _ = sender.send((case, done));
                });
                next += 1;
            }
            let Some(done) = early.remove(&state.tally.cases) else {
                early.extend(receiver.recv());
                continue;
            };
            let panicked = |_| {
                Error::new(format!(
                    "case {} panicked; the campaign resumes there",
                    state.tally.cases
                ))
            };
            let Some((scenario, examined)) = done.map_err(panicked)?? else { break };
            let failed = examined.failure.is_some();
            self.take_in(state, scenario, examined)?;
            if failed && self.budget.fail_fast || interrupt::caught().is_some() {
                break;
            }
            if saved_at.elapsed() >= SAVE_EVERY {
                self.save(state)?;
                saved_at = Instant::now();
            }
        }
        Ok(())
    }

    fn parent(&self, state: &State, case: u64) -> Option<Scenario> {
        let old_enough = state.kept.partition_point(|(kept_at, _)| kept_at + WINDOW <= case);
        self.plan.parent_of(case, old_enough).map(|index| state.kept[index].1.0.clone())
    }

    fn work(&self, case: u64, parent: Option<Scenario>) -> Result<Done<S>> {
        let out_of_time = self.budget.time.is_some_and(|time| self.start.elapsed() >= time);
        if out_of_time || self.over.load(Ordering::Relaxed) || interrupt::caught().is_some() {
            return Ok(None);
        }
        let scenario = self.plan.scenario_of(case, parent.as_ref());
        let spec = Spec::new(&scenario, self.plan.dialect).map_err(Error::new)?;
        let examined = self.subject.examine(&spec, self.plan.seed_of(case), self.plan.runs)?;
        if let Some(failure) = examined.failure.as_ref().filter(|_| !S::REPEATS) {
            self.findings.note(case, &scenario, failure)?;
        }
        Ok(Some((scenario, examined)))
    }

    /// Changes `state` only once nothing can fail, so that a case counts wholly or not at all.
    fn take_in(
        &self,
        state: &mut State,
        scenario: Scenario,
        examined: Examined<S::Clue>,
    ) -> Result<()> {
        let Examined { tally, reached, guidance, failure } = examined;
        let case = state.tally.cases;
        let guidance = guidance.as_ref().unwrap_or(&reached).iter().map(ToString::to_string);
        let new: Vec<_> = guidance.filter(|point| !state.guided.contains(point)).collect();
        if !new.is_empty() {
            self.folder.keep(&scenario)?;
        }
        if let Some(failure) = failure {
            let symptom = failure.symptom.name();
            self.progress.set_message(format!("shrinking {symptom}"));
            self.findings.work_out(case, &scenario, failure, self.shrink_deadline())?;
            if interrupt::caught().is_some() {
                return Ok(());
            }
            *state.failures.entry(symptom).or_default() += 1;
        }
        state.tally += tally;
        state.tally.cases += 1;
        state.fingerprint = mix((state.fingerprint, scenario.to_string()));
        for point in reached {
            state.reached.entry(point.to_string()).or_insert(case);
        }
        if !new.is_empty() {
            state.guided.extend(new);
            state.kept.push((case, Stored(scenario)));
        }
        self.show(state);
        Ok(())
    }

    fn shrink_deadline(&self) -> Instant {
        let elapsed = self.start.elapsed();
        self.start
            + self.budget.time.map_or(elapsed, |time| time.min(elapsed))
            + self.budget.shrink_time
    }

    fn show(&self, state: &State) {
        if !self.progress.is_hidden() {
            let (tally, points) = (state.tally, state.reached.len());
            let findings = output::count(self.findings.count(), "finding");
            self.progress.set_position(tally.cases);
            self.progress.set_message(format!(
                "{} cases, {} runs, {points} points, {findings}",
                tally.cases, tally.runs
            ));
        }
    }

    fn save(&self, state: &mut State) -> Result<()> {
        state.seconds = self.earlier_seconds + self.start.elapsed().as_secs_f64();
        self.folder.write_state(state)
    }
}
