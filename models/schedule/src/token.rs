//! Replay tokens.
//!
//! `s2-CHOICES:SUM` is a schedule: one digit, in base 36, for each point with more than one way on,
//! or `_` and two hex digits from 36 up. `.BLOCK.COUNT.` stands for a block that repeats. Choice 0
//! lets the running thread go on, and is what an exhausted token keeps choosing.
//! `s2-CHOICES-STEPS:SUM` stops an execution that never ends after so many steps.
//! `l2-BOUND-N-CHOICES:SUM` is loom's execution number N under a preemption bound (`u` for none),
//! with the choices of the lines that its end overtook.
//!
//! Nearly any choices lead to some execution of any program, so `SUM` is a checksum of the steps
//! that they led to. Stored tokens may lack it, and may begin with `s1-` or `l1-`.

use std::fmt::{self, Write};
use std::str::FromStr;

use thiserror::Error;

/// The most choices or steps that a token may stand for.
const MAX_LENGTH: usize = 1 << 24;
/// The longest block whose repeats are written short.
const MAX_BLOCK: usize = 256;
/// Repeats that come to fewer choices than this are written out.
const MIN_REPEATED: usize = 16;

/// Names one execution of a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    format: Format,
    loom: Option<LoomRun>,
    choices: Vec<u8>,
    steps: Option<usize>,
    checksum: Option<u32>,
}

/// The digit in a token's prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Format {
    /// It is only read, and has no repeats.
    One,
    /// What is written.
    Two,
}

/// One of the executions of a loom search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoomRun {
    /// The search's bound, if it had one.
    pub preemptions: Option<u8>,
    /// From 1.
    pub number: u64,
}

/// Why a token cannot be replayed.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum TokenError {
    /// It is not a token.
    #[error(
        "this is not a replay token, which looks like `s2-0120:5eed0f42` or `l2-u-17-:5eed0f42`"
    )]
    Malformed,
    /// It names no execution of this program.
    #[error("the replay token was made for a different program, or by another build of curfew")]
    Misfit,
    /// The execution did not come to its end.
    #[error("the replay was cut short: {0}")]
    CutShort(String),
}

impl Token {
    /// The token of an execution that made `choices`.
    pub fn new(loom: Option<LoomRun>, mut choices: Vec<u8>) -> Self {
        while choices.last() == Some(&0) {
            choices.pop();
        }
        Self { format: Format::Two, loom, choices, steps: None, checksum: None }
    }

    /// The token of a schedule that never ends, and was stopped after so many `steps`.
    pub fn endless(choices: Vec<u8>, steps: usize) -> Self {
        Self { steps: Some(steps), ..Self::new(None, choices) }
    }

    /// The same token, for only the execution whose steps have this `checksum`.
    pub fn with_checksum(self, checksum: u32) -> Self {
        Self { checksum: Some(checksum), ..self }
    }

    /// Whether a replay of this token, which would itself be named `replayed`, ran what it names.
    /// `outdated` is the latest format whose tokens without a checksum mean other steps.
    pub fn fits(&self, replayed: &Self, outdated: Option<Format>) -> bool {
        let has_same_steps = match self.checksum {
            Some(_) => self.checksum == replayed.checksum,
            None => Some(self.format) > outdated,
        };
        // A choice out of range, or one left over, shows as different choices.
        has_same_steps && self.choices == replayed.choices && self.steps == replayed.steps
    }

    /// Its scheduling choices, which [`Replay`](crate::Replay) takes.
    pub fn choices(&self) -> &[u8] {
        &self.choices
    }

    /// loom's execution, if it names one.
    pub fn loom(&self) -> Option<LoomRun> {
        self.loom
    }

    /// When to stop, if the execution never ends.
    pub fn steps(&self) -> Option<usize> {
        self.steps
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = if self.format == Format::One { 1 } else { 2 };
        match self.loom {
            None => write!(f, "s{version}-")?,
            Some(LoomRun { preemptions: None, number }) => write!(f, "l{version}-u-{number}-")?,
            Some(LoomRun { preemptions: Some(bound), number }) => {
                write!(f, "l{version}-{bound}-{number}-")?;
            }
        }
        match self.format {
            Format::One => write_digits(f, &self.choices)?,
            Format::Two => write_with_repeats(f, &self.choices)?,
        }
        if let Some(steps) = self.steps {
            write!(f, "-{steps}")?;
        }
        self.checksum.map_or(Ok(()), |checksum| write!(f, ":{checksum:08x}"))
    }
}

fn write_digits(f: &mut fmt::Formatter<'_>, choices: &[u8]) -> fmt::Result {
    for &choice in choices {
        match char::from_digit(choice.into(), 36) {
            Some(digit) => f.write_char(digit)?,
            None => write!(f, "_{choice:02x}")?,
        }
    }
    Ok(())
}

fn write_with_repeats(f: &mut fmt::Formatter<'_>, mut choices: &[u8]) -> fmt::Result {
    while !choices.is_empty() {
        let (length, count) = best_repeat(choices).unwrap_or((1, 1));
        if count == 1 {
            write_digits(f, &choices[..1])?;
        } else {
            f.write_char('.')?;
            write_digits(f, &choices[..length])?;
            write!(f, ".{count}.")?;
        }
        choices = &choices[length * count..];
    }
    Ok(())
}

/// The length and the count of the block at the start whose repeats save the most.
fn best_repeat(choices: &[u8]) -> Option<(usize, usize)> {
    let repeats = (1..=MAX_BLOCK.min(choices.len() / 2)).map(|length| {
        let count = choices.chunks(length).take_while(|block| *block == &choices[..length]).count();
        (length, count)
    });
    let saved = |&(length, count): &(usize, usize)| length * (count - 1);
    repeats.filter(|repeat| saved(repeat) >= MIN_REPEATED).max_by_key(saved)
}

impl FromStr for Token {
    type Err = TokenError;

    fn from_str(text: &str) -> Result<Self, TokenError> {
        parse(&text.trim().to_ascii_lowercase()).ok_or(TokenError::Malformed)
    }
}

fn parse(text: &str) -> Option<Token> {
    let loom = |bound: &str, number: &str| {
        let preemptions = if bound == "u" { None } else { Some(bound.parse().ok()?) };
        Some(LoomRun { preemptions, number: number.parse().ok()? })
    };
    let (text, checksum) = match text.split_once(':') {
        Some((text, sum)) if sum.len() == 8 => (text, Some(u32::from_str_radix(sum, 16).ok()?)),
        _ => (text, None),
    };
    let first = |token| Token { format: Format::One, ..token };
    let token = match text.split('-').collect::<Vec<_>>()[..] {
        ["s1", choices] => first(Token::new(None, digits(choices)?)),
        ["s2", choices] => Token::new(None, with_repeats(choices)?),
        ["s2", choices, steps] => {
            let steps = steps.parse().ok().filter(|steps| *steps <= MAX_LENGTH)?;
            Token::endless(with_repeats(choices)?, steps)
        }
        ["l1", bound, number, choices] => {
            first(Token::new(Some(loom(bound, number)?), digits(choices)?))
        }
        ["l2", bound, number, choices] => {
            Token::new(Some(loom(bound, number)?), with_repeats(choices)?)
        }
        _ => return None,
    };
    Some(Token { checksum, ..token })
}

fn digits(text: &str) -> Option<Vec<u8>> {
    let (mut digits, mut choices) = (text.chars(), Vec::new());
    while let Some(digit) = digits.next() {
        let choice = match digit {
            '_' => digits.next()?.to_digit(16)? * 16 + digits.next()?.to_digit(16)?,
            _ => digit.to_digit(36)?,
        };
        choices.push(choice as u8);
    }
    Some(choices)
}

fn with_repeats(mut text: &str) -> Option<Vec<u8>> {
    let mut choices = Vec::new();
    while let Some((plain, rest)) = text.split_once('.') {
        let (block, rest) = rest.split_once('.')?;
        let (count, rest) = rest.split_once('.')?;
        let (block, count) = (digits(block)?, count.parse::<usize>().ok()?);
        if block.len().checked_mul(count)?.checked_add(choices.len())? > MAX_LENGTH {
            return None;
        }
        choices.extend(digits(plain)?);
        choices.extend(block.repeat(count));
        text = rest;
    }
    choices.extend(digits(text)?);
    Some(choices)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_read_as_they_were_written() {
        let version_1 =
            ["s1-", "s1-01z_24_ff", "s1-000000000000000000001", "l1-u-17-", "l1-2-0-01"];
        let version_2 = ["s2-01", "s2-2.01.500.2-3000", "s2--9", "l2-u-17-"];
        let checked = ["s2-:0000002a", "s2-01-9:ffffffff", "l2-2-17-1:5eed0f42"];
        for text in version_1.into_iter().chain(version_2).chain(checked) {
            assert_eq!(text.parse::<Token>().unwrap().to_string(), text);
        }
        assert_eq!(" S1-01Z_24\r\n".parse::<Token>().unwrap().choices(), [0, 1, 35, 36]);
        assert_eq!("s2-3.01.2.4".parse::<Token>().unwrap().choices(), [3, 0, 1, 0, 1, 4]);
    }

    #[test]
    fn anything_else_is_malformed() {
        let version_1 = ["", "s1", "s1-_1", "s1-é", "l1-x-1-", "l1-u--", "s1-0-0", "s1-.0.2."];
        let version_2 = ["s3-0", "s2-.0", "s2-.0.x.", "s2-.01.99999999999.", "s2-0-99999999999"];
        let checked = ["s2-0:", "s2-0:2a", "s2-0:0000002g", "s2-0:0000002a0", ":0000002a"];
        for text in version_1.into_iter().chain(version_2).chain(checked) {
            assert_eq!(text.parse::<Token>(), Err(TokenError::Malformed), "{text}");
        }
    }
}
