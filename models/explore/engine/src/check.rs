//! The user's `--check` command.

use std::fs::File;
use std::io::{Seek, Write};
use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::os::unix::fs::FileExt;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use curfew_process::sandbox::{Instance, Role, memory_file};
use curfew_report::suite::{Error, Result};
use curfew_search::End;

use crate::output::Output;
use crate::program::{Flow, Interruption, Workplace};

const TIME_LIMIT: Duration = Duration::from_secs(60);
const BYTES_KEPT: usize = 4096;
/// The shell's statuses for a command that it cannot run, and one that it cannot find.
const NOT_RUN: [i32; 2] = [126, 127];
/// What a shell says of a line that it cannot run, after the script's name and the line's number.
const OF_A_LINE: [&str; 3] = ["not found", "permission denied", "syntax error"];
/// What shells and interpreters say of a program that they cannot find or read, in lower case. Their
/// statuses for that are 1 and 2, which a check also gives for lost data.
const NEVER_OF_DATA: [&str; 14] = [
    ": 0: cannot open",
    ": 0: can't open",
    "syntax error near unexpected token",
    "unexpected eof while looking",
    "awk: line ",
    "open source file",
    ": can't open file '",
    "modulenotfounderror",
    "indentationerror",
    "can't open perl script",
    "cannot find module",
    "(loaderror)",
    "could not find or load main class",
    "unable to access jarfile",
];
/// Such phrases that a sound check may also give, if it has read a torn file.
const MAYBE_OF_DATA: [&str; 10] = [
    "syntax error",
    "syntaxerror",
    "nameerror",
    "compile error",
    "usage:",
    "invalid option",
    "unrecognized option",
    "missing ]",
    ".awk",
    ".jq",
];

/// One run of the check.
#[derive(Clone, Debug)]
pub(crate) struct Checked {
    pub status: ExitStatus,
    /// Its standard output, and then `complaint`.
    pub output: String,
    /// Its standard error.
    pub complaint: String,
    has_read_input: bool,
}

/// A check with no command in it passes every execution.
pub(crate) fn refuse_if_empty(check: &str) -> Result<()> {
    if shlex::split(check).is_some_and(|words| words.iter().all(|word| word.trim().is_empty())) {
        let help = "give a command that fails if data is lost, or leave `--check` out";
        return Err(Error::new("the check is empty, so it could never fail").help(help));
    }
    Ok(())
}

/// Whoever can start a command in the sandbox of an execution.
pub trait CheckRunner {
    /// Runs it with these streams. It has no status if it takes longer than `limit`.
    fn run_check(
        &mut self,
        command: &Command,
        streams: &[(RawFd, BorrowedFd)],
        limit: Duration,
    ) -> Flow<Option<ExitStatus>>;
}

/// With no services, nothing has to be traced.
impl CheckRunner for &Instance {
    fn run_check(
        &mut self,
        command: &Command,
        streams: &[(RawFd, BorrowedFd)],
        limit: Duration,
    ) -> Flow<Option<ExitStatus>> {
        Ok(self.spawn(Role::Check, command, streams)?.wait_for(limit)?)
    }
}

pub(crate) fn run(
    check: &str,
    at: &Workplace,
    end: End,
    printed: &Output,
    runner: &mut dyn CheckRunner,
) -> Result<Checked> {
    let (mut input, output, errors) = (memory_file()?, memory_file()?, memory_file()?);
    input.write_all(printed.bytes()).and_then(|()| input.rewind()).map_err(Error::new)?;
    let mut command = at.place(Command::new("sh"));
    command.args(["-c", check]).env("CURFEW_END", end.to_string());
    let streams = [(0, input.as_fd()), (1, output.as_fd()), (2, errors.as_fd())];
    let ended = runner.run_check(&command, &streams, TIME_LIMIT);
    let Some(status) = ended.map_err(Interruption::during_check)? else {
        return Err(Error::new(format!("the check `{check}` did not end within {TIME_LIMIT:?}")));
    };
    let complaint = start_of(&errors)?;
    let output = format!("{}\n{complaint}", start_of(&output)?).trim_matches('\n').into();
    let has_read_input = input.stream_position().map_err(Error::new)? > 0;
    Ok(Checked { status, output, complaint, has_read_input })
}

fn start_of(file: &File) -> Result<String> {
    let mut bytes = [0; BYTES_KEPT];
    let length = file.read_at(&mut bytes, 0).map_err(Error::new)?;
    Ok(String::from_utf8_lossy(&bytes[..length]).trim_end().into())
}

impl Checked {
    /// Whether it has failed for a fault of its own. `has_ever_passed` is about other executions, and
    /// `saw_changes` says whether it looked at a file that this one had changed.
    pub fn could_not_run(&self, has_ever_passed: bool, saw_changes: bool) -> bool {
        let complaint = self.complaint.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| complaint.contains(phrase));
        let is_the_shells = |line: &str| match line.splitn(3, ": ").collect::<Vec<_>>()[..] {
            [_, place, words] if place.trim_start_matches("line ").parse::<u32>().is_ok() => {
                OF_A_LINE.iter().any(|phrase| words.contains(phrase))
            }
            _ => false,
        };
        let has_seen_data = saw_changes || self.has_read_input;
        self.status.code().is_some_and(|code| NOT_RUN.contains(&code))
            || (!has_ever_passed
                && (complaint.lines().any(is_the_shells)
                    || says(&NEVER_OF_DATA)
                    || (!has_seen_data && says(&MAYBE_OF_DATA))))
    }
}
