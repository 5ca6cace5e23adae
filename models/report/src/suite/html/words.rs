//! Text that was written for a terminal, on a page.

use std::io::{self, Write};

use askama::filters::{self, Html, Safe};

use crate::escape;

/// A sentence as HTML, with what stands between backticks as code.
pub fn prose(text: impl ToString) -> Safe<String> {
    let Ok(text) = filters::escape(text.to_string(), Html).map(|text| text.to_string());
    let (mut html, mut rest) = (String::new(), text.as_str());
    while let Some((before, after)) = rest.split_once('`')
        && let Some((code, after)) = after.split_once('`')
    {
        html += &format!("{before}<code>{code}</code>");
        rest = after;
    }
    Safe(html + rest)
}

/// Spells out every control character but the line break, as the text form does.
pub struct Printable<W>(pub W);

impl<W: Write> Write for Printable<W> {
    /// A template writes whole strings, so no character is split between two calls.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for (index, line) in String::from_utf8_lossy(bytes).split('\n').enumerate() {
            let line_break = if index > 0 { "\n" } else { "" };
            write!(self.0, "{line_break}{}", escape(line))?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
