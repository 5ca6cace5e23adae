//! Files as people save them, and files that are wrong.

use crate::{Folder, RACE};

#[test]
fn a_malformed_scenario_gets_its_line_an_underline_and_a_suggestion() {
    let folder = Folder::new().with("a.litmus", RACE.replace("add h", "ad h"));
    let run = folder.run("curfew check a.litmus", 2);
    insta::assert_snapshot!(run.stderr);
    for command in ["outcomes a.litmus", "judge a.litmus -", "replay a.litmus x", "list a.litmus"] {
        assert_eq!(folder.run(&format!("curfew {command}"), 2).stderr, run.stderr);
    }
}

#[test]
fn a_malformed_trace_gets_the_same() {
    let folder = Folder::new().with("a.litmus", RACE).with("t", "main 1 ok\nt 1 okk\nend exit 3\n");
    insta::assert_snapshot!(folder.run("curfew judge a.litmus t", 2).stderr);
}

#[test]
fn a_file_saved_on_windows_reads_as_the_clean_one() {
    let messy =
        format!("\u{feff}{}", RACE.replace('\n', "\r\n\r\n").replace("  exit ", "\tEXIT\t"));
    let folder = Folder::new().with("a.litmus", RACE).with("dir/B.LITMUS", messy);
    let clean = folder.run("curfew outcomes a.litmus --tokens", 0).stdout;
    assert_eq!(folder.run("curfew outcomes dir --tokens", 0).stdout, clean);
    assert_eq!(folder.run("curfew outcomes - --tokens < a.litmus", 0).stdout, clean);
}

#[test]
fn unreadable_input_is_named() {
    let folder = Folder::new().with("latin.litmus", b"thread main\n# caf\xe9\n").with("dir/x", "");
    let folder = folder.with("empty.litmus", "").with("big.litmus", "#".repeat((1 << 20) + 1));
    folder.run("curfew check latin.litmus", 2).says("latin.litmus:2: this is not UTF-8");
    folder.run("curfew check empty.litmus", 2).says("empty.litmus").says("main");
    folder.run("curfew check big.litmus", 2).says("over the limit");
    folder.run("yes | curfew check -", 2).says("over the limit");
    folder.run("curfew check dir", 2).says("no .litmus file under dir");
    folder.run("curfew judge add-races-exit absent", 2).says("cannot read absent");
    folder.run("curfew outcomes signals", 2).says("name one, such as");
}

#[test]
fn mistyped_names_get_suggestions() {
    let folder = Folder::new();
    folder.run("curfew check add-race-exit", 2).says("did you mean `add-races-exit`?");
    folder.run("curfew check --dialect jkd17", 2).says("did you mean `jdk17`?");
    folder.run("curfew check --rule closed-registy", 2).says("did you mean `closed-registry`?");
}

#[test]
fn a_file_wins_over_the_built_in_scenario_of_its_name() {
    let folder = Folder::new().with("add-races-exit", "thread main\nhalt 42\n");
    folder.run("curfew outcomes add-races-exit", 0).says("end exit 42");
}

#[test]
fn the_built_in_corpus_is_the_folder_of_scenarios() {
    let names = |paths: &str| {
        let listed = Folder::new().run(&format!("curfew list --json {paths}"), 0).json();
        let scenarios = listed["scenarios"].as_array().unwrap().iter();
        scenarios.map(|scenario| scenario["name"].to_string()).collect::<Vec<_>>()
    };
    assert!(names("").len() >= 120);
    assert_eq!(names(""), names(concat!("'", env!("CARGO_MANIFEST_DIR"), "/../../tests/litmus'")));
}
