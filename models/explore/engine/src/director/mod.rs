//! Decides each move of one execution: by the token, or else by a chooser, or else by the default
//! schedule. By default, a timer runs out only when no thread can move.

mod clock;
mod moves;
mod rota;
mod script;

use std::hash::BuildHasher;
use std::time::{Duration, Instant};

use rustc_hash::{FxBuildHasher, FxHashSet};

use self::clock::Clock;
pub use self::moves::{Lease, Move, Point};
use self::rota::Rota;
use self::script::Script;
use crate::plan::{Horizon, Plan, Record, SignalPoint, Stop};
use crate::settings::Settings;
use crate::steering::{Onset, Steering};
use crate::token::{Action, Place, Token, Turn};

/// A program that gets no signal is given up after this much of its own time, or so many points.
const LONGEST_WAIT: Duration = Duration::from_secs(60 * 60);
const MOST_POINTS: u64 = 200_000;
const MOST_STEPS: u64 = 100_000_000;
/// A program whose next timer is further off than this gets the signal before it.
const LONGEST_IDLE: Duration = Duration::from_secs(7 * 24 * 60 * 60);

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
    script: Script,
    record: Record,
    step_time: Duration,
    date: u64,
    clock: Clock,
    rota: Rota,
    passed: Passed,
    /// Those of the points that are listed.
    sites: FxHashSet<u64>,
    /// The end of the output, which may be the start of the text that arms the signal.
    unmatched: Vec<u8>,
}

impl<'a> Director<'a> {
    pub(crate) fn new(
        settings: &'a Settings,
        step_time: Duration,
        date: u64,
        plan: Plan<'a>,
    ) -> Self {
        let record = Record {
            token: Token { seed: plan.token.seed, turns: Vec::new() },
            fits: true,
            is_armed: settings.after.is_none() && !settings.after_idle,
            ..Record::default()
        };
        Self {
            settings,
            script: Script::new(&plan.token),
            plan,
            record,
            step_time,
            date,
            clock: Clock::default(),
            rota: Rota::new(),
            passed: Passed::default(),
            sites: FxHashSet::default(),
            unmatched: Vec::new(),
        }
    }

    /// Decides the random bytes that the program gets.
    pub fn seed(&self) -> u32 {
        self.plan.token.seed
    }

    /// What the program's clock shows at first, in seconds since 1970.
    pub fn date(&self) -> u64 {
        self.date
    }

    /// After a [`Move::Run`], the time by which files are to be dated from now on, if that has changed.
    pub fn time_for_files(&mut self) -> Option<Duration> {
        self.clock.time_for_files()
    }

    /// Whether the execution is for the report, which needs its [`Story`](crate::Story).
    pub fn is_traced(&self) -> bool {
        self.plan.is_traced
    }

    /// The program's own time since the first point.
    pub fn now(&self) -> Duration {
        self.clock.now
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
        let (here, ready) = (self.rota.place(), self.ready(point));
        let timer = point.sleeping.iter().filter(|(_, until)| *until > self.clock.now);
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
        let next_time =
            timer.filter(|_| ready.is_empty()).map_or(self.clock.now, |(_, until)| until);
        // A sleep of years is how many programs wait for a signal.
        let is_idle = is_stuck || next_time - self.clock.now > LONGEST_IDLE;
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
        if point.yields {
            self.rota.end_share();
        }
        let next_timer = timer.map(|(thread, _)| thread);
        let by_default = self.rota.choose(&ready).or(next_timer).expect("it is not stuck");
        let thread = match scripted {
            Some(Action::Run(thread)) => thread,
            _ => self.steered(point, &ready, timer).unwrap_or(by_default),
        };
        if thread != by_default {
            self.note(Action::Run(thread));
        }
        if let Some((_, until)) = timer.filter(|&(sleeper, _)| sleeper == thread) {
            self.clock.jump(until, !ready.is_empty());
        }
        if thread != self.rota.last || self.rota.share_left() == 0 || !ready.contains(&thread) {
            self.record.fingerprint = self.fingerprint();
            self.rota.begin_share(thread);
        }
        Move::Run(thread)
    }

    /// How far the thread of the last [`Move::Run`] may go.
    pub fn lease(&self) -> Lease {
        let here = self.rota.place();
        let pause = self.plan.pause.filter(|at| at.thread == here.thread && *at > here);
        let stops = self.script.next_after(here).into_iter().chain(pause);
        let to_turn = stops.map(|at| at.steps - here.steps).min().unwrap_or(u64::MAX);
        let is_watched = self.is_listing();
        Lease {
            steps: to_turn.min(self.rota.share_left()),
            stops_at_points: is_watched || self.is_steered(),
            spare_points: match &self.plan.steering {
                Some(steering) if !self.can_signal() && !is_watched => steering.spare_points,
                _ => 0,
            },
        }
    }

    /// It gives the plan back, for an execution that has to be run again.
    pub(crate) fn finish(mut self) -> (Record, Plan<'a>) {
        self.record.fits &= self.script.is_finished();
        self.record.steps = self.rota.steps;
        self.record.stalled = self.clock.stalled_in_all;
        (self.record, self.plan)
    }

    fn arm(&mut self) {
        self.record.is_armed = true;
        self.passed = Passed::default();
    }

    fn fingerprint(&self) -> u64 {
        let Place { thread, steps } = self.rota.place();
        FxBuildHasher.hash_one((self.record.fingerprint, thread, steps))
    }

    fn count(&mut self, point: &Point) {
        self.rota.count(point.steps);
        self.clock.now += self.step_time.saturating_mul(point.steps.try_into().unwrap_or(u32::MAX));
        self.record.points_since_signal += u64::from(self.is_interrupted());
    }

    /// Those whose time is up are ready too. The last thread comes first.
    fn ready(&self, point: &Point) -> Vec<usize> {
        let woken = point.sleeping.iter().filter(|(_, until)| *until <= self.clock.now);
        let mut ready = point.ready.to_vec();
        ready.extend(woken.map(|(thread, _)| thread));
        ready.sort_by_key(|&thread| (thread != self.rota.last, thread));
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
                at: self.rota.place(),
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
        let action = self.script.take(self.rota.place())?;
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
        let is_short = self.clock.stalled_by(until) < self.settings.stall;
        (ready.is_empty() || is_short).then_some(thread)
    }

    fn is_at_horizon(&self) -> bool {
        let horizon = match self.record.signals_sent {
            // The token's signal is still to come, unless the execution has strayed from it.
            sent if sent < self.script.signals => Horizon::FAR,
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
            self.record.signal_time = self.clock.now;
        }
        self.interrupt();
        self.note(Action::Signal);
        self.record.signals_sent += 1;
        if !self.can_signal() {
            self.clock.late_at = Some(self.clock.now.saturating_add(self.settings.grace));
        }
        self.passed = Passed::default();
        self.clock.stalled = Duration::ZERO;
        self.rota.end_share();
        Move::Signal(signal)
    }

    fn interrupt(&mut self) {
        let fingerprint = self.fingerprint();
        self.record.fingerprint_at_signal.get_or_insert(fingerprint);
        if let Some(steering) = self.plan.steering.as_mut().filter(|steering| steering.holds_back) {
            steering.bench(self.rota.last);
        }
    }

    fn is_interrupted(&self) -> bool {
        self.record.fingerprint_at_signal.is_some()
    }

    fn reason_to_stop(&self, is_stuck: bool, next_time: Duration) -> Option<Stop> {
        let is_endless = next_time > LONGEST_WAIT
            || self.passed.points > MOST_POINTS
            || self.rota.steps > MOST_STEPS;
        let sleeps_for_good =
            self.clock.late_at.is_none() && next_time - self.clock.now > LONGEST_IDLE;
        if is_stuck || sleeps_for_good {
            Some(Stop::Deadlock)
        } else if self.clock.late_at.is_some_and(|late_at| next_time > late_at) {
            Some(Stop::Late)
        } else if is_endless && self.clock.late_at.is_none() && !self.can_signal() {
            Some(Stop::Endless)
        } else if self.plan.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            Some(Stop::Abandoned)
        } else {
            None
        }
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
            steering.bench(self.rota.last);
        }
        let mut candidates = ready.to_vec();
        candidates.extend(early.filter(|_| steering.stalls));
        Some(steering.choose(self.rota.last, point.site, &candidates))
    }

    fn note(&mut self, action: Action) {
        let at = self.rota.place();
        self.record.token.turns.push(Turn { at, action });
    }
}
