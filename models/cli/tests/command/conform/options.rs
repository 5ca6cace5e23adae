//! Filters, known failures, report files, recording and fitting.

use serde_json::{Value, json};

use super::{HOOK, LOSES_THE_HOOK, RUNS_THE_HOOK, conform, mock};

#[test]
fn filters_choose_by_name_and_by_rule() {
    let folder = mock("exit 77");
    let names = |flags: &str| {
        let json = folder.run(&conform(&format!("{flags} --json")), 2).json();
        let entries = json["entries"].as_array().unwrap().iter();
        entries.map(|entry| entry["name"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(names("--filter EXIT-CODE"), ["exit-code-256", "exit-code-minus-1"]);
    assert_eq!(names("--filter prestarted-o --rule started-hook"), ["hook-prestarted-others"]);
    folder.run(&conform("--filter exit-code --rule policy"), 2).says("no scenario matches");
    folder.run(&conform("--rule polcy"), 2).says("did you mean `policy`");
}

#[test]
fn fail_fast_stops_at_the_first_violation() {
    let folder = mock(&format!("echo $CURFEW_SEED >> $HERE/seeds; {LOSES_THE_HOOK}"));
    let run = folder.run(&conform("hook.litmus two-exits --jobs 1 --fail-fast"), 1);
    run.says("two-exits: --fail-fast stopped the run first");
    assert_eq!(folder.read("seeds"), "1\n");
}

#[test]
fn se_only_forgives_a_difference_from_hotspot_and_nothing_else() {
    let throws = "rules uncaught-ends-one-thread\nthread main\nmark\nthrow\n";
    let folder = mock("echo main 1 ok").with("throws.litmus", throws);
    folder.run(&conform("throws.litmus"), 1).says("exit-status, HotSpot");
    folder.run(&conform("throws.litmus --se-only"), 0).says("non-SE difference in exit-status");
    folder.run(&conform("exit-code-256 --se-only"), 2).says("no Java SE rule");
    mock(LOSES_THE_HOOK).run(&conform("hook.litmus --se-only"), 1);
}

#[test]
fn se_only_wants_the_hooks_run_on_term_but_not_hotspots_status() {
    let term = "rules signal-exits\nthread main\nadd h\nsignal TERM\nawait never\nthread h\nmark\n";
    let dying = |script| mock(&format!("{script}; kill -s TERM $$")).with("term.litmus", term);
    let line = conform("term.litmus --se-only");
    dying("echo main 1 ok").run(&line, 1).says("signal-exits, Java SE");
    dying("echo main 1 ok; echo h 1 ok").run(&line, 0).says("non-SE difference");
}

#[test]
fn a_known_failure_is_excused_for_the_rules_that_it_names() {
    for (known, status) in [
        ("hook\n", 0),
        ("\u{feff}# Ours.\r\n\r\nhook.litmus\tAccepted-Hook-Runs # soon\r\n", 0),
        ("hook policy\n", 1),
        ("", 1),
    ] {
        let folder = mock(LOSES_THE_HOOK).with("known", known);
        folder.run(&conform("hook.litmus --known-failures known"), status);
    }
}

#[test]
fn a_stale_known_failure_fails() {
    let line = conform(". --known-failures known");
    let with = |known: &str| mock(RUNS_THE_HOOK).with("known", known);
    with("# Ours.\nhook\n").run(&line, 1).says("stale: `hook` passed").says("known:2");
    with("gone\n").run(&line, 1).says("stale: `gone` is no scenario");
    with("hook flaky\n").run(&line, 0);
    // It exists, and this run says nothing about it.
    with("two-exits\n").run(&line, 0);
}

#[test]
fn a_bad_known_failures_file_is_refused_before_any_run() {
    for (known, message) in [("hook\nhook\n", "listed twice"), ("\nhook polcy\n", "known:2")] {
        let folder = mock("touch $HERE/ran").with("known", known);
        folder.run(&conform("hook.litmus --known-failures known"), 2).says(message);
        folder.run("test -e ran", 1);
    }
}

#[test]
fn json_and_junit_carry_the_failure_and_the_summary_by_rule() {
    let folder = mock(LOSES_THE_HOOK);
    let json = folder.run(&conform("hook.litmus --json --junit out/junit.xml"), 1).json();
    assert_eq!(json["entries"][0]["reports"][0]["unexplained"]["line"], "end exit 3");
    assert_eq!(json["rules"][0]["rule"], "accepted-hook-runs");
    assert_eq!(json["rules"][0]["cells"][0]["verdict"], "fail");
    let junit = folder.read("out/junit.xml");
    assert!(junit.contains("failures=\"1\"") && junit.contains("accepted-hook-runs"), "{junit}");
}

#[test]
fn junit_names_outlast_a_new_flag() {
    let folder = mock(RUNS_THE_HOOK);
    for command in ["sh mock.sh", "sh -u mock.sh"] {
        folder.run(&format!("curfew conform hook.litmus --junit junit.xml -- {command}"), 0);
        let junit = folder.read("junit.xml");
        assert!(junit.contains("classname=\"curfew.conform.sh mock.sh\""), "{junit}");
        assert!(junit.contains("name=\"curfew conform: sh mock.sh against"), "{junit}");
    }
}

#[test]
fn without_skips_what_the_runtime_does_not_claim_and_runs_the_rest() {
    let folder = mock(LOSES_THE_HOOK);
    let flags = "hook.litmus signal-term daemon-hook --without Signals,daemons";
    let run = folder.run(&conform(flags), 1);
    run.says("signal-term: it uses signals").says("daemon-hook: it uses daemons");
    run.says("0 passed, 1 failed, 2 skipped").says("--without signals --without daemons");
    folder.run(&conform("hook.litmus --without hooks"), 2).says("nothing checked");
    folder.run(&conform("hook.litmus --without signal"), 2).says("did you mean `signals`");
}

#[test]
fn recording_adds_to_a_file_of_the_first_release() {
    let first = r#"{"version": 1, "traces": {"17": ["main 1 ok\nh 1 ok\nend exit 3\n"]}}"#;
    let folder = mock(LOSES_THE_HOOK).with("traces/hook.json", first);
    folder.run(&conform("hook.litmus --record traces --label mine"), 1);
    let recorded: Value = serde_json::from_str(&folder.read("traces/hook.json")).unwrap();
    let traces =
        json!({"17": ["main 1 ok\nh 1 ok\nend exit 3\n"], "mine": ["main 1 ok\nend exit 3\n"]});
    assert_eq!(recorded, json!({"version": 1, "traces": traces}));
}

#[test]
fn recording_never_overwrites_what_it_cannot_read() {
    for (text, message) in [("[1, 2", "line 1"), (r#"{"version": 2, "traces": {}}"#, "version 2")] {
        let folder = mock(RUNS_THE_HOOK).with("traces/hook.json", text);
        folder.run(&conform("hook.litmus --record traces"), 2).says(message);
        assert_eq!(folder.read("traces/hook.json"), text);
    }
    let folder = mock(RUNS_THE_HOOK).with("other/hook.litmus", HOOK);
    folder.run(&conform(". --record traces"), 2).says("another scenario's name");
}

#[test]
fn fit_finds_the_dialects_that_explain_every_trace() {
    let folder = mock("echo main 1 unsupported").with("deny.litmus", "thread main\ndeny exit\n");
    let run = folder.run(&conform("deny.litmus --fit --json"), 0);
    assert_eq!(run.json()["fits"], json!(["jdk25"]));
    run.says("fails 1 of 1 scenario: policy");
    let none = mock(LOSES_THE_HOOK).run(&conform("hook.litmus --fit --json"), 1);
    assert_eq!(none.json()["fits"], json!([]));
}
