//! A file or a trace as numbered lines, one of which may be marked.

use crate::source::{LINES_NEAR_MARK, WHOLE_FILE_LINES, printable};
use crate::{Source, Unexplained};

/// Of a long text, so many lines are shown on each side of the mark.
const CONTEXT_LINES: usize = 12;

pub struct Listing {
    pub lines: Vec<Line>,
    pub left_out: usize,
}

pub struct Line {
    pub number: usize,
    pub before: String,
    /// Empty unless this line is marked.
    pub marked: String,
    pub after: String,
    pub label: String,
}

impl Listing {
    pub fn of_source(source: &Source) -> Self {
        if !source.marks.is_empty() {
            return Self::of_marks(source);
        }
        let [before, marked, after] = source.split().unwrap_or([&source.text, "", ""]);
        Self::new(&printable(before), &printable(marked), &printable(after), &source.label)
    }

    fn of_marks(Source { text, marks, .. }: &Source) -> Self {
        let is_near =
            |number: usize| marks.iter().any(|mark| mark.line.abs_diff(number) <= LINES_NEAR_MARK);
        let text = printable(text);
        let near = Vec::from_iter((1..).zip(text.lines()).filter(|(number, _)| is_near(*number)));
        // On a phone, a deep indentation would leave no room for the code.
        let indentations = near.iter().filter_map(|(_, text)| text.find(|c| c != ' '));
        let indentation = indentations.min().unwrap_or(0);
        let line = |(number, text): (usize, &str)| {
            let text = text.get(indentation..).unwrap_or_default();
            let label =
                marks.iter().find(|mark| mark.line == number).map(|mark| mark.label.clone());
            let code = if label.is_some() { text.trim_start() } else { "" };
            let before = text[..text.len() - code.len()].into();
            Line {
                number,
                before,
                marked: code.into(),
                after: String::new(),
                label: label.unwrap_or_default(),
            }
        };
        // Nobody takes so few lines for the whole file.
        Self { lines: near.into_iter().map(line).collect(), left_out: 0 }
    }

    /// Whether lines are left out between this one and the one before.
    pub fn follows_gap(&self, line: &Line) -> bool {
        line.number > self.lines[0].number
            && !self.lines.iter().any(|it| it.number + 1 == line.number)
    }

    pub fn of_trace(Unexplained { before, line, allowed }: &Unexplained) -> Self {
        let before: String = before.iter().map(|line| format!("{line}\n")).collect();
        let allowed = if allowed.is_empty() { "nothing".into() } else { allowed.join(", ") };
        Self::new(&before, line, "", &format!("allowed there: {allowed}"))
    }

    /// A mark of several lines is shown on its first.
    fn new(before: &str, marked: &str, after: &str, label: &str) -> Self {
        let text = [before, marked, after].concat();
        let (count, marked) = (text.lines().count(), marked.lines().next().unwrap_or(""));
        let mark_index = if marked.is_empty() { 0 } else { before.matches('\n').count() };
        let column = before.len() - before.rfind('\n').map_or(0, |at| at + 1);
        let reach = if count > WHOLE_FILE_LINES { CONTEXT_LINES } else { count };

        let line = |(index, text): (usize, &str)| {
            let is_marked = index == mark_index && !marked.is_empty();
            let (before, rest) = text.split_at(if is_marked { column } else { text.len() });
            let (marked, after) = rest.split_at(if is_marked { marked.len() } else { 0 });
            let label = if is_marked { label } else { "" };
            let [before, marked, after, label] = [before, marked, after, label].map(String::from);
            Line { number: index + 1, before, marked, after, label }
        };
        let near =
            text.lines().enumerate().filter(|(index, _)| index.abs_diff(mark_index) <= reach);
        let lines: Vec<_> = near.map(line).collect();
        Self { left_out: count - lines.len(), lines }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_file_from_windows_is_shown_around_its_mark() {
        let text = format!("\u{feff}{}\tadd h # why\r\n{}", "é\r\n".repeat(99), "b\r\n".repeat(5));
        let listing = Listing::of_source(&Source::new("a", text).underline_line(100, "here"));
        let Line { number, before, marked, after, label } = &listing.lines[CONTEXT_LINES];
        assert_eq!(
            format!("{number}|{before}|{marked}|{after}|{label}"),
            "100|    |add h| # why|here"
        );
        assert_eq!((listing.lines.len(), listing.left_out), (18, 87));
    }
}
