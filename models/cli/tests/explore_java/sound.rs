//! Correct programs pass, and behave as they do on a JVM that nobody controls.

use std::io::Write;
use std::net::TcpListener;
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use tempfile::TempDir;

use crate::support::{
    Explored, agrees_with_a_plain_run, command, compile, explore, java, passes, run_tool, tool,
};

/// One token gives the same output twice, and another token gives other output. Each has `text`.
fn the_token_decides_the_output(class: &str, text: &str) {
    let java = java(class, "-");
    let output = |token| {
        let replayed = explore(&["--replay", token], &java).expect(0, &[text]);
        replayed.entry["reports"][0]["notes"].clone()
    };
    assert_eq!(output("x1-1"), output("x1-1"));
    // Both have one processor, so the note on that is the same.
    assert_ne!(output("x1-1"), output("x1-4"));
}

#[test]
#[ignore = "needs a JDK"]
fn waits_with_a_limit_take_the_programs_time() {
    let java = java("sound.Patient", "-");
    passes(8, &["--check", "grep -q waited"], &java);
    explore(&["--grace", "23s"], &java).expect(1, &["still running 23s later"]);
}

#[test]
#[ignore = "needs a JDK"]
fn a_waiting_thread_has_its_real_state() {
    agrees_with_a_plain_run(&java("sound.States", "-"), TempDir::new().unwrap().path());
}

#[test]
#[ignore = "needs a JDK"]
fn a_long_loop_is_not_late() {
    explore(&["--replay", "x1-0"], &java("sound.Laborious", "-")).expect(0, &[]);
}

#[test]
#[ignore = "needs a JDK"]
fn threads_that_spin_get_their_turns() {
    let java = java("sound.Spinning", "-");
    Explored::by(command(&["--runs", "40", "--allow", "exception"], &java)).expect(0, &[]);
}

#[test]
#[ignore = "needs a JDK"]
fn executors_locks_and_random_numbers_repeat_themselves() {
    assert_eq!(passes(40, &[], &java("sound.Crowd", "-")).count("not_repeated"), 0);
    the_token_decides_the_output("sound.Crowd", "consumed");
}

#[test]
#[ignore = "needs a JDK"]
fn a_server_with_random_keys_and_a_client_with_time_outs_gets_a_verdict() {
    let java = java("sound.Sessions", "newCachedThreadPool");
    assert_eq!(passes(30, &[], &java).count("not_repeated"), 0);
}

#[test]
#[ignore = "needs a JDK"]
fn the_token_and_not_the_hashes_decides_the_order_of_hooks() {
    the_token_decides_the_output("sound.Hooks", "hook 7");
}

#[test]
#[ignore = "needs a JDK"]
fn a_child_process_gets_real_time() {
    passes(8, &[], &java("sound.Child", "-"));
}

#[test]
#[ignore = "needs a JDK"]
fn a_child_process_finishes_before_the_check() {
    passes(8, &["--check", "test -s state"], &java("sound.Piped", "-"));
}

#[test]
#[ignore = "needs a JDK"]
fn a_slow_server_gets_real_time() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port().to_string();
    thread::spawn(move || {
        for client in server.incoming() {
            // The delay is what is tested: it is longer than an answer within one step may take.
            thread::sleep(Duration::from_secs(2));
            client.unwrap().write_all(&[42]).unwrap();
        }
    });
    let options = ["--network", "host", "--replay", "x1-0", "--check", "grep -q 'answer 42'"];
    explore(&options, &java("sound.Remote", &port)).expect(0, &[]);
}

#[test]
#[ignore = "needs a JDK"]
fn every_end_is_the_real_one() {
    for way in ["returns", "throws", "exits", "halts", "hook-halts"] {
        let (java, folder) = (java("sound.Ends", way), TempDir::new().unwrap());
        let real = Command::new(&java[0]).args(&java[1..]).current_dir(&folder).output().unwrap();
        let status = real.status.code().unwrap().to_string();
        let hooks = String::from_utf8_lossy(&real.stdout).matches("hook").count();
        let files = fs::read_dir(&folder).unwrap().count();
        let check = format!(
            r#"test "$CURFEW_END $(grep -c ^hook) $(ls | wc -l)" = "exit {status} {hooks} {files}""#
        );
        let options =
            ["--after", "Started", "--signal", "none", "--replay", "x1-0", "--check", &check];
        let allowed = ["--allow", "exception", "--allow", &status];
        let (mut command, empty) =
            (command(&[&options[..], &allowed].concat(), &java), TempDir::new().unwrap());
        command.current_dir(&empty);
        Explored::by(command).expect(0, &[]);
    }
}

#[test]
#[ignore = "needs a JDK"]
fn every_signal_has_its_real_end() {
    let java = java("bugs.Slow", "fixed");
    let ends = [
        (&["--signal", "INT"][..], "exit 130"),
        (&["--signal", "HUP"], "exit 129"),
        (&["--signal", "KILL"], "killed SIGKILL"),
        (&["--signal", "QUIT", "--signal", "TERM"], "exit 143"),
    ];
    for (signals, end) in ends {
        let explored = passes(8, signals, &java);
        let outcomes = explored.entry["outcomes"].as_array().unwrap();
        assert!(outcomes.iter().all(|outcome| outcome["end"] == end), "{}", explored.text);
    }
}

#[test]
#[ignore = "needs a JDK"]
fn a_jar_finds_what_its_manifest_names() {
    let folder = TempDir::new().unwrap();
    let jar = |arguments: &[&str]| run_tool("jar", arguments, folder.path());
    fs::write(folder.path().join("manifest"), "Main-Class: bugs.Shop\nClass-Path: shop.jar\n")
        .unwrap();
    jar(&["cf", "shop.jar", "-C", &compile("bugs.Shop"), "bugs"]);
    jar(&["cfm", "app.jar", "manifest"]);
    let java = [&tool("java").display().to_string(), "-jar", "app.jar", "order"].map(String::from);
    let mut command = command(&["--after", "Started"], &java);
    command.current_dir(&folder);
    Explored::by(command).expect(1, &["the monitor of Journal"]);
}
