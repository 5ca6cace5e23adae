//! When the scheduler sends a signal that no token has placed, and what it notes of each.

use std::time::{Duration, Instant};

use super::visits::Visits;
use super::{Move, Passed, Scheduler};
use crate::ids::{ProcessId, Site};
use crate::plan::{FarLimit, Horizon, Interruption};
use crate::token::Action;

/// An anchor is given up only past so many times the nearest horizon.
const ANCHOR_REACH: u64 = 8;

impl Scheduler<'_, '_> {
    pub(super) fn can_signal(&self) -> bool {
        self.record.is_ready && self.record.signals_sent < self.rules.signals.len()
    }

    /// Whether the next signal comes now, though the program could go on.
    pub(super) fn stops_waiting(&mut self) -> bool {
        let (sent, Passed { rests, points, steps }) = (self.record.signals_sent, self.passed);
        let is_past = |horizon: Horizon| {
            rests >= horizon.rests || points > horizon.points || steps > horizon.steps
        };
        if sent < self.script.signals {
            // The token's signal is still to come, unless the execution has strayed from it.
            let is_anchored = sent == 0 && self.script.awaited_site().is_some();
            let horizon =
                if is_anchored { Horizon::NEAR.times(ANCHOR_REACH) } else { Horizon::FAR };
            return is_past(horizon) && self.queue.steps > self.script.patience;
        } else if sent > 0 {
            return is_past(self.plan.later_signal);
        }
        let Some(FarLimit { effort, time, until }) = self.plan.far_limit else {
            self.record.was_cut_off = is_past(self.peers.widen(self.plan.first_signal));
            return self.record.was_cut_off;
        };
        if steps > FarLimit::STEPS || self.clock.last_jump_from > time {
            return true;
        }
        self.record.was_cut_off = self.effort() > effort || Instant::now() > until;
        self.record.was_cut_off
    }

    pub(super) fn claims_for_later_signal(&mut self, site: Site) -> bool {
        let sites = self.plan.later_sites.as_mut().filter(|_| self.record.signals_sent > 0);
        sites.is_some_and(|sites| sites.insert(site))
    }

    pub(super) fn signal(&mut self, to: ProcessId) -> Move {
        let signal = self.rules.signals[self.record.signals_sent];
        if self.record.signals_sent == 0 {
            self.record.signal_time = self.clock.now;
            self.record.signalled_at = Some(Instant::now());
            self.record.token.wait = self.wait();
        }
        self.interrupt();
        self.visits = Visits::new();
        self.note(Action::Signal(to));
        self.record.signals_sent += 1;
        if !self.can_signal() {
            self.clock.late_at = Some(self.clock.now.saturating_add(self.rules.grace));
        }
        self.passed = Passed::default();
        self.clock.stalled = Duration::ZERO;
        self.queue.end_share();
        Move::Signal { signal, to, now: self.clock.now }
    }

    pub(super) fn interrupt(&mut self) {
        if !self.is_interrupted() {
            let latest = self.visits.latest;
            self.record.interruption = Some(Interruption {
                at: self.plan.expected.filter(|it| it.site == latest.site).unwrap_or(latest),
                fingerprint: self.fingerprint(),
                decisions_before: self.record.token.decisions.len(),
                steps: self.queue.steps_of_each(),
            });
        }
        if let Some(strategy) = self.plan.strategy.as_mut().filter(|strategy| strategy.holds_back) {
            strategy.bench(self.queue.last);
        }
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.record.interruption.is_some()
    }

    /// What a token has to announce if its first signal comes now.
    pub(super) fn wait(&self) -> u32 {
        // A replay counts points and not steps, but every point takes a step.
        let is_late =
            self.rests >= Horizon::FAR.rests || self.queue.steps >= Horizon::FAR.points / 2;
        if is_late { self.queue.steps.max(1).ilog2() + 1 } else { 0 }
    }
}
