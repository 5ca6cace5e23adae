//! What needs a real JDK 17, whose home is in `CURFEW_TEST_JDK`.

use crate::Folder;

const ON_17: &str = "--runs 1 --java \"${CURFEW_TEST_JDK:?}\"";
const TOOLS: &str = "PATH=\"${CURFEW_TEST_JDK:?}/bin:$PATH\";";

#[test]
#[ignore = "needs a JDK; ci/runtimes runs it"]
fn flags_in_the_environment_change_nothing() {
    let variables = "JAVA_TOOL_OPTIONS='-XX:+UseG1GC -Xrs' _JAVA_OPTIONS=-Xlog:gc";
    Folder::new().run(&format!("{variables} curfew conform signal-term {ON_17}"), 0);
}

#[test]
#[ignore = "needs a JDK; ci/runtimes runs it"]
fn a_flag_may_choose_the_collector_and_one_that_the_vm_refuses_is_named() {
    let line = |flag| format!("curfew conform two-exits {ON_17} --java-arg={flag}");
    Folder::new().run(&line("-XX:+UseG1GC"), 0);
    Folder::new().run(&line("-XX:+NoSuchFlag"), 2).says("Unrecognized VM option 'NoSuchFlag'");
}

/// Runs the commands in a program's opening comment.
fn as_its_comment_says(program: &str) -> String {
    let commands = program.lines().filter_map(|line| line.strip_prefix("//     "));
    let commands: Vec<_> = commands.filter(|line| line.starts_with("java")).collect();
    format!("{TOOLS} cd bugs && {}", commands.join(" && "))
}

#[test]
#[ignore = "needs a JDK; ci/runtimes runs it"]
fn a_vm_that_runs_no_hook_on_a_signal_breaks_java_se_and_its_program_shows_that() {
    let folder = Folder::new();
    let flags = "--se-only --java-arg=-Xrs --java-programs bugs";
    let run =
        folder.run(&format!("curfew conform signal-term report-term-status {ON_17} {flags}"), 1);
    run.says("── fail: signal-term ──").says("rule signal-exits, Java SE");
    // With no hook to lose, only the status differs, and that is HotSpot's.
    run.says("known   report-term-status");

    let commands = as_its_comment_says(&folder.read("bugs/BugSignalTerm.java"));
    let faulty = folder.run(&commands, 0).stdout;
    assert!(faulty.contains("end exit 143") && !faulty.contains("h 1 ok"), "{faulty}");
    folder.run(&commands.replace(" -Xrs", ""), 0).says("h 1 ok");
}

#[test]
#[ignore = "needs a JDK; ci/runtimes runs it"]
fn a_program_prints_the_trace_that_its_comment_calls_wrong() {
    let folder = Folder::new();
    let flags = "--dialect jdk25 --java-programs bugs";
    folder.run(&format!("curfew conform deny-exit {ON_17} {flags}"), 1);
    let program = folder.read("bugs/BugDenyExit.java");
    assert!(program.contains("//     main 1 ok\n//     main 2 ok    <-- wrong\n"), "{program}");
    folder.run(&as_its_comment_says(&program), 0).says("main 1 ok\nmain 2 ok\nmain 3 denied\n");
}

#[test]
#[ignore = "needs a JDK; ci/runtimes runs it"]
fn slots_that_the_adapter_cannot_reach_are_skipped_and_break_no_rule() {
    let source = super::in_repository("models/harness/src/CurfewAdapter.java");
    let folder = Folder::new();
    folder.run(&format!("{TOOLS} javac -d built.d '{}'", source.display()), 0);
    let line = |flag| {
        let adapter = format!("java {flag} -cp built.d CurfewAdapter");
        format!("{TOOLS} curfew conform add-from-slot0-warm --dialect jdk17 --runs 1 -- {adapter}")
    };
    folder.run(&line(""), 2).says("the adapter cannot express it");
    folder.run(&line("--add-exports=java.base/jdk.internal.access=ALL-UNNAMED"), 0);
}
