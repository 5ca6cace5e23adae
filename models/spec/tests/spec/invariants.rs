//! Each invariant can fail: a lawful execution is edited, and breaks just the rule expected.

use std::collections::BTreeSet;

use curfew_spec::{
    Cause, Dialect, Event, Invariants, Limits, Phase, Rule, Scenario, Starter, What, Who,
};

const SCENARIO: &str = "thread main; start w; add a; add gone; remove gone; add b stage 1
    delete-on-exit f; finalizers-on-exit on; thread w; thread a; thread b; thread gone";
const TRACE: &str =
    "main 1 ok; main 2 ok; main 3 ok; main 4 true; main 5 ok; main 6 ok; main 7 ok; end exit 0";

#[derive(Clone)]
struct Execution {
    scenario: Scenario,
    events: Vec<Event>,
}

impl Execution {
    fn of(scenario: &str, trace: &str) -> Execution {
        let spec = crate::spec(scenario, Dialect::Curfew);
        let events = spec.explain(&crate::trace(&spec, trace), &Limits::default()).unwrap().events;
        Execution { scenario: spec.scenario().clone(), events }
    }

    fn find(&self, words: &str) -> usize {
        let shown = |event: &Event| {
            format!("{} {}", self.scenario.show(&event.who), self.scenario.show(&event.what))
        };
        self.events.iter().position(|event| shown(event).contains(words)).expect(words)
    }

    fn without(mut self, words: &str) -> Execution {
        self.events.remove(self.find(words));
        self
    }

    fn with(mut self, event: Event, after: &str) -> Execution {
        self.events.insert(self.find(after) + 1, event);
        self
    }

    fn event(&self, words: &str) -> Event {
        self.events[self.find(words)]
    }

    fn moving(&self, words: &str, after: &str) -> Execution {
        self.clone().without(words).with(self.event(words), after)
    }

    fn first_broken(&self) -> Option<Rule> {
        let mut invariants = Invariants::new(&self.scenario);
        let mut checked =
            self.events.iter().map(|&event| invariants.observe(&self.scenario, event));
        checked.find_map(Result::err).map(|breach| breach.rule)
    }
}

#[test]
fn each_invariant_is_broken_by_its_own_fault() {
    let lawful = Execution::of(SCENARIO, TRACE);
    let interrupted = Execution::of(
        "thread main; add a; interrupt main; exit 0; thread a",
        "main 1 ok; main 2 ok; end exit 0",
    );
    assert_eq!((lawful.first_broken(), interrupted.first_broken()), (None, None));
    let limited = Execution::of(
        "thread main; limit-stage 0; add a; thread a; await never",
        "main 1 ok; main 2 ok; end exit 1",
    );
    assert_eq!(limited.first_broken(), None);
    let run = || lawful.clone();
    let by = |who, what| Event { who, what };
    let [main, w, .., gone] = lawful.scenario.threads().collect::<Vec<_>>()[..] else {
        unreachable!()
    };
    let (runner, main) = (Who::NaturalEnd, Who::Thread(main));
    let faults = [
        (Rule::ClosedRegistry, lawful.moving("add a ->", "begins shutdown")),
        (Rule::ClosedRegistry, lawful.moving("remove gone ->", "begins shutdown")),
        (Rule::AcceptedHookRuns, run().without("starts hook b")),
        (Rule::AcceptedHookRuns, interrupted.clone().without("starts hook a")),
        (
            Rule::RemovedHookNeverRuns,
            run().with(by(runner, What::Started(gone, Starter::Shutdown)), "slot 1"),
        ),
        (Rule::SequenceRunsOnce, run().with(lawful.event("starts hook a"), "a dies")),
        (Rule::SequenceRunsOnce, run().with(by(main, What::Slot(3)), "slot 2")),
        (Rule::HooksJoined, lawful.moving("b dies", "slot 2")),
        (Rule::JoinSurvivesInterrupt, interrupted.clone().without("a dies")),
        (Rule::SlotOrder, run().with(by(runner, What::Slot(0)), "slot 2")),
        (Rule::SlotOrder, lawful.moving("starts hook a", "begins shutdown")),
        (Rule::SlotOrder, lawful.moving("deletes", "slot 1")),
        (Rule::SlotOrder, lawful.moving("slot 1", "sees no")),
        (Rule::NaturalEnd, lawful.moving("w dies", "sees no")),
        (Rule::NaturalEnd, run().without("sees no")),
        (Rule::StartOnce, run().with(by(main, What::Started(w, Starter::Hand)), "starts w")),
        (Rule::PhasesForward, run().with(by(main, What::Began(Cause::Exit(1))), "slot 1")),
        (Rule::PhasesForward, run().with(by(runner, What::Phase(Phase::Hooks)), "enters phase")),
        (Rule::PhasesForward, lawful.moving("enters phase", "sees no")),
        (Rule::StageLimit, limited.clone().without("limit-stage 0 ->")),
        (Rule::HooksJoined, limited.without("gives up on hook a")),
        (Rule::HookStages, lawful.moving("a dies", "starts hook b")),
    ];
    for (row, (rule, execution)) in faults.iter().enumerate() {
        assert_eq!(execution.first_broken(), Some(*rule), "row {row}");
    }
    let covered: BTreeSet<_> = faults.iter().map(|(rule, _)| rule).collect();
    assert_eq!(covered, Invariants::RULES.iter().collect());
}

#[test]
fn hotspots_window_in_the_closed_registry_is_a_stated_deviation() {
    let scenario = &crate::litmus()["add-from-slot0-warm"];
    let breaches =
        |dialect| curfew_spec::Spec::new(scenario, dialect).unwrap().breaches(&Limits::default());
    assert!(breaches(Dialect::Curfew).found.is_empty());
    let [found] = &breaches(Dialect::Jdk17).found[..] else { panic!("one rule is broken") };
    assert_eq!(found.deviation.map(|stated| stated.rule), Some(Rule::ClosedRegistry));
    let execution =
        Execution { scenario: scenario.clone(), events: found.execution.events.clone() };
    assert_eq!(execution.first_broken(), Some(Rule::ClosedRegistry));
    assert!(matches!(execution.events.last().unwrap().what, What::Ended(..)));
}

#[test]
fn every_stated_deviation_occurs() {
    let scenarios = [
        "thread main; start t; add h; exit 0; thread t; remove h; thread h",
        "thread main; add a; add b; add c; start b; thread a; thread b daemon; thread c",
        "thread main; add h; interrupt main; exit 0; thread h",
        "thread main; slot 0 r; exit 0; routine r; join t; start t; exit 1; thread t daemon; await never",
    ];
    let scenarios = scenarios.map(|text| crate::spec(text, Dialect::Curfew).scenario().clone());
    for &dialect in Dialect::ALL {
        let specs = scenarios.iter().filter_map(|s| curfew_spec::Spec::new(s, dialect).ok());
        let found = specs.flat_map(|spec| spec.breaches(&Limits::default()).found);
        let stated: BTreeSet<_> = dialect.deviations().iter().map(|stated| stated.rule).collect();
        assert_eq!(
            found.map(|found| found.breach.rule).collect::<BTreeSet<_>>(),
            stated,
            "{dialect}"
        );
    }
}
