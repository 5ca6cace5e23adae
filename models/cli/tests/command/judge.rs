//! `curfew judge`.

use crate::{Folder, RACE};

fn folder(trace: &str) -> Folder {
    Folder::new().with("a.litmus", RACE).with("trace", trace)
}

#[test]
fn an_allowed_trace_holds_from_a_file_or_standard_input() {
    let folder = folder("main 1 ok\nt 1 ok\nh 1 ok\nend exit 3\n");
    folder.run("curfew judge a.litmus trace --verbose", 0).says("inferred from the trace");
    assert_eq!(
        folder.run("curfew judge a.litmus - --json < trace", 0).json()["verdict"],
        "allowed"
    );
    folder.run("curfew judge a.litmus trace --max-states 1", 3).says("inconclusive");
}

#[test]
fn a_lost_hook_is_refused_with_its_rule() {
    let folder = folder("main 1 ok\nt 1 ok\nend exit 3\n");
    let run = folder.run("curfew judge a.litmus trace", 1);
    insta::assert_snapshot!(run.stdout);
    assert_eq!(folder.run(run.replay(), 1).stdout, run.stdout);
}

#[test]
fn the_order_of_lines_counts() {
    let folder = folder("t 1 ok\nh 1 ok\nmain 1 ok\nend exit 3\n");
    folder.run("curfew judge a.litmus trace", 1).says("not in this order");
}

#[test]
fn a_hang_in_a_trace_is_a_time_out_and_no_proven_deadlock() {
    let run = folder("main 1 ok\nt 1 ok\nh 1 ok\nend hang\n").run("curfew judge a.litmus trace", 1);
    assert!(!run.says("Time-out").stdout.contains("Deadlock"));
}

#[test]
fn a_time_out_shows_the_chain_of_waits_that_its_lines_imply() {
    let scenario = "thread main\nadd h\nexit 0\nthread h\nmark\nadd g\nthread g\n";
    let folder = Folder::new().with("a", scenario).with("t", "main 1 ok\nh 1 ok\nend hang\n");
    insta::assert_snapshot!(folder.run("curfew judge a t", 1).stdout);
}

#[test]
fn a_refusal_names_the_dialects_that_allow_the_trace() {
    let folder = Folder::new().with("a.litmus", "thread main\ndeny exit\n");
    let run =
        folder.run("printf 'main 1 unsupported\\nend exit 0\\n' | curfew judge a.litmus -", 1);
    run.says("allowed in: jdk25");
}
