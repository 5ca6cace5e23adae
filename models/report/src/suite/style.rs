//! The colours and turns of phrase that all of a command's text shares.

use anstyle::{AnsiColor, Style};

/// A heading.
pub const BOLD: Style = Style::new().bold();
/// An aside.
pub const DIM: Style = Style::new().dimmed();
/// What holds.
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
/// What is inconclusive, or excused.
pub const WARN: Style = AnsiColor::Yellow.on_default().bold();
/// A violation or an error.
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// "1 scenario", "2 scenarios".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}
