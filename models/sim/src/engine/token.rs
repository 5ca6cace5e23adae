//! Replay tokens.
//!
//! `s1-CHOICES` is a schedule: one digit, in base 36, for each point with more than one way on, or
//! `_` and two hex digits from 36 up. Choice 0 lets the running thread go on, and is what an
//! exhausted token keeps choosing. `l1-BOUND-N-CHOICES` is loom's execution number N under a
//! preemption bound (`u` for none), with the choices of the lines that its end overtook.

use std::fmt::{self, Write};
use std::str::FromStr;

use thiserror::Error;

/// Names one execution of a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    pub(super) loom: Option<LoomRun>,
    pub(super) choices: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct LoomRun {
    pub preemptions: Option<u8>,
    pub number: u64,
}

/// Why a token cannot be replayed.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum TokenError {
    /// It is not a token.
    #[error("this is not a replay token, which looks like `s1-0120` or `l1-u-17-`")]
    Malformed,
    /// It names no execution of this program.
    #[error("the replay token was made for a different program")]
    Misfit,
    /// The execution did not come to its end.
    #[error("the replay was cut short: {0}")]
    CutShort(String),
}

impl Token {
    pub(super) fn new(loom: Option<LoomRun>, mut choices: Vec<u8>) -> Self {
        choices.truncate(choices.iter().rposition(|choice| *choice != 0).map_or(0, |at| at + 1));
        Self { loom, choices }
    }

    /// Its scheduling choices, which [`Search::follow`](super::Search::follow) takes.
    pub fn choices(&self) -> &[u8] {
        &self.choices
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.loom {
            None => f.write_str("s1-")?,
            Some(LoomRun { preemptions: None, number }) => write!(f, "l1-u-{number}-")?,
            Some(LoomRun { preemptions: Some(bound), number }) => {
                write!(f, "l1-{bound}-{number}-")?
            }
        }
        self.choices.iter().try_for_each(|&choice| match char::from_digit(choice.into(), 36) {
            Some(digit) => f.write_char(digit),
            None => write!(f, "_{choice:02x}"),
        })
    }
}

impl FromStr for Token {
    type Err = TokenError;

    fn from_str(text: &str) -> Result<Self, TokenError> {
        parse(&text.trim().to_ascii_lowercase()).ok_or(TokenError::Malformed)
    }
}

fn parse(text: &str) -> Option<Token> {
    let (loom, digits) = match text.split('-').collect::<Vec<_>>()[..] {
        ["s1", digits] => (None, digits),
        ["l1", bound, number, digits] => {
            let preemptions = if bound == "u" { None } else { Some(bound.parse().ok()?) };
            (Some(LoomRun { preemptions, number: number.parse().ok()? }), digits)
        }
        _ => return None,
    };
    let (mut digits, mut choices) = (digits.chars(), Vec::new());
    while let Some(digit) = digits.next() {
        let choice = match digit {
            '_' => digits.next()?.to_digit(16)? * 16 + digits.next()?.to_digit(16)?,
            _ => digit.to_digit(36)?,
        };
        choices.push(choice as u8);
    }
    Some(Token::new(loom, choices))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_tokens_read_as_they_were_written() {
        for text in ["s1-", "s1-01z_24_ff", "l1-u-17-", "l1-2-0-01"] {
            assert_eq!(text.parse::<Token>().unwrap().to_string(), text);
        }
        assert_eq!(" S1-01Z_24\r\n".parse::<Token>().unwrap().choices(), [0, 1, 35, 36]);
    }

    #[test]
    fn anything_else_is_malformed() {
        for text in ["", "s1", "s2-0", "s1-_1", "s1-é", "l1-x-1-", "l1-u--", "s1-0-0"] {
            assert_eq!(text.parse::<Token>(), Err(TokenError::Malformed), "{text}");
        }
    }
}
