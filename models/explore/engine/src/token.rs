//! The replay token of an execution.
//!
//! An execution follows the director's default schedule but for a few turns, and its token lists
//! those: `x1-SEED-TURN-TURN...`. The turn `2.40t1` says that once thread 2 has taken 40 steps,
//! thread 1 goes next, and `2.40s` that the next signal is sent then. A turn counts only one thread's
//! steps, so it mostly keeps its meaning when shrinking drops another.

use std::fmt;
use std::str::FromStr;

/// Names one execution of a program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Token {
    /// Decides the random bytes that the program gets.
    pub(crate) seed: u32,
    pub(crate) turns: Vec<Turn>,
}

/// A move that the default schedule would not make, or a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Turn {
    pub at: Place,
    pub action: Action,
}

/// The moment at which a thread has taken so many steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub thread: usize,
    pub steps: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Run(usize),
    Signal,
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "x1-{}", self.seed)?;
        for Turn { at, action } in &self.turns {
            write!(f, "-{}.{}", at.thread, at.steps)?;
            match action {
                Action::Run(thread) => write!(f, "t{thread}")?,
                Action::Signal => f.write_str("s")?,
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
    let mut parts = text.strip_prefix("x1-")?.split('-');
    let seed = parts.next()?.parse().ok()?;
    Some(Token { seed, turns: parts.map(parse_turn).collect::<Option<_>>()? })
}

fn parse_turn(text: &str) -> Option<Turn> {
    let (place, action) = match text.split_once('t') {
        Some((place, thread)) => (place, Action::Run(thread.parse().ok()?)),
        None => (text.strip_suffix('s')?, Action::Signal),
    };
    let (thread, steps) = place.split_once('.')?;
    Some(Turn { at: Place { thread: thread.parse().ok()?, steps: steps.parse().ok()? }, action })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_read_as_they_were_written() {
        for text in ["x1-0", "x1-7-0.41s-2.7t1"] {
            assert_eq!(text.parse::<Token>().unwrap().to_string(), text);
        }
        assert_eq!(" X1-7-0.41S\r\n".parse::<Token>().unwrap().to_string(), "x1-7-0.41s");
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", "x1", "x1-", "s1-01", "x1-0-", "x1-0-1s", "x1-0-1.2", "x1-0-1.2t", "x2-0"]
        {
            assert!(text.parse::<Token>().is_err(), "{text}");
        }
    }
}
