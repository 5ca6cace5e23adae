//! The `curfew` command as its users run it: check, outcomes, judge, replay and their reports.

mod adapter;
mod budgets;
mod check;
mod conform;
#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
mod explore_processes;
#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
mod explore_rust;
mod formats;
mod fuzz;
mod input;
mod judge;
mod large;
mod manual;
mod outcomes;
#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
#[path = "../common/plain.rs"]
mod plain;
mod released;
mod replay_commands;
mod signals;
mod stopping;
mod terminal;

use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

#[cfg(not(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu")))]
#[test]
#[ignore = "needs Linux on x86-64, with glibc"]
fn explore_rust() {
    panic!("`curfew explore` does not work here");
}

/// Holds in every dialect.
const RACE: &str = "\
rules closed-registry
thread main
  start t
  exit 3
thread t
  add h
thread h
  mark
always end exit 3
";

/// Its expectation is wrong: the hook needs the monitor that main holds.
const DEADLOCK: &str = "\
rules exit-never-returns
thread main
  add h
  start t
  lock m
  exit 3
thread t
  mark
thread h
  lock m
  unlock m
never end hang and t 1 ok
always t 1 ok
";

/// Six threads, one after another: too many for loom, and little work for the other engines.
fn crowd() -> String {
    let starts = (1..6).map(|n| format!("start t{n}\njoin t{n}\n"));
    let blocks = (1..6).map(|n| format!("thread t{n}\n"));
    format!("thread main\n{}", starts.chain(blocks).collect::<String>())
}

/// An empty folder to run the command in.
struct Folder(TempDir);

/// What one run of the command did.
#[derive(Debug)]
struct Run {
    status: i32,
    stdout: String,
    stderr: String,
    replay: Option<String>,
}

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// A shell line, in which `curfew` is the command under test.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new("sh");
        command.arg("-c").arg(format!("curfew() {{ \"$CURFEW\" \"$@\"; }}; {line}"));
        command.env("CURFEW", env!("CARGO_BIN_EXE_curfew")).current_dir(self.0.path());
        command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command
    }

    /// Runs a shell line, which must end with `status`.
    #[track_caller]
    fn run(&self, line: &str, status: i32) -> Run {
        let Output { status: actual, stdout, stderr } = self.command(line).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let replay = replay_of(line, &stdout);
        let run = Run { status: actual.code().unwrap(), stdout, stderr, replay };
        assert_eq!(run.status, status, "{line}\n{}\n{}", run.stdout, run.stderr);
        run
    }
}

impl Run {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    fn says(&self, words: &str) -> &Self {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert!(said.contains(words), "`{words}` is not in:\n{said}");
        self
    }

    /// The command after the first `Replay:`.
    fn replay(&self) -> &str {
        self.replay.as_deref().unwrap()
    }
}

/// Does as the first `Replay:` in the output of `line` says.
fn replay_of(line: &str, output: &str) -> Option<String> {
    let replay = output.lines().find_map(|line| line.strip_prefix("Replay: "))?;
    let Some(rest) = replay.strip_prefix("the same command, with ") else {
        return Some(replay.into());
    };
    Some(match rest.strip_suffix(" added before the --") {
        Some(flag) => line.replacen(" -- ", &format!(" {flag} -- "), 1),
        None => format!("{line} {rest}"),
    })
}

/// Blanks what a snapshot must not depend on: the number before "states" or "executions", and times.
fn steady(text: &str) -> String {
    let mut text = text.to_owned();
    let digit = |c: char| c.is_ascii_digit();
    for unit in [" states", " executions"] {
        let pieces = text.split(unit).map(|piece| piece.trim_end_matches(digit));
        text = pieces.collect::<Vec<_>>().join(&format!("N{unit}"));
    }
    for key in ["time=\"", "\"seconds\": "] {
        let pieces =
            text.split(key).map(|p| p.trim_start_matches(|c| digit(c) || ".e-".contains(c)));
        text = pieces.collect::<Vec<_>>().join(&format!("{key}0"));
    }
    text
}
