//! What can be wrong with an execution.

use std::path::PathBuf;

use curfew_process::sandbox::Denial;
use nix::sys::signal::Signal;

use crate::check::Checked;
use crate::plan::{Record, Stop};
use crate::program::{End, Execution};
use crate::settings::Settings;

pub(crate) const NO_VERDICT: &str = "no verdict";
/// The signals by which a program dies of its own fault.
const CRASHES: [Signal; 6] = [
    Signal::SIGABRT,
    Signal::SIGSEGV,
    Signal::SIGBUS,
    Signal::SIGILL,
    Signal::SIGFPE,
    Signal::SIGTRAP,
];

/// Those of a JVM and of a Rust program whose main thread has failed. Allowing a panic allows these.
const PANIC_STATUSES: [i32; 2] = [1, 101];

/// Why a search ends before its time.
#[derive(Clone, Debug)]
pub(crate) enum Failure {
    Deadlock,
    Late,
    Crash,
    /// After the signal it ends in a way that says that it has failed.
    Status,
    Panic(String),
    Check(Checked),
    /// The sandbox has refused something, so the execution says nothing about the program.
    Denied(Denial),
    /// It has failed after looking for this file, of which its scratch folder had no copy.
    NotCopied(PathBuf),
    /// No verdict is possible. This is the whole sentence that says why.
    NoVerdict(String),
}

impl Failure {
    /// What is wrong with an execution, its check aside. `was_armed` says whether any execution has
    /// printed the text that the signal waits for.
    pub fn of(
        execution: &Execution,
        record: &Record,
        settings: &Settings,
        was_armed: bool,
    ) -> Option<Self> {
        if let End::Uncontrolled(why) = &execution.end {
            return Some(Self::NoVerdict(format!("The program could not be controlled: {why}")));
        }
        if record.stop == Some(Stop::Abandoned) {
            return None;
        }
        if let Some(panic) = execution.panic.as_ref().filter(|_| !settings.allows_panics) {
            return Some(Self::Panic(panic.clone()));
        }
        if is_crash(&execution.end, &settings.signals[..record.signals_sent]) {
            return Some(Self::Crash);
        }
        let is_unarmed = !record.is_armed && (!was_armed || record.stop == Some(Stop::Endless));
        if let Some(text) = settings.after.as_ref().filter(|_| is_unarmed) {
            let instead = match record.stop {
                Some(Stop::Deadlock) => "went idle".into(),
                Some(_) => "went on and on".into(),
                None => format!("ended with `{}`", execution.end),
            };
            return Some(Self::NoVerdict(format!(
                "No signal was sent, since the program {instead} and had not printed `{text}`"
            )));
        }
        if has_failed_after_signal(execution, &settings.signals[..record.signals_sent], settings) {
            return Some(Self::Status);
        }
        match record.stop? {
            Stop::Deadlock => Some(Self::Deadlock),
            Stop::Late => Some(Self::Late),
            Stop::Endless if !record.is_armed => Some(Self::NoVerdict(
                "No signal was sent, since the program never went idle".into(),
            )),
            Stop::Endless => Some(Self::NoVerdict("The program does not end by itself".into())),
            Stop::Abandoned => None,
        }
    }

    pub fn is_violation(&self) -> bool {
        !matches!(self, Self::Denied(_) | Self::NotCopied(_) | Self::NoVerdict(_))
    }

    pub fn is_like(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }

    /// A few words for the table of endings.
    pub fn label(&self) -> &'static str {
        match self {
            Self::Deadlock => "deadlock",
            Self::Late => "outlives the grace period",
            Self::Crash => "crash",
            Self::Status => "failing status",
            Self::Panic(_) => "panic or exception",
            Self::Check(_) => "the check fails",
            Self::Denied(_) | Self::NotCopied(_) | Self::NoVerdict(_) => NO_VERDICT,
        }
    }
}

/// A shell reports death by a signal as 128 plus its number, and many programs imitate that.
fn has_failed_after_signal(execution: &Execution, sent: &[Signal], settings: &Settings) -> bool {
    let was_sent = |number: i32| sent.iter().any(|signal| *signal as i32 == number);
    let is_allowed = |status: i32| settings.allowed_statuses.contains(&status);
    match execution.end {
        _ if sent.is_empty() => false,
        End::Exit(status) if execution.panic.is_some() && PANIC_STATUSES.contains(&status) => false,
        End::Exit(status) => status != 0 && !was_sent(status - 128) && !is_allowed(status),
        End::Killed(number) => !was_sent(number) && !is_allowed(128 + number),
        End::Stopped | End::Uncontrolled(_) => false,
    }
}

fn is_crash(end: &End, sent: &[Signal]) -> bool {
    CRASHES.iter().any(|signal| *end == End::Killed(*signal as i32) && !sent.contains(signal))
}
