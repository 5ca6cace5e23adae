//! What cannot be explored gets its own message and no pass, and no JVM is left behind.

use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use curfew_process::proc::{self, Stat, State};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use crate::support::{Explored, command, explore, java, tool};

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| word.to_string()).collect()
}

/// Explores a shell script that is called `java`.
fn explore_script(script: &str) -> Explored {
    let folder = TempDir::new().unwrap();
    let (text, java) = (folder.path().join("text"), folder.path().join("java"));
    fs::write(&text, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(&text, fs::Permissions::from_mode(0o755)).unwrap();
    // A file that this process has written may still be open in another test's child, and cannot run.
    assert!(Command::new("cp").arg(text).arg(&java).status().unwrap().success());
    explore(&[], &words(&[java.to_str().unwrap(), "Main"]))
}

#[test]
fn a_jvm_that_cannot_be_debugged_is_no_pass() {
    explore_script("echo 'Could not find agent library jdwp'; exit 1")
        .expect(3, &["cannot be debugged", "agent library jdwp"]);
    explore_script("echo Started").expect(3, &["cannot be debugged"]);
}

#[test]
fn a_bad_command_is_refused() {
    explore(&[], &words(&["java", "-version"])).expect(2, &["no main class"]);
    explore(&[], &words(&["/no/such/java", "Main"])).expect(2, &["cannot run /no/such/java"]);
    explore(&["--switch-in", "java.util"], &words(&["java", "Main"])).expect(2, &["the JDK's own"]);
}

#[test]
#[ignore = "needs a JDK"]
fn a_wrapper_must_become_the_jvm() {
    let java = tool("java").display().to_string();
    explore_script(&format!("{java} \"$@\"; exit")).expect(3, &["as another process"]);
}

#[test]
#[ignore = "needs a JDK"]
fn a_program_that_cannot_start_is_bad_input() {
    let java = tool("java").display().to_string();
    explore(&[], &words(&[&java, "Missing"])).expect(2, &["cannot load the main class", "Missing"]);
    explore(&[], &words(&[&java, "-jar", "missing.jar"])).expect(2, &["missing.jar"]);
    explore(&[], &words(&[&java, "-Xwrong", "Main"])).expect(2, &["does not start", "-Xwrong"]);
}

#[test]
#[ignore = "needs a JDK"]
fn a_program_that_fails_before_any_signal_is_no_pass() {
    let refused = |way| java("refused.Refused", way);
    explore(&[], &refused("throws")).expect(1, &["Before any signal", "no configuration"]);
    explore(&[], &refused("exits")).expect(3, &["ended with `exit 4` and had not printed"]);
    explore(&[], &refused("silent")).expect(3, &["went idle and had not printed"]);
    Explored::by(command(&[], &refused("exits")))
        .expect(3, &["fails before any signal, with status 4"]);
    let uninitialised = java("refused.Uninitialised", "-");
    Explored::by(command(&[], &uninitialised)).expect(1, &["ExceptionInInitializerError"]);
}

#[test]
#[ignore = "needs a JDK"]
fn no_jvm_outlives_the_command() {
    let java = java("bugs.Slow", "spins");
    for signal in [Signal::SIGTERM, Signal::SIGKILL] {
        let temporary = TempDir::new().unwrap();
        let mut command = command(&["--after", "Started", "--jobs", "1"], &java);
        let mut curfew =
            command.env("TMPDIR", temporary.path()).stdout(Stdio::null()).spawn().unwrap();
        // After a second of processor time it is in the hook that never ends.
        let stat = |pid: Pid| Stat::of(&proc::folder(pid));
        let is_spinning = |pid: &Pid| {
            proc::name(*pid) == "java"
                && stat(*pid).is_some_and(|stat| stat.cpu_time.as_secs() >= 1)
        };
        let own = Pid::from_raw(curfew.id().cast_signed());
        let jvm = until(|| proc::family(own).into_iter().find(is_spinning));
        kill(own, signal).unwrap();
        curfew.wait().unwrap();
        until(|| stat(jvm).is_none_or(|stat| stat.state == State::Ended).then_some(()));
    }
}

/// Another process's state can only be polled.
fn until<T>(mut look: impl FnMut() -> Option<T>) -> T {
    for _ in 0..6000 {
        if let Some(found) = look() {
            return found;
        }
        thread::sleep(Duration::from_millis(10));
    }
    panic!("it did not happen within a minute");
}
