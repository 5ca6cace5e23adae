//! Signals.

/// A signal that a scenario can send.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Signal {
    /// `SIGHUP`.
    Hup = 1,
    /// `SIGINT`.
    Int = 2,
    /// `SIGQUIT`.
    Quit = 3,
    /// `SIGKILL`.
    Kill = 9,
    /// `SIGTERM`.
    Term = 15,
}

impl Signal {
    /// Every signal.
    pub const ALL: &[Signal] = &[Self::Hup, Self::Int, Self::Quit, Self::Kill, Self::Term];

    /// The name without `SIG`.
    pub fn name(self) -> &'static str {
        match self {
            Signal::Hup => "HUP",
            Signal::Int => "INT",
            Signal::Quit => "QUIT",
            Signal::Kill => "KILL",
            Signal::Term => "TERM",
        }
    }

    /// The number, which is the same on every Unix.
    pub fn number(self) -> i32 {
        self as i32
    }
}
