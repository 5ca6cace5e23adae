//! Scenarios of 30 threads and more, held to a number of states and not to a time.

use curfew_spec::{Dialect, Limits, Spec};

/// `main` does `each` for every n, then `last`. `blocks` is declared for every n.
fn crowd(count: usize, each: &str, last: &str, blocks: &str, dialect: Dialect) -> Spec {
    let all = |text: &str| {
        (0..count).map(|n| text.replace('N', &n.to_string()) + ";").collect::<String>()
    };
    crate::spec(&format!("thread main;{}{last};{}", all(each), all(blocks)), dialect)
}

const CROWDS: &[(usize, &str, &str, &str)] = &[
    (15, "start aN", "signal TERM; exit 3", "thread aN; add hN; thread hN; mark"),
    (15, "add hN; start rN", "exit 3", "thread rN; remove hN; thread hN; mark"),
    (30, "add hN", "exit 3", "thread hN; mark; get f; set f"),
    (30, "add hN", "", "thread hN; lock m; mark; unlock m"),
    (30, "start tN", "add h; thread h; mark", "thread tN daemon; mark; exit 1N"),
    (15, "add aN; add bN", "", "thread aN; set fN; mark; thread bN; get fN; await fN"),
    (15, "start aN", "", "thread aN; start bN; join bN; thread bN; mark; throw"),
];

#[test]
fn traces_of_thirty_threads_are_judged_in_few_states() {
    let (limits, mut undecided) = (Limits::default().with_states(20_000), Vec::new());
    for &(count, each, last, blocks) in CROWDS {
        for dialect in [Dialect::Curfew, Dialect::Jdk17] {
            let spec = crowd(count, each, last, blocks, dialect);
            for seed in 0..4 {
                let (_, real) = spec.walk(seed).unwrap();
                for trace in
                    crate::reductions::near_misses(spec.scenario(), &real, 7919 * seed as usize)
                {
                    match spec.allows(&trace, &limits) {
                        Ok(allowed) => assert!(allowed || trace != real),
                        Err(_) => undecided.push((blocks, dialect, seed, trace == real)),
                    }
                }
            }
        }
    }
    assert_eq!(undecided, []);
}

#[test]
fn the_invariants_of_thirty_like_adders_are_checked_in_few_states() {
    let (_, each, last, blocks) = CROWDS[0];
    let breaches = crowd(30, each, last, blocks, Dialect::Curfew)
        .breaches(&Limits::default().with_states(20_000));
    assert_eq!((breaches.cut_short, breaches.found.len()), (None, 0));
}

#[test]
fn the_most_threads_that_a_scenario_may_have_can_all_be_hooks() {
    let spec = crowd(
        curfew_spec::limits::MAX_THREADS - 1,
        "add hN",
        "exit 3",
        "thread hN; mark",
        Dialect::Jdk25,
    );
    let outcomes = spec.outcomes(&Limits::default().with_states(20_000));
    assert_eq!((outcomes.cut_short, outcomes.set.len()), (None, 1));
}

#[test]
fn adders_that_lose_their_lines_do_not_slow_the_judge() {
    let (count, each, last, blocks) = CROWDS[0];
    for dialect in [Dialect::Curfew, Dialect::Jdk17] {
        let spec = crowd(count, each, last, blocks, dialect);
        let main = (1..=count + 1).map(|step| format!("main {step} ok;"));
        let hooks = (0..count).step_by(2).map(|n| format!("h{n} 1 ok;"));
        let trace = crate::trace(&spec, &(main.chain(hooks).collect::<String>() + "end exit 143"));
        assert_eq!(spec.allows(&trace, &Limits::default().with_states(1_000)), Ok(true));
    }
}
