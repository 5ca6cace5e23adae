//! The `exhaustive` engine against unbounded loom, and how far each gets in a minute. One search
//! is the unit and some take minutes, so each is timed once, or repeated for a second if it is quick.

use std::fmt::Write;
use std::time::{Duration, Instant};

use curfew_check::{Config, Core, Exploration, Method};
use curfew_spec::Scenario;

/// Each has four threads at its widest, the hook's and any signal's included.
const RACES: [(&str, &str); 4] = [
    ("add, remove and exit", include_str!("../tests/litmus/races/add-remove-exit.litmus")),
    ("two signals", include_str!("../tests/litmus/races/two-signals.litmus")),
    (
        "add, a daemon's exit and the last thread's end",
        include_str!("../tests/litmus/races/add-daemon-exit-last-thread.litmus"),
    ),
    (
        "exit, a signal and the natural end",
        include_str!("../tests/litmus/races/exit-signal-natural-end.litmus"),
    ),
];

const MINUTE: Duration = Duration::from_secs(60);

fn main() {
    println!(
        "| race | outcomes | loom: executions | seconds | exhaustive: executions | seconds | ratio |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (name, text) in RACES {
        let (loom, loom_time) = search(text, Method::Loom(None), 10 * MINUTE);
        let (ours, our_time) = search(text, Method::Exhaustive, 10 * MINUTE);
        assert!(
            loom.strength.is_exhaustive() && ours.strength.is_exhaustive(),
            "{name}: cut short"
        );
        assert!(loom.outcomes.keys().eq(ours.outcomes.keys()), "{name}: the outcomes differ");
        let (outcomes, ratio) = (ours.outcomes.len(), loom_time / our_time);
        let (loom, ours) = (loom.runs, ours.runs);
        println!(
            "| {name} | {outcomes} | {loom} | {loom_time:.1} | {ours} | {our_time:.3} | {ratio:.0} |"
        );
    }
    println!("\n| engine | adders | executions | seconds | |\n|---|--:|--:|--:|---|");
    for (engine, method) in [("loom", Method::Loom(None)), ("exhaustive", Method::Exhaustive)] {
        for count in 1.. {
            let (found, seconds) = search(&adders(count), method, MINUTE);
            println!("| {engine} | {count} | {} | {seconds:.2} | {} |", found.runs, found.strength);
            if !found.strength.is_exhaustive() {
                break;
            }
        }
    }
}

/// What a search finds, and how many seconds it takes.
fn search(text: &str, method: Method, limit: Duration) -> (Exploration, f64) {
    let core = Core::new(&Scenario::parse(text).unwrap());
    let limits = Config { max_time: Some(limit), ..Config::default() };
    let (started, mut searches) = (Instant::now(), 0.0);
    loop {
        let found = core.explore(method, &limits);
        assert!(found.faulty.is_none());
        searches += 1.0;
        if started.elapsed().as_secs() >= 1 {
            return (found, started.elapsed().as_secs_f64() / searches);
        }
    }
}

/// So many threads, each adding a hook of its own, race an exit.
fn adders(count: usize) -> String {
    let (mut main, mut others) = ("thread main\n".to_owned(), String::new());
    for n in 0..count {
        _ = writeln!(main, "start adder{n}");
        _ = writeln!(others, "thread adder{n}\nadd hook{n}\nthread hook{n}\nmark");
    }
    format!("{main}exit 3\n{others}")
}
