//! The replay token of an execution.
//!
//! An execution follows the default schedule but for a few decisions, and its token lists those:
//! `x1-SEED-DECISION-DECISION...`. The decision `2.40t1` says that once thread 2 has taken 40 steps,
//! thread 1 goes next, and `2.40s` that the next signal is sent then. A decision counts only one thread's
//! steps, so it mostly keeps its meaning when shrinking drops another.
//!
//! A signal that comes late is announced: with `w20` after the seed, it comes within 2^20 steps of all
//! threads. Without that, a token that does not fit would have to be followed for a day to tell.
//!
//! Any process but the first is named: `1:0` is thread 0 of process 1, and `s1` signals that process.

use std::fmt;
use std::str::FromStr;

use crate::ids::{ProcessId, ThreadId};

/// No search takes as many steps as two to the power of this.
const MAX_WAIT: u32 = 32;

/// Names one execution of a program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Token {
    /// Decides the random bytes that the program gets.
    pub seed: u32,
    /// If it is not 0, the first signal comes within two to the power of so many steps.
    pub(crate) wait: u32,
    pub(crate) decisions: Vec<Decision>,
}

/// A move that the default schedule would not make, or a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Decision {
    pub at: Position,
    pub action: Action,
}

/// The moment at which a thread has taken so many steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Position {
    pub thread: ThreadId,
    pub steps: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Run(ThreadId),
    Signal(ProcessId),
}

impl Token {
    pub(crate) fn of_seed(seed: u32) -> Self {
        Self { seed, ..Self::default() }
    }

    /// Whether it names the default schedule, with the signal as late as it comes.
    pub fn is_default(&self) -> bool {
        self.decisions.is_empty()
    }
}

impl Decision {
    pub fn is_signal(&self) -> bool {
        matches!(self.action, Action::Signal(_))
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |ThreadId { process, number }| match process {
            ProcessId::MAIN => number.to_string(),
            ProcessId(process) => format!("{process}:{number}"),
        };
        write!(f, "x1-{}", self.seed)?;
        if self.wait > 0 {
            write!(f, "-w{}", self.wait)?;
        }
        for Decision { at, action } in &self.decisions {
            write!(f, "-{}.{}", name(at.thread), at.steps)?;
            match *action {
                Action::Run(thread) => write!(f, "t{}", name(thread))?,
                Action::Signal(ProcessId::MAIN) => f.write_str("s")?,
                Action::Signal(ProcessId(process)) => write!(f, "s{process}")?,
            }
        }
        Ok(())
    }
}

impl FromStr for Token {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        parse(&text.trim().to_ascii_lowercase())
            .ok_or("this is not a token of `curfew explore`, which looks like `x1-0-0.41s-2.7t1`")
    }
}

fn parse(text: &str) -> Option<Token> {
    let mut parts = text.strip_prefix("x1-")?.split('-').peekable();
    let seed = parts.next()?.parse().ok()?;
    let wait = match parts.next_if(|part| part.starts_with('w')) {
        Some(part) => part[1..].parse().ok().filter(|wait| (1..=MAX_WAIT).contains(wait))?,
        None => 0,
    };
    Some(Token { seed, wait, decisions: parts.map(parse_decision).collect::<Option<_>>()? })
}

fn parse_decision(text: &str) -> Option<Decision> {
    let (position, action) = match (text.split_once('t'), text.split_once('s')) {
        (Some((position, thread)), _) => (position, Action::Run(parse_thread(thread)?)),
        (_, Some((position, ""))) => (position, Action::Signal(ProcessId::MAIN)),
        (_, signal) => (signal?.0, Action::Signal(ProcessId(signal?.1.parse().ok()?))),
    };
    let (thread, steps) = position.split_once('.')?;
    Some(Decision {
        at: Position { thread: parse_thread(thread)?, steps: steps.parse().ok()? },
        action,
    })
}

fn parse_thread(text: &str) -> Option<ThreadId> {
    let (process, number) = text.split_once(':').unwrap_or(("0", text));
    Some(ProcessId(process.parse().ok()?).thread(number.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_read_as_they_were_written() {
        for text in ["x1-0", "x1-7-0.41s-2.7t1", "x1-0-1:2.3t1:0-0.5s1", "x1-0-w20-1.9s"] {
            assert_eq!(text.parse::<Token>().unwrap().to_string(), text);
        }
        assert_eq!(" X1-7-0.41S\r\n".parse::<Token>().unwrap().to_string(), "x1-7-0.41s");
    }

    #[test]
    fn anything_else_is_refused() {
        let waits = ["x1-0-w", "x1-0-w0", "x1-0-w64", "x1-0-0.1s-w9"];
        let others =
            ["", "x1", "x1-", "s1-01", "x1-0-", "x1-0-1s", "x1-0-1.2", "x1-0-1.2t", "x2-0"];
        for text in others.into_iter().chain(waits) {
            assert!(text.parse::<Token>().is_err(), "{text}");
        }
    }
}
