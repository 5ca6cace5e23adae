//! Phrases that several parts of a report use.

use std::time::Duration;

use curfew_search::{Signal, Violation};

const MAX_NAMES: usize = 4;
const LAST_LINES: usize = 12;
const PANIC_LINES: usize = 4;
const LONGEST_LINE: usize = 300;

pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few names, and how many more there are.
pub(crate) fn some_of(names: &[&str]) -> String {
    match names.split_at_checked(MAX_NAMES) {
        Some((first, rest @ [_, _, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

/// A note with the end of what `who` printed, if that was anything.
pub(crate) fn last_lines(who: &str, output: &str) -> Option<String> {
    let lines: Vec<_> = output.lines().collect();
    let skipped = lines.len().saturating_sub(LAST_LINES);
    let heading = format!("{who} printed{}:", if skipped > 0 { ", at its end" } else { "" });
    quote(heading, &lines[skipped..])
}

/// What Rust or the JVM has printed for the first panic or uncaught exception. Of Java's frames, the
/// first in one of `own_files` stands for all.
pub(crate) fn panic_message(output: &str, own_files: &[&str]) -> Option<String> {
    let begins =
        |line: &&str| line.contains(" panicked at ") || line.contains("Exception in thread \"");
    let is_part = |line: &&str| {
        !line.is_empty() && !line.starts_with("note: run with") && *line != "stack backtrace:"
    };
    let mut lines =
        Vec::from_iter(output.lines().skip_while(|line| !begins(line)).take_while(is_part));
    let is_frame = |line: &&str| line.starts_with("\tat ");
    let is_own = |line: &&str| {
        is_frame(line) && own_files.iter().any(|file| line.contains(&format!("({file}:")))
    };
    if let Some(own) = lines.iter().copied().find(is_own) {
        lines.truncate(lines.iter().position(is_frame)?.min(PANIC_LINES - 1));
        lines.push(own);
    }
    lines.truncate(PANIC_LINES);
    quote("It printed:".into(), &lines)
}

fn quote(heading: String, lines: &[&str]) -> Option<String> {
    let shown =
        lines.iter().map(|line| line.replace('\t', "    ").chars().take(LONGEST_LINE).collect());
    (!lines.is_empty()).then(|| Vec::from_iter([heading].into_iter().chain(shown)).join("\n"))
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

/// A measured time, in its two largest units.
pub(crate) fn rough_time(duration: Duration) -> String {
    Vec::from_iter(time(duration).split(' ').take(2)).join(" ")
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_quoted_with_the_users_own_line() {
        let rust = "log\n\nthread 'a' panicked at src/main.rs:3:5:\nclosed\nnote: run with `RUST_BACKTRACE=1`\n";
        let quoted = "It printed:\nthread 'a' panicked at src/main.rs:3:5:\nclosed";
        assert_eq!(panic_message(rust, &[]).unwrap(), quoted);

        let frames = "\tat lib.Pool.get(Pool.java:9)\n".repeat(20);
        let java =
            format!("Exception in thread \"a\" Closed\n{frames}\tat App.save(App.java:18)\n");
        let quoted = "It printed:\nException in thread \"a\" Closed\n    at App.save(App.java:18)";
        assert_eq!(panic_message(&java, &["App.java"]).unwrap(), quoted);
        assert_eq!(panic_message(&java, &[]).unwrap().lines().count(), 1 + PANIC_LINES);
    }
}
