//! Failures with one cause are one group.

use super::{conform, working_mock};
use crate::Folder;

/// Its `main` never counts as ended, and it runs no finalizer.
const TWO_BUGS: &str = r#"
if grep -q finalizer "$1"; then echo main 1 ok; echo main 2 ok; exit; fi
echo main 1 ok; echo h 1 true"#;

/// Twelve scenarios show the first bug and six the second. The smallest are not the first by name.
fn two_bugs() -> Folder {
    let mut folder = working_mock(TWO_BUGS);
    let watcher = "# Why.\nrules natural-end\nthread main\nadd h\nthread h\nalive main\n";
    let finalizer = "thread main\nfinalizers-on-exit on\nfinalizer f\nroutine f\nmark\n";
    for (name, text, count) in [("watcher", watcher, 12), ("finalizer", finalizer, 6)] {
        for number in 1..=count {
            let text = text.to_owned() + &"mark\n".repeat(count - number);
            folder = folder.with(&format!("all/{name}-{number}.litmus"), text);
        }
    }
    folder
}

#[test]
fn two_bugs_fit_on_one_screen_and_each_is_led_by_its_smallest_scenario() {
    let folder = two_bugs();
    let run = folder.run(&conform("all --runs 1"), 1);
    run.says("fail: watcher-12, the smallest of 12").says("rule thread-ends, Java SE");
    run.says("fail: finalizer-6, the smallest of 6").says("rule finalizers-on-exit, HotSpot");
    run.says("alive main").says("> h 1 true").says("allowed there: h 1 false");
    run.says("Also: watcher-11, watcher-10,").says("and 5 more").says("18 failed");
    assert!(run.stdout.lines().count() <= 45, "{}", run.stdout);
    folder.run(run.replay(), 1).says("Nearest allowed");
}

#[test]
fn every_form_has_the_groups_and_loses_no_failure() {
    let folder = two_bugs();
    let json = folder.run(&conform("all --runs 1 --json --html page.html"), 1).json();
    let causes = json["causes"].as_array().unwrap();
    let sizes =
        causes.iter().map(|c| (c["name"].as_str(), c["scenarios"].as_array().map(Vec::len)));
    assert!(sizes.eq([(Some("thread-ends"), Some(12)), (Some("finalizers-on-exit"), Some(6))]));
    assert!(folder.read("page.html").contains("in 12 scenarios"));
    let verbose = folder.run(&conform("all --runs 1 --verbose"), 1);
    assert_eq!(verbose.says("Failures by cause").stdout.matches("Replay: ").count(), 18);
}

#[test]
fn a_new_failure_is_not_hidden_in_a_known_group() {
    let known: String = (2..=12).map(|number| format!("watcher-{number} thread-ends\n")).collect();
    let folder = two_bugs().with("known", known);
    let run = folder.run(&conform("all --runs 1 --known-failures known"), 1);
    run.says("── fail: watcher-1 ──").says("── known: watcher-12, the smallest of 11");
}

#[test]
fn faults_of_the_adapter_are_grouped_by_what_it_did() {
    let folder = working_mock("echo main 1 ok; echo at Hook.run >&2; echo $$");
    let run = folder.run(&conform("two-exits exit-in-hook --runs 1 --json"), 1);
    let names = serde_json::json!(["exit-in-hook", "two-exits"]);
    assert_eq!(run.json()["causes"][0]["scenarios"], names);
    folder.run(&conform("exit --runs 1"), 1).says("is no trace line").says("at Hook.run");
}

#[test]
fn each_cause_is_written_as_a_java_program() {
    let folder = two_bugs();
    let run = folder.run(&conform("all --runs 1 --java-programs bugs"), 1);
    run.says("bugs/BugWatcher12.java").says("bugs/BugFinalizer6.java");
    let program = folder.read("bugs/BugWatcher12.java");
    for part in ["h 1 true    <-- wrong", "addShutdownHook(threadH);", "threadMain.isAlive()"] {
        assert!(program.contains(part), "{program}");
    }
    assert!(program.lines().count() <= 40 && !program.contains("curfew"), "{program}");
    // The report of a long run is not lost to a folder that cannot be made.
    let blocked = folder.run(&conform("all --runs 1 --java-programs mock.sh/bugs"), 2);
    blocked.says("18 failed").says("cannot create mock.sh/bugs");
}
