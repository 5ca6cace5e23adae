//! Phrases that several parts of a report use.

pub(crate) const LAST_LINES: usize = 12;
const LONGEST_LINE: usize = 300;

pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A note with the end of what `who` printed, if that was anything.
pub(crate) fn last_lines(who: &str, output: &str) -> Option<String> {
    let lines: Vec<_> = output.lines().collect();
    let skipped = lines.len().saturating_sub(LAST_LINES);
    let shown = lines[skipped..]
        .iter()
        .map(|line| line.replace('\t', "    ").chars().take(LONGEST_LINE).collect());
    let heading = format!("{who} printed{}:", if skipped > 0 { ", at its end" } else { "" });
    (!lines.is_empty())
        .then(|| std::iter::once(heading).chain(shown).collect::<Vec<_>>().join("\n"))
}
