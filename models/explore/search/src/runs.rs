//! Runs one job's plans within the search's budget, and sees that the program repeats itself.

use std::time::Duration;

use curfew_report::suite::{Error, Result};

use crate::aim::By;
use crate::allowance::Cost;
use crate::executor::{Execution, Executor};
use crate::failure::{Doubt, End, Failure};
use crate::plan::{Plan, Record, Stop};
use crate::stray::{self, TRIES};
use crate::tally::Tally;

/// One execution in so many is run twice, to see that the program repeats itself to its end.
const REPEAT_EVERY: u64 = 64;
/// An execution that is cut short is no pass if it took this long, and so many times the longest.
const SUSPICIOUS: Duration = Duration::from_secs(1);
const SUSPICIOUS_TIMES: u32 = 20;

/// Why a job stops searching.
pub(crate) enum Halt<D> {
    /// The time or the runs are used up, or another job has found something.
    Over,
    Found(Box<Execution<D>>),
    Error(Error),
}

pub(crate) type Searched<T, X> = std::result::Result<T, Halt<<X as Executor>::Details>>;

pub(crate) struct Runs<'a, X> {
    pub executor: &'a mut X,
    pub tally: &'a Tally<'a>,
    /// What the executions have cost that did not look ahead.
    pub cost: Cost,
    /// The longest that an execution has taken to end.
    longest: Duration,
}

impl<'a, X: Executor> Runs<'a, X> {
    pub fn new(executor: &'a mut X, tally: &'a Tally<'a>) -> Self {
        Self { executor, tally, cost: Cost::default(), longest: Duration::ZERO }
    }

    /// An execution that has no failure.
    pub fn once(&mut self, plan: Plan) -> Searched<Execution<X::Details>, X> {
        if !self.tally.take_run() {
            return Err(Halt::Over);
        }
        let execution = self.uncounted(plan)?;
        self.tally.count(&execution);
        if execution.failure.is_some() {
            return Err(Halt::Found(Box::new(execution)));
        }
        if self.cost.runs < 2 || self.cost.runs.is_multiple_of(REPEAT_EVERY) {
            self.repeat(&execution)?;
        }
        self.cost.add(execution.record.effort, execution.took);
        Ok(execution)
    }

    /// An execution that goes far ahead, and has no violation. One that has no verdict is not counted
    /// and ends nothing, since it may only have outgrown a limit of curfew's.
    pub fn far(&mut self, plan: Plan) -> Searched<Execution<X::Details>, X> {
        if !self.tally.take_run() {
            return Err(Halt::Over);
        }
        let (deadline, is_over) = (self.tally.deadline(), Some(&self.tally.is_over));
        let execution =
            self.executor.execute(Plan { deadline, is_over, ..plan }).map_err(Halt::Error)?;
        if execution.record.stop == Some(Stop::Abandoned) {
            // The way to the signal is long, so only the time since then can point to a hang.
            let ending = execution.record.signalled_at.map(|sent| sent.elapsed());
            return Err(self.cut_short(execution, ending.unwrap_or_default()));
        }
        if let Some(Failure::NoVerdict(doubt)) = execution.failure {
            self.tally.return_run();
            self.tally.coverage().obstacle_ahead = Some(doubt);
            return Ok(execution);
        }
        self.tally.count(&execution);
        match execution.failure {
            Some(_) => Err(Halt::Found(Box::new(execution))),
            None => Ok(execution),
        }
    }

    fn uncounted(&mut self, plan: Plan) -> Searched<Execution<X::Details>, X> {
        let plan = Plan { deadline: self.tally.deadline(), ..plan };
        let execution = self.executor.execute(plan).map_err(Halt::Error)?;
        if execution.record.stop != Some(Stop::Abandoned) {
            self.longest = self.longest.max(execution.took);
            return Ok(execution);
        }
        let took = execution.took;
        Err(self.cut_short(execution, took))
    }

    /// It may be a hang that the grace period would have shown, given more time.
    fn cut_short(&self, execution: Execution<X::Details>, took: Duration) -> Halt<X::Details> {
        if self.cost.runs > 0 && took > SUSPICIOUS.max(self.longest * SUSPICIOUS_TIMES) {
            return no_verdict(execution, Doubt::CutShort);
        }
        Halt::Over
    }

    fn repeat(&mut self, first: &Execution<X::Details>) -> Searched<(), X> {
        let (mut earlier, mut tries) = (first.clone(), 0);
        while self.by() == By::Steps {
            let again = self.uncounted(Plan::repeating(first.record.token.clone()))?;
            let has_same_steps = again.record.fingerprint == earlier.record.fingerprint;
            if !has_same_steps || again.end != earlier.end {
                self.strayed(&earlier.record, &again, &mut tries)?;
            } else if again.failure.is_none() {
                break;
            }
            if again.failure.is_some() {
                self.tally.count(&again);
                return Err(Halt::Found(Box::new(again)));
            }
            earlier = again;
        }
        Ok(())
    }

    /// How the program's points are found again.
    pub fn by(&self) -> By {
        if self.tally.coverage().varies { By::Visit } else { By::Steps }
    }

    /// Counts an execution that has not taken the steps of `earlier`, and one more of its `tries`.
    pub fn strayed(
        &mut self,
        earlier: &Record,
        execution: &Execution<X::Details>,
        tries: &mut u32,
    ) -> Searched<(), X> {
        *tries += 1;
        self.tally.coverage().varies |= *tries >= TRIES;
        let records = [earlier, &execution.record];
        let probed = stray::count(self.executor, self.tally, records, execution.took);
        self.halt_if_failed(probed)
    }

    /// Names where it has parted from `earlier`, without counting that against the program.
    pub fn strayed_far_ahead(
        &mut self,
        earlier: &Record,
        execution: &Execution<X::Details>,
    ) -> Searched<(), X> {
        let records = [earlier, &execution.record];
        let probed = stray::locate(self.executor, self.tally, records, execution.took);
        self.halt_if_failed(probed)
    }

    fn halt_if_failed(&self, probed: Result<Option<Execution<X::Details>>>) -> Searched<(), X> {
        let Some(failed) = probed.map_err(Halt::Error)? else { return Ok(()) };
        self.tally.count(&failed);
        Err(Halt::Found(Box::new(failed)))
    }

    pub fn refuse_if_broken(&self, first: &Execution<X::Details>) -> Searched<(), X> {
        let is_failing =
            |status| status != 0 && !self.tally.rules.allowed_statuses.contains(&status);
        match first.end {
            End::Exit(status) if is_failing(status) && first.record.signals_sent == 0 => {
                Err(no_verdict(first.clone(), Doubt::FailsByItself))
            }
            _ => Ok(()),
        }
    }
}

fn no_verdict<D>(execution: Execution<D>, doubt: Doubt) -> Halt<D> {
    Halt::Found(Box::new(execution.doubted(doubt)))
}
