//! Keeps what a runner reports at each point of a survey.

use super::Scheduler;
use crate::facts::Observation;
use crate::ids::ProcessId;
use crate::runner::Point;

const MAX_OBSERVATIONS: usize = 200_000;

impl Scheduler<'_, '_> {
    pub(super) fn is_observing(&self) -> bool {
        let has_room = self.record.observations.len() < MAX_OBSERVATIONS;
        self.plan.is_observed && self.record.is_ready && has_room
    }

    pub(super) fn observe(&mut self, points: &[Point], moved: ProcessId, is_blocked: bool) {
        if !self.is_observing() {
            return;
        }
        let (point, thread) = (&points[ProcessId::MAIN.0], self.queue.last);
        let were_ready = std::mem::replace(&mut self.were_ready, point.ready.clone());
        if moved != ProcessId::MAIN || point.steps == 0 {
            return;
        }
        if self.record.signals_sent == 0 {
            self.record.followed_for = self.clock.now;
        }
        let woken = point.ready.iter().filter(|number| !were_ready.contains(number));
        self.record.observations.push(Observation {
            thread,
            visit: self.visits.latest,
            steps: self.queue.steps,
            is_blocked,
            is_after_signal: self.record.signals_sent > 0,
            facts: point.facts.clone(),
            woken: woken.map(|&number| moved.thread(number)).filter(|it| *it != thread).collect(),
        });
    }
}
