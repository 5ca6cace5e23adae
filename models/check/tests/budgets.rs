//! Explanations keep to their limits, as counted by the allocator.

use curfew_check::explain::Explainer;
use curfew_spec::{CutShort, Dialect, Judgement, Limits, Scenario, Spec, Trace};

const MIB: usize = 1 << 20;

fn spec(text: &str) -> Spec {
    Spec::new(&Scenario::parse(text).unwrap(), Dialect::Curfew).unwrap()
}

fn each(count: usize, text: &str) -> String {
    (0..count).map(|n| text.replace('N', &n.to_string())).collect()
}

fn cancelled() -> Limits {
    Limits::default().with_cancel(|| true)
}

#[test]
fn fifty_thousand_false_expectations_are_all_counted_and_few_are_reported() {
    let spec = spec(&format!(
        "thread main\nmark\nalways end exit 0\n{}",
        "never main 1 ok\n".repeat(50_000)
    ));
    let outcomes = spec.outcomes(&Limits::default());
    for (memory, reports) in [(16 * MIB, 2..=4), (1024 * MIB, 100..=100)] {
        let explainer = Explainer::new(&spec, Limits::default().with_memory(memory));
        let counted = allocation_counter::measure(|| {
            let found = explainer.allowing(&outcomes.set).expectations(&outcomes);
            assert_eq!((found.held, found.unmet.len() + found.unreported), (1, 50_000));
            assert!(reports.contains(&found.unmet.len()), "{}", found.unmet.len());
        });
        assert!(counted.bytes_max as usize <= memory / 2, "{counted:?}");
    }
}

#[test]
fn expectations_that_there_is_no_time_for_are_not_said_to_hold() {
    let program =
        format!("thread main\n{}{}", each(9, "start dN\n"), each(9, "thread dN daemon\nmark\n"));
    let spec = spec(&format!("{program}always end exit 0\nnever main 1 ok\nnever main 2 ok"));
    let outcomes = spec.outcomes(&Limits::default());
    let found = Explainer::new(&spec, cancelled()).expectations(&outcomes);
    assert_eq!((found.held, found.cut_short), (0, Some(CutShort::Cancelled)));
    assert_eq!((found.unmet.len(), found.unreported), (1, 1));
}

#[test]
fn a_long_trace_is_put_into_words_once_however_many_outcomes_there_are() {
    let spec = spec(&format!("thread main\nstart d\nthread d daemon\n{}", "mark\n".repeat(200)));
    let outcomes = spec.outcomes(&Limits::default());
    let allocations = |lines: usize, limits| {
        let text = "main 1 ok\n".repeat(lines) + "end exit 0";
        let trace = Trace::parse(spec.scenario(), &text).unwrap();
        let Judgement::Refused(refusal) = spec.judge(&trace, &Limits::default()) else { panic!() };
        let explainer = Explainer::new(&spec, limits).allowing(&outcomes.set);
        let counted = allocation_counter::measure(|| {
            let report = explainer.refusal(&trace, &refusal);
            assert!(report.comparison.unwrap().nearest.is_some());
        });
        counted.count_total
    };
    let [short, long] = [2, 20_002].map(|lines| allocations(lines, Limits::default()));
    assert!(long - short <= 10 * 20_000, "{short} allocations, then {long}");
    assert!(
        allocations(2, cancelled()) < short * 2 / 3,
        "the search for the nearest ignores the limits"
    );
}

#[test]
fn an_interleaving_that_does_not_fit_is_left_out_and_the_report_says_so() {
    let hooks =
        format!("{}{}{}", each(127, "add hN\n"), "mark\n".repeat(1000), each(127, "thread hN\n"));
    let spec = spec(&format!("thread main\n{hooks}"));
    let outcome = spec.outcomes(&Limits::default()).set.pop_first().unwrap();
    let limits = Limits::default().with_states(2_000);
    let explainer = |memory| Explainer::new(&spec, limits.with_memory(memory));
    assert!(explainer(16 * MIB).allowed(&outcome).interleaving.is_some());
    let counted = allocation_counter::measure(|| {
        let report = explainer(4 * MIB).allowed(&outcome);
        assert_eq!(report.interleaving, None);
        assert_eq!(report.notes, ["a limit cut short the search for an interleaving"]);
    });
    assert!(counted.bytes_max as usize <= 5 * MIB, "{counted:?}");
}
