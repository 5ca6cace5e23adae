//! Decides each move of one execution: by the token, or else by a chooser, or else by the default
//! schedule. By default, a timer runs out only when no thread can move.

mod clock;
mod lister;
mod observer;
mod peers;
mod run_queue;
mod script;
mod signals;
mod visits;

use std::hash::BuildHasher;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use rustc_hash::FxBuildHasher;

use self::clock::Clock;
use self::lister::Lister;
use self::peers::Peers;
use self::run_queue::RunQueue;
use self::script::Script;
use self::visits::Visits;
use crate::ids::{ProcessId, ThreadId};
use crate::path::Path;
use crate::plan::{Plan, Record, Stop};
use crate::rules::{Readiness, Rules};
use crate::runner::{Lease, Point};
use crate::strategy::{Onset, Strategy};
use crate::token::{Action, Decision, Token};

/// A program that gets no signal is given up after this much of its own time, or so many points.
const LONGEST_WAIT: Duration = Duration::from_secs(60 * 60);
const MAX_POINTS: u64 = 200_000;
const MAX_STEPS: u64 = 100_000_000;
/// A program whose next timer is further off than this gets the signal before it.
const LONGEST_IDLE: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// So many steps cost about as much as one return of a runner.
const STEPS_PER_RETURN: u64 = 64;

/// What has passed since the program was ready, got a signal, or came to a point that is new.
#[derive(Clone, Copy, Default)]
struct Passed {
    rests: u64,
    points: u64,
    steps: u64,
}

/// A thread whose wait has a limit, and the time at which that runs out.
type Timer = (ThreadId, Duration);

/// Who decides which thread goes on.
#[derive(Clone, Copy)]
enum Choice {
    /// The token has.
    Given(ThreadId),
    /// The strategy, if there is one.
    Open,
    Default,
}

/// What a runner is to do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Move {
    Run(ThreadId, Lease),
    Signal {
        signal: Signal,
        to: ProcessId,
        now: Duration,
    },
    /// No thread can move, so every runner may wait for so long.
    Wait(Duration),
    Stop,
}

/// Decides the moves of one execution.
pub struct Scheduler<'a, 'plan> {
    rules: &'a Rules,
    plan: Plan<'plan>,
    script: Script,
    record: Record,
    step_time: Duration,
    clock: Clock,
    queue: RunQueue,
    passed: Passed,
    lister: Lister,
    peers: Peers,
    visits: Visits,
    /// The program's threads that could move at the last point of a survey.
    were_ready: Vec<usize>,
    /// How many turns have ended.
    turns: usize,
    /// How often a runner has returned.
    returns: u64,
    /// How often no thread could move.
    rests: u64,
}

impl<'a, 'plan> Scheduler<'a, 'plan> {
    /// `step_time` is what one step takes of the program's own time.
    pub fn new(rules: &'a Rules, step_time: Duration, plan: Plan<'plan>) -> Self {
        let record = Record {
            token: Token::of_seed(plan.token.seed),
            fits: true,
            is_ready: rules.readiness == Readiness::AtOnce,
            ..Record::default()
        };
        Self {
            rules,
            script: Script::new(&plan.token),
            lister: Lister::new(plan.listing),
            plan,
            record,
            step_time,
            clock: Clock::default(),
            queue: RunQueue::new(),
            passed: Passed::default(),
            peers: Peers::default(),
            visits: Visits::new(),
            were_ready: Vec::new(),
            turns: 0,
            returns: 0,
            rests: 0,
        }
    }

    /// Whether it has stopped the execution for a hang.
    pub fn has_found_hang(&self) -> bool {
        matches!(self.record.stop, Some(Stop::Deadlock | Stop::Late))
    }

    /// Gives what it did, and the plan back for an execution that has to be run again.
    pub fn finish(mut self) -> (Record, Plan<'plan>) {
        self.record.fits = if self.plan.token.anchor.is_some() {
            self.script.awaited_site().is_none()
        } else {
            self.record.fits && self.script.is_finished()
        };
        self.record.steps = self.queue.steps;
        self.record.effort = self.effort();
        self.record.stalled = self.clock.stalled_in_all;
        (self.record, self.plan)
    }

    /// The path so far, if the execution is a probe, which needs the names of its marks.
    pub(crate) fn probed(&mut self) -> Option<&mut Path> {
        self.plan.probed_turn.map(|_| &mut self.record.path)
    }

    /// The next move. `points` has one for each process, and that of `moved` is the latest.
    pub(crate) fn next(&mut self, points: &[Point], moved: ProcessId) -> Move {
        let point = &points[moved.0];
        self.count(point);
        let (here, (mut ready, timer)) = (self.queue.position(), self.movable(points));
        let is_ready_now = match self.rules.readiness {
            Readiness::Idle => ready.is_empty(),
            Readiness::Listening => ready.is_empty() && self.listens_for_clients(points, timer),
            Readiness::AtOnce | Readiness::Printed(_) => points[0].has_printed_text,
        };
        if is_ready_now && !self.record.is_ready {
            (self.record.is_ready, self.passed) = (true, Passed::default());
        }
        if self.follow_clients(points, moved, ready.is_empty()) {
            ready = self.movable(points).0;
        }
        self.passed.points += 1;
        self.passed.steps += point.steps;
        self.passed.rests += u64::from(ready.is_empty());
        self.rests += u64::from(ready.is_empty());
        if self.is_in_probed_turn() {
            self.record.path.push(here, point.site);
        }
        let is_blocked = !ready.contains(&self.queue.last);
        let is_anchor = self.is_anchor(point, is_blocked);
        self.observe(points, moved, is_blocked);
        self.list_point(&ready, timer);
        let is_pause = self.plan.pause.take_if(|pause| *pause == here).is_some();
        if is_pause || (is_anchor && !self.can_signal()) {
            self.interrupt();
        }

        let scripted = self.scripted(&ready, timer, points.len());
        let is_due = scripted.is_none()
            && self.can_signal()
            && !self.is_idle(&ready, timer)
            && (self.stops_waiting() || self.claims_for_later_signal(point.site));
        match scripted {
            Some(Action::Signal(to)) => self.signal(to),
            None if is_due => self.signal(ProcessId::MAIN),
            None if ready.is_empty() && points.len() > 1 => Move::Wait(self.patience(timer)),
            Some(Action::Run(thread)) => self.go_on(point, &ready, timer, Choice::Given(thread)),
            None => self.go_on(point, &ready, timer, Choice::Open),
        }
    }

    /// The move after a [`Move::Wait`]. `waited` is set if that has let a thread move.
    pub(crate) fn after_wait(
        &mut self,
        points: &[Point],
        moved: ProcessId,
        waited: Option<Duration>,
    ) -> Move {
        if let Some(waited) = waited {
            self.clock.jump(self.clock.now + waited, false);
        }
        let (ready, timer) = self.movable(points);
        // A token's decision at this position would be taken before the wait.
        self.go_on(&points[moved.0], &ready, timer, Choice::Default)
    }

    /// When a thread can next move.
    fn next_time(&self, ready: &[ThreadId], timer: Option<Timer>) -> Option<Duration> {
        if ready.is_empty() { timer.map(|(_, until)| until) } else { Some(self.clock.now) }
    }

    /// A sleep of years is how many programs wait for a signal.
    fn is_idle(&self, ready: &[ThreadId], timer: Option<Timer>) -> bool {
        self.next_time(ready, timer).is_none_or(|time| time - self.clock.now > LONGEST_IDLE)
    }

    /// Runs a thread, unless none can move or the execution has to stop.
    fn go_on(
        &mut self,
        point: &Point,
        ready: &[ThreadId],
        timer: Option<Timer>,
        choice: Choice,
    ) -> Move {
        if self.can_signal() && self.is_idle(ready, timer) && !matches!(choice, Choice::Given(_)) {
            return self.signal(ProcessId::MAIN);
        }
        let next_time = self.next_time(ready, timer);
        let (is_stuck, next_time) = (next_time.is_none(), next_time.unwrap_or(self.clock.now));
        if let Some(stop) = self.reason_to_stop(is_stuck, next_time) {
            self.record.stop = Some(stop);
            return Move::Stop;
        }
        if point.yields {
            self.queue.end_share();
        }
        let next_timer = timer.map(|(thread, _)| thread);
        let by_default = self.queue.choose(ready).or(next_timer).expect("it is not stuck");
        let thread = match choice {
            Choice::Given(thread) => thread,
            Choice::Open => self.steered(point, ready, timer).unwrap_or(by_default),
            Choice::Default => by_default,
        };
        if thread != by_default {
            self.note(Action::Run(thread));
        }
        if let Some((_, until)) = timer.filter(|&(sleeper, _)| sleeper == thread) {
            self.clock.jump(until, !ready.is_empty());
        }
        if thread != self.queue.last || self.queue.share_left() == 0 || !ready.contains(&thread) {
            self.record.fingerprint = self.fingerprint();
            self.record.path.push(self.queue.position(), point.site);
            self.turns += 1;
            self.queue.begin_share(thread);
        }
        let stalls = self.plan.strategy.as_ref().is_some_and(|strategy| strategy.stalls);
        let has_rival = ready != [thread] || (stalls && self.early(timer, ready).is_some());
        Move::Run(thread, self.lease(has_rival))
    }

    fn lease(&mut self, has_rival: bool) -> Lease {
        let here = self.queue.position();
        let pause = self.plan.pause.filter(|at| at.thread == here.thread && *at > here);
        let stops = self.script.next_after(here).into_iter().chain(pause);
        let to_decision = stops.map(|at| at.steps - here.steps).min().unwrap_or(u64::MAX);
        let is_watched = self.is_listing() || self.is_observing();
        Lease {
            now: self.clock.now,
            time_for_files: self.clock.time_for_files(),
            stops_after_writing: !self.record.is_ready,
            steps: if self.is_in_probed_turn() {
                1
            } else {
                to_decision.min(self.queue.share_left())
            },
            stops_at: self.script.awaited_site().filter(|_| self.counts_visits()),
            reports_facts: self.is_observing(),
            stops_at_points: is_watched || self.is_steered(),
            is_alone: !has_rival && !is_watched && !self.can_signal(),
            skips_old_sites: is_watched && self.lister.skips_old_sites(),
            spare_points: match &self.plan.strategy {
                Some(strategy) if !self.can_signal() && !is_watched => strategy.spare_points,
                _ => 0,
            },
        }
    }

    fn effort(&self) -> u64 {
        self.returns + self.queue.steps / STEPS_PER_RETURN
    }

    fn fingerprint(&self) -> u64 {
        FxBuildHasher.hash_one((self.record.fingerprint, self.queue.position()))
    }

    fn count(&mut self, point: &Point) {
        self.queue.count(point.steps);
        self.returns += 1;
        self.clock.now += self.step_time.saturating_mul(point.steps.try_into().unwrap_or(u32::MAX));
        self.record.points_since_signal += u64::from(self.is_interrupted());
    }

    /// The threads that are ready or whose time is up, with the last to run first, and the next timer.
    fn movable(&self, points: &[Point]) -> (Vec<ThreadId>, Option<Timer>) {
        let (mut ready, mut timers) = (Vec::new(), Vec::new());
        for (process, point) in (0..).map(ProcessId).zip(points) {
            let numbers = point.ready.iter().chain(self.peers.startable(point));
            ready.extend(numbers.map(|&number| process.thread(number)));
            timers.extend(
                point.sleeping.iter().map(|&(number, until)| (process.thread(number), until)),
            );
        }
        ready.extend(
            timers.extract_if(.., |(_, until)| *until <= self.clock.now).map(|(thread, _)| thread),
        );
        ready.sort_by_key(|&thread| (thread != self.queue.last, thread));
        (ready, timers.into_iter().min_by_key(|&(thread, until)| (until, thread)))
    }

    fn is_in_probed_turn(&self) -> bool {
        self.plan.probed_turn == Some(self.turns)
    }

    /// The token's decision at this position, if it has one that is possible.
    fn scripted(
        &mut self,
        ready: &[ThreadId],
        timer: Option<Timer>,
        processes: usize,
    ) -> Option<Action> {
        let action = self.script.take(self.queue.position())?;
        let is_possible = match action {
            Action::Signal(to) => self.can_signal() && to.0 < processes,
            Action::Run(thread) => {
                ready.contains(&thread) || self.early(timer, ready) == Some(thread)
            }
        };
        self.record.fits &= is_possible;
        is_possible.then_some(action)
    }

    /// The thread of the next timer, if that may run out now.
    fn early(&self, timer: Option<Timer>, ready: &[ThreadId]) -> Option<ThreadId> {
        let (thread, until) = timer?;
        let is_short = self.clock.stalled_by(until) < self.rules.stall;
        (ready.is_empty() || is_short).then_some(thread)
    }

    fn reason_to_stop(&self, is_stuck: bool, next_time: Duration) -> Option<Stop> {
        let is_endless = next_time > LONGEST_WAIT
            || self.passed.points > MAX_POINTS
            || self.queue.steps > MAX_STEPS;
        let sleeps_for_good =
            self.clock.late_at.is_none() && next_time - self.clock.now > LONGEST_IDLE;
        let is_abandoned = self.plan.deadline.is_some_and(|deadline| Instant::now() > deadline)
            || self.plan.is_over.is_some_and(|is_over| is_over.load(Relaxed))
            || self.plan.probed_turn.is_some_and(|turn| self.turns > turn);
        if is_stuck || sleeps_for_good {
            Some(Stop::Deadlock)
        } else if self.clock.late_at.is_some_and(|late_at| next_time > late_at) {
            Some(Stop::Late)
        } else if is_endless && self.clock.late_at.is_none() && !self.can_signal() {
            Some(Stop::Endless)
        } else if is_abandoned {
            Some(Stop::Abandoned)
        } else {
            None
        }
    }

    fn is_steered(&self) -> bool {
        let has_begun = |strategy: &Strategy| match strategy.onset {
            Onset::Start => true,
            Onset::Ready => self.record.is_ready,
            Onset::Signal => self.is_interrupted(),
        };
        self.plan
            .strategy
            .as_ref()
            .is_some_and(|strategy| has_begun(strategy) && !strategy.is_spent())
    }

    fn steered(
        &mut self,
        point: &Point,
        ready: &[ThreadId],
        timer: Option<Timer>,
    ) -> Option<ThreadId> {
        if !self.is_steered() || ready.is_empty() {
            return None;
        }
        let early = self.early(timer, ready);
        let strategy = self.plan.strategy.as_mut()?;
        if point.is_ending && strategy.lingers {
            strategy.bench(self.queue.last);
        }
        let mut candidates = ready.to_vec();
        candidates.extend(early.filter(|_| strategy.stalls));
        Some(strategy.choose(self.queue.last, point.site, &candidates))
    }

    fn note(&mut self, action: Action) {
        let at = self.queue.position();
        self.record.token.decisions.push(Decision { at, action });
    }
}
