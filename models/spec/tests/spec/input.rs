//! The readers: round trips, faults with their places, and the limits.

use curfew_spec::generate::{Settings, Size};
use curfew_spec::limits::{
    MAX_BYTES, MAX_NAME_BYTES, MAX_NAMES, MAX_NESTING, MAX_OPS, MAX_THREADS,
};
use curfew_spec::{Dialect, Op, Scenario, Spec, Trace};
use proptest::prelude::*;

/// A condition over the lines of the scenario in `expectations_round_trip`, fully bracketed.
fn condition() -> impl Strategy<Value = String> {
    let lines = ["main 1 true", "main 2 ok", "r@main 1 ok", "left f", "end exit 1", "end hang"];
    proptest::sample::select(lines.map(String::from).to_vec()).prop_recursive(4, 16, 2, |inner| {
        prop_oneof![
            inner.clone().prop_map(|a| format!("not ({a})")),
            (inner.clone(), inner.clone()).prop_map(|(a, b)| format!("({a}) and ({b})")),
            (inner.clone(), inner).prop_map(|(a, b)| format!("({a}) or ({b})")),
        ]
    })
}

proptest! {
    #![proptest_config(crate::config())]

    #[test]
    fn traces_round_trip_however_they_are_saved(seed: u64) {
        let scenario = Settings::new(Dialect::Curfew, Size::Large).scenario(seed);
        let (_, trace) = Spec::new(&scenario, Dialect::Curfew).unwrap().walk(seed).unwrap();
        let text = scenario.show(&trace);
        let saved = text.replace(" ok", " OK").replace("end ", "End ").replace(' ', " \t").replace('\n', "\r\n\r\n");
        for text in [text, format!("\u{feff}{saved}")] {
            let again = Trace::parse(&scenario, &text).unwrap();
            prop_assert_eq!(again.items(&scenario), trace.items(&scenario));
        }
    }

    #[test]
    fn expectations_round_trip(condition in condition()) {
        let program = "thread main\nexists f\nhandler main r\nthrow\nroutine r\nmark";
        let scenario = Scenario::parse(&format!("{program}\nnever {condition} in jdk8 curfew")).unwrap();
        let again = Scenario::parse(&scenario.to_string()).unwrap();
        let [first, second] = [&scenario, &again].map(|scenario| &scenario.expectations()[0]);
        prop_assert_eq!((&first.condition, &first.dialects), (&second.condition, &second.dialects));
    }
}

#[test]
fn a_faulty_scenario_gets_its_place_and_a_suggestion() {
    let rows = [
        ("thread main; strat t; thread t", 2, "strat", "did you mean `start`?"),
        ("thread main; add hok; thread hook", 2, "hok", "did you mean `hook`?"),
        ("thread Main", 1, "thread Main", "case-sensitive"),
        ("mark; thread main", 1, "mark", "put it under"),
        ("thread main; exit 333", 2, "333", "77"),
        ("thread main; exit 2147483648", 2, "2147483648", "whole number"),
        ("thread main; lock a; lock b; unlock a", 4, "unlock a", "unlock `b` first"),
        ("thread main; spawn t; join t; thread t", 3, "join t", "use `start`"),
        ("thread main; delete-on-exit ../x", 2, "../x", "no folder"),
        ("thread main; mark; always (main 1 ok", 3, "(", "add a `)`"),
        ("thread main; mark; never main 2 ok", 3, "2", "from 1 to 1"),
        ("rules slot-ordre; thread main", 1, "slot-ordre", "`slot-order`"),
        ("dialects jdk21..jdk11; thread main", 1, "jdk21..jdk11", "older version first"),
        ("dialects jdk11..jdk71; thread main", 1, "jdk71", "did you mean"),
        ("dialects curfew..jdk17; thread main", 1, "curfew", "beside the range"),
        ("dialects jdk8..jdk17; thread main", 1, "jdk8", "name the update"),
        ("dialects jdk11 .. jdk21; thread main", 1, "..", "without spaces"),
        ("dialects jdk11.. jdk21; thread main", 1, "jdk11.. jdk21", "without spaces"),
        ("thread main; never end hang in jdk11 ..jdk21", 2, "jdk11 ..jdk21", "without spaces"),
        ("thread main; join main 5", 2, "5", "`join THREAD timed`"),
        ("thread main; stop-if ok", 2, "stop-if", "put it after"),
        ("thread main; await f; stop-if timeout", 3, "timeout", "with `timed`"),
        ("thread main; get f; stop-if true; stop-if ok", 4, "ok", "`true` or `false`"),
        ("thread main; get f; stop-if treu", 3, "treu", "did you mean `true`?"),
        ("thread main; lock a timed; unlock b", 3, "unlock b", "lock it earlier"),
        ("thread main; create a/b", 2, "a/b", "no folder"),
        ("thread main; limit-stage 10", 2, "10", "from 0 to 9"),
        ("group g; thread main; thread v in g virtual", 3, "g", "remove `in` or `virtual`"),
        ("thread main; spawn v; thread v virtual", 3, "thread v virtual", "use `start`"),
        ("thread main; join main; option kept-main", 2, "join main", "remove `option kept-main`"),
        ("option hook-failure-status; thread main", 1, "hook-failure-status", "status N`"),
        ("option kept-main; option Kept-Main; thread main", 2, "Kept-Main", "remove one"),
        ("thread main; \u{1b}[32mmark", 2, "\u{1b}[32mmark", "without colour"),
        ("format 2; thread main", 1, "2", "upgrade"),
    ];
    for (text, line, underlined, suggestion) in rows {
        let text = text.replace("; ", "\r\n");
        let error = Scenario::parse(&text).unwrap_err();
        assert_eq!((error.line(&text), &text[error.span.clone()]), (line, underlined));
        assert!(error.suggestion.contains(suggestion), "{error}");
    }
}

#[test]
fn the_keywords_that_came_after_the_first_release_are_still_names() {
    let text = "group virtual; thread main; join timed; await timed; lock timed; start stop-if
        exists create; thread timed in virtual; thread stop-if daemon; start timeout
        thread timeout; get kept-main; never timeout 1 true";
    let spec = crate::spec(text, Dialect::Jdk8u112);
    let scenario = spec.scenario();
    let names: Vec<_> = scenario.ops().map(Op::name).collect();
    assert_eq!(names, ["join", "await", "lock", "start", "exists", "start", "get"]);
    assert!(scenario.threads().all(|id| !scenario.thread(id).is_virtual));

    let text = "thread main; join virtual TIMED; await timed timed; thread virtual Virtual daemon";
    let scenario = crate::spec(text, Dialect::Jdk21).scenario().normalised();
    let normal = "thread main\njoin virtual timed\nawait timed timed\nthread virtual virtual\n";
    assert_eq!(scenario.source(), normal);
    assert_eq!(scenario.dialects(), [Dialect::Curfew, Dialect::Jdk21, Dialect::Jdk25]);
}

#[test]
fn a_range_of_versions_is_the_list_of_its_dialects() {
    use Dialect::*;
    let from_21 =
        Vec::from_iter(Dialect::ALL.iter().copied().filter(|d| d.is_jdk() && *d >= Jdk21));
    assert!(from_21.starts_with(&[Jdk21, Jdk25]));
    let rows: [(&str, &[Dialect]); 6] = [
        ("jdk11..jdk21", &[Jdk11, Jdk17, Jdk21]),
        ("JDK17..Jdk17", &[Jdk17]),
        ("jdk21..", &from_21),
        ("curfew ..jdk8u472 android", &[Curfew, Jdk8u112, Jdk8u192, Jdk11, Android]),
        ("..jdk8u112 jdk17..jdk21", &[Jdk8u112, Jdk17, Jdk21]),
        ("jdk11..jdk17 jdk17..jdk21", &[Jdk11, Jdk17, Jdk21]),
    ];
    for (list, dialects) in rows {
        let text = format!("dialects {list}\nthread main\nnever (end hang) in {list}");
        let scenario = Scenario::parse(&text).unwrap();
        for scenario in [Scenario::parse(&scenario.to_string()).unwrap(), scenario] {
            assert_eq!(scenario.dialects(), dialects, "{list}");
            assert_eq!(scenario.expectations()[0].dialects, dialects, "{list}");
            // This copy is all that the adapters and Lean read.
            assert_eq!(scenario.normalised().source(), "thread main\n");
        }
    }
}

#[test]
fn a_parenthesis_in_a_name_is_told_from_one_that_groups() {
    let names = ["f(x)", "f(x)y", "f(", "g)", "f"];
    let blocks: String = names.iter().map(|name| format!("thread {name}\nmark\n")).collect();
    for name in names {
        let text =
            format!("thread main\nexists {name}\n{blocks}never (({name} 1 ok)) and (left {name})");
        let scenario = Scenario::parse(&text).unwrap();
        let shown = scenario.show(&scenario.expectations()[0]);
        assert_eq!(shown, format!("never {name} 1 ok and left {name}"));
    }
}

#[test]
fn a_faulty_trace_gets_its_place_and_a_suggestion() {
    let scenario = Scenario::parse("thread main\nexists f").unwrap();
    let rows = [
        ("mian 1 true; end exit 0", "mian", "did you mean `main`?"),
        ("main 1 treu; end exit 0", "treu", "did you mean `true`?"),
        ("main 1 true", "main 1 true", "append `end"),
        ("end exit 256", "256", "from 0 to 255"),
        ("end hang; main 1 true", "main 1 true", "one trace"),
        ("left f; left f; end hang", "left f", "remove one"),
        ("!oops; end hang", "!oops", "fix the adapter"),
    ];
    for (text, underlined, suggestion) in rows {
        let text = text.replace("; ", "\n");
        let error = Trace::parse(&scenario, &text).unwrap_err();
        assert_eq!(&text[error.span.clone()], underlined);
        assert!(error.suggestion.contains(suggestion), "{error}");
    }
}

#[test]
fn input_at_a_limit_is_read_and_input_past_it_is_refused() {
    let lines = |form: &'static str| {
        move |count| (0..count).map(|n| form.replace('N', &format!("{n}")) + "\n").collect()
    };
    let rows: [(usize, &dyn Fn(usize) -> String); 10] = [
        (MAX_THREADS, &|count| lines("thread tN")(count - 1)),
        (MAX_NAMES, &lines("routine rN")),
        (MAX_NAMES, &lines("group gN")),
        (MAX_NAMES, &lines("set fN")),
        (MAX_NAMES, &lines("lock mN")),
        (MAX_NAMES, &lines("delete-on-exit fN")),
        (MAX_OPS, &lines("mark")),
        (MAX_NAME_BYTES, &|count| format!("set {}", "f".repeat(count))),
        (MAX_NESTING, &|count| format!("always {}end hang", "not ".repeat(count))),
        (MAX_BYTES, &|count| "#".repeat(count - "thread main\n".len())),
    ];
    for (limit, text) in rows {
        let parse = |count| Scenario::parse(&format!("thread main\n{}", text(count)));
        let spec = Spec::new(&parse(limit).unwrap(), Dialect::Curfew).unwrap();
        assert_eq!(spec.outcomes(&Default::default()).set.len(), 1);
        let error = parse(limit + 1).unwrap_err().to_string();
        assert!(error.contains("limit") && error.contains(&limit.to_string()), "{error}");
    }
}

#[test]
fn the_scenarios_in_the_format_reference_are_read() {
    let page = include_str!("../../../../docs/format.md");
    let examples = page.split("```litmus\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let scenarios: Vec<_> = examples.map(|text| Scenario::parse(text).unwrap()).collect();
    assert!(!scenarios.is_empty());
    for scenario in scenarios {
        let outcomes = Spec::new(&scenario, Dialect::Curfew).unwrap().outcomes(&Default::default());
        for expectation in scenario.expectations().iter().filter(|e| e.applies_to(Dialect::Curfew))
        {
            assert_eq!(expectation.evaluate(&outcomes.set, true), curfew_spec::Finding::Holds);
        }
    }
}
