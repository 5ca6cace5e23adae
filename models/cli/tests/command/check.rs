//! `curfew check`, and the replay of what it finds.

use crate::{DEADLOCK, Folder, RACE, crowd, steady};

#[test]
fn the_starter_scenario_passes_and_is_never_overwritten() {
    let folder = Folder::new().with("mine.litmus", "precious");
    folder.run("curfew new a.litmus && curfew check a.litmus", 0).says("4 expectations held");
    folder.run("curfew new mine.litmus", 2).says("exists already");
    assert_eq!(folder.read("mine.litmus"), "precious");
}

#[test]
fn a_broken_expectation_is_shown_beside_the_nearest_outcome_that_meets_it() {
    let folder = Folder::new().with("a.litmus", format!("{RACE}never t 1 in-progress\n"));
    insta::assert_snapshot!(steady(&folder.run("curfew check a.litmus --dialect jdk25", 1).stdout));
}

#[test]
fn a_sometimes_that_never_happens_fails() {
    let folder = Folder::new().with("a.litmus", format!("{RACE}sometimes end hang\n"));
    let run = folder.run("curfew check a.litmus", 1);
    run.says("has no outcome that meets `sometimes end hang`");
    folder.run(run.replay(), 0).says("end exit 3");
}

#[test]
fn an_expectation_counts_only_in_its_dialects() {
    let folder = Folder::new().with("a.litmus", format!("{RACE}always end hang in jdk17\n"));
    folder.run("curfew check a.litmus --dialect curfew,jdk21", 0);
    folder.run("curfew check a.litmus --dialect jdk17", 1);
}

#[test]
fn the_replay_command_can_be_pasted_and_gives_the_same_report() {
    let folder = Folder::new().with("it's a $(race).litmus", DEADLOCK).with("b.litmus", RACE);
    let found = folder.run("curfew check it*.litmus", 1);
    let replayed = folder.run(found.replay(), 1);
    replayed.says("Deadlock, proven").says("cycle: ");
    found.says(&replayed.stdout);
    let token = found.replay().rsplit(' ').next().unwrap();
    folder.run(&format!("curfew replay b.litmus {token}"), 2).says("another scenario");
}

#[test]
fn hotspots_window_is_a_stated_deviation_with_its_trace() {
    let folder = Folder::new();
    let run = folder.run("curfew check --dialect jdk17 add-from-slot0-warm", 0);
    insta::assert_snapshot!(steady(&run.stdout));
    run.says(&folder.run(run.replay(), 0).stdout);
    assert!(!folder.run("curfew check add-from-slot0-warm", 0).stdout.contains("deviation"));
}

#[test]
fn the_summary_counts_each_kind_of_agreement_and_names_what_loom_could_not_take() {
    let folder = Folder::new().with("crowd.litmus", crowd()).with("race.litmus", RACE);
    let folder = folder.with("tiny.litmus", "thread main\nexit 1\n");
    insta::assert_snapshot!(steady(&folder.run("curfew check . --attempt 50", 0).stdout));
    let crowd = &folder.run("curfew check crowd.litmus --json", 0).json()["entries"][0]["core"];
    let agreements = [0, 1, 2].map(|engine| crowd[engine]["agreement"].as_str().unwrap());
    assert_eq!(agreements, ["equal", "not taken", "subset"]);
}

#[test]
fn a_run_that_leaves_the_core_out_says_so() {
    let folder = Folder::new().with("a.litmus", RACE);
    for flags in ["--engine spec", "--dialect jdk21"] {
        folder.run(&format!("curfew check a.litmus {flags}"), 0).says("The core was not run");
    }
}

#[test]
fn fail_fast_skips_what_follows_a_violation() {
    let folder = Folder::new().with("a.litmus", DEADLOCK).with("b.litmus", RACE);
    folder.run("curfew check . --engine spec --jobs 1", 1).says("1 passed, 1 failed");
    folder.run("curfew check . --engine spec --jobs 1 --fail-fast", 1).says("1 failed, 1 skipped");
}

#[test]
fn an_execution_of_the_core_is_replayed_before_any_dialect() {
    let folder = Folder::new().with("a", "thread main\nslot 1 r\nroutine r\n");
    folder.run("curfew replay a s1-", 0).says("slot 1 r → taken");
    let refused = folder.run("curfew replay a s1- --dialect jdk17", 1);
    insta::assert_snapshot!(refused.stdout);
    assert_eq!(folder.run(refused.replay(), 1).stdout, refused.stdout);
}

#[test]
fn a_deadlock_of_the_core_shows_its_cycle() {
    let folder = Folder::new().with("a", DEADLOCK);
    let listed = folder.run("curfew outcomes a --engine exhaustive --json", 0).json();
    let mut outcomes = listed["outcomes"].as_array().unwrap().iter();
    let token = &outcomes.find(|outcome| outcome["end"] == "hang").unwrap()["token"];
    let run = folder.run(&format!("curfew replay a {token}"), 0);
    run.says("h waits at a:10 for monitor m, held by main").says("cycle: main → h → main");
}

#[test]
fn every_outcome_is_checked_though_only_some_are_listed() {
    let starts = (0..10).map(|n| format!("start t{n}\n")).collect::<String>();
    let threads = (0..10).map(|n| format!("thread t{n}\nmark\n")).collect::<String>();
    let all = (0..10).map(|n| format!("t{n} 1 ok")).collect::<Vec<_>>().join(" and ");
    let folder =
        Folder::new().with("a", format!("thread main\n{starts}halt 1\n{threads}never {all}"));
    let entry = &folder.run("curfew check a --engine spec --json", 1).json()["entries"][0];
    assert_eq!(entry["outcomes"].as_array().unwrap().len(), 1000);
    assert!(entry["detail"].as_str().unwrap().starts_with("1024 outcomes"));
    assert_eq!(entry["reports"][0]["comparison"]["nearest"]["lines"].as_array().unwrap().len(), 19);
}

#[test]
fn a_bad_token_is_bad_input() {
    for token in
        ["''", "spec1.", "spec1.jdk17.nonsense", "s1-zzzz", "spec9.curfew.closed-registry", "é"]
    {
        Folder::new().run(&format!("curfew replay add-races-exit {token}"), 2).says("token");
    }
}

#[test]
fn a_search_past_its_budget_is_inconclusive() {
    let folder = Folder::new().with("a.litmus", RACE);
    for budget in ["--max-states 1", "--time 0s", "--memory 0"] {
        folder.run(&format!("curfew check a.litmus {budget}"), 3).says("1 inconclusive");
        let listed = folder.run(&format!("curfew outcomes a.litmus --json {budget}"), 3).json();
        assert_eq!(listed["complete"], false);
    }
}

#[test]
fn a_skipped_scenario_is_counted_and_is_no_pass() {
    let folder =
        Folder::new().with("a.litmus", format!("{RACE}dialects jdk17\n")).with("b.litmus", RACE);
    folder.run("curfew check a.litmus --junit out.xml", 2).says("nothing checked");
    assert!(folder.read("out.xml").contains("errors=\"1\""));
    folder.run("curfew check .", 0).says("1 passed, 1 skipped");
    folder.run("curfew check . --rule policy", 2).says("nothing checked");
}

#[test]
fn a_form_that_the_dialect_does_not_model_is_bad_input() {
    for command in ["check", "outcomes"] {
        let run = Folder::new().run(&format!("curfew {command} slot-order --dialect android"), 2);
        run.says("`slot` is not modelled").says("^^^^");
    }
}
