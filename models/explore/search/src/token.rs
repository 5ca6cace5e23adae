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
//!
//! A program that does not repeat its steps gets an inexact token, which begins with `x2`. In that,
//! `v5f3a.2` is the *anchor*: the first signal comes at the third visit to site `5f3a`. The decisions after
//! it count steps from there. With `h` in their place, the thread that has come there is held back while
//! any other can move. With `l` it is too, but goes on before the process ends.

use std::fmt;
use std::str::FromStr;

use crate::ids::{ProcessId, Site, ThreadId};
use crate::sweep::Visit;

/// No search takes as many steps as two to the power of this.
const MAX_WAIT: u32 = 32;
/// An anchor is awaited for four to eight times the steps that it took once.
const PATIENCE: u32 = 3;

/// Names one execution of a program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Token {
    /// Decides the random bytes that the program gets.
    pub seed: u32,
    /// If it is not 0, the first signal comes within two to the power of so many steps.
    pub(crate) wait: u32,
    pub(crate) decisions: Vec<Decision>,
    /// Whether an execution may depart from it, since the program does not repeat its steps.
    pub(crate) is_inexact: bool,
    /// It comes after `decisions`.
    pub(crate) anchor: Option<Anchor>,
}

/// Where the first signal comes, or the pause that stands for it, and what follows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Anchor {
    /// Visits count from the moment at which the program is ready.
    pub at: Visit,
    pub hold: Option<Hold>,
    /// Their steps count from the anchor.
    pub decisions: Vec<Decision>,
}

/// How long the interrupted thread is held back, if no other has to wait for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Hold {
    ForGood,
    /// Until the next step would end the process.
    UntilEnd,
}

const HOLDS: [(Hold, char); 2] = [(Hold::ForGood, 'h'), (Hold::UntilEnd, 'l')];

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

    /// The same, with its first signal at a visit that once came after so many `steps` of all threads.
    pub(crate) fn anchored(self, at: Visit, steps: u64) -> Self {
        let wait = MAX_WAIT.min(steps.max(1).ilog2() + PATIENCE);
        let anchor = Anchor { at, hold: None, decisions: Vec::new() };
        Self { wait, is_inexact: true, anchor: Some(anchor), ..self }
    }

    /// Whether it names the default schedule, with the signal as late as it comes.
    pub fn is_default(&self) -> bool {
        self.decisions.is_empty() && self.anchor.is_none()
    }
}

impl Decision {
    pub fn is_signal(&self) -> bool {
        matches!(self.action, Action::Signal(_))
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "x{}-{}", if self.is_inexact { 2 } else { 1 }, self.seed)?;
        if self.wait > 0 {
            write!(f, "-w{}", self.wait)?;
        }
        self.decisions.iter().try_for_each(|decision| write!(f, "-{decision}"))?;
        let Some(Anchor { at, hold, decisions }) = &self.anchor else { return Ok(()) };
        write!(f, "-v{:x}.{}", at.site.0, at.number)?;
        let mut letters = HOLDS.iter().filter(|row| Some(row.0) == *hold);
        letters.try_for_each(|(_, letter)| write!(f, "{letter}"))?;
        decisions.iter().try_for_each(|decision| write!(f, "-{decision}"))
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |ThreadId { process, number }| match process {
            ProcessId::MAIN => number.to_string(),
            ProcessId(process) => format!("{process}:{number}"),
        };
        write!(f, "{}.{}", name(self.at.thread), self.at.steps)?;
        match self.action {
            Action::Run(thread) => write!(f, "t{}", name(thread)),
            Action::Signal(ProcessId::MAIN) => f.write_str("s"),
            Action::Signal(ProcessId(process)) => write!(f, "s{process}"),
        }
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
    let (text, anchor) = match text.split_once("-v") {
        Some((text, anchor)) => (text, Some(parse_anchor(anchor)?)),
        None => (text, None),
    };
    let mut parts = text.split('-').peekable();
    let is_inexact = match parts.next()? {
        "x1" if anchor.is_none() => false,
        "x2" => true,
        _ => return None,
    };
    let seed = parts.next()?.parse().ok()?;
    let wait = match parts.next_if(|part| part.starts_with('w')) {
        Some(part) => part[1..].parse().ok().filter(|wait| (1..=MAX_WAIT).contains(wait))?,
        None => 0,
    };
    let decisions: Vec<_> = parts.map(parse_decision).collect::<Option<_>>()?;
    let has_two_firsts = anchor.is_some() && decisions.iter().any(Decision::is_signal);
    (!has_two_firsts).then_some(Token { seed, wait, decisions, is_inexact, anchor })
}

fn parse_anchor(text: &str) -> Option<Anchor> {
    let mut parts = text.split('-');
    let (site, number) = parts.next()?.split_once('.')?;
    let held = HOLDS.iter().find_map(|&(hold, it)| Some((number.strip_suffix(it)?, Some(hold))));
    let (number, hold) = held.unwrap_or((number, None));
    let at =
        Visit { site: Site(u64::from_str_radix(site, 16).ok()?), number: number.parse().ok()? };
    Some(Anchor { at, hold, decisions: parts.map(parse_decision).collect::<Option<_>>()? })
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
        let exact = ["x1-0", "x1-7-0.41s-2.7t1", "x1-0-1:2.3t1:0-0.5s1", "x1-0-w20-1.9s"];
        let inexact = ["x2-0-0.4s", "x2-0-w9-v5f3a.2h", "x2-3-0.1t2-v0.0-1.0t2-2.5s", "x2-0-va.0l"];
        for text in exact.into_iter().chain(inexact) {
            assert_eq!(text.parse::<Token>().unwrap().to_string(), text);
        }
        assert_eq!(" X1-7-0.41S\r\n".parse::<Token>().unwrap().to_string(), "x1-7-0.41s");
    }

    #[test]
    fn anything_else_is_refused() {
        let waits = ["x1-0-w", "x1-0-w0", "x1-0-w64", "x1-0-0.1s-w9"];
        let others =
            ["", "x1", "x1-", "s1-01", "x1-0-", "x1-0-1s", "x1-0-1.2", "x1-0-1.2t", "x3-0"];
        let anchors = [
            "x1-0-v5.0",
            "x2-0-v5",
            "x2-0-vg.0",
            "x2-0-v5.0hl",
            "x2-0-0.1s-v5.0",
            "x2-0-v5.0-v6.0",
        ];
        for text in others.into_iter().chain(waits).chain(anchors) {
            assert!(text.parse::<Token>().is_err(), "{text}");
        }
    }
}
