//! Snapshots of the text form, and the promises that it keeps whatever it is given.

use std::time::Duration;

use curfew_report::*;
use unicode_width::UnicodeWidthStr;

const SCENARIO: &str =
    "thread main\n  start t\n  exit 3\nthread t\n  add h # races\nthread h\n  mark\n";

fn lost_hook() -> Report {
    let seen = Outcome::new(["main 1 ok", "t 1 ok"], "exit 3");
    let allowed = [
        Outcome::new(["main 1 ok"], "hang"),
        Outcome::new(["main 1 ok", "t 1 in-progress"], "exit 3"),
    ];
    let nearest = seen.nearest(&allowed).cloned();
    Report::new("hook `h` was accepted and never started")
        .with_rule(Rule::new("accepted-hook-runs", "Java SE", "An accepted hook is started."))
        .with_source(Source::new("race.litmus", SCENARIO).underline_line(5, "accepted here"))
        .with_outcome(seen, nearest)
        .with_unexplained(Unexplained::new(["main 1 ok", "t 1 ok"], "end exit 3", ["h 1 ok"]))
        .with_interleaving(Interleaving::inferred([
            Step::new("main", "start t → ok").in_phase("running"),
            Step::new("main", "exit 3 begins shutdown").in_phase("hooks"),
            Step::new("t", "add h → ok").in_phase("hooks").with_registry(["h"]).culprit(),
            Step::new("main", "ends the process").in_phase("ended"),
        ]))
        .with_note("the adapter also said:\nsomething")
        .with_strength(Strength::sampled(20), "on real threads")
        .with_replay("curfew replay race.litmus x1-0")
}

fn crowd(threads: usize, name: &str) -> Report {
    let step = |n| Step::new(format!("{name}{n}"), format!("add {name} → in-progress, alas"));
    let steps = (0..threads).chain([0]).map(|n| step(n).in_phase("running"));
    Report::new("a crowd").with_interleaving(Interleaving::new(steps))
}

#[test]
fn every_part_prints_in_order() {
    insta::assert_snapshot!(lost_hook());
}

#[test]
fn colour_adds_nothing_but_styles() {
    let coloured = lost_hook().coloured();
    let pieces = coloured.split('\x1b').map(|piece| match piece.strip_prefix('[') {
        Some(styled) => styled.split_once('m').unwrap().1,
        None => piece,
    });
    assert_ne!(coloured, lost_hook().to_string());
    assert_eq!(pieces.collect::<String>(), lost_hook().to_string());
}

#[test]
fn json_round_trips() {
    let json = serde_json::to_string(&lost_hook()).unwrap();
    assert_eq!(serde_json::from_str::<Report>(&json).unwrap(), lost_hook());
}

#[test]
fn a_deadlock_shows_its_cycle_and_a_time_out_claims_no_proof() {
    let waits = [
        Wait::new("h", "monitor m").held_by("main").at("a.litmus:7"),
        Wait::new("main", "h to end").held_by("h"),
        Wait::new("t", "main to end").held_by("main"),
    ];
    let proven = Report::new("it hangs").with_hang(Hang::deadlock(waits.clone()));
    let timeout = Hang::timeout(Duration::from_secs(2), waits[1..].to_vec());
    insta::assert_snapshot!(format!("{proven}\n\n{}", Report::new("it hangs").with_hang(timeout)));
}

#[test]
fn many_threads_wrap_and_then_become_lanes() {
    insta::assert_snapshot!(format!("{}\n\n{}", crowd(4, "t"), crowd(9, "t")));
}

#[test]
fn no_line_is_wider_than_100_columns() {
    for name in ["t".into(), "long".repeat(60), "線".repeat(70)] {
        for threads in 1..50 {
            let outcome = Outcome::new([&name], &name);
            let report = crowd(threads, &name)
                .with_outcome(outcome, Some(Outcome::new([name.repeat(2)], "hang")))
                .with_hang(Hang::deadlock([Wait::new(&name, &name).held_by(&name)]));
            let text = report.to_string();
            assert!(text.lines().all(|line| line.width() <= 100), "{text}");
        }
    }
}

#[test]
fn control_characters_are_spelled_out_everywhere() {
    let evil = "\x1b[2J\u{9b}\r\u{202e}";
    let report = Report::new(evil)
        .with_rule(Rule::new(evil, evil, evil))
        .with_source(Source::new(evil, evil).underline(0..1, evil))
        .with_outcome(Outcome::new([evil], evil), Some(Outcome::new([evil], "hang")))
        .with_unexplained(Unexplained::new([evil], evil, [evil]))
        .with_interleaving(Interleaving::new([Step::new(evil, evil).in_phase(evil)]))
        .with_hang(Hang::deadlock([Wait::new(evil, evil).held_by(evil).at(evil)]))
        .with_note(evil)
        .with_strength(Strength::inconclusive(evil), evil)
        .with_replay(evil);
    let text = report.to_string();
    assert!(!text.contains(['\x1b', '\u{9b}', '\r', '\u{202e}']), "{text:?}");
    assert!(text.contains(r"\u{1b}[2J"));
}

#[test]
fn a_file_saved_on_windows_prints_as_the_clean_one() {
    let print = |text: &str| {
        Report::new("x").with_source(Source::new("f", text).underline_line(5, "here")).to_string()
    };
    assert_eq!(print(&format!("\u{feff}{}", SCENARIO.replace('\n', "\r\n"))), print(SCENARIO));
}

#[test]
fn a_span_outside_the_text_underlines_nothing() {
    for span in [1..2, 0..99] {
        let text = Report::new("x").with_source(Source::new("f", "é").underline(span, "here"));
        assert!(text.to_string().contains('é') && !text.to_string().contains('^'), "{text}");
    }
}
