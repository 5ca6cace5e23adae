//! The lines that a run of a scenario prints.

use std::fmt;

use crate::ids::{Actor, FileId};
use crate::op::Reply;
use crate::signal::Signal;

/// `ACTOR STEP RESULT`: an operation has returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Line {
    /// Whose operation.
    pub actor: Actor,
    /// Which of the block's operations, counted from 1.
    pub step: u16,
    /// Its result.
    pub reply: Reply,
}

/// How the process ended. It displays without the word `end`, as in `exit 3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum End {
    /// With a status.
    Exit(u8),
    /// By a signal that a scenario can send.
    Killed(Signal),
    /// By another signal, named without `SIG`. No dialect allows it.
    Crashed(&'static str),
    /// It never did.
    Hang,
}

impl End {
    const OTHER_SIGNALS: &str = "ILL TRAP ABRT BUS FPE USR1 SEGV USR2 PIPE ALRM STKFLT CHLD CONT \
        STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO POLL PWR SYS EMT INFO";

    /// An exit whose status is cut to its low 8 bits.
    pub fn exit(status: i32) -> End {
        End::Exit(status as u8)
    }

    /// Death by the Unix signal of this name, in either letter case, with or without `SIG`.
    pub fn killed(name: &str) -> Option<End> {
        let name = name.to_ascii_uppercase();
        let name = name.strip_prefix("SIG").unwrap_or(&name);
        let known = Signal::ALL.iter().find(|signal| signal.name() == name);
        let other = || Self::OTHER_SIGNALS.split(' ').find(|&other| other == name);
        known.map(|&signal| End::Killed(signal)).or_else(|| other().map(End::Crashed))
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            End::Exit(status) => write!(f, "exit {status}"),
            End::Killed(signal) => write!(f, "killed SIG{}", signal.name()),
            End::Crashed(name) => write!(f, "killed SIG{name}"),
            End::Hang => f.write_str("hang"),
        }
    }
}

/// Any line of a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Item {
    /// `ACTOR STEP RESULT`.
    Line(Line),
    /// `left F`.
    Left(FileId),
    /// `end ...`.
    End(End),
}
