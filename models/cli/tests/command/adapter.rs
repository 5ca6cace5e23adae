//! `curfew adapter`, as a harness sees it.

use crate::Folder;

#[test]
fn it_prints_the_trace_deletes_the_files_and_ends_as_the_scenario_does() {
    let scenario = "thread main\nadd h\ndelete-on-exit f\nexit 259\nthread h\nexists f\n";
    let folder = Folder::new().with("a", scenario).with("f", "");
    let run = folder.run("export CURFEW_SEED=7; curfew adapter a", 3);
    assert_eq!((&*run.stdout, &*run.stderr), ("main 1 ok\nmain 2 ok\nh 1 true\n", ""));
    folder.run("test -e f", 1);
}

#[test]
fn what_it_cannot_express_is_status_77_and_silence() {
    let run = Folder::new().with("a", "thread main\nstarve\n").run("curfew adapter a", 77);
    assert_eq!(run.stdout + &run.stderr, "");
}

#[test]
fn a_fault_of_its_own_cannot_be_taken_for_a_trace() {
    let folder = Folder::new().with("a", "thread main\nmark\n").with("bad", "thread main\nmrak\n");
    for line in ["curfew adapter bad", "export CURFEW_SEED=x; curfew adapter a"] {
        assert!(folder.run(line, 2).stdout.starts_with("! "), "{line}");
    }
}
