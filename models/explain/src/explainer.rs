//! The reports about traces, executions and outcomes.

use std::collections::BTreeSet;
use std::time::Duration;

use curfew_report::{Hang, Interleaving, Report, Source, Unexplained};
use curfew_spec::{
    Breach, Breached, End, Event, Execution, Invariants, Item, Judgement, Limits, Outcome, Refusal,
    Scenario, Span, Spec, Starter, Trace, What,
};

use super::culprit;
use super::hang;
use super::nearest::nearest;
use super::timeline;
use super::words::{outcome, rule};

const NO_INTERLEAVING: &str = "a limit cut short the search for an interleaving";

/// Writes the reports about one scenario in one dialect.
#[derive(Clone, Copy)]
pub struct Explainer<'a> {
    pub(super) spec: &'a Spec,
    pub(super) limits: Limits,
    path: &'a str,
    pub(super) allowed: Option<&'a BTreeSet<Outcome>>,
}

impl<'a> Explainer<'a> {
    /// `limits` bound the making of each report, which lacks what they cut short. If they are
    /// [started](Limits::started), they bound the time of all the reports together.
    pub fn new(spec: &'a Spec, limits: Limits) -> Self {
        Self { spec, limits, path: "scenario", allowed: None }
    }

    /// Gives the scenario's file a name.
    #[must_use]
    pub fn named(self, path: &'a str) -> Self {
        Self { path, ..self }
    }

    /// Gives the outcomes among which to look for the nearest allowed one.
    #[must_use]
    pub fn allowing(self, allowed: &'a BTreeSet<Outcome>) -> Self {
        Self { allowed: Some(allowed), ..self }
    }

    /// The scenario that the reports are about.
    pub fn scenario(&self) -> &'a Scenario {
        self.spec.scenario()
    }

    /// The same with the clock running, which all the parts of one report share.
    pub(super) fn started(&self) -> Self {
        Self { limits: self.limits.started(), ..*self }
    }

    /// One way in which the spec reaches an outcome.
    pub fn witness(&self, outcome: &Outcome) -> Option<Interleaving> {
        self.started().witnessed(Report::default(), outcome).interleaving
    }

    /// One way in which the spec prints a trace, or as much of it as it can.
    pub fn inferred(&self, trace: &Trace) -> Option<Interleaving> {
        let this = self.started();
        this.guessed(&self.spec.explain(trace, &this.limits)?.events)
    }

    /// One way in which the spec prints a refused trace up to the line at fault, and then that line.
    pub fn inferred_up_to(&self, trace: &Trace, refusal: &Refusal) -> Option<Interleaving> {
        let this = self.started();
        this.up_to(refusal, &self.spec.explain(trace, &this.limits).map_or(Vec::new(), evident))
    }

    /// A black-box trace that the spec refuses.
    pub fn refusal(&self, trace: &Trace, refusal: &Refusal) -> Report {
        self.timed_out(trace, refusal, Duration::ZERO)
    }

    /// As [`refusal`](Self::refusal), where `end hang` means that `limit` had passed.
    pub fn timed_out(&self, trace: &Trace, refusal: &Refusal, limit: Duration) -> Report {
        let this = self.started();
        let mut report = this.refused(trace, refusal);
        let events = self.spec.explain(trace, &this.limits).map_or(Vec::new(), evident);
        report.interleaving = this.up_to(refusal, &events);
        // After any other refusal, the events stop short of where the threads stood.
        let waits = if refusal.item == Item::End(End::Hang) {
            hang::inferred_waits(self.scenario(), self.path, &events)
        } else {
            vec![]
        };
        report.hang = (trace.end == End::Hang).then(|| Hang::timeout(limit, waits));
        report
    }

    /// An execution of a model whose trace or outcome the spec does not allow.
    pub fn forbidden(&self, trace: &Trace, events: &[Event]) -> Report {
        let this = self.started();
        let (report, culprit) = match self.spec.judge(trace, &this.limits) {
            Judgement::Refused(refusal) => {
                (this.refused(trace, &refusal), printer(events, &refusal))
            }
            Judgement::Allowed | Judgement::Inconclusive(_) => {
                let verdict = format!("the {} dialect lacks this outcome", self.spec.dialect());
                let report = Report::new(verdict).with_source(self.source(None));
                (this.compared(report, &trace.outcome(), |_| true), None)
            }
        };
        culprit::or_the_end(this.observed(report, trace.end, events, culprit))
    }

    /// An execution of a model with nothing wrong in it.
    pub fn execution(&self, verdict: String, trace: &Trace, events: &[Event]) -> Report {
        let report = Report::new(verdict).with_source(self.source(None));
        let report = report.with_outcome(outcome(self.scenario(), &trace.outcome()), None);
        self.started().observed(report, trace.end, events, None)
    }

    /// An execution that breaks an invariant.
    pub fn breach(&self, breach: &Breach, events: &[Event]) -> Report {
        let scenario = self.scenario();
        let mut invariants = Invariants::new(scenario);
        let culprit = events.iter().position(|&event| {
            invariants.observe(scenario, event).is_err_and(|found| found.rule == breach.rule)
        });
        let span = culprit.and_then(|index| self.place_of(events[index].what));
        let report = Report::new(&breach.reason)
            .with_rule(rule(breach.rule))
            .with_source(self.source(span.map(|span| (span, "the rule is broken here"))));
        self.started().with_steps(report, events, culprit)
    }

    /// An execution of the spec itself that breaks an invariant, perhaps as its dialect states.
    pub fn breached(&self, breached: &Breached) -> Report {
        let mut report = self.breach(&breached.breach, &breached.execution.events);
        if let Some(deviation) = breached.deviation {
            let dialect = self.spec.dialect();
            report.verdict = format!("stated deviation of {dialect}: {}", report.verdict);
            report = report.with_note(deviation.text);
        }
        report
    }

    /// An outcome that the spec allows, and that an exhaustive search of the core never had.
    pub fn missing(&self, outcome: &Outcome) -> Report {
        let report = Report::new("the core never reaches an outcome that the spec allows");
        self.started()
            .witnessed(report.with_source(self.source(None)), outcome)
            .with_outcome(self::outcome(self.scenario(), outcome), None)
            .with_note("the outcome and the interleaving are the spec's")
    }

    /// An outcome of the spec, with one way to reach it.
    pub fn allowed(&self, outcome: &Outcome) -> Report {
        let verdict = format!("the {} dialect allows this outcome", self.spec.dialect());
        self.started()
            .witnessed(Report::new(verdict).with_source(self.source(None)), outcome)
            .with_outcome(self::outcome(self.scenario(), outcome), None)
    }

    fn refused(&self, trace: &Trace, refusal: &Refusal) -> Report {
        let scenario = self.scenario();
        let show = |items: &[Item]| items.iter().map(|i| scenario.show(i)).collect::<Vec<_>>();
        let (items, line) = (trace.items(scenario), scenario.show(&refusal.item));
        let before = show(&items[..refusal.index]);
        let mut blamed = rule(refusal.rule);
        blamed.authority = refusal.authority.to_string();
        // An end has no line of its own, so point at what should have come first.
        let named = |item: &&Item| refusal.reason.contains(&format!("`{}`", scenario.show(*item)));
        let mut due = refusal.allowed.iter().filter(named).chain(&refusal.allowed);
        let due = due.find_map(|&item| self.place_of_item(item));
        let place =
            self.place_of_item(refusal.item).map(|span| (span, format!("printed `{line}`")));
        let place = place.or(due.map(|span| (span, format!("had not printed before `{line}`"))));
        let report = Report::new(&refusal.reason)
            .with_rule(blamed)
            .with_source(self.source(place.as_ref().map(|(span, label)| (span.clone(), &**label))))
            .with_unexplained(Unexplained::new(before, line, show(&refusal.allowed)));
        if self.allowed.is_some_and(|allowed| allowed.contains(&trace.outcome())) {
            return report.with_note("the spec allows these lines, but not in this order");
        }
        self.compared(report, &trace.outcome(), |_| true)
    }

    /// Sets `seen` beside the nearest allowed outcome that passes `filter`.
    pub(super) fn compared(
        &self,
        report: Report,
        seen: &Outcome,
        filter: impl Fn(&Outcome) -> bool,
    ) -> Report {
        let in_words = outcome(self.scenario(), seen);
        let allowed = self.allowed.into_iter().flatten();
        let nearest = nearest(self.scenario(), (seen, &in_words), allowed, filter, &self.limits);
        report.with_outcome(in_words, nearest)
    }

    fn witnessed(&self, report: Report, outcome: &Outcome) -> Report {
        self.witnessed_marking(report, outcome, |_| None)
    }

    /// Adds one way to reach an outcome, in which `culprit` finds the index of the event to mark.
    pub(super) fn witnessed_marking(
        &self,
        report: Report,
        outcome: &Outcome,
        culprit: impl FnOnce(&[Event]) -> Option<usize>,
    ) -> Report {
        let Some(Execution { events, waits, .. }) = self.spec.witness(outcome, &self.limits) else {
            return report.with_note(NO_INTERLEAVING);
        };
        let report = self.with_steps(report, &events, culprit(&events));
        if outcome.end() != End::Hang {
            return report;
        }
        hang::deadlocked(report, hang::stated_waits(self.scenario(), self.path, &waits))
    }

    /// Adds an execution of a model that is not the spec.
    fn observed(
        &self,
        report: Report,
        end: End,
        events: &[Event],
        culprit: Option<usize>,
    ) -> Report {
        let report = self.with_steps(report, events, culprit);
        if end != End::Hang {
            return report;
        }
        hang::deadlocked(report, hang::inferred_waits(self.scenario(), self.path, events))
    }

    fn guessed(&self, events: &[Event]) -> Option<Interleaving> {
        let steps = timeline::steps(self.scenario(), events, None, &self.limits).ok()?;
        (!steps.is_empty()).then(|| Interleaving::inferred(steps))
    }

    fn up_to(&self, refusal: &Refusal, events: &[Event]) -> Option<Interleaving> {
        // No step need come before a first line.
        let of_first_line = || (refusal.index == 0).then(Interleaving::default);
        let mut steps = self.guessed(events).or_else(of_first_line)?.steps;
        steps.push(timeline::refused_step(self.scenario(), steps.last(), refusal.item));
        Some(Interleaving::inferred(steps))
    }

    fn with_steps(&self, report: Report, events: &[Event], culprit: Option<usize>) -> Report {
        match timeline::steps(self.scenario(), events, culprit, &self.limits) {
            Ok(steps) => report.with_interleaving(Interleaving::new(steps)),
            Err(_) => report.with_note(NO_INTERLEAVING),
        }
    }

    pub(super) fn source(&self, underline: Option<(Span, &str)>) -> Source {
        let source = Source::new(self.path, self.scenario().source());
        match underline {
            Some((span, label)) => source.underline(span, label),
            None => source,
        }
    }

    fn place_of_item(&self, item: Item) -> Option<Span> {
        let Item::Line(line) = item else { return None };
        hang::place(self.scenario(), line.actor, line.step)
    }

    fn place_of(&self, what: What) -> Option<Span> {
        match what {
            What::Effect(line) | What::Wrote(line) => {
                hang::place(self.scenario(), line.actor, line.step)
            }
            What::Called(actor, step) => hang::place(self.scenario(), actor, step),
            What::Started(thread, _) => Some(self.scenario().thread(thread).span.clone()),
            What::Entered(actor) => Some(self.scenario().block(actor).span.clone()),
            _ => None,
        }
    }
}

/// Leaves out the operations after the last line, of which a trace says nothing.
fn evident(Execution { mut events, .. }: Execution) -> Vec<Event> {
    let printed = events.iter().rposition(|event| matches!(event.what, What::Wrote(_)));
    let start = printed.map_or(0, |index| index + 1);
    let is_unseen =
        |event: &Event| matches!(event.what, What::Effect(_) | What::Started(_, Starter::Hand));
    events
        .truncate(events[start..].iter().position(is_unseen).map_or(events.len(), |at| start + at));
    events
}

/// The index of the event that printed the refused line, or that ended the process.
fn printer(events: &[Event], refusal: &Refusal) -> Option<usize> {
    let printing = |&index: &usize| matches!(events[index].what, What::Wrote(_));
    let ending = || events.iter().position(|event| matches!(event.what, What::Ended(..)));
    (0..events.len()).filter(printing).nth(refusal.index).or_else(ending)
}
