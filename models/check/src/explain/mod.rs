//! Turns what the spec and the engines find into [`Report`]s.
//!
//! The caller knows how it searched and how to search again, so it adds the strength and the
//! replay command.

mod expectation;
mod hang;
mod standstill;
mod timeline;

use std::collections::BTreeSet;
use std::time::Duration;

use curfew_report::{self as report, Hang, Interleaving, Report, Source, Unexplained};
use curfew_spec::{
    Actor, Breach, Breached, End, Event, Execution, Invariants, Item, Limits, Outcome, Refusal,
    Rule, Scenario, Span, Spec, Starter, Trace, Verdict, What,
};

pub use timeline::timeline;

/// An outcome, in words.
pub fn outcome(scenario: &Scenario, outcome: &Outcome) -> report::Outcome {
    report::Outcome::new(outcome.text_lines(scenario), outcome.end().to_string())
}

/// A rule, in words.
pub fn rule(rule: Rule) -> report::Rule {
    report::Rule::new(rule.id(), rule.authority().to_string(), rule.text())
}

/// Writes the reports about one scenario in one dialect.
#[derive(Clone, Copy)]
pub struct Explainer<'a> {
    spec: &'a Spec,
    limits: Limits,
    path: &'a str,
    allowed: Option<&'a BTreeSet<Outcome>>,
}

impl<'a> Explainer<'a> {
    /// `limits` bound the searches for interleavings. A report lacks what they cut short.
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

    /// One way in which the spec reaches an outcome.
    pub fn witness(&self, outcome: &Outcome) -> Option<Interleaving> {
        self.witnessed(Report::default(), outcome).interleaving
    }

    /// One way in which the spec prints a trace, or as much of it as it can.
    pub fn inferred(&self, trace: &Trace) -> Option<Interleaving> {
        self.guessed(&self.spec.explain(trace, &self.limits)?.events)
    }

    /// A black-box trace that the spec refuses.
    pub fn refusal(&self, trace: &Trace, refusal: &Refusal) -> Report {
        self.timed_out(trace, refusal, Duration::ZERO)
    }

    /// As [`refusal`](Self::refusal), where `end hang` means that `limit` had passed.
    pub fn timed_out(&self, trace: &Trace, refusal: &Refusal, limit: Duration) -> Report {
        let mut report = self.refused(trace, refusal);
        let events = self.spec.explain(trace, &self.limits).map_or(Vec::new(), evident);
        report.interleaving = self.guessed(&events);
        if let Some(interleaving) = &mut report.interleaving {
            interleaving.steps.extend(timeline::refused(self.scenario(), &events, refusal));
        }
        // After any other refusal, the events stop short of where the threads stood.
        let waits = if refusal.item == Item::End(End::Hang) {
            self.inferred_waits(&events)
        } else {
            vec![]
        };
        report.hang = (trace.end == End::Hang).then(|| Hang::timeout(limit, waits));
        report
    }

    /// An execution of a model whose trace or outcome the spec does not allow.
    pub fn forbidden(&self, trace: &Trace, events: &[Event]) -> Report {
        let (report, culprit) = match self.spec.judge(trace, &self.limits) {
            Verdict::Refused(refusal) => (self.refused(trace, &refusal), printer(events, &refusal)),
            _ => {
                let verdict = format!("the {} dialect lacks this outcome", self.spec.dialect());
                let report = Report::new(verdict).with_source(self.source(None));
                (self.compared(report, &trace.outcome(), |_| true), None)
            }
        };
        self.observed(report, trace.end, events, culprit)
    }

    /// An execution of a model with nothing wrong in it.
    pub fn execution(&self, verdict: String, trace: &Trace, events: &[Event]) -> Report {
        let report = Report::new(verdict).with_source(self.source(None));
        let report = report.with_outcome(outcome(self.scenario(), &trace.outcome()), None);
        self.observed(report, trace.end, events, None)
    }

    /// An execution that breaks an invariant.
    pub fn breach(&self, breach: &Breach, events: &[Event]) -> Report {
        let scenario = self.scenario();
        let mut invariants = Invariants::new(scenario);
        let culprit = events.iter().position(|&event| {
            invariants.observe(scenario, event).is_err_and(|found| found.rule == breach.rule)
        });
        let span = culprit.and_then(|index| self.place_of(events[index].what));
        Report::new(&breach.reason)
            .with_rule(rule(breach.rule))
            .with_source(self.source(span.map(|span| (span, "the rule is broken here"))))
            .with_interleaving(self.marked(events, culprit))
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
        self.witnessed(report.with_source(self.source(None)), outcome)
            .with_outcome(self::outcome(self.scenario(), outcome), None)
            .with_note("the outcome and the interleaving are the spec's")
    }

    /// An outcome of the spec, with one way to reach it.
    pub fn allowed(&self, outcome: &Outcome) -> Report {
        let verdict = format!("the {} dialect allows this outcome", self.spec.dialect());
        self.witnessed(Report::new(verdict).with_source(self.source(None)), outcome)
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
    fn compared(
        &self,
        report: Report,
        seen: &Outcome,
        filter: impl Fn(&Outcome) -> bool,
    ) -> Report {
        // There may be millions, so only the likeliest are put into words and aligned.
        const SHORTLIST: usize = 200;
        let distance = |other: &&Outcome| {
            let shared = seen.lines().iter().filter(|&&line| other.has(Item::Line(line))).count();
            let lines =
                seen.lines().len().max(other.lines().len()) - shared.min(other.lines().len());
            lines
                + usize::from(seen.end() != other.end())
                + usize::from(seen.left() != other.left())
        };
        let mut allowed: Vec<_> =
            self.allowed.into_iter().flatten().filter(|o| filter(o)).collect();
        allowed.sort_by_cached_key(distance);
        let allowed = allowed.into_iter().take(SHORTLIST);
        let allowed: Vec<_> = allowed.map(|other| outcome(self.scenario(), other)).collect();
        let seen = outcome(self.scenario(), seen);
        let nearest = seen.nearest(&allowed).cloned();
        report.with_outcome(seen, nearest)
    }

    fn witnessed(&self, report: Report, outcome: &Outcome) -> Report {
        let Some(Execution { events, waits, .. }) = self.spec.witness(outcome, &self.limits) else {
            return report.with_note("a limit cut short the search for an interleaving");
        };
        let report = report.with_interleaving(timeline(self.scenario(), &events));
        match outcome.end() {
            End::Hang => hang::deadlocked(report, self.stated_waits(&waits)),
            _ => report,
        }
    }

    /// Adds an execution of a model that is not the spec.
    fn observed(
        &self,
        report: Report,
        end: End,
        events: &[Event],
        culprit: Option<usize>,
    ) -> Report {
        let report = report.with_interleaving(self.marked(events, culprit));
        match end {
            End::Hang => hang::deadlocked(report, self.inferred_waits(events)),
            _ => report,
        }
    }

    fn guessed(&self, events: &[Event]) -> Option<Interleaving> {
        let steps = timeline::steps(self.scenario(), events, None);
        (!steps.is_empty()).then(|| Interleaving::inferred(steps))
    }

    fn marked(&self, events: &[Event], culprit: Option<usize>) -> Interleaving {
        Interleaving::new(timeline::steps(self.scenario(), events, culprit))
    }

    fn source(&self, underline: Option<(Span, &str)>) -> Source {
        let source = Source::new(self.path, self.scenario().source());
        underline.into_iter().fold(source, |source, (span, label)| source.underline(span, label))
    }

    fn place(&self, actor: Actor, step: u16) -> Option<Span> {
        self.scenario().block(actor).op_spans.get(usize::from(step).checked_sub(1)?).cloned()
    }

    fn place_of_item(&self, item: Item) -> Option<Span> {
        let Item::Line(line) = item else { return None };
        self.place(line.actor, line.step)
    }

    fn place_of(&self, what: What) -> Option<Span> {
        match what {
            What::Effect(line) | What::Wrote(line) => self.place(line.actor, line.step),
            What::Called(actor, step) => self.place(actor, step),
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
