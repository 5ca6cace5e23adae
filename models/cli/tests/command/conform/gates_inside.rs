//! Steering a real JDK 17, whose home is in `CURFEW_TEST_JDK`.

use std::fs::File;
use std::io::{BufRead, BufReader};

use nix::sys::signal::Signal;

use crate::Folder;
use crate::stopping::stop;

const ON_17: &str = "--java \"${CURFEW_TEST_JDK:?}\"";

/// A folder with `./vm`, which runs `first` and then the JVM. `$DEBUG` is the debugger's flag, if any.
fn with_launcher(first: &str) -> Folder {
    let script = format!(
        "#!/bin/sh\nHERE=$(dirname \"$0\")\nDEBUG=$(printf '%s\\n' \"$@\" | grep jdwp)\n{first}\n\
         exec \"$CURFEW_TEST_JDK/bin/java\" \"$@\"\n"
    );
    let folder = Folder::new().with("vm", script);
    folder.run("chmod +x vm; mkdir tmp", 0);
    folder
}

fn conform(arguments: &str) -> String {
    format!("TMPDIR=tmp curfew conform {arguments} {ON_17} --launcher ./vm")
}

#[test]
#[ignore = "needs a JDK; ci/conform runs it"]
fn the_jvm_connects_out_on_loopback_and_shows_an_outcome_that_needs_its_own_gates() {
    let folder = with_launcher("echo $DEBUG >> $HERE/flags");
    let run = folder.run(&conform("second-exit-nonzero"), 0);
    run.says("2 of 2 allowed outcomes seen").says("in the adapter, and inside the JVM");
    assert!(folder.read("flags").contains("server=n,suspend=y,address=127.0.0.1:"));
}

/// Each has an outcome for which a thread has to move between two steps that have no event.
const BETWEEN_STEPS: [(&str, &str); 6] = [
    ("signal-after-natural-end", "thread main\nadd h\nthread h\nsignal INT"),
    (
        "slot-and-registry",
        "thread main\nslot 0 r\nstart t\nexit 0\nthread t\nadd h\nthread h\nmark\nroutine r\nstart h",
    ),
    (
        "claim-and-effect",
        "thread main\nslot 4 r\nstart t\nexit 0\nthread t daemon\ndelete-on-exit f\nroutine r\nmark",
    ),
    ("two-releases", "thread main\nlock m\nlock n\nstart t\nthread t\nlock n timed\nlock m timed"),
    (
        "two-handlers",
        "thread main\nstart t\nhandler t own\nhandler default last\nthread t\nthrow\n\
         routine own\nmark\nroutine last\nmark",
    ),
    (
        "death-and-natural-end",
        "thread main\nstart d\nthread d daemon\njoin main\nstart t\nthread t\nawait never",
    ),
];

#[test]
#[ignore = "needs a JDK; ci/conform runs it"]
fn every_step_of_the_spec_has_a_gate() {
    let with = |folder: Folder, (name, text)| folder.with(&format!("all/{name}.litmus"), text);
    let folder = BETWEEN_STEPS.into_iter().fold(Folder::new(), with);
    let run = folder.run(&format!("curfew conform all {ON_17}"), 0);
    run.says("6 passed").says("scenarios with all seen  6 of 6");
}

#[test]
#[ignore = "needs a JDK; ci/conform runs it"]
fn a_failure_that_was_reached_step_by_step_replays() {
    // A first use that comes too late fails to initialise its class, which the core never does.
    let scenario = "thread main\nstart t\nthread t daemon\ndelete-on-exit f\n";
    let folder = Folder::new().with("late.litmus", scenario);
    let found = folder.run(&format!("curfew conform late.litmus --dialect curfew {ON_17}"), 1);
    assert!(found.replay().contains("--replay js1-"), "{found:?}");
    folder.run(found.replay(), 1).says("1 run, 1 refused");
}

#[test]
#[ignore = "needs a JDK; ci/conform runs it"]
fn a_vm_that_cannot_be_debugged_falls_back_to_the_adapters_gates() {
    let folder = with_launcher("test -z \"$DEBUG\" || exit 1");
    let run = folder.run(&conform("two-exits"), 0);
    run.says("3 of 3 allowed outcomes seen").says("in the adapter only: ");
}

#[test]
#[ignore = "needs a JDK; ci/conform runs it"]
fn only_a_crash_outside_the_debug_agent_is_held_against_the_vm() {
    for (library, status) in [("libjdwp", 0), ("libjvm", 1)] {
        let folder = with_launcher(&format!(
            "for last; do :; done; \
             [ -z \"$DEBUG\" ] || ! grep -qs interrupt $last || echo '# C  [{library}.so+0x2a35f]'"
        ));
        let folder = folder.with("ends.litmus", "thread main\ninterrupt main\nexit 0\n");
        folder.run(&conform("ends.litmus --runs 3"), status);
    }
}

#[test]
#[ignore = "needs a JDK; ci/conform runs it"]
fn a_run_that_cannot_be_controlled_is_neither_a_pass_nor_a_violation() {
    let folder = with_launcher("test -z \"$DEBUG\" || mkdir $HERE/once || exit 1");
    folder.run(&conform("two-exits --runs 5"), 3).says("a run could not be controlled");
    let fuzz = format!("curfew fuzz --cases 1 --seed 1 {ON_17} --launcher ./vm");
    let reason = "the VM did not connect to the debugger";
    let run = folder.run(&format!("rmdir once; {fuzz} --out c"), 3);
    run.says("2 runs, from case 1 of seed 1").says(reason);
    let merged = folder.run("curfew fuzz merge c --json", 3).json();
    let reasons = &merged["entries"][0]["campaign"]["uncontrolled"];
    assert_eq!(reasons, &serde_json::json!([{"reason": reason, "runs": 2, "case": 1}]));
}

#[test]
#[ignore = "needs a JDK; ci/conform runs it"]
fn a_thread_dump_that_names_the_debuggers_threads_is_no_failure_of_it() {
    let folder = Folder::new().with("quit.litmus", "thread main\nsignal QUIT\nawait never\n");
    folder.run(&format!("curfew conform quit.litmus --runs 4 {ON_17}"), 0).says("1 passed");
}

#[test]
#[ignore = "needs a JDK; ci/conform runs it"]
fn a_vm_that_cannot_start_processes_gets_its_signals() {
    let flag = "--java-arg=-Djdk.lang.Process.launchMechanism=NONE";
    let line = format!("curfew conform signal-term {ON_17} {flag}");
    Folder::new().run(&line, 0);
    Folder::new().run(&format!("{line} --no-gates --runs 1"), 1);
}

#[test]
#[ignore = "needs a JDK; ci/conform runs it"]
fn no_jvm_outlives_a_controller_that_is_killed() {
    // The JVM keeps the pipe `life` open for as long as it lives, and says when it has run `mark`.
    let folder = with_launcher("for last; do :; done; ! grep -qs await $last || exec >$HERE/life");
    let folder = folder.with("stuck.litmus", "thread main\nmark\nawait never\n");
    folder.run("mkfifo life", 0);
    let flags = "--replay j1--000 --timeout 1h --hang-after 1h";
    let line =
        format!("TMPDIR=tmp exec \"$CURFEW\" conform stuck.litmus {flags} {ON_17} --launcher ./vm");
    let mut controller = folder.command(&line).spawn().unwrap();
    let mut life = BufReader::new(File::open(folder.0.path().join("life")).unwrap()).lines();
    assert_eq!(life.next().unwrap().unwrap(), "main 1 ok");
    stop(&mut controller, Signal::SIGKILL);
    // At most the adapter's word that the harness has died comes before the end.
    assert!(life.count() <= 1);
}
