//! Decides each move of one execution, and keeps the program's own clock.
//!
//! The default schedule is fair. A thread runs until it blocks, yields or has had its share of steps,
//! and then the one that has waited longest goes next. A timer runs out only when no thread can move.
//! None of this depends on how often the runner asks, so a token needs only the departures from it.

use std::collections::{BTreeMap, VecDeque};
use std::hash::BuildHasher;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::plan::{Horizon, Plan, Record, SignalPoint, Stop};
use crate::settings::Settings;
use crate::steering::{Onset, Steering};
use crate::token::{Action, Place, Token, Turn};

/// The fewest steps that a thread may take in a row. A long execution gives longer shares.
const SHARE: u64 = 1000;
/// A program that gets no signal is given up after this much of its own time, or so many points.
const LONGEST_WAIT: Duration = Duration::from_secs(60 * 60);
const MOST_POINTS: u64 = 200_000;
const MOST_STEPS: u64 = 100_000_000;
/// A program whose next timer is further off than this gets the signal before it.
const LONGEST_IDLE: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// A moment at which no thread runs. Threads are numbered from 0, in the order of their starts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Point<'a> {
    /// How many steps the thread of the last [`Move::Run`] has taken since. After such a move it is
    /// at least 1, and otherwise 0.
    pub steps: u64,
    /// Stands for the place in the code at which that thread has stopped.
    pub site: u64,
    /// Whether that thread offers its turn to another.
    pub yields: bool,
    /// Whether that thread's next step ends the process.
    pub is_ending: bool,
    /// The threads that can take a step.
    pub ready: &'a [usize],
    /// The threads in a wait with a limit, each with the time at which that runs out.
    pub sleeping: &'a [(usize, Duration)],
}

/// What the runner is to do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    /// Release this thread. If it was sleeping, its time is up, and the clock has moved.
    Run(usize),
    /// Send this signal, and ask again before any thread takes a step.
    Signal(Signal),
    /// Kill the process, and end with [`End::Stopped`](crate::End::Stopped).
    Stop,
}

/// How far a thread may run before the runner asks again. Asking sooner changes nothing. The runner
/// always asks when the thread blocks, yields or ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lease {
    /// The most steps that it may take. It is at least 1.
    pub steps: u64,
    /// Whether to ask before every step that another thread or a signal could notice.
    pub stops_at_points: bool,
    /// How many of those it may pass first, where asking costs far more than a step.
    pub spare_points: u64,
}

#[derive(Clone, Copy, Default)]
struct Thread {
    steps: u64,
    /// The number of steps of all threads when this one last ran.
    ran_at: u64,
}

/// What has passed since the program was armed, got a signal, or came to a point that is new.
#[derive(Clone, Copy, Default)]
struct Passed {
    rests: u64,
    points: u64,
    steps: u64,
}

/// Decides the moves of one execution.
pub struct Director<'a> {
    settings: &'a Settings,
    plan: Plan<'a>,
    script: BTreeMap<Place, VecDeque<Action>>,
    scripted_signals: usize,
    record: Record,
    step_time: Duration,
    now: Duration,
    /// When the grace period ends.
    late_at: Option<Duration>,
    /// How long threads have been held up since the last signal.
    stalled: Duration,
    threads: Vec<Thread>,
    last: usize,
    /// The number of steps of all threads at which the last thread's share ends.
    share_ends: u64,
    passed: Passed,
    /// Those of the points that are listed.
    sites: FxHashSet<u64>,
    /// The end of the output, which may be the start of the text that arms the signal.
    unmatched: Vec<u8>,
}

impl<'a> Director<'a> {
    pub(crate) fn new(settings: &'a Settings, step_time: Duration, plan: Plan<'a>) -> Self {
        let mut script = BTreeMap::<_, VecDeque<_>>::new();
        for turn in &plan.token.turns {
            script.entry(turn.at).or_default().push_back(turn.action);
        }
        let signals = plan.token.turns.iter().filter(|turn| turn.action == Action::Signal);
        let record = Record {
            token: Token { seed: plan.token.seed, turns: Vec::new() },
            fits: true,
            is_armed: settings.after.is_none() && !settings.after_idle,
            ..Record::default()
        };
        Self {
            settings,
            scripted_signals: signals.count(),
            plan,
            script,
            record,
            step_time,
            now: Duration::ZERO,
            late_at: None,
            stalled: Duration::ZERO,
            threads: vec![Thread::default()],
            last: 0,
            share_ends: SHARE,
            passed: Passed::default(),
            sites: FxHashSet::default(),
            unmatched: Vec::new(),
        }
    }

    /// Decides the random bytes that the program gets.
    pub fn seed(&self) -> u32 {
        self.plan.token.seed
    }

    /// Whether the execution is for the report, which needs its [`Story`](crate::Story).
    pub fn is_traced(&self) -> bool {
        self.plan.is_traced
    }

    /// The program's own time since the first point.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// Whether what the signal waits for has happened, or it waits for nothing.
    pub fn is_armed(&self) -> bool {
        self.record.is_armed
    }

    /// Whether it has stopped the execution for a hang.
    pub fn has_found_hang(&self) -> bool {
        matches!(self.record.stop, Some(Stop::Deadlock | Stop::Late))
    }

    /// Takes new output. Until the program is armed, give it all before asking for a move.
    pub fn printed(&mut self, output: &[u8]) {
        let Some(text) = self.settings.after.as_ref().filter(|_| !self.is_armed()) else { return };
        self.unmatched.extend_from_slice(output);
        if String::from_utf8_lossy(&self.unmatched).contains(text) {
            self.arm();
        }
        self.unmatched.drain(..self.unmatched.len().saturating_sub(text.len()));
    }

    /// The next move.
    pub fn next(&mut self, point: &Point) -> Move {
        self.count(point);
        let (here, ready) = (self.place(), self.ready(point));
        let timer = point.sleeping.iter().filter(|(_, until)| *until > self.now);
        let timer = timer.copied().min_by_key(|&(thread, until)| (until, thread));
        let is_stuck = ready.is_empty() && timer.is_none();
        if self.settings.after_idle && ready.is_empty() && !self.is_armed() {
            self.arm();
        }
        self.passed.points += 1;
        self.passed.steps += point.steps;
        self.passed.rests += u64::from(ready.is_empty());
        self.list_point(point, ready.len() + usize::from(timer.is_some()));
        if self.plan.pause.take_if(|pause| *pause == here).is_some() {
            self.interrupt();
        }

        let scripted = self.scripted(&ready, timer);
        let next_time = timer.filter(|_| ready.is_empty()).map_or(self.now, |(_, until)| until);
        // A sleep of years is how many programs wait for a signal.
        let is_idle = is_stuck || next_time - self.now > LONGEST_IDLE;
        let is_due = scripted.is_none()
            && self.can_signal()
            && (is_idle || self.is_at_horizon() || self.claims_for_later_signal(point.site));
        if scripted == Some(Action::Signal) || is_due {
            return self.signal();
        }
        if let Some(stop) = self.reason_to_stop(is_stuck, next_time) {
            self.record.stop = Some(stop);
            return Move::Stop;
        }
        let has_share = !point.yields && self.record.steps < self.share_ends;
        let by_default = self.by_default(&ready, timer, has_share);
        let thread = match scripted {
            Some(Action::Run(thread)) => thread,
            _ => self.steered(point, &ready, timer).unwrap_or(by_default),
        };
        if thread != by_default {
            self.note(Action::Run(thread));
        }
        if let Some((_, until)) = timer.filter(|&(sleeper, _)| sleeper == thread) {
            self.move_clock(until, !ready.is_empty());
        }
        if thread != self.last || !has_share || !ready.contains(&thread) {
            self.begin_share(thread);
        }
        Move::Run(thread)
    }

    /// How far the thread of the last [`Move::Run`] may go.
    pub fn lease(&self) -> Lease {
        let here = self.place();
        let later = Place { steps: here.steps + 1, ..here };
        let turn = self.script.range(later..).next().filter(|(at, _)| at.thread == here.thread);
        let pause = self.plan.pause.filter(|at| at.thread == here.thread && *at > here);
        let stops = turn.map(|(at, _)| *at).into_iter().chain(pause);
        let to_turn = stops.map(|at| at.steps - here.steps).min().unwrap_or(u64::MAX);
        let is_watched = self.is_listing();
        Lease {
            steps: to_turn.min(self.share_ends - self.record.steps),
            stops_at_points: is_watched || self.is_steered(),
            spare_points: match &self.plan.steering {
                Some(steering) if !self.can_signal() && !is_watched => steering.spare_points,
                _ => 0,
            },
        }
    }

    pub(crate) fn into_record(mut self) -> Record {
        self.record.fits &= self.script.values().all(VecDeque::is_empty);
        self.record
    }

    fn arm(&mut self) {
        self.record.is_armed = true;
        self.passed = Passed::default();
    }

    fn place(&self) -> Place {
        Place { thread: self.last, steps: self.threads[self.last].steps }
    }

    fn fingerprint(&self) -> u64 {
        let Place { thread, steps } = self.place();
        FxBuildHasher.hash_one((self.record.fingerprint, thread, steps))
    }

    fn count(&mut self, point: &Point) {
        self.record.steps += point.steps;
        self.now += self.step_time.saturating_mul(point.steps.try_into().unwrap_or(u32::MAX));
        self.threads[self.last].steps += point.steps;
        self.threads[self.last].ran_at = self.record.steps;
        self.record.points_since_signal += u64::from(self.is_interrupted());
    }

    /// Those whose time is up are ready too. The last thread comes first.
    fn ready(&self, point: &Point) -> Vec<usize> {
        let woken = point.sleeping.iter().filter(|(_, until)| *until <= self.now);
        let mut ready = point.ready.to_vec();
        ready.extend(woken.map(|(thread, _)| thread));
        ready.sort_by_key(|&thread| (thread != self.last, thread));
        ready
    }

    fn can_signal(&self) -> bool {
        self.is_armed() && self.record.signals_sent < self.settings.signals.len()
    }

    /// With no signal, a point is where the thread can be held back in favour of another.
    fn is_listing(&self) -> bool {
        let has_room = self.record.points.len() < MOST_POINTS as usize;
        self.plan.lists_points && self.is_armed() && self.record.signals_sent == 0 && has_room
    }

    fn list_point(&mut self, point: &Point, movable: usize) {
        if self.is_listing() && (self.can_signal() || movable > 1) {
            self.record.points.push(SignalPoint {
                at: self.place(),
                site: point.site,
                turns_before: self.record.token.turns.len(),
                fingerprint: self.fingerprint(),
            });
            // So the horizon lies beyond a long start-up, and cuts short only what repeats.
            if self.sites.insert(point.site) {
                self.passed = Passed::default();
            }
        }
    }

    /// The token's turn at this place, if it has one that is possible.
    fn scripted(&mut self, ready: &[usize], timer: Option<(usize, Duration)>) -> Option<Action> {
        let action = self.script.get_mut(&self.place())?.pop_front()?;
        let is_possible = match action {
            Action::Signal => self.can_signal(),
            Action::Run(thread) => {
                ready.contains(&thread) || self.early(timer, ready) == Some(thread)
            }
        };
        self.record.fits &= is_possible;
        is_possible.then_some(action)
    }

    /// The thread of the next timer, if that may run out now.
    fn early(&self, timer: Option<(usize, Duration)>, ready: &[usize]) -> Option<usize> {
        let (thread, until) = timer?;
        let is_short = self.stalled.saturating_add(until - self.now) < self.settings.stall;
        (ready.is_empty() || is_short).then_some(thread)
    }

    fn is_at_horizon(&self) -> bool {
        let horizon = match self.record.signals_sent {
            // The token's signal is still to come, unless the execution has strayed from it.
            sent if sent < self.scripted_signals => Horizon::FAR,
            0 => self.plan.first_signal,
            _ => self.plan.later_signal,
        };
        let Passed { rests, points, steps } = self.passed;
        rests >= horizon.rests || points > horizon.points || steps > horizon.steps
    }

    fn claims_for_later_signal(&mut self, site: u64) -> bool {
        let sites = self.plan.later_sites.as_mut().filter(|_| self.record.signals_sent > 0);
        sites.is_some_and(|sites| sites.insert(site))
    }

    fn signal(&mut self) -> Move {
        let signal = self.settings.signals[self.record.signals_sent];
        if self.record.signals_sent == 0 {
            self.record.signal_time = self.now;
        }
        self.interrupt();
        self.note(Action::Signal);
        self.record.signals_sent += 1;
        if !self.can_signal() {
            self.late_at = Some(self.now.saturating_add(self.settings.grace));
        }
        self.passed = Passed::default();
        self.stalled = Duration::ZERO;
        self.share_ends = self.record.steps;
        Move::Signal(signal)
    }

    fn interrupt(&mut self) {
        let fingerprint = self.fingerprint();
        self.record.fingerprint_at_signal.get_or_insert(fingerprint);
        if let Some(steering) = self.plan.steering.as_mut().filter(|steering| steering.holds_back) {
            steering.bench(self.last);
        }
    }

    fn is_interrupted(&self) -> bool {
        self.record.fingerprint_at_signal.is_some()
    }

    fn reason_to_stop(&self, is_stuck: bool, next_time: Duration) -> Option<Stop> {
        let is_endless = next_time > LONGEST_WAIT
            || self.passed.points > MOST_POINTS
            || self.record.steps > MOST_STEPS;
        let sleeps_for_good = self.late_at.is_none() && next_time - self.now > LONGEST_IDLE;
        if is_stuck || sleeps_for_good {
            Some(Stop::Deadlock)
        } else if self.late_at.is_some_and(|late_at| next_time > late_at) {
            Some(Stop::Late)
        } else if is_endless && self.late_at.is_none() && !self.can_signal() {
            Some(Stop::Endless)
        } else if self.plan.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            Some(Stop::Abandoned)
        } else {
            None
        }
    }

    fn by_default(
        &self,
        ready: &[usize],
        timer: Option<(usize, Duration)>,
        has_share: bool,
    ) -> usize {
        if has_share && ready.first() == Some(&self.last) {
            return self.last;
        }
        let ran_at = |thread: usize| self.threads.get(thread).map_or(0, |thread| thread.ran_at);
        let oldest = ready.iter().copied().min_by_key(|&thread| (ran_at(thread), thread));
        oldest.or(timer.map(|(thread, _)| thread)).expect("it is not stuck")
    }

    fn is_steered(&self) -> bool {
        let has_begun = |steering: &Steering| match steering.onset {
            Onset::Start => true,
            Onset::Armed => self.is_armed(),
            Onset::Signal => self.is_interrupted(),
        };
        self.plan
            .steering
            .as_ref()
            .is_some_and(|steering| has_begun(steering) && !steering.is_spent())
    }

    fn steered(
        &mut self,
        point: &Point,
        ready: &[usize],
        timer: Option<(usize, Duration)>,
    ) -> Option<usize> {
        if !self.is_steered() || ready.is_empty() {
            return None;
        }
        let early = self.early(timer, ready);
        let steering = self.plan.steering.as_mut()?;
        if point.is_ending && steering.lingers {
            steering.bench(self.last);
        }
        let mut candidates = ready.to_vec();
        candidates.extend(early.filter(|_| steering.stalls));
        Some(steering.choose(self.last, point.site, &candidates))
    }

    fn note(&mut self, action: Action) {
        let at = self.place();
        self.record.token.turns.push(Turn { at, action });
    }

    /// Time for which the director holds a thread up is not the program's fault.
    fn move_clock(&mut self, until: Duration, holds_up_a_thread: bool) {
        if holds_up_a_thread {
            let stall = until - self.now;
            self.stalled += stall;
            self.record.stalled += stall;
            self.late_at = self.late_at.map(|late_at| late_at.saturating_add(stall));
        }
        self.now = until;
    }

    fn begin_share(&mut self, thread: usize) {
        self.record.fingerprint = self.fingerprint();
        if self.threads.len() <= thread {
            self.threads.resize(thread + 1, Thread::default());
        }
        self.last = thread;
        self.share_ends = self.record.steps + SHARE.max(self.record.steps / 100);
    }
}
