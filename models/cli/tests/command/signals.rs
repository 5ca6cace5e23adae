//! Real processes on the core, sent real signals from outside, give traces that the spec allows.
//!
//! A scenario cannot say that a signal comes from outside. So the spec judges a copy in which the
//! `mark` that cues the test is a `signal`: both print the same line, and both signals take effect
//! some time later.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::Folder;

/// The hooks, the file and the worker's add and remove race the signals. Main waits for ever, so
/// only a signal ends the process.
const SERVER: &str = "\
thread main
  add h
  add g
  delete-on-exit f
  start worker
  start cue
  await stop
thread worker
  add late
  remove g
thread h
  exists f
thread g
  mark
thread late
  mark
thread cue daemon
";

/// Sends signal N when `cue N ok` is printed, and has the spec judge the trace, which it returns.
fn signalled(program: &str, signals: &[Signal], seed: u32) -> String {
    let sends: String = signals.iter().map(|signal| format!("signal {signal}\n")).collect();
    let folder = Folder::new().with("f", "").with("judged", format!("{program}{sends}"));
    let folder = folder.with("run", format!("{program}{}", "mark\n".repeat(signals.len())));
    let mut child = adapter(&folder).env("CURFEW_SEED", seed.to_string()).spawn().unwrap();
    let mut trace = String::new();
    for line in BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap) {
        if let ["cue", step, _] = line.split(' ').collect::<Vec<_>>()[..] {
            // The child is not yet reaped, so the id is still its own.
            let signal = signals[step.parse::<usize>().unwrap() - 1];
            kill(Pid::from_raw(child.id().try_into().unwrap()), signal).unwrap();
        }
        trace += &format!("{line}\n");
    }
    let status = child.wait().unwrap();
    if folder.0.path().join("f").exists() {
        trace += "left f\n";
    }
    trace += &match status.signal() {
        Some(number) => format!("end killed {}\n", Signal::try_from(number).unwrap()),
        None => format!("end exit {}\n", status.code().unwrap()),
    };
    folder.with("trace", &trace).run("curfew judge judged trace", 0);
    trace
}

/// Under `nohup`, or in a shell's background job, the child would inherit ignored signals.
#[expect(unsafe_code)]
fn adapter(folder: &Folder) -> Command {
    use std::os::unix::process::CommandExt;

    use nix::sys::signal::{SigHandler, signal};

    let mut command = Command::new(env!("CARGO_BIN_EXE_curfew"));
    command.args(["adapter", "run"]).current_dir(folder.0.path());
    command.stdout(Stdio::piped()).stderr(Stdio::null());
    let reset = || {
        for caught in [Signal::SIGHUP, Signal::SIGINT, Signal::SIGTERM, Signal::SIGQUIT] {
            // SAFETY: the default action runs no code of ours.
            unsafe { signal(caught, SigHandler::SigDfl) }?;
        }
        Ok(())
    };
    // SAFETY: `signal` is async-signal-safe, and nothing else runs between fork and exec.
    unsafe { command.pre_exec(reset) };
    command
}

#[test]
fn hup_int_and_term_run_the_hooks_and_exit() {
    for signal in [Signal::SIGHUP, Signal::SIGINT, Signal::SIGTERM] {
        for seed in 0..8 {
            let trace = signalled(SERVER, &[signal], seed);
            assert!(trace.contains("h 1 true\n") && !trace.contains("left f"), "{trace}");
            assert!(trace.ends_with(&format!("end exit {}\n", 128 + signal as i32)), "{trace}");
        }
    }
}

#[test]
fn two_signals_run_the_hooks_once() {
    for seed in 0..8 {
        let trace = signalled(SERVER, &[Signal::SIGINT, Signal::SIGTERM], seed);
        assert_eq!(trace.matches("h 1 true").count(), 1, "{trace}");
    }
}

#[test]
fn a_signal_races_an_exit_and_the_natural_end() {
    for end in ["exit 3", "mark"] {
        for seed in 0..8 {
            let trace = signalled(&SERVER.replace("await stop", end), &[Signal::SIGTERM], seed);
            assert_eq!(trace.matches("h 1 true").count(), 1, "{trace}");
        }
    }
}

#[test]
fn quit_changes_nothing_and_kill_runs_nothing() {
    let trace = signalled(SERVER, &[Signal::SIGQUIT, Signal::SIGKILL], 0);
    assert!(!trace.contains("h 1") && trace.ends_with("left f\nend killed SIGKILL\n"), "{trace}");
}
