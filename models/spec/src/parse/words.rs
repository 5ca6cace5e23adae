//! Text as lines of words that know their place.

use std::ops::RangeInclusive;

use crate::error::{ParseError, Result, Span, quote};
use crate::limits::{FORMAT_VERSION, MAX_BYTES, MAX_NAME_BYTES};

pub(super) const BYTE_ORDER_MARK: char = '\u{feff}';
const ESCAPE: char = '\u{1b}';

#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    pub start: usize,
}

impl AsRef<str> for Word<'_> {
    fn as_ref(&self) -> &str {
        self.text
    }
}

impl<'a> Word<'a> {
    pub fn span(self) -> Span {
        self.start..self.start + self.text.len()
    }

    pub fn is(self, keyword: &str) -> bool {
        self.text.eq_ignore_ascii_case(keyword)
    }

    pub fn split_at(self, at: usize) -> (Word<'a>, Word<'a>) {
        let (head, tail) = self.text.split_at(at);
        (Word { text: head, start: self.start }, Word { text: tail, start: self.start + at })
    }

    /// An error whose message is this word followed by `complaint`.
    pub fn error(self, complaint: &str, help: impl Into<String>) -> ParseError {
        ParseError::new(self.span(), format!("{} {complaint}", quote(self.text)), help)
    }

    pub fn unknown<'k>(self, kind: &str, known: impl IntoIterator<Item = &'k str>) -> ParseError {
        if self.text.contains(ESCAPE) {
            return self
                .error("has a terminal's colour code in it", "save the text without colour");
        }
        ParseError::unknown(kind, self.text, known).at(self.span())
    }

    /// The value of the keyword that this word is.
    pub fn choice<T: Copy>(self, kind: &str, choices: &[(&str, T)]) -> Result<T> {
        let found = choices.iter().find(|(keyword, _)| self.is(keyword));
        let keywords = choices.iter().map(|&(keyword, _)| keyword);
        found.map(|&(_, value)| value).ok_or_else(|| self.unknown(kind, keywords))
    }

    pub fn parse<T: std::str::FromStr<Err = ParseError>>(self) -> Result<T> {
        self.text.parse().map_err(|error: ParseError| error.at(self.span()))
    }

    pub fn number<T>(self, kind: &str, range: RangeInclusive<T>) -> Result<T>
    where
        T: std::str::FromStr + PartialOrd + std::fmt::Display,
    {
        self.text.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
            let help = format!("write a whole number from {} to {}", range.start(), range.end());
            self.error(&format!("is not {kind}"), help)
        })
    }

    /// Checks what every name must satisfy.
    pub fn name(self) -> Result<&'a str> {
        if self.text.len() > MAX_NAME_BYTES {
            let help = format!("the limit for a name is {MAX_NAME_BYTES} bytes");
            return Err(self.error("is too long", help));
        }
        if self.text.contains(|c: char| c.is_control() || c == BYTE_ORDER_MARK) {
            return Err(self.error("has a control character in it", "remove the character"));
        }
        Ok(self.text)
    }
}

/// The words of one line that is not blank, and how many of them have been read.
pub(super) struct Words<'a> {
    words: Vec<Word<'a>>,
    read: usize,
}

impl<'a> Words<'a> {
    pub fn first(&self) -> Word<'a> {
        self.words[0]
    }

    pub fn span(&self) -> Span {
        self.first().start..self.words[self.words.len() - 1].span().end
    }

    pub fn all(&self) -> &[Word<'a>] {
        &self.words
    }

    pub fn rest(&self) -> &[Word<'a>] {
        &self.words[self.read..]
    }

    /// Replaces each word not yet read by one or more parts.
    pub fn split_rest(&mut self, split: impl Fn(Word<'a>) -> Vec<Word<'a>>) {
        let rest = self.words.split_off(self.read);
        self.words.extend(rest.into_iter().flat_map(split));
    }

    pub fn next(&mut self) -> Option<Word<'a>> {
        let word = self.rest().first().copied()?;
        self.read += 1;
        Some(word)
    }

    /// Reads the next word if it is this keyword.
    pub fn eat(&mut self, keyword: &str) -> bool {
        let found = self.rest().first().is_some_and(|word| word.is(keyword));
        if found {
            self.read += 1;
        }
        found
    }

    /// Reads a word that must be there. `form` shows the whole line as it should be.
    pub fn need(&mut self, what: &str, form: &str) -> Result<Word<'a>> {
        self.next().ok_or_else(|| {
            let last = self.words[self.words.len() - 1];
            last.error(&format!("must be followed by {what}"), format!("write `{form}`"))
        })
    }

    /// Reads all the words that are left, of which there must be one.
    pub fn need_rest(&mut self, what: &str, form: &str) -> Result<&[Word<'a>]> {
        let first = self.read;
        self.need(what, form)?;
        self.read = self.words.len();
        Ok(&self.words[first..])
    }

    /// Checks that the line has no more words.
    pub fn finish(&mut self, form: &str) -> Result<()> {
        let help = || format!("write `{form}` alone on its line; a comment starts with `#`");
        self.next().map_or(Ok(()), |word| Err(word.error("is not expected here", help())))
    }

    /// Reads the rest of a `format N` line.
    pub fn format_version(&mut self) -> Result<()> {
        let word = self.need("a version", "format 1")?;
        if word.number("a format version", 1..=u32::MAX)? > FORMAT_VERSION {
            let help = format!("this release reads format {FORMAT_VERSION}; upgrade curfew");
            return Err(word.error("is a newer format version", help));
        }
        self.finish("format 1")
    }
}

/// The lines that have words, without their comments.
pub(super) fn lines(text: &str) -> impl Iterator<Item = Words<'_>> {
    let body = text.trim_start_matches(BYTE_ORDER_MARK);
    body.split(['\n', '\r']).filter_map(move |line| {
        let code = line.split_once('#').map_or(line, |(code, _)| code);
        let start = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
        let words = code.split_whitespace().map(|word| Word { text: word, start: start(word) });
        let words: Vec<_> = words.collect();
        (!words.is_empty()).then_some(Words { words, read: 0 })
    })
}

pub(super) fn check_size(kind: &str, text: &str) -> Result<()> {
    if text.len() <= MAX_BYTES {
        return Ok(());
    }
    let message = format!("the {kind} is larger than the limit of {MAX_BYTES} bytes");
    Err(ParseError::new(0..text.ceil_char_boundary(1), message, "check that it is the right file"))
}
