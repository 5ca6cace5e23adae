//! Lists of dialects, in which `jdk11..jdk21`, `jdk17..` and `..jdk17` stand for ranges of JDKs.

use super::words::{Word, Words};
use crate::dialect::Dialect;
use crate::error::{ParseError, Result};

const DOTS: &str = "..";
const WITHOUT_SPACES: &str = "write a range without spaces, as in `jdk11..jdk21`";

/// Reads the one or more words after `dialects` or `in`, leaving out repeats.
pub(super) fn read(line: &mut Words<'_>, form: &str, into: &mut Vec<Dialect>) -> Result<()> {
    let words = line.need_rest("a name", form)?;
    for &word in words {
        for dialect in dialects_of(word)? {
            if !into.contains(&dialect) {
                into.push(dialect);
            }
        }
    }
    for pair in words.windows(2) {
        refuse_split_range(pair[0], pair[1])?;
    }
    Ok(())
}

fn dialects_of(word: Word<'_>) -> Result<Vec<Dialect>> {
    let Some(dots) = word.text.find(DOTS) else { return Ok(vec![word.parse()?]) };
    let oldest = end_of_range(word.split_at(dots).0)?;
    let newest = end_of_range(word.split_at(dots + DOTS.len()).1)?;
    if oldest.is_none() && newest.is_none() {
        return Err(word.error("has neither end", WITHOUT_SPACES));
    }
    let is_within = |dialect: &Dialect| {
        dialect.is_jdk()
            && oldest.is_none_or(|oldest| oldest <= *dialect)
            && newest.is_none_or(|newest| *dialect <= newest)
    };
    let range: Vec<_> = Dialect::ALL.iter().copied().filter(is_within).collect();
    if range.is_empty() {
        return Err(word.error("runs backwards", "put the older version first"));
    }
    Ok(range)
}

/// `None` if the end is left open.
fn end_of_range(word: Word<'_>) -> Result<Option<Dialect>> {
    if word.text.is_empty() {
        return Ok(None);
    }
    // Alone it is a name for `jdk11`, but whoever starts a range at it means the older ones too.
    if word.is("jdk8") {
        let help = "name the update: `jdk8u112`, `jdk8u192` or `jdk8u472`";
        return Err(word.error("is ambiguous as the end of a range", help));
    }
    let dialect: Dialect = word.parse()?;
    if !dialect.is_jdk() {
        return Err(word.error("is not a version of the JDK", "list it beside the range"));
    }
    Ok(Some(dialect))
}

/// `jdk11.. jdk21` would read as an open range, and is surely a closed one with a space in it.
fn refuse_split_range(one: Word<'_>, next: Word<'_>) -> Result<()> {
    if !one.text.ends_with(DOTS) && !next.text.starts_with(DOTS) {
        return Ok(());
    }
    let (ones, nexts) = (dialects_of(one)?, dialects_of(next)?);
    if !ones.iter().any(|dialect| nexts.contains(dialect)) {
        return Ok(());
    }
    let message = "an open range stands beside a version that it already has";
    Err(ParseError::new(one.start..next.span().end, message, WITHOUT_SPACES))
}
