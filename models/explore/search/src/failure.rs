//! How an execution ends, and what can be wrong with it.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use nix::sys::signal::Signal::{self, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};

use crate::plan::{Record, Stop};
use crate::rules::{Readiness, Rules};

/// The signals by which a program dies of its own fault.
const CRASHES: [Signal; 6] = [SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP];
/// The statuses of a JVM and of a Rust program whose main thread has failed.
const PANIC_STATUSES: [i32; 2] = [1, 101];

/// How an execution ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// It exited with this status.
    Exit(i32),
    /// It died by the signal of this number.
    Killed(i32),
    /// The scheduler stopped it.
    Stopped,
    /// Its runner lost control.
    Uncontrolled,
}

impl End {
    /// Its status as a shell has it, if the program has ended by itself or by a signal.
    pub fn status(self) -> Option<i32> {
        match self {
            Self::Exit(status) => Some(status),
            Self::Killed(signal) => Some(128 + signal),
            Self::Stopped | Self::Uncontrolled => None,
        }
    }
}

impl From<ExitStatus> for End {
    fn from(status: ExitStatus) -> Self {
        status.signal().map_or(Self::Exit(status.code().unwrap_or_default()), Self::Killed)
    }
}

/// As `CURFEW_END` has it.
impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Exit(status) => write!(f, "exit {status}"),
            Self::Killed(number) => match Signal::try_from(number) {
                Ok(signal) => write!(f, "killed {signal}"),
                Err(_) => write!(f, "killed {number}"),
            },
            Self::Stopped => f.write_str("hang"),
            Self::Uncontrolled => f.write_str("not controlled"),
        }
    }
}

/// Why an execution ends the search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Failure {
    /// It is the program's fault.
    Violation(Violation),
    /// It says nothing about the program.
    NoVerdict(Doubt),
}

/// What a program has done wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Violation {
    /// No thread can ever move.
    Deadlock,
    /// It outlives the grace period.
    Late,
    /// A process of its own outlives it by the grace period.
    Orphan,
    /// It dies by a signal that its own fault has raised.
    Crash,
    /// After the signal, it ends with a status that says that it has failed.
    Status,
    /// A thread panics, or does not catch an exception.
    Panic,
    /// The user's check fails.
    Check,
}

/// Why there is no verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// The runner lost control.
    Uncontrolled,
    /// A limit of the sandbox's got in the way.
    Sandbox,
    /// What the signal waits for did not happen.
    NeverReady,
    /// With no signal to send, the program goes on and on.
    Endless,
    /// It ends with a failing status before any signal, and so would pass with every signal.
    FailsByItself,
    /// An execution had this violation, but not when it was run again.
    NotConfirmed(Violation),
    /// The time ran out in an execution that may have been a hang.
    CutShort,
    /// The execution could not follow the token that it was to replay.
    TokenDoesNotFit,
}

impl Failure {
    /// What is wrong with an execution, its check aside. `was_ready` says whether the signal could be
    /// sent in any earlier one.
    pub fn of(
        end: End,
        has_panicked: bool,
        record: &Record,
        rules: &Rules,
        was_ready: bool,
    ) -> Option<Self> {
        let sent = &rules.signals[..record.signals_sent];
        let was_sent = |number: i32| sent.iter().any(|signal| *signal as i32 == number);
        let is_crash =
            |signal: &Signal| end == End::Killed(*signal as i32) && !sent.contains(signal);
        // A shell reports death by a signal as 128 plus its number, and many programs imitate that.
        let is_failing = |status: i32| {
            let is_of_allowed_panic = has_panicked && PANIC_STATUSES.contains(&status);
            status != 0
                && !was_sent(status - 128)
                && !rules.allowed_statuses.contains(&status)
                && !is_of_allowed_panic
        };
        let waits_for_text = matches!(rules.readiness, Readiness::Printed(_));
        Some(match record.stop {
            _ if end == End::Uncontrolled => Self::NoVerdict(Doubt::Uncontrolled),
            Some(Stop::Abandoned) => return None,
            _ if has_panicked && !rules.allows_panics => Self::Violation(Violation::Panic),
            _ if CRASHES.iter().any(is_crash) => Self::Violation(Violation::Crash),
            Some(Stop::Endless) if !record.is_ready => Self::NoVerdict(Doubt::NeverReady),
            _ if !record.is_ready && !was_ready && waits_for_text => {
                Self::NoVerdict(Doubt::NeverReady)
            }
            Some(Stop::Deadlock) => Self::Violation(Violation::Deadlock),
            Some(Stop::Late) => Self::Violation(Violation::Late),
            Some(Stop::Endless) => Self::NoVerdict(Doubt::Endless),
            None if !sent.is_empty() && end.status().is_some_and(is_failing) => {
                Self::Violation(Violation::Status)
            }
            None => return None,
        })
    }
}
