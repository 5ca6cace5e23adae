//! A refusal names the first wrong line, what was allowed there, and the rule.

use curfew_spec::{Authority, Dialect, Judgement, Limits, Refusal, Rule, Spec};

fn refusal(spec: &Spec, trace: &str) -> Refusal {
    match spec.judge(&crate::trace(spec, trace), &Limits::default()) {
        Judgement::Refused(refusal) => refusal,
        verdict => panic!("{trace}: {verdict:?}"),
    }
}

#[test]
fn the_first_wrong_line_is_named_with_all_that_could_stand_there() {
    let text =
        "thread main; delete-on-exit a; exists b; start t; exit 3; thread t; add h; thread h; mark";
    let spec = crate::spec(text, Dialect::Curfew);
    let place = |rest: &str| {
        let at = refusal(&spec, &format!("main 1 ok; main 2 true; main 3 ok; {rest}"));
        let allowed: Vec<_> = at.allowed.iter().map(|item| spec.scenario().show(item)).collect();
        format!("{} {}: {}", at.index, spec.scenario().show(&at.item), allowed.join(", "))
    };
    assert_eq!(
        place("t 1 duplicate; end exit 3"),
        "3 t 1 duplicate: t 1 ok, t 1 in-progress, h 1 ok, left b"
    );
    assert_eq!(place("t 1 ok; left b; end exit 3"), "4 left b: h 1 ok");
    assert_eq!(
        place("left a; left b; end exit 3"),
        "3 left a: t 1 ok, t 1 in-progress, h 1 ok, left b"
    );
    assert_eq!(place("left b; end exit 4"), "4 end exit 4: end exit 3");
}

#[test]
fn each_fault_is_put_down_to_its_rule() {
    use Authority::{Curfew, HotSpot, JavaSe};
    use Rule::*;
    let race = "thread main; start t; exit 3; thread t; add h; thread h; mark; mark";
    let term = "thread main; add h; signal TERM; await never; thread h; mark";
    let pair = "thread main; add a; add b; thread a; set x; await y; thread b; set y; await x";
    let worker = "thread main; add h; start w; thread w; mark; thread h; mark";
    let limited = "thread main; limit-stage 0; add h; thread h; await never";
    let failing = "option hook-failure-status 5; thread main; add h; thread h; throw";
    let kept = "option kept-main; thread main; start t; thread t; await never";
    let rows = [
        (race, "main 1 ok; t 1 ok; end exit 3", AcceptedHookRuns, JavaSe),
        (race, "main 1 ok; t 1 in-progress; h 1 ok; end exit 3", RemovedHookNeverRuns, JavaSe),
        (race, "main 1 ok; h 1 ok; end exit 3", HooksJoined, JavaSe),
        (race, "main 1 ok; h 1 ok; h 1 ok; end exit 3", SequenceRunsOnce, JavaSe),
        (race, "main 1 ok; t 1 duplicate; end exit 3", AddChecks, JavaSe),
        (race, "main 1 ok; end exit 0", ExitStatus, HotSpot),
        (term, "main 1 ok; main 2 ok; end killed SIGTERM", SignalExits, JavaSe),
        (term, "main 1 ok; main 2 ok; h 1 ok; end killed SIGTERM", SignalExits, HotSpot),
        (term, "main 1 ok; main 2 ok; h 1 ok; end exit 0", SignalExits, HotSpot),
        (term, "main 1 ok; main 2 ok; end hang", SignalExits, JavaSe),
        (
            "thread main; add h; signal HUP; await never; thread h; mark",
            "main 1 ok; main 2 ok; end hang",
            SignalExits,
            HotSpot,
        ),
        (
            "thread main; add h; thread h; alive main",
            "main 1 ok; h 1 true; end exit 0",
            ThreadEnds,
            JavaSe,
        ),
        ("thread main; alive t; thread t", "main 1 true; end exit 0", StartOnce, JavaSe),
        (
            "thread main; add h; thread h; signal KILL",
            "main 1 ok; end exit 0",
            AcceptedHookRuns,
            JavaSe,
        ),
        (
            "thread main; handler main r; throw; routine r; exit 9",
            "main 1 ok; end exit 1",
            HandlerOrder,
            JavaSe,
        ),
        (
            "thread main; start t; join t; add t; thread t",
            "main 1 ok; main 2 ok; main 3 running; end exit 0",
            AddChecks,
            HotSpot,
        ),
        (pair, "main 1 ok; main 2 ok; a 1 ok; end hang", HooksConcurrent, JavaSe),
        (worker, "main 1 ok; main 2 ok; h 1 ok; w 1 ok; end exit 0", NaturalEnd, JavaSe),
        (worker, "main 1 ok; main 2 ok; end exit 0", NaturalEnd, JavaSe),
        (
            "thread main; add h; thread h; add h",
            "main 1 ok; h 1 ok; end exit 0",
            ClosedRegistry,
            JavaSe,
        ),
        (
            "thread main; add h; thread h; add h",
            "main 1 ok; h 1 running; end exit 0",
            AddChecks,
            HotSpot,
        ),
        ("thread main; add h; thread h; add h", "main 1 ok; end hang", ClosedRegistry, JavaSe),
        (
            "thread main; add h; exit 3; thread h; exit 4",
            "main 1 ok; end exit 4",
            LaterExitStalls,
            JavaSe,
        ),
        (
            "thread main; add h; exit 3; thread h; join main",
            "main 1 ok; h 1 ok; end exit 3",
            ExitNeverReturns,
            JavaSe,
        ),
        (
            "thread main; add h; exit 3; thread h; halt 4",
            "main 1 ok; end exit 3",
            HaltIsImmediate,
            JavaSe,
        ),
        (
            "thread main; add h; exit 3; thread h; interrupt main; await never",
            "main 1 ok; h 1 ok; end exit 3",
            JoinSurvivesInterrupt,
            JavaSe,
        ),
        ("thread main; deny exit; exit 3", "main 1 ok; end exit 3", Policy, JavaSe),
        ("thread main; delete-on-exit f", "main 1 ok; left f; end exit 0", FilesDeleted, JavaSe),
        (
            "thread main; slot 3 a; slot 4 b; routine a; mark; routine b; mark",
            "main 1 ok; main 2 ok; b 1 ok; end exit 0",
            SlotOrder,
            HotSpot,
        ),
        (
            "thread main; handler main r; throw; routine r; mark",
            "main 1 ok; end exit 1",
            HandlerOrder,
            JavaSe,
        ),
        (
            "thread main; start t; start t; thread t",
            "main 1 ok; main 2 ok; end exit 0",
            StartOnce,
            JavaSe,
        ),
        (
            "thread main; add a; add b stage 1; thread a; mark; thread b; mark",
            "main 1 ok; main 2 ok; b 1 ok; end exit 0",
            HookStages,
            Curfew,
        ),
        ("thread main; await f timed", "end hang", TimedWait, JavaSe),
        ("thread main; await f timed", "main 1 ok; end exit 0", TimedWait, JavaSe),
        ("thread main; lock m timed", "main 1 timeout; end exit 0", TimedWait, JavaSe),
        ("thread main; create f", "main 1 ok; end exit 0", FilesDeleted, JavaSe),
        (limited, "main 1 ok; main 2 ok; end hang", StageLimit, Curfew),
        (limited, "main 1 ok; main 2 ok; end exit 0", FailedHookStatus, Curfew),
        (failing, "main 1 ok; end exit 0", FailedHookStatus, Curfew),
        (kept, "main 1 ok; end hang", ProcessExitRunsHooks, Curfew),
    ];
    let wrong = rows.iter().filter_map(|&(scenario, trace, rule, authority)| {
        let found = refusal(&crate::spec(scenario, Dialect::Curfew), trace);
        ((found.rule, found.authority) != (rule, authority)).then_some((trace, rule, found))
    });
    assert_eq!(Vec::from_iter(wrong), []);
}

#[test]
fn what_only_another_jdk_does_is_put_down_to_the_switch() {
    let text = "thread main; add h; start h; exit 0; thread h; await never";
    let found = refusal(&crate::spec(text, Dialect::Jdk25), "main 1 ok; main 2 ok; end exit 0");
    assert_eq!((found.rule, found.authority), (Rule::StartedHook, Authority::HotSpot));
}

#[test]
fn keeping_a_promise_that_hotspot_breaks_is_no_breach_of_java_se() {
    let text = "thread main; add h; exit 3; thread h; interrupt main; await never";
    let found = refusal(&crate::spec(text, Dialect::Jdk8u112), "main 1 ok; h 1 ok; end hang");
    assert_eq!((found.rule, found.authority), (Rule::JoinSurvivesInterrupt, Authority::HotSpot));
}
