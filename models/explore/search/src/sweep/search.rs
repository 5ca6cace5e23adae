//! Runs the agenda, and makes a failure into one that can be reported.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use curfew_report::suite::Result;

use super::agenda::{Agenda, Task};
use super::course::{Action, Course, Input, Surroundings, Visit};
use super::plan::{Executor, Horizon, Plan, Purpose, Run};
use crate::failure::{Doubt, End, Failure, Violation};
use crate::plan::Stop;
use crate::tally::Tally;

/// A failure is run again this often, or for this long but at least `TRIES` times.
const REPEATS: u32 = 20;
const TIME_TO_REPEAT: Duration = Duration::from_secs(10);
const TRIES: u32 = 3;
/// How long to look for a point at which a failure comes every time.
const TIME_TO_IMPROVE: Duration = Duration::from_secs(20);
const MAX_RUNS_TO_IMPROVE: u32 = 300;
/// The same, if the failure has come every time so far, but only by winning a race.
const MAX_RUNS_TO_AVOID_RACE: u32 = 40;

/// The search that all jobs share.
pub struct Sweep<'a> {
    tally: &'a Tally<'a>,
    state: Mutex<State<'a>>,
    changed: Condvar,
}

struct State<'a> {
    agenda: Agenda<'a>,
    /// A job has left, and may have left a task of the floor undone.
    is_over: bool,
    /// A job has found a violation that is worse than a failing status.
    has_worse: bool,
    unusable: Vec<Input>,
}

/// The execution that ends a search, or one that was replayed.
#[derive(Clone, Debug)]
pub struct Found<D> {
    /// The execution.
    pub run: Run<D>,
    /// How often its course had the same failure again.
    pub repeats: Repeats,
}

/// A count of executions of one course.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Repeats {
    /// Those that failed in the same way.
    pub failed: u32,
    /// All of them.
    pub runs: u32,
}

impl Repeats {
    /// Whether another execution is due, of those that began at `started`.
    pub(crate) fn wants_more(self, started: Instant) -> bool {
        self.runs < REPEATS && (self.runs < TRIES || started.elapsed() < TIME_TO_REPEAT)
    }

    fn is_perfect(self) -> bool {
        self.failed == self.runs
    }

    fn is_better_than(self, other: Self) -> bool {
        self.runs >= TRIES && self.failed * other.runs > other.failed * self.runs
    }
}

impl<'a> Sweep<'a> {
    /// With no `only_input`, a program that cares is tried with each kind.
    pub fn new(tally: &'a Tally, seed: u64, only_input: Option<Input>) -> Self {
        let agenda = Agenda::new(tally, seed, only_input);
        let state = State { agenda, is_over: false, has_worse: false, unusable: Vec::new() };
        Self { tally, state: Mutex::new(state), changed: Condvar::new() }
    }

    /// The kinds of input with which the program did not get to work.
    pub fn unusable_inputs(&self) -> Vec<Input> {
        self.state().unusable.clone()
    }

    /// One job's share. Gives the failure that has ended the search, if this job was the first to find one.
    ///
    /// Some programs end with a failing status after every signal, which would hide whatever else they do.
    /// So that is given only if no site shows anything worse.
    pub fn search<X: Executor>(&self, executor: &mut X) -> Result<Option<Run<X::Details>>> {
        let mut failing_status = None;
        let found = self.work(executor, &mut failing_status);
        self.leave();
        let found = failing_status.filter(|_| !self.state().has_worse).or(found?);
        Ok(found.filter(|_| self.tally.end()))
    }

    /// Says that a job does no more, so that no other waits for it.
    pub fn leave(&self) {
        self.state().is_over = true;
        self.changed.notify_all();
    }

    fn work<X: Executor>(
        &self,
        executor: &mut X,
        failing_status: &mut Option<Run<X::Details>>,
    ) -> Result<Option<Run<X::Details>>> {
        let mut first_doubt = None;
        while (failing_status.is_none() || self.tally.coverage().floor.left() > 0)
            && let Some(task) = self.take_task()
        {
            if !self.tally.take_run() {
                return Ok(None);
            }
            let mut run =
                executor.execute(&Plan { deadline: self.tally.deadline(), ..task.plan.clone() })?;
            if run.notes.stop == Some(Stop::Abandoned) {
                return Ok(cut_short(run));
            }
            let is_unusable =
                task.plan.purpose == Purpose::Survey && self.doubt_survey(&task.plan, &mut run);
            let is_of_input =
                task.plan.course.surroundings.processors == Surroundings::default().processors;
            let is_another_to_come = is_unusable && is_of_input && run.notes.asks_for_input;
            let is_of_status = run.execution.violation() == Some(Violation::Status);
            if run.execution.failure.is_some() && !is_another_to_come && !is_of_status {
                self.tally.count(&run.execution);
                self.state().has_worse |= run.execution.violation().is_some();
                self.state().agenda.finish(task, &run.notes, !is_unusable, run.execution.took);
                return Ok(Some(run));
            }
            if !is_unusable {
                self.tally.count(&run.execution);
            }
            let mut state = self.state();
            state.unusable.extend(is_unusable.then_some(task.plan.course.surroundings.input));
            state.agenda.finish(task, &run.notes, !is_unusable, run.execution.took);
            self.changed.notify_all();
            if is_unusable {
                first_doubt.get_or_insert(run);
            } else if is_of_status {
                failing_status.get_or_insert(run);
            }
        }
        Ok(first_doubt.filter(|_| self.tally.coverage().schedules == 0))
    }

    fn take_task(&self) -> Option<Task> {
        let mut state = self.state();
        loop {
            if state.is_over {
                return None;
            }
            match state.agenda.next() {
                None if state.agenda.in_hand > 0 => {}
                task => return task,
            }
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// Says whether the program never got to work, which may be the fault of its kind of input.
    fn doubt_survey<D>(&self, plan: &Plan, run: &mut Run<D>) -> bool {
        let execution = &mut run.execution;
        let is_failing =
            |status| status != 0 && !self.tally.rules.allowed_statuses.contains(&status);
        let is_unsignalled = run.notes.signals_sent == 0 && plan.horizon == Horizon::NEAR;
        let is_first = plan.course.surroundings.input == Input::Empty;
        match (execution.end, execution.failure) {
            (End::Exit(status), None | Some(Failure::Violation(Violation::Check)))
                if is_unsignalled && is_failing(status) =>
            {
                execution.failure = Some(Failure::NoVerdict(Doubt::FailsByItself));
                true
            }
            // A check that fails only because the output went to a terminal says nothing of the signal.
            (_, Some(Failure::Violation(Violation::Check))) => is_unsignalled && !is_first,
            (End::Uncontrolled, _) => !is_first && !run.notes.is_ready,
            (_, failure) => failure == Some(Failure::NoVerdict(Doubt::NeverReady)),
        }
    }

    /// The failure that comes most often of those like `run`, with its trace. One that never comes
    /// again is no verdict.
    pub fn explain<X: Executor>(
        &self,
        executor: &mut X,
        run: Run<X::Details>,
    ) -> Result<Found<X::Details>> {
        let Some(violation) = run.execution.violation() else {
            return Ok(Found { run, repeats: Repeats::default() });
        };
        self.tally.progress.say("running a failure again");
        let deadline = self.tally.budget.deadline_to_explain(run.execution.took);
        let run = sooner(executor, run, deadline)?;
        let mut best = repeat_surest(executor, run, deadline)?;
        let enough = Instant::now() + TIME_TO_IMPROVE.max(best.run.execution.took * REPEATS);
        let enough = deadline.unwrap_or(enough).min(enough);
        self.state().agenda.keep_near();
        for runs in 0..MAX_RUNS_TO_IMPROVE {
            let is_perfect = best.repeats.is_perfect();
            if (is_perfect && (!has_race(&best.run) || runs >= MAX_RUNS_TO_AVOID_RACE))
                || Instant::now() + best.run.execution.took * 2 * TRIES > enough
            {
                break;
            }
            let Some(task) = self.state().agenda.next() else { break };
            let run = executor.execute(&Plan { deadline: Some(enough), ..task.plan.clone() })?;
            let is_usable = run.execution.violation().is_some()
                || (run.execution.failure.is_none() && run.notes.stop.is_none());
            if !is_usable {
                break;
            }
            self.state().agenda.finish(task, &run.notes, true, run.execution.took);
            // The count says how soon a failure that repeats was found.
            if !is_perfect {
                self.tally.count(&run.execution);
            }
            if run.execution.violation() == Some(violation) && !(is_perfect && has_race(&run)) {
                let other = repeat(executor, run, deadline)?;
                let is_as_good = other.repeats.is_perfect() && other.repeats.runs >= TRIES;
                if is_as_good || other.repeats.is_better_than(best.repeats) {
                    best = other;
                }
            }
        }
        if best.repeats.failed == 0 && best.repeats.runs > 0 {
            best.run.execution = best.run.execution.doubted(Doubt::NotConfirmed(violation));
            return Ok(best);
        }
        for _ in 0..TRIES {
            let traced = executor.execute(&Plan::following(
                &best.run.notes.course,
                Purpose::Trace,
                deadline,
            ))?;
            if traced.execution.failure == best.run.execution.failure {
                best.run.execution = traced.execution;
                break;
            }
        }
        Ok(best)
    }

    /// Runs the execution of a token, with its trace. Free threads may miss a failure, so one that passes
    /// is tried again.
    pub fn replay<X: Executor>(
        &self,
        executor: &mut X,
        course: &Course,
    ) -> Result<Found<X::Details>> {
        let plan = Plan::following(course, Purpose::Trace, self.tally.deadline());
        let is_missed = |run: &Run<_>| {
            run.execution.failure.is_none() && run.notes.moves_made < course.moves.len()
        };
        let mut run = executor.execute(&plan)?;
        for _ in (1..TRIES).filter(|_| !course.moves.is_empty()) {
            if run.execution.failure.is_some() || run.notes.stop.is_some() {
                break;
            }
            self.tally.count(&run.execution);
            run = executor.execute(&plan)?;
        }
        if run.notes.stop == Some(Stop::Abandoned) {
            run.execution = run.execution.doubted(Doubt::CutShort);
        } else if is_missed(&run) {
            run.execution = run.execution.doubted(Doubt::TokenDoesNotFit);
        }
        run.notes.course = course.clone();
        self.tally.count(&run.execution);
        Ok(Found { run, repeats: Repeats::default() })
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A shutdown that has been at it for long may be a hang that the grace period would have shown.
fn cut_short<D>(mut run: Run<D>) -> Option<Run<D>> {
    run.notes.is_overdue.then(|| {
        run.execution = run.execution.doubted(Doubt::CutShort);
        run
    })
}

/// A failure at the far horizon may come much earlier too, and is then far quicker to repeat.
fn sooner<X: Executor>(
    executor: &mut X,
    run: Run<X::Details>,
    deadline: Option<Instant>,
) -> Result<Run<X::Details>> {
    let horizon = run.notes.course.moves.first().and_then(|first| first.at.horizon());
    let Some(far) = horizon.filter(|horizon| *horizon != Horizon::NEAR) else { return Ok(run) };
    for steps in [64, 16, 4]
        .map(|part| far.steps / part)
        .into_iter()
        .filter(|&steps| steps > Horizon::NEAR.steps)
    {
        let mut course = run.notes.course.clone();
        course.moves[0].at = Visit::at_horizon(Horizon { steps, ..far });
        let earlier = executor.execute(&Plan::following(&course, Purpose::Try, deadline))?;
        if earlier.execution.failure == run.execution.failure {
            return Ok(earlier);
        }
    }
    Ok(run)
}

/// A signal that comes at once races with the other threads. It may win twenty times, and then lose
/// in a replay on a busier machine.
fn has_race<D>(run: &Run<D>) -> bool {
    let first = run.notes.course.moves.first();
    first.is_some_and(|first| first.action == Action::Signal) && !run.notes.was_quiet
}

/// Prefers the same point with the other threads at rest, if that fails too.
fn repeat_surest<X: Executor>(
    executor: &mut X,
    run: Run<X::Details>,
    deadline: Option<Instant>,
) -> Result<Found<X::Details>> {
    if !has_race(&run) {
        return repeat(executor, run, deadline);
    }
    let mut course = run.notes.course.clone();
    course.moves[0].action = Action::SignalWhenQuiet;
    let quiet = executor.execute(&Plan::following(&course, Purpose::Try, deadline))?;
    if quiet.execution.failure != run.execution.failure {
        return repeat(executor, run, deadline);
    }
    let quiet = repeat(executor, quiet, deadline)?;
    if quiet.repeats.is_perfect() {
        return Ok(quiet);
    }
    let at_once = repeat(executor, run, deadline)?;
    Ok(if at_once.repeats.is_better_than(quiet.repeats) { at_once } else { quiet })
}

fn repeat<X: Executor>(
    executor: &mut X,
    run: Run<X::Details>,
    deadline: Option<Instant>,
) -> Result<Found<X::Details>> {
    let (started, mut repeats) = (Instant::now(), Repeats::default());
    // The trace and the source line need an execution each.
    let has_room = || deadline.is_none_or(|end| Instant::now() + run.execution.took * TRIES < end);
    while repeats.wants_more(started) && has_room() {
        let again =
            executor.execute(&Plan::following(&run.notes.course, Purpose::Try, deadline))?;
        if again.notes.stop == Some(Stop::Abandoned) {
            break;
        }
        repeats.runs += 1;
        repeats.failed += u32::from(again.execution.failure == run.execution.failure);
    }
    Ok(Found { run, repeats })
}
