//! The page that the parts of a report are written on, as text.

use std::borrow::Cow;

use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// No line is wider, except the replay command, which must survive pasting, and a long path.
pub(crate) const WIDTH: usize = 100;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const PHASE: Style = AnsiColor::Cyan.on_default();

/// Spells out the characters that would steer a terminal or reorder text, such as `\u{1b}`.
pub fn escape(text: &str) -> Cow<'_, str> {
    let steers = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(steers) {
        return text.into();
    }
    let spell = |c: char| if steers(c) { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(spell).collect()
}

/// A piece of a row: its text, its width in columns, and its style.
pub(crate) type Cell<'a> = (&'a str, usize, Style);

/// Lines of text. All but [`Page::line`] escape and wrap what they are given.
pub(crate) struct Page {
    text: String,
    pub(crate) coloured: bool,
}

impl Page {
    pub(crate) fn new(coloured: bool) -> Self {
        Self { text: String::new(), coloured }
    }

    /// The lines, with no newline after the last.
    pub(crate) fn into_text(mut self) -> String {
        self.text.pop();
        self.text
    }

    pub(crate) fn line(&mut self, line: &str) {
        self.text.push_str(line.trim_end());
        self.text.push('\n');
    }

    pub(crate) fn heading(&mut self, heading: &str) {
        self.line("");
        self.paragraph("", heading, BOLD);
    }

    /// `text` after `prefix`, with further lines indented as far.
    pub(crate) fn paragraph(&mut self, prefix: &str, text: &str, style: Style) {
        let indent = " ".repeat(width(prefix));
        for (index, line) in wrap(&escape(text), WIDTH - indent.len()).into_iter().enumerate() {
            let prefix = if index == 0 { prefix } else { &indent };
            self.line(&format!("{prefix}{}", self.paint(line, style)));
        }
    }

    /// Cells side by side, one space apart. A vertical rule runs the whole height of the row.
    pub(crate) fn row(&mut self, cells: &[Cell<'_>]) {
        let escaped: Vec<_> = cells.iter().map(|cell| escape(cell.0)).collect();
        let wrapped: Vec<_> = escaped.iter().zip(cells).map(|(t, cell)| wrap(t, cell.1)).collect();
        for height in 0..wrapped.iter().map(Vec::len).max().unwrap_or(0) {
            let mut line = String::new();
            for (lines, &(text, room, style)) in wrapped.iter().zip(cells) {
                let piece = lines.get(height).unwrap_or(if text == "│" { &text } else { &"" });
                line += &self.paint(piece, style);
                line += &" ".repeat(room.saturating_sub(width(piece)) + 1);
            }
            self.line(&line);
        }
    }

    pub(crate) fn paint(&self, text: &str, style: Style) -> String {
        if self.coloured && !text.is_empty() {
            format!("{style}{text}{style:#}")
        } else {
            text.into()
        }
    }
}

pub(crate) fn width(text: &str) -> usize {
    text.width()
}

/// Breaks at the last space that fits, or inside a word that is too long.
fn wrap(mut text: &str, room: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    loop {
        let mut used = 0;
        let overflow = text.char_indices().find(|&(at, c)| {
            used += c.width().unwrap_or(0);
            used > room && at > 0
        });
        let Some((limit, next)) = overflow else { break };
        let space = if next == ' ' { Some(limit) } else { text[..limit].rfind(' ') };
        let (line, rest) = text.split_at(space.filter(|&at| at > 0).unwrap_or(limit));
        lines.push(line);
        text = rest.trim_start();
    }
    lines.push(text);
    lines
}
