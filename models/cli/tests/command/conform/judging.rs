//! Verdicts on traces, and what a failure says.

use curfew_spec::{Dialect, Op, Scenario};

use super::{LOSES_THE_HOOK, RUNS_THE_HOOK, conform, corpus, mock, working_mock};
use crate::Folder;

const SHORT_LIMITS: &str = "--runs 1 --timeout 250ms --hang-after 50ms";

#[test]
fn a_failure_gives_the_line_the_alternatives_the_rule_and_a_command_that_repeats_it() {
    let script = format!("if [ $CURFEW_SEED = 4 ]; then {LOSES_THE_HOOK}; fi; {RUNS_THE_HOOK}");
    let folder = mock(&script);
    let run = folder.run(&conform("hook.litmus"), 1);
    run.says("cannot explain line 2").says("allowed there: h 1 ok");
    run.says("accepted-hook-runs, Java SE").says("5 runs, 1 refused");
    folder.run(run.replay(), 1).says("1 run, 1 refused by accepted-hook-runs");
}

#[test]
fn the_order_of_lines_counts() {
    let run = mock("echo h 1 ok; echo main 1 ok; exit 3").run(&conform("hook.litmus"), 1);
    run.says("cannot explain line 1");
}

#[test]
fn a_file_that_should_be_gone_is_noticed() {
    let folder = mock("echo main 1 ok").with("f.litmus", "thread main\ndelete-on-exit f\n");
    folder.run(&conform("f.litmus"), 1).says("left f").says("files-deleted");
}

#[test]
fn the_histogram_has_the_allowed_outcomes_that_were_never_seen() {
    let race = "thread main\nstart t\nhalt 3\nthread t\nmark\n";
    let folder = mock("echo main 1 ok; exit 3").with("race.litmus", race);
    let run = folder.run(&conform("race.litmus --runs 4"), 0);
    run.says("never seen       main 1 ok, t 1 ok, end exit 3").says("1 of 2 (50%)");
    let json = folder.run(&conform("race.litmus --runs 4 --json"), 0).json();
    let rows = json["entries"][0]["outcomes"].as_array().unwrap();
    assert_eq!(rows.iter().map(|row| row["seen"].as_u64().unwrap()).collect::<Vec<_>>(), [4, 0]);
}

#[test]
fn a_long_list_of_unseen_outcomes_is_cut_unless_verbose() {
    let folder = mock("echo main 1 ok; exit 3");
    let race = format!("thread main\nstart t\nhalt 3\nthread t\n{}", "mark\n".repeat(20));
    let folder = folder.with("race.litmus", race);
    folder.run(&conform("race.litmus --runs 1"), 0).says("8 more never seen");
    folder.run(&conform("race.litmus --runs 1 --verbose"), 0).says("t 20 ok");
}

#[test]
fn a_forbidden_hang_counts_after_a_second_try() {
    let folder = working_mock("echo try >> $HERE/tries; echo main 1 ok; exec sleep 600");
    let run = folder.run(&conform(&format!("hook.litmus {SHORT_LIMITS}")), 1);
    run.says("end hang").says("second try");
    assert_eq!(folder.read("tries"), "try\ntry\n");
}

#[test]
fn an_adapter_that_prints_nothing_and_never_ends_fails() {
    mock("exec sleep 600")
        .run(&conform(&format!("hook.litmus {SHORT_LIMITS}")), 1)
        .says("end hang");
}

#[test]
fn a_time_out_that_does_not_recur_passes_with_a_warning() {
    let folder = working_mock(&format!("mkdir $HERE/once && exec sleep 600; {RUNS_THE_HOOK}"));
    folder.run(&conform(&format!("hook.litmus {SHORT_LIMITS}")), 0).says("slow or a rare hang");
}

#[test]
fn an_expected_hang_does_not_wait_for_the_time_limit() {
    let folder = mock("echo try >> $HERE/tries; echo main 1 ok; sleep 60; exit 9");
    let folder = folder.with("stuck.litmus", "thread main\nmark\nawait never\n");
    let line = conform("stuck.litmus --runs 1 --timeout 1h --hang-after 50ms");
    folder.run(&line, 0).says("main 1 ok, end hang");
    assert_eq!(folder.read("tries"), "try\n");
}

#[test]
fn a_process_that_ends_where_it_must_hang_fails() {
    mock("echo main 1 ok; exit 4").run(&conform("exit-in-hook --runs 1"), 1).says("end exit 4");
}

#[test]
fn the_core_conforms_on_real_threads() {
    let line = "curfew conform --runs 1 --jobs 16 --hang-after 200ms --json -- \"$CURFEW\" adapter";
    let json = Folder::new().run(line, 0).json();
    // A real process cannot starve one thread. Nothing else may be skipped.
    let runs = |s: &Scenario| s.is_for(Dialect::Curfew) && s.ops().all(|op| op != Op::Starve);
    assert_eq!(json["counts"]["pass"], corpus().iter().filter(|l| runs(&l.scenario)).count());
}
