//! What the report says first, and what it leaves out.

use super::script;
use crate::{Folder, Run};

const LOSES: &str = "echo ready; echo a >debit; echo b >credit";
const CHECK: &str = "--check '[ ! -s debit ] || [ -s credit ] || { echo 1 lost; false; }'";

/// The lines before the first long part.
fn opening(run: &Run) -> &str {
    run.stdout.split("\n\n").nth(1).unwrap()
}

#[test]
fn a_failure_opens_with_what_the_check_printed_and_where_the_signal_came() {
    let folder = Folder::new().with("start.sh", LOSES);
    let line = format!("curfew explore --after ready {CHECK} --junit report.xml -- sh start.sh");
    let found = folder.run(&line, 1);
    let facts = ["the check fails", "1 lost", "TERM arrives while sh"];
    let xml = folder.read("report.xml");
    let message = xml.split_once("<failure message=\"").unwrap().1.split_once('"').unwrap().0;
    for fact in facts {
        assert!(opening(&found).contains(fact) && message.contains(fact), "{fact}: {found:?}");
    }
    assert!(found.stdout.lines().last().unwrap().starts_with("fail: After TERM, the program ends"));
    assert!(!found.stdout.contains("Not covered") && !found.stdout.contains("│ signal"));
}

#[test]
fn a_failing_status_opens_with_the_last_words() {
    let found = script("", "trap 'echo disk full; exit 7' TERM; echo ready; sleep 9 & wait", 1);
    assert!(opening(&found).contains("disk full"), "{}", found.stdout);
}

#[test]
fn a_pass_says_what_was_checked_and_what_was_not() {
    let passed = script("--check true --allow 7", "echo ready; echo a >file", 0);
    assert!(opening(&passed).starts_with("Nothing went wrong in "), "{}", passed.stdout);
    passed.says("ends within 30s").says("exits with 0 or 7 or 143").says("`true` succeeds");
    passed.says("the signal came at all ").says("code that these runs never reached");
    for jargon in ["execution", "schedule", "site", "Far longer"] {
        assert!(!passed.stdout.contains(jargon), "{jargon}: {}", passed.stdout);
    }
}

#[test]
fn a_long_command_is_not_printed_again_and_can_be_replayed() {
    let folder = Folder::new().with("start.sh", LOSES);
    let long = "lib/some.jar:".repeat(80);
    let options = format!("--after ready --level processes --seed 4 --runs 90 --shard 1/1 {CHECK}");
    let found = folder.run(&format!("curfew explore {options} -- sh start.sh {long}"), 1);
    let printed = found.stdout.lines().find(|line| line.starts_with("Replay: ")).unwrap();
    assert!(printed.len() <= 100, "{printed}");
    let again = folder.run(&found.replay().replace(" -- ", " --json -- "), 1).json();
    let whole = again["entries"][0]["reports"][0]["replay"].as_str().unwrap();
    folder.run(whole, 1).says("1 lost").says("a replay");
    assert!(found.stdout.lines().all(|line| !line.contains(&long)), "{}", found.stdout);
}

#[test]
fn a_timer_is_blamed_only_if_the_failure_needs_it() {
    let note = "`--stall 0s`";
    let ticks = "(while sleep 0.01; do :; done) & trap 'kill $!; exit 0' TERM";
    let found =
        script(&format!("--allow orphans {CHECK}"), &format!("{ticks}; {LOSES}; kill $!"), 1);
    assert!(!found.stdout.contains(note), "{}", found.stdout);

    // The writer has ample time, unless it is held up.
    let waits = "trap 'sleep 0.5; kill -KILL $!; exit 0' TERM; \
        (echo ready; echo a >debit; echo b >credit) & wait";
    script(CHECK, waits, 1).says(note);
}

#[test]
fn a_line_that_is_printed_in_pieces_is_one_step() {
    let text = "echo ready; printf to; printf ge; echo ther; printf a; printf part; read -r _";
    script("--check false --stdin open --replay p1-e2", text, 1)
        .says("prints \"together\"")
        .says("prints \"apart\"");
}
