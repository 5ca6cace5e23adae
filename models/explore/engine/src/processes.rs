//! The level `processes`: threads run freely, and one is held at a system call.

use std::thread;
use std::time::{Duration, Instant};

use curfew_process::sandbox::Instance;
use curfew_report::suite::{Result, Suite};
use curfew_search::sweep::{Executor, Found, Plan, Purpose, Repeats, Run, Sweep};
use curfew_search::{End, Execution, Failure, Stop, Violation};

use crate::exploration::{Exploration, Remarks, join};
use crate::finding::Finding;
use crate::job::{self, Details, Job};
use crate::report;
use crate::settings::{Level, Replay, Settings};
use crate::supervisor::{Account, Supervisor};

/// Searches for an execution of the supervisor's command that fails, or replays one.
pub fn explore_processes(supervisor: &dyn Supervisor, settings: &Settings) -> Result<Suite> {
    let exploration =
        &Exploration::new(Level::Processes, supervisor.name(), &supervisor.arguments(), settings)?;
    let sweep = Sweep::new(&exploration.tally, settings.seed, settings.input);
    let suite = |found: Option<Found<Details>>| {
        let unusable = sweep.unusable_inputs().into_iter().map(|input| {
            ("input", format!("with `--stdin {input}`, the program did not get to work"))
        });
        let not_covered = unusable.chain(supervisor.not_covered()).collect();
        let finding = found.map(|Found { run, repeats }| Finding {
            repeats,
            course: Some(run.notes.course.clone()),
            ..Finding::new(run.notes.course.to_string(), run.execution)
        });
        report::suite(exploration, finding.as_ref(), Remarks { not_covered, sections: Vec::new() })
    };
    let announce = |run: Option<&Run<Details>>| {
        let found = run.map(|run| Found { run: run.clone(), repeats: Repeats::default() });
        settings.first_report.set(found.map(|found| suite(Some(found))));
    };
    let work = |number| {
        let mut job = ProcessesJob {
            supervisor,
            job: Job::open(exploration, number, |_| job::choose_processor(number))?.0,
            traps_ticks: None,
            announce: &announce,
        };
        let mut found = if let Some(Replay::Processes(course)) = &settings.replay {
            sweep.replay(&mut job, course)?
        } else {
            let Some(run) = sweep.search(&mut job)? else { return Ok(None) };
            announce(Some(&run));
            sweep.explain(&mut job, run)?
        };
        job.locate(&mut found.run)?;
        job.forget_needless_stall(&mut found.run)?;
        Ok(Some(found))
    };
    Ok(suite(exploration.in_jobs(|number| work(number).inspect_err(|_| sweep.leave()))?))
}

struct ProcessesJob<'a> {
    supervisor: &'a dyn Supervisor,
    job: Job<'a>,
    /// Whether the program tells the time by the processor's counter, once that is known.
    traps_ticks: Option<bool>,
    /// Keeps a failure for a caller that cannot wait, or takes it back.
    announce: &'a (dyn Fn(Option<&Run<Details>>) + Sync),
}

impl ProcessesJob<'_> {
    fn once(&mut self, plan: &Plan) -> Result<Run<Details>> {
        loop {
            let instance = self.job.begin(job::date(), plan.deadline)?;
            // A tracer must wait for no child of the job's, and takes what it traces with it as it ends.
            let attempt = || self.attempt(&instance, plan);
            let (mut run, result) = thread::scope(|scope| join(scope.spawn(attempt)))?;
            if self.job.finish(instance, &mut run.execution, result)? {
                run.notes.stop = run.execution.record.stop;
                if run.execution.failure.is_none()
                    && run.notes.signals_sent > 0
                    && plan.purpose == Purpose::Survey
                {
                    self.job.end_if_clients_miss();
                }
                return Ok(run);
            }
        }
    }

    /// Runs the program, and then the check unless the program has failed without it.
    fn attempt(&self, instance: &Instance, plan: &Plan) -> Result<(Run<Details>, Result<()>)> {
        let (started, rules) = (Instant::now(), &self.job.settings().rules);
        let mut tree = self.supervisor.supervise(instance, &self.job.workplace, plan)?;
        let mut refusal = None;
        let ended = tree.run().or_else(|interruption| interruption.end(&mut refusal));
        let Account { output, transcript, notes, has_orphans } = tree.account();
        let (end, record) = (*ended.as_ref().unwrap_or(&End::Stopped), notes.record());
        let failure = Failure::of(end, transcript.panic.is_some(), &record, rules, false)
            .or(has_orphans.then_some(Failure::Violation(Violation::Orphan)));
        let is_traced = plan.purpose == Purpose::Trace;
        let details = Details { output, transcript, refusal, is_traced, ..Details::default() };
        let mut execution = Execution { end, record, failure, took: started.elapsed(), details };
        let result = ended.and_then(|_| self.job.check(&mut execution, tree.check_runner()));
        Ok((Run { execution: Execution { took: started.elapsed(), ..execution }, notes }, result))
    }

    /// Some timer nearly always runs out while a thread is held, if only one of the runtime's own. So a
    /// failure is put down to that only if it does not come without.
    fn forget_needless_stall(&mut self, run: &mut Run<Details>) -> Result<()> {
        if run.execution.violation().is_some() && !run.execution.record.stalled.is_zero() {
            let deadline = self.job.deadline_to_explain(run.execution.took);
            let plan = Plan::following(&run.notes.course, Purpose::Try, deadline);
            if self.execute(&Plan { stalls: false, ..plan })?.execution.failure
                == run.execution.failure
            {
                run.execution.record.stalled = Duration::ZERO;
            }
        }
        Ok(())
    }

    /// Some runtimes show a stack only if they are asked in a way that spoils the execution.
    fn locate(&mut self, run: &mut Run<Details>) -> Result<()> {
        let trace = &mut run.execution.details.transcript.trace;
        if trace.needs_locating {
            let deadline = self.job.deadline_to_explain(run.execution.took);
            let located =
                self.execute(&Plan::following(&run.notes.course, Purpose::Locate, deadline))?;
            trace.locate_signal(located.execution.details.transcript.trace.last_step);
        }
        Ok(())
    }
}

impl Executor for ProcessesJob<'_> {
    type Details = Details;

    /// A counter that knows of no skipped time can make a sound program fail, so the first failure is
    /// tried again with one that does.
    fn execute(&mut self, plan: &Plan) -> Result<Run<Details>> {
        let run =
            self.once(&Plan { traps_ticks: self.traps_ticks == Some(true), ..plan.clone() })?;
        let is_suspect =
            run.execution.violation().is_some() || run.notes.stop == Some(Stop::Endless);
        if !is_suspect || self.traps_ticks.is_some() {
            return Ok(run);
        }
        (self.announce)(Some(&run));
        let trapped = self.once(&Plan { traps_ticks: true, ..plan.clone() })?;
        // The search goes on after a failing status, and no later failure is tried again.
        let goes_on =
            matches!(trapped.execution.failure, None | Some(Failure::Violation(Violation::Status)));
        let needs_trap = trapped.notes.has_read_ticks && goes_on && trapped.notes.stop.is_none();
        self.traps_ticks = Some(needs_trap);
        if needs_trap && trapped.execution.failure.is_none() {
            (self.announce)(None);
        }
        Ok(if needs_trap { trapped } else { run })
    }
}
