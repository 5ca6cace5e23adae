//! What the scheduler does about the program's clients and services: when the clients start, and how
//! long it waits for any of them.

use std::time::Duration;

use super::{Passed, Scheduler, Timer};
use crate::ids::ProcessId;
use crate::plan::Horizon;
use crate::rules::Settling;
use crate::runner::Point;

/// A program may print that it is ready just before it is. So clients start at its next rest, or after
/// so many steps if it has none.
const STEPS_BEFORE_CLIENTS: u64 = 20_000;
/// An answer may take so many times the nearest horizon.
const TIMES_FOR_AN_ANSWER: u64 = 20;
/// How long a program that has nothing to do waits for its peers, before it gets the signal.
const PATIENCE_BEFORE_SIGNAL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Peers {
    /// How many steps all threads had taken when the program got ready.
    ready_at: Option<u64>,
    settling: Settling,
    may_start: bool,
    has_client_waiting: bool,
}

impl Peers {
    /// The clients that can take their first step.
    pub fn startable<'a>(&self, point: &'a Point) -> &'a [usize] {
        if self.may_start { &point.clients.unstarted } else { &[] }
    }

    /// The horizon, with room for an answer that a client may be waiting for.
    pub fn widen(&self, horizon: Horizon) -> Horizon {
        let least = Horizon::NEAR.points * TIMES_FOR_AN_ANSWER;
        let points =
            if self.has_client_waiting { horizon.points.max(least) } else { horizon.points };
        Horizon { points, ..horizon }
    }
}

impl Scheduler<'_, '_> {
    /// Call it when no thread can move.
    pub(super) fn listens_for_clients(&mut self, points: &[Point], timer: Option<Timer>) -> bool {
        let Some(point) = points.iter().find(|point| point.clients.has_listener) else {
            return false;
        };
        let next_timer = timer.map(|(_, until)| until);
        self.peers.settling.is_over(point.clients.has_fixed_address, self.clock.now, next_timer)
    }

    /// Keeps the first signal off while clients are at work. Says whether they may start from now on.
    pub(super) fn follow_clients(
        &mut self,
        points: &[Point],
        moved: ProcessId,
        is_at_rest: bool,
    ) -> bool {
        if !self.record.is_ready || self.record.signals_sent > 0 {
            return false;
        }
        let mut clients = points.iter().map(|point| &point.clients);
        let are_to_come = clients.clone().any(|clients| !clients.unstarted.is_empty());
        self.peers.has_client_waiting = clients.clone().any(|clients| clients.is_any_alive);
        if are_to_come || points[moved.0].clients.have_acted {
            self.passed = Passed::default();
        } else if clients.any(|clients| clients.is_any_asleep) {
            self.passed.rests = 0;
        }
        let since = self.queue.steps - *self.peers.ready_at.get_or_insert(self.queue.steps);
        // Only at the end of a share does a runner return in every run of a token.
        let is_overdue = since > STEPS_BEFORE_CLIENTS && self.queue.share_left() == 0;
        let is_due = are_to_come && (is_at_rest || is_overdue);
        is_due && !std::mem::replace(&mut self.peers.may_start, true)
    }

    /// How long the peers may take, while no thread can move.
    pub(super) fn patience(&self, timer: Option<Timer>) -> Duration {
        let timer = timer.filter(|_| !self.is_idle(&[], timer)).map(|(_, until)| until);
        match timer.into_iter().chain(self.clock.late_at).min() {
            Some(until) => until.saturating_sub(self.clock.now),
            None if self.can_signal() => PATIENCE_BEFORE_SIGNAL,
            None => self.rules.grace,
        }
    }
}
