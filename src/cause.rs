//! Why shutdown began, how far it has come, and how it ends.

use std::fmt;

/// What began the shutdown. The first cause is the only one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// The last non-daemon thread ended.
    NaturalEnd {
        /// Whether `main` ended in a panic, which makes the status 1.
        main_panicked: bool,
    },
    /// A thread called [`exit`](crate::Runtime::exit) or
    /// [`request_exit`](crate::Runtime::request_exit) with this status, or the `main` of
    /// `curfew::tokio::run` ended with it.
    Exit(i32),
    /// A signal arrived.
    Signal(Signal),
    /// [`std::process::exit`] was called, or a `main` that curfew was not handed returned.
    ProcessExit,
}

impl Cause {
    /// `finalizers-on-exit`: such a cause cancels the finalizers.
    pub(crate) fn is_non_zero_exit(self) -> bool {
        match self {
            Self::Exit(status) => status != 0,
            Self::Signal(_) => true,
            Self::NaturalEnd { .. } | Self::ProcessExit => false,
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NaturalEnd { main_panicked: false } => f.write_str("natural end"),
            Self::NaturalEnd { main_panicked: true } => f.write_str("natural end after a panic"),
            Self::Exit(status) => write!(f, "exit({status})"),
            Self::Signal(signal) => signal.fmt(f),
            Self::ProcessExit => f.write_str("process exit"),
        }
    }
}

/// The phases of a runtime's life, which only move forward.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Phase {
    /// Shutdown has not begun.
    #[default]
    Running,
    /// The system slots run, and among them the hooks.
    Hooks,
    /// The finalizers run. This phase is skipped unless they are switched on.
    Finalizers,
}

/// How a process ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum End {
    /// With a status, of which the parent sees the low 8 bits (`exit-status`).
    Status(i32),
    /// By a signal's default action.
    Killed(Signal),
}

impl End {
    /// The status, or the one by which a shell reports the signal.
    pub(crate) fn status(self) -> i32 {
        match self {
            Self::Status(status) => status,
            Self::Killed(signal) => signal.number().wrapping_add(128),
        }
    }
}

/// A Unix signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Signal(i32);

impl Signal {
    /// The terminal went away.
    pub const HUP: Self = Self(libc::SIGHUP);
    /// Ctrl-C.
    pub const INT: Self = Self(libc::SIGINT);
    /// Ctrl-\\, which by default only dumps the threads.
    pub const QUIT: Self = Self(libc::SIGQUIT);
    /// Ends the process at once, and cannot be caught.
    pub const KILL: Self = Self(libc::SIGKILL);
    /// The usual request to stop.
    pub const TERM: Self = Self(libc::SIGTERM);
    /// The first user-defined signal.
    pub const USR1: Self = Self(libc::SIGUSR1);
    /// The second user-defined signal.
    pub const USR2: Self = Self(libc::SIGUSR2);

    /// The signal with this system's `number`.
    pub const fn from_number(number: i32) -> Self {
        Self(number)
    }

    /// The signal's number on this system.
    pub const fn number(self) -> i32 {
        self.0
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match signal_hook::low_level::signal_name(self.0) {
            Some(name) => f.write_str(name),
            None => write!(f, "signal {}", self.0),
        }
    }
}
