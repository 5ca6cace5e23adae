//! The adapter protocol, adapters that break it, and what is left afterwards.

use super::{RUNS_THE_HOOK, conform, mock, working_mock};
use crate::stopping::{BREEDS, assert_nothing_is_left};

#[test]
fn an_adapter_gets_a_normalised_copy_its_files_and_a_seed() {
    let folder = mock(
        "case $1 in /*) cp \"$1\" $HERE/copy;; esac; ls > $HERE/files
         echo $CURFEW_SEED >> $HERE/seeds; echo main 1 ok; rm f; echo main 2 true",
    );
    let text = "\u{feff}# Odd.\r\nTHREAD main\r\n\tDelete-On-Exit  f\r\n\r\n  EXISTS g # why\r\n";
    let folder = folder.with("odd.litmus", text);
    let run = folder.run(&conform("odd.litmus --runs 3 --seed 7 --jobs 1"), 0);
    run.says("left g, main 1 ok, main 2 true, end exit 0");
    assert_eq!(folder.read("copy"), "thread main\ndelete-on-exit f\nexists g\n");
    assert_eq!(folder.read("files"), "f\ng\n");
    assert_eq!(folder.read("seeds"), "7\n8\n9\n");
}

#[test]
fn an_adapter_is_given_every_form_and_says_itself_which_it_lacks() {
    let folder = mock(
        "grep -q stop-if $1 && exit 77
         grep -q create $1 && ls > $HERE/files; echo main 1 ok",
    );
    let folder = folder.with("stop.litmus", "thread main\nmark\nstop-if ok\n");
    let folder = folder.with("create.litmus", "thread main\ncreate f\n");
    let run = folder.run(&conform("stop.litmus create.litmus --runs 1"), 1);
    run.says("1 skipped").says("the adapter cannot express it").says("files-deleted");
    assert_eq!(folder.read("files"), "");
}

#[test]
fn signals_that_the_harness_ignores_reach_the_adapter() {
    let folder = mock("echo main 1 ok; kill -s HUP $$; exit 9");
    let folder = folder.with("hup.litmus", "dialects android\nthread main\nsignal HUP\nawait no\n");
    let line = format!("trap '' HUP; {}", conform("hup.litmus --dialect android"));
    folder.run(&line, 0).says("end killed SIGHUP");
}

#[test]
fn a_missing_adapter_or_jdk_is_named() {
    let folder = mock("");
    folder.run("curfew conform hook.litmus -- ./absent", 2).says("cannot run ./absent");
    folder.run("curfew conform hook.litmus -- ./mock.sh", 2).says("Permission denied");
    folder.run("curfew conform hook.litmus --java tmp", 2).says("tmp is no JDK");
    folder.run("curfew conform hook.litmus", 2).says("no implementation to test");
}

#[test]
fn an_adapter_that_never_works_stops_the_run_with_a_message_of_its_own() {
    for (script, message) in [
        ("echo no such class >&2; exit 1", "no such class"),
        ("exit 1", "does not start"),
        ("exit 0", "it printed no line, then `end exit 0`"),
        ("kill -s SEGV $$", "SIGSEGV"),
        ("echo Welcome to my VM", "`Welcome to my VM`, which is no trace line"),
        ("printf '\\377\\033[2J\\n'", "no trace line"),
        ("echo '! out of cheese'", "a fault of its own: out of cheese"),
        ("yes main 1 ok", "floods its standard output"),
        ("yes | tr -d '\\n'", "floods its standard output"),
        ("yes >&2", "floods its standard error"),
    ] {
        let folder = mock(&format!("ulimit -c 0; echo $$ >> $HERE/pids; {script}"));
        let run = folder.run(&conform("hook.litmus --runs 1"), 2);
        run.says(message);
        assert!(run.stderr.len() < 2000 && !run.stderr.contains('\x1b'), "{script}");
        assert_nothing_is_left(&folder);
    }
}

#[test]
fn a_command_that_is_no_adapter_passes_no_scenario_that_allows_silence() {
    let folder = mock("exec sleep 600").with("stuck.litmus", "thread main\nawait never\n");
    folder.run("curfew conform empty-main -- true", 2).says("does not start");
    let line = conform("stuck.litmus --runs 1 --timeout 250ms --hang-after 50ms");
    folder.run(&line, 2).says("it printed no line, then `end hang`");
    working_mock("").run(&conform("empty-main"), 0);
}

#[test]
fn a_fault_in_one_scenario_fails_it_and_blames_no_rule() {
    for (script, message) in [
        ("echo main 1 ok; echo at Hook.run >&2; kill -s ABRT $$", "at Hook.run"),
        ("echo main 1 ok; kill -s SEGV $$", "the adapter crashed"),
        ("echo ghost 1 ok", "`ghost 1 ok`, which is no trace line"),
        ("echo main 1 ok; echo end exit 3", "`end exit 3`, which is no trace line"),
        ("echo main 1 ok; exit 77", "only when there is no output"),
    ] {
        let folder = working_mock(&format!("ulimit -c 0; {script}"));
        let run = folder.run(&conform("hook.litmus --json"), 1);
        run.says(message).says("a fault of the adapter");
        assert!(run.json()["entries"][0]["reports"][0]["rule"].is_null());
    }
}

#[test]
fn crlf_and_blank_lines_in_a_trace_change_nothing() {
    mock("printf 'main 1 ok\\r\\n\\r\\nh 1 ok'; exit 3").run(&conform("hook.litmus"), 0);
}

#[test]
fn a_run_in_which_everything_is_skipped_is_no_pass() {
    let run = mock("exit 77").run(&conform("hook.litmus"), 2);
    run.says("nothing checked").says("the adapter cannot express it");
    let other_dialect = mock(RUNS_THE_HOOK).run(&conform("hook.litmus --dialect android"), 2);
    other_dialect.says("nothing checked").says("not for android");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
fn an_adapters_children_die_with_it() {
    let folder = mock(&format!("{BREEDS}\n{RUNS_THE_HOOK}"));
    folder.run(&conform("hook.litmus --runs 3"), 0);
    assert_nothing_is_left(&folder);
}
