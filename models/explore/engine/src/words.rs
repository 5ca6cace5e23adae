//! Phrases that several parts of a report use.

use std::time::Duration;

use curfew_search::{Signal, Violation};

const LAST_LINES: usize = 12;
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

pub(crate) fn signal_name(signal: Signal) -> &'static str {
    &signal.as_str()["SIG".len()..]
}

pub(crate) fn signal_names(signals: &[Signal]) -> String {
    let names: Vec<_> = signals.iter().copied().map(signal_name).collect();
    if names.is_empty() { "no signal".into() } else { names.join(" and ") }
}

pub(crate) fn time(duration: Duration) -> String {
    let millis = Duration::from_millis(duration.as_millis().try_into().unwrap_or(u64::MAX));
    if millis.is_zero() {
        "under 1ms".into()
    } else {
        humantime::format_duration(millis).to_string()
    }
}

/// A few words for the table of endings.
pub(crate) fn label(violation: Violation) -> &'static str {
    match violation {
        Violation::Deadlock => "deadlock",
        Violation::Late => "outlives the grace period",
        Violation::Orphan => "leaves a process behind",
        Violation::Crash => "crash",
        Violation::Status => "failing status",
        Violation::Panic => "panic or exception",
        Violation::Check => "the check fails",
    }
}
