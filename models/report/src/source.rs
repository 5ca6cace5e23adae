//! A file's text, with a span underlined.

use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use crate::text::{Page, WIDTH, escape};

/// A longer file is shown only around its underline.
pub(crate) const WHOLE_FILE_LINES: usize = 60;
/// So many lines are shown on each side of a [`Mark`].
pub(crate) const LINES_NEAR_MARK: usize = 2;

/// A scenario or a trace, with the place at fault.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Source {
    /// What the user calls the file.
    pub path: String,
    /// All its text.
    pub text: String,
    /// The bytes to underline.
    pub span: Option<Range<usize>>,
    /// What to say beside the underline.
    pub label: String,
    /// Whether to show the underlined line alone.
    pub excerpt: bool,
    /// Lines to point at. With these, only the lines near them are shown.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<Mark>,
}

/// A line that a report points at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mark {
    /// Counted from 1.
    pub line: usize,
    /// What to say beside it.
    pub label: String,
}

impl Source {
    /// A file with nothing underlined.
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        let (path, text) = (path.into(), text.into());
        Self { path, text, span: None, label: String::new(), excerpt: false, marks: Vec::new() }
    }

    /// Underlines a range of bytes.
    #[must_use]
    pub fn underline(self, span: Range<usize>, label: impl Into<String>) -> Self {
        Self { span: Some(span), label: label.into(), ..self }
    }

    /// Underlines a line, counted from 1, without its indentation or its `#` comment.
    #[must_use]
    pub fn underline_line(self, number: usize, label: impl Into<String>) -> Self {
        let mut lines = self.text.split_inclusive('\n');
        let start: usize = lines.by_ref().take(number.saturating_sub(1)).map(str::len).sum();
        let Some(code) = lines.next().and_then(|line| line.split('#').next()) else { return self };
        let start = start + code.len() - code.trim_start().len();
        let span = start..start + code.trim().len();
        self.underline(span, label)
    }

    /// Points at one more line, counted from 1, if the file has it. The first is also underlined.
    pub fn mark(&mut self, line: usize, label: impl Into<String>) {
        let (Some(span), label) = (code_of_line(&self.text, line), label.into()) else { return };
        if self.span.is_none() {
            (self.span, self.label) = (Some(span), label.clone());
        }
        match self.marks.iter_mut().find(|mark| mark.line == line) {
            Some(mark) => mark.label += &format!("; {label}"),
            None => self.marks.push(Mark { line, label }),
        }
    }

    /// Shows the underlined line alone, as suits a syntax error.
    #[must_use]
    pub fn excerpt(self) -> Self {
        Self { excerpt: true, ..self }
    }

    /// The text before, inside and after the underline.
    pub fn split(&self) -> Option<[&str; 3]> {
        let Range { start, end } = self.span.clone()?;
        Some([self.text.get(..start)?, self.text.get(start..end)?, self.text.get(end..)?])
    }

    pub(crate) fn write(&self, page: &mut Page) {
        if self.marks.is_empty() { self.write_underlined(page) } else { self.write_marked(page) }
    }

    fn write_marked(&self, page: &mut Page) {
        let (text, path) = (printable(&self.text), escape(&self.path));
        let mut snippet = Snippet::source(&text).path(&*path).fold(true);
        for Mark { line, label } in &self.marks {
            let underline = |span| AnnotationKind::Primary.span(span).label(escape(label));
            let near = line.saturating_sub(LINES_NEAR_MARK)..=line + LINES_NEAR_MARK;
            let near = near.filter(|number| self.marks.iter().all(|mark| mark.line != *number));
            let near = near.filter_map(|number| code_of_line(&text, number));
            snippet = snippet
                .annotations(code_of_line(&text, *line).map(underline))
                .annotations(near.map(|span| AnnotationKind::Visible.span(span)));
        }
        write_snippet(snippet, page);
    }

    fn write_underlined(&self, page: &mut Page) {
        let split = self.split();
        let [before, inside, after] = split.unwrap_or([&self.text, "", ""]).map(printable);
        let span = before.len()..before.len() + inside.len();
        let text = before + &inside + &after;
        let long = text.lines().count() > WHOLE_FILE_LINES;
        let (path, label) = (escape(&self.path), escape(&self.label));
        if split.is_none() && (long || self.excerpt) {
            return page.line(&format!(" --> {path}"));
        }
        let underline = split.map(|_| AnnotationKind::Primary.span(span).label(&*label));
        let snippet =
            Snippet::source(&text).path(&*path).fold(long || self.excerpt).annotations(underline);
        write_snippet(snippet, page);
    }
}

fn write_snippet(snippet: Snippet<'_, Annotation<'_>>, page: &mut Page) {
    let renderer = if page.coloured { Renderer::styled() } else { Renderer::plain() };
    let group = Group::with_level(Level::ERROR).element(snippet);
    renderer.term_width(WIDTH).render(&[group]).lines().for_each(|line| page.line(line));
}

/// The bytes of a line, counted from 1, without the space around them.
fn code_of_line(text: &str, number: usize) -> Option<Range<usize>> {
    let mut lines = text.split_inclusive('\n');
    let start: usize = lines.by_ref().take(number.checked_sub(1)?).map(str::len).sum();
    let line = lines.next()?.trim_end();
    Some(start + line.len() - line.trim_start().len()..start + line.len())
}

/// One line of a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SourceLine {
    /// What the user calls the file.
    pub path: String,
    /// Counted from 1.
    pub number: usize,
    /// Empty if the file could not be read.
    pub text: String,
}

impl SourceLine {
    /// The line of that number in that file, and what it says.
    pub fn new(path: impl Into<String>, number: usize, text: impl Into<String>) -> Self {
        Self { path: path.into(), number, text: text.into() }
    }
}

/// Keeps a file's lines and tabs, and escapes its other control characters.
pub(crate) fn printable(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\t', "    ");
    text.split('\n').map(escape).collect::<Vec<_>>().join("\n")
}
