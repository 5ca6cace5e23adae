//! INT, TERM, QUIT and HUP end every command, and leave no child and no scratch folder.

use std::fs::File;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};

use nix::sys::signal::{SigHandler, SigSet, Signal, kill};
use nix::unistd::Pid;

use crate::{Folder, RACE};

const SIGNALS: [Signal; 4] = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGQUIT, Signal::SIGHUP];
const PATIENT: &str = "--timeout 1h --hang-after 1h -- sh mock.sh";

/// Starts a child in the adapter's process group and one outside it, and notes all three ids.
pub const BREEDS: &str = "\
sleep 600 & echo $$ $! >> $HERE/pids
if command -v setsid >/dev/null; then setsid sleep 600 & echo $! >> $HERE/pids; fi";

#[track_caller]
pub fn assert_nothing_is_left(folder: &Folder) {
    for pid in folder.read("pids").split_whitespace() {
        assert!(kill(Pid::from_raw(pid.parse().unwrap()), None).is_err(), "{pid} is still there");
    }
    assert_eq!(folder.run("ls -A tmp", 0).stdout, "");
}

/// Sends a signal, by which the child must die.
#[track_caller]
pub fn stop(child: &mut Child, signal: Signal) {
    kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(signal as i32));
}

/// Starts `curfew ARGUMENTS`, after the shell line `first`, with its scratch folder in `tmp`.
fn start(folder: &Folder, first: &str, arguments: &str, stdout: Stdio) -> Child {
    let line = format!("ulimit -c 0; {first}\nTMPDIR=tmp exec \"$CURFEW\" {arguments}");
    let mut command = folder.command(&line);
    // SAFETY: `signal` is async-signal-safe. The tests themselves may run under nohup.
    #[expect(unsafe_code)]
    unsafe {
        command.pre_exec(|| {
            Ok(nix::sys::signal::signal(Signal::SIGHUP, SigHandler::SigDfl).map(drop)?)
        });
    }
    command.stdout(stdout).spawn().unwrap()
}

/// A folder whose adapter runs `first`, then breeds, writes to the pipe `started`, and waits.
fn breeding(first: &str) -> Folder {
    let script = format!("HERE=$(dirname \"$0\")\n{first}\n{BREEDS}\necho > $HERE/started; wait\n");
    let folder = Folder::new().with("mock.sh", script).with("a.litmus", RACE);
    folder.run("mkdir tmp; mkfifo started", 0);
    folder
}

#[test]
fn every_command_dies_by_the_signal_even_if_it_began_ignoring_it() {
    let commands =
        ["check", "outcomes", "list", "conform", "export out", "new --from", "fuzz --corpus"];
    let lines = commands.map(|command| format!("{command} input"));
    for arguments in lines.iter().map(String::as_str).chain(["judge input t", "replay input s1-"]) {
        for signal in SIGNALS {
            let folder = Folder::new();
            folder.run("mkfifo input", 0);
            let mut child = start(&folder, "trap '' INT QUIT", arguments, Stdio::null());
            // This returns once the command has opened the other end.
            let _input = File::create(folder.0.path().join("input")).unwrap();
            stop(&mut child, signal);
        }
    }
}

#[test]
fn a_signal_that_was_blocked_at_launch_is_heard() {
    let folder = Folder::new();
    folder.run("mkfifo input", 0);
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_curfew"));
    command.args(["check", "input"]).current_dir(folder.0.path());
    // SAFETY: changing the mask is async-signal-safe.
    #[expect(unsafe_code)]
    unsafe {
        command.pre_exec(|| Ok(SigSet::from(Signal::SIGTERM).thread_block()?));
    }
    let mut child = command.spawn().unwrap();
    let _input = File::create(folder.0.path().join("input")).unwrap();
    stop(&mut child, Signal::SIGTERM);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
fn conform_and_fuzz_leave_nothing_running_or_on_disk() {
    for signal in SIGNALS {
        for command in ["conform a.litmus --runs 1 --junit out.xml", "fuzz --jobs 1 --out c"] {
            let folder = breeding("");
            let mut child = start(&folder, "", &format!("{command} {PATIENT}"), Stdio::null());
            folder.read("started");
            stop(&mut child, signal);
            assert_nothing_is_left(&folder);
            folder.run("test -e out.xml", 1);
        }
    }
}

/// That is a second `curfew`, with adapters and a scratch folder of its own.
#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
fn nor_does_a_campaign_that_is_trying_a_replay_command() {
    let folder = breeding(
        "case $1 in */curfew-*/curfew-*) ;; *) grep -q exit $1 || echo main 1 ok; exit 0;; esac",
    );
    let folder = folder.with("exit.litmus", "thread main\nexit 7\n");
    let arguments = format!("fuzz --corpus exit.litmus --cases 1 --out c {PATIENT}");
    let mut child = start(&folder, "", &arguments, Stdio::null());
    folder.read("started");
    stop(&mut child, Signal::SIGQUIT);
    assert_nothing_is_left(&folder);
    folder.run("curfew fuzz merge c", 1).says("before it tried the replay command");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
fn a_campaign_whose_report_nobody_reads_still_ends() {
    let folder = breeding("");
    // `yes` keeps the pipe full, and ends when this test closes it.
    let mut child = start(&folder, "yes &", &format!("fuzz --jobs 1 {PATIENT}"), Stdio::piped());
    folder.read("started");
    stop(&mut child, Signal::SIGINT);
    assert_nothing_is_left(&folder);
}
