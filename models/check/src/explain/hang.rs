//! The parts of a report that say who waits for whom.

use curfew_report::{self as report, Hang, Interleaving, Report, Step};
use curfew_spec::{Event, Wait};

use super::Explainer;
use super::standstill::{self, Stuck};

impl Explainer<'_> {
    /// The waits that the spec gives for an execution of its own.
    pub(super) fn stated_waits(&self, waits: &[Wait]) -> Vec<report::Wait> {
        let stuck = |&Wait { who, on, holder, at, .. }| {
            self.wait(Stuck { who, on: self.scenario().show(&on), holder, at })
        };
        waits.iter().map(stuck).collect()
    }

    /// The waits that follow from where each thread stands after `events`.
    pub(super) fn inferred_waits(&self, events: &[Event]) -> Vec<report::Wait> {
        standstill::stuck(self.scenario(), events).into_iter().map(|s| self.wait(s)).collect()
    }

    fn wait(&self, stuck: Stuck) -> report::Wait {
        let scenario = self.scenario();
        let mut wait = report::Wait::new(scenario.show(&stuck.who), stuck.on);
        wait.holder = stuck.holder.map(|holder| scenario.show(&holder));
        wait.location = stuck.at.and_then(|(actor, step)| self.place(actor, step)).map(|span| {
            format!("{}:{}", self.path, 1 + scenario.source()[..span.start].matches('\n').count())
        });
        wait
    }
}

/// Adds a proven deadlock, and shows each wait at the foot of its thread's column.
pub(super) fn deadlocked(mut report: Report, waits: Vec<report::Wait>) -> Report {
    let hang = Hang::deadlock(waits);
    let Interleaving { steps, .. } = report.interleaving.get_or_insert_default();
    let last = steps.last().cloned().unwrap_or_default();
    steps.extend(hang.waits.iter().map(|wait| {
        let step = Step::new(&wait.thread, format!("waits for {}", wait.waits_for));
        step.in_phase(&last.phase).with_registry(&last.registry).blocked()
    }));
    report.with_hang(hang)
}
