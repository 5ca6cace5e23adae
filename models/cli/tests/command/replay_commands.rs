//! Every command that a report prints can be pasted, however its scenario was named.

use crate::{DEADLOCK, Folder, RACE, Run};

/// Each as a shell spells it.
const NAMES: [&str; 5] = [
    "-x.litmus",
    r#""$(printf 'a\tb.litmus')""#,
    r#""$(printf 'two\nlines \033[31m.litmus')""#,
    r#""it's 100% \$(x) \\ !.litmus""#,
    r#""$(printf 'caf\303\251 \342\200\256.litmus')""#,
];
const LOST_HOOK: &str = "main 1 ok\nt 1 ok\nend exit 3\n";

fn folder() -> Folder {
    let folder =
        Folder::new().with("deadlock", DEADLOCK).with("race", RACE).with("trace", LOST_HOOK);
    let never_met = format!("{RACE}sometimes end hang\n");
    folder.with("never-met", never_met).with("mock.sh", "echo main 1 ok; echo t 1 ok; exit 3")
}

/// `run_on(SCENARIO, COMMAND, REST)` gives the first run, whose replay command is then tried.
fn each_command_replays(run_on: impl Fn(&Folder, &str, &str, &str) -> Run) {
    let folder = folder();
    for (scenario, command, rest, status, words) in [
        ("deadlock", "check --engine spec", "", 1, "Deadlock, proven"),
        ("never-met", "check --engine spec", "", 0, "end exit 3"),
        ("race", "judge", "trace", 1, "accepted-hook-runs"),
    ] {
        let run = run_on(&folder, scenario, command, rest);
        folder.run(run.replay(), status).says(words);
    }
}

#[test]
fn whatever_the_file_is_called() {
    let not_utf8 = cfg!(target_os = "linux").then_some(r#""$(printf 'caf\351.litmus')""#);
    for name in NAMES.into_iter().chain(not_utf8) {
        each_command_replays(|folder, scenario, command, rest| {
            folder.run(&format!("cp -- {scenario} {name}; curfew {command} -- {name} {rest}"), 1)
        });
        let folder = folder();
        let line = format!("mkdir d; cp race d/{name}; curfew conform d --runs 1 -- sh mock.sh");
        folder.run(folder.run(&line, 1).replay(), 1).says("accepted-hook-runs");
        let line = format!("cp -- trace {name}; curfew judge -- race {name}");
        folder.run(folder.run(&line, 1).replay(), 1).says("accepted-hook-runs");
        let written = folder.run(&format!("rm -- {name}; curfew new -- {name}"), 0).stdout;
        folder.run(written.lines().nth(1).unwrap(), 0).says("exhaustive");
    }
}

#[test]
fn or_if_it_came_through_a_pipe() {
    for name in ["-", "/dev/stdin"] {
        each_command_replays(|folder, scenario, command, rest| {
            folder.run(&format!("cat {scenario} | curfew {command} {name} {rest}"), 1)
        });
        let folder = folder();
        let run = folder.run(&format!("curfew conform {name} --runs 1 -- sh mock.sh < race"), 1);
        folder.run(run.replay(), 1).says("accepted-hook-runs");
    }
}

#[test]
fn and_whatever_a_campaigns_folder_or_an_adapter_is_called() {
    let folder = Folder::new().with("exit.litmus", "thread main\nexit 7\n");
    let flags = r#"--corpus exit.litmus --cases 1 --out="$(printf -- '-a\tb')""#;
    let adapter = "sh -c '\n\tgrep -q exit \"$0\" || echo main 1 ok'";
    let run = folder.run(&format!("curfew fuzz {flags} -- {adapter}"), 1);
    folder.run(run.says("was tried, and failed again").replay(), 1).says("exit-status");
}
