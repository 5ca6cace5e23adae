//! The level `threads`: a scheduler lets one thread move at a time.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use curfew_process::sandbox::Instance;
use curfew_report::suite::{Result, Suite};
use curfew_search::{End, Execution, Executor, Failure, Plan, Rules, Runner, Scheduler, drive};

use crate::exploration::{Exploration, Remarks};
use crate::finding::Finding;
use crate::job::{self, Details, Job};
use crate::output::Output;
use crate::peers::{Peers, StartPeers, Venue};
use crate::program::{Context, Flow, Launcher, Program};
use crate::report;
use crate::settings::{Level, Replay, Settings};

/// Searches for an execution of `program` that fails, or replays one.
pub fn explore_threads(
    program: &dyn Program,
    start_peers: StartPeers,
    settings: &Settings,
) -> Result<Suite> {
    let exploration =
        &Exploration::new(Level::Threads, program.name(), &program.arguments(), settings)?;
    let suite = |found: Option<Execution<Details>>| {
        let remarks = Remarks { not_covered: program.not_covered(), sections: program.sections() };
        let finding =
            found.map(|execution| Finding::new(execution.record.token.to_string(), execution));
        report::suite(exploration, finding.as_ref(), remarks)
    };
    let found = exploration.in_jobs(|number| {
        let (tally, mut job) =
            (&exploration.tally, ThreadsJob::open(program, start_peers, exploration, number)?);
        if let Some(Replay::Threads(token)) = &settings.replay {
            // A token is made only after an execution that was ready, or else it reports that none was.
            job.was_ready = !token.is_default();
            return curfew_search::replay(&mut job, token, tally).map(Some);
        }
        let Some(found) = curfew_search::search(&mut job, tally, settings.seed, number)? else {
            return Ok(None);
        };
        settings.first_report.set(Some(suite(Some(found.clone()))));
        // The sandbox has named the cause, and running into it once more would tell nothing.
        if found.details.limit.is_some() {
            return Ok(Some(found));
        }
        let mut found = curfew_search::explain(&mut job, found, tally)?;
        job.forget_needless_stall(&mut found)?;
        Ok(Some(found))
    })?;
    Ok(suite(found))
}

struct ThreadsJob<'a> {
    program: &'a dyn Program,
    launcher: Box<dyn Launcher + 'a>,
    start_peers: StartPeers,
    job: Job<'a>,
    rules: Rules,
    /// In seconds since 1970.
    date: u64,
    was_ready: bool,
}

impl<'a> ThreadsJob<'a> {
    fn open(
        program: &'a dyn Program,
        start_peers: StartPeers,
        exploration: &'a Exploration,
        number: usize,
    ) -> Result<Self> {
        let (job, launcher) = Job::open(exploration, number, |workplace| {
            if exploration.settings.has_peers() {
                job::choose_processor(number)?;
            }
            program.launcher(workplace)
        })?;
        let rules = exploration.settings.rules.clone();
        Ok(Self { program, launcher, start_peers, job, rules, date: job::date(), was_ready: false })
    }

    /// A token that there was no time to shrink holds threads up for timers that have no part in its
    /// failure. So that is put down to a timer only if it does not come without.
    fn forget_needless_stall(&mut self, found: &mut Execution<Details>) -> Result<()> {
        if found.violation().is_some() && !found.record.stalled.is_zero() {
            self.rules.stall = Duration::ZERO;
            let mut plan = Plan::following(found.record.token.clone());
            plan.deadline = self.job.deadline_to_explain(found.took);
            if self.execute(plan)?.failure == found.failure {
                found.record.stalled = Duration::ZERO;
            }
        }
        Ok(())
    }

    /// Runs the program, and then the check unless the program has failed without it.
    fn attempt<'p>(
        &self,
        instance: &Instance,
        plan: Plan<'p>,
    ) -> (Execution<Details>, Result<()>, Plan<'p>) {
        let (started, rules, seed) = (Instant::now(), &self.rules, plan.token.seed);
        let output = Output::new(&rules.readiness);
        let mut details = Details { output, is_traced: plan.is_traced, ..Details::default() };
        let venue = Venue {
            sandbox: instance,
            settings: self.job.settings(),
            workplace: &self.job.workplace,
            news: &RefCell::default(),
            is_traced: plan.is_traced,
            deadline: plan.deadline,
        };
        let mut scheduler = Scheduler::new(rules, self.program.step_time(), plan);
        let mut peers = None;
        let ended = self.run(venue, &mut peers, seed, &mut scheduler, &mut details);
        let ended = ended.or_else(|interruption| interruption.end(&mut details.refusal));
        let (record, plan) = scheduler.finish();
        let end = *ended.as_ref().unwrap_or(&End::Stopped);
        let was_ready = self.was_ready || details.output.has_awaited_text();
        let failure =
            Failure::of(end, details.transcript.panic.is_some(), &record, rules, was_ready);
        let mut execution = Execution { end, record, failure, took: started.elapsed(), details };
        let result = ended.and_then(|_| match &mut peers {
            Some(peers) => self.job.check(&mut execution, peers.check_runner()),
            None => self.job.check(&mut execution, &mut &*instance),
        });
        (Execution { took: started.elapsed(), ..execution }, result, plan)
    }

    /// The services that it puts into `peers` stay for the check.
    fn run<'v>(
        &self,
        venue: Venue<'v>,
        peers: &mut Option<Box<dyn Peers + 'v>>,
        seed: u32,
        scheduler: &mut Scheduler,
        details: &mut Details,
    ) -> Flow<End> {
        let Details { output, transcript, refusal, .. } = details;
        let Venue { sandbox, settings, news, is_traced, .. } = venue;
        *peers = settings.has_peers().then(|| (self.start_peers)(venue)).transpose()?;
        let mut running = self.launcher.launch(Context {
            sandbox,
            allows_orphans: settings.rules.allows_orphans,
            output,
            seed,
            date: self.date,
            is_traced,
            news: peers.is_some().then_some(news),
        })?;
        let mut runners: Vec<&mut dyn Runner<_>> = vec![&mut *running];
        runners.extend(peers.as_deref_mut().map(|peers| peers as &mut dyn Runner<_>));
        let stopped =
            drive(&mut runners, scheduler).and_then(|()| running.stop(scheduler.has_found_hang()));
        let end =
            stopped.map_or_else(|interruption| interruption.end(refusal), |()| Ok(End::Stopped))?;
        *transcript = running.finish(end)?;
        if let Some(peers) = peers.as_mut().filter(|_| end != End::Uncontrolled) {
            peers.finish(end)?;
            transcript.trace.events.extend(news.take().add_to(output)?);
        }
        Ok(end)
    }
}

impl Executor for ThreadsJob<'_> {
    type Details = Details;

    fn execute(&mut self, mut plan: Plan) -> Result<Execution<Details>> {
        loop {
            let instance = self.job.begin(self.date, plan.deadline)?;
            let (mut execution, result);
            (execution, result, plan) = self.attempt(&instance, plan);
            if self.job.finish(instance, &mut execution, result)? {
                self.was_ready |= execution.record.is_ready;
                if execution.failure.is_none() && execution.record.signals_sent > 0 {
                    self.job.end_if_clients_miss();
                }
                return Ok(execution);
            }
        }
    }

    /// The executions of one schedule share their date, as a program's steps may depend on it.
    fn begin_schedule(&mut self) {
        self.date = job::date();
    }

    fn reports_facts(&self) -> bool {
        self.program.reports_facts()
    }
}
