//! The format of the files that `java @file` reads. It is not a shell's: a backslash counts only inside
//! quotes, and the end of a line closes them.
//!
//! Where the manual page is silent, this does what the launcher was seen to do.

use std::iter::Peekable;
use std::str::Chars;

fn ends_line(c: &char) -> bool {
    matches!(c, '\n' | '\r')
}

fn is_space(c: &char) -> bool {
    ends_line(c) || matches!(c, ' ' | '\t' | '\x0c')
}

/// The arguments in the text of such a file.
pub(crate) fn split(text: &str) -> Vec<String> {
    let mut rest = text.chars().peekable();
    std::iter::from_fn(|| next_word(&mut rest)).collect()
}

/// A text that the launcher splits into these very words.
pub(crate) fn join<'a>(words: impl Iterator<Item = &'a String>) -> String {
    let escape = |word: &String| {
        word.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n").replace('\r', r"\r")
    };
    words.map(|word| format!("\"{}\"\n", escape(word))).collect()
}

/// The end of the file drops a word that is empty, or that is cut off by a comment or an escape.
fn next_word(rest: &mut Peekable<Chars>) -> Option<String> {
    let (mut word, mut quote) = (String::new(), None);
    // A comment swallows what has come since the last quote, and the word goes on after it.
    let mut quoted_length = 0;
    skip_space(rest)?;
    while let Some(c) = rest.next() {
        match (c, quote) {
            _ if ends_line(&c) || quote.is_none() && is_space(&c) => return Some(word),
            ('#', None) => {
                word.truncate(quoted_length);
                rest.find(ends_line)?;
                skip_space(rest)?;
            }
            ('"' | '\'', None) => quote = Some(c),
            _ if quote == Some(c) => (quote, quoted_length) = (None, word.len()),
            ('\\', Some(_)) => match rest.next()? {
                '\n' | '\r' => skip_space(rest)?,
                'n' => word.push('\n'),
                'r' => word.push('\r'),
                't' => word.push('\t'),
                'f' => word.push('\x0c'),
                other => word.push(other),
            },
            _ => word.push(c),
        }
    }
    Some(word).filter(|word| !word.is_empty())
}

/// Gives nothing at the end of the file.
fn skip_space(rest: &mut Peekable<Chars>) -> Option<()> {
    while rest.next_if(is_space).is_some() {}
    rest.peek().map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backslash_joins_lines_only_inside_quotes() {
        assert_eq!(split("-cp \"a:\\\r\n   b\\\n \\ c\" d\\\ne"), ["-cp", "a:b c", "d\\", "e"]);
    }

    #[test]
    fn joined_words_are_split_as_they_were() {
        let words = ["", "a b", "#c", "d\\n\"'", "@e", "f\r\n\tg", ""].map(String::from);
        assert_eq!(split(&join(words.iter())), words);
    }
}
