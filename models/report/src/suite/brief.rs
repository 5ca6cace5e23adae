//! A cause of failures in a few lines: its smallest scenario, beside what the runtime printed.

use super::causes::Cause;
use crate::outcome::Unexplained;
use crate::text::{BAD, BOLD, Cell, DIM, GOOD, PLAIN, Page, WIDTH, escape, width};

const MAX_LINES: usize = 16;
const MAX_NAMES: usize = 6;

/// The rule, the scenario, the trace and the command that gives the whole report.
pub fn brief(cause: &Cause) -> String {
    let (mut page, report) = (Page::new(true), cause.report);
    page.paragraph("", &report.headline(), BOLD);
    if let Some(rule) = &report.rule {
        page.paragraph("  rule: ", &rule.text, PLAIN);
    }
    side_by_side(&mut page, &cause.lead.scenario, report.unexplained.as_ref());
    if report.unexplained.is_none() {
        // With no trace, what the adapter wrote on standard error is the only clue.
        for line in report.notes.iter().flat_map(|note| note.lines()) {
            page.paragraph("  ", line, DIM);
        }
    }
    if let Some(replay) = &report.replay {
        page.line(&format!("Replay: {}", page.paint(&escape(replay), BOLD)));
    }
    page.into_text()
}

/// The first of some names, and how many are left out.
pub fn some_of(names: &[&str]) -> String {
    let shown = names[..names.len().min(MAX_NAMES)].join(", ");
    match names.len().saturating_sub(MAX_NAMES) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

fn side_by_side(page: &mut Page, scenario: &[String], unexplained: Option<&Unexplained>) {
    let mut left: Vec<_> = scenario.iter().take(MAX_LINES).cloned().collect();
    if scenario.len() > MAX_LINES {
        left.push(format!("({} more lines)", scenario.len() - MAX_LINES));
    }
    let mut right = Vec::new();
    if let Some(Unexplained { before, line, allowed }) = unexplained {
        let skipped = before.len().saturating_sub(MAX_LINES);
        right.extend((skipped > 0).then(|| (format!("  ({skipped} earlier lines)"), DIM)));
        right.extend(before[skipped..].iter().map(|line| (format!("  {line}"), PLAIN)));
        right.push((format!("> {line}"), BAD));
        let allowed: Vec<_> = allowed.iter().map(String::as_str).collect();
        let allowed = if allowed.is_empty() { "nothing".into() } else { some_of(&allowed) };
        right.push((format!("  allowed there: {allowed}"), GOOD));
    }
    let left_width = left.iter().map(|line| width(line)).max().unwrap_or(0).min(WIDTH / 2);
    for row in 0..left.len().max(right.len()) {
        let (trace, style) = right.get(row).map_or(("", PLAIN), |(line, style)| (line, *style));
        let cells: [Cell; 4] = [
            ("", 1, PLAIN),
            (left.get(row).map_or("", String::as_str), left_width, PLAIN),
            ("│", 1, DIM),
            (trace, WIDTH - left_width - 6, style),
        ];
        page.row(&cells);
    }
}
