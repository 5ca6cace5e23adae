//! What can be wrong with an execution.

use nix::sys::signal::Signal;

use crate::check::Rejection;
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

/// Why a search ends before its time.
#[derive(Clone, Debug)]
pub(crate) enum Failure {
    Deadlock,
    Late,
    Crash,
    Panic(String),
    Check(Rejection),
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
        !matches!(self, Self::NoVerdict(_))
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
            Self::Panic(_) => "panic or exception",
            Self::Check(_) => "the check fails",
            Self::NoVerdict(_) => NO_VERDICT,
        }
    }
}

fn is_crash(end: &End, sent: &[Signal]) -> bool {
    CRASHES.iter().any(|signal| *end == End::Killed(*signal as i32) && !sent.contains(signal))
}
