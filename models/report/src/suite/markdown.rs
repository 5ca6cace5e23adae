//! A suite as Markdown, for the summary of a CI job.

use super::Suite;
use crate::escape;

pub fn render(suite: &Suite) -> String {
    let mut lines = vec![
        format!("## curfew {}: {}\n", suite.command, suite.shown_result()),
        format!("{}\n", text(&suite.subject)),
        "| verdict | name | detail |\n|---|---|---|".into(),
    ];
    for entry in &suite.entries {
        lines.push(format!(
            "| {} | {} | {} |",
            entry.grade.name(),
            text(&entry.name),
            text(&entry.detail)
        ));
    }
    for entry in &suite.entries {
        for report in &entry.reports {
            lines.push(format!("\n### {}\n\n{}", text(&entry.name), fenced(&report.to_string())));
        }
    }
    for section in suite.causes_and_sections() {
        lines.push(format!("\n### {}\n", text(&section.title)));
        lines.extend(section.rows.iter().map(|(label, value)| match value.as_str() {
            "" => format!("- {}", text(label)),
            value => format!("- {}: {}", text(label), text(value)),
        }));
    }
    lines.join("\n") + "\n"
}

/// Text within a line, with nothing left that Markdown or HTML would act on.
fn text(raw: &str) -> String {
    let mut safe = String::new();
    for c in escape(raw).chars() {
        if c.is_ascii_punctuation() && !",;-/()".contains(c) {
            safe.push('\\');
        }
        safe.push(c);
    }
    safe
}

/// A code block whose fence is longer than any run of backticks in it.
fn fenced(raw: &str) -> String {
    let longest = raw.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{}\n{fence}", raw.trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_a_name_stays_text() {
        assert_eq!(text("<b>|*x*[a](u)"), r"\<b\>\|\*x\*\[a\](u)");
        assert!(!text("two\nlines").contains('\n'));
    }

    #[test]
    fn a_report_cannot_close_its_fence() {
        assert_eq!(fenced("a\n````\nb"), "`````text\na\n````\nb\n`````");
    }
}
