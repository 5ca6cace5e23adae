//! A suite as text: entries, then failures in full, then the summary.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anstyle::Style;
use textwrap::{Options, WordSplitter};

use super::brief::{brief, some_of};
use super::rules::Matrix;
use super::style::{BAD, BOLD, DIM, GOOD, WARN};
use super::{Cause, Entry, Grade, OutcomeRow, Section, Status, Suite};
use crate::text::Page;
use crate::{Outcome, escape};

/// A run of no more entries than this lists them all, with their histograms.
const SHORT_RUN: usize = 10;
const WIDTH: usize = 100;
const MAX_UNSEEN: usize = 12;
const BAR: u64 = 16;
const WIDEST_LABEL: usize = 44;

pub fn write(suite: &Suite, verbose: bool, out: &mut impl Write) -> io::Result<()> {
    if suite.is_of_one_program {
        return write_answer_first(suite, out);
    }
    let all = verbose || suite.entries.len() <= SHORT_RUN;
    let causes = if verbose { Vec::new() } else { suite.causes() };
    // What a long run found has to fit on a screen, however many scenarios show it.
    let is_brief = !all && !causes.is_empty();
    let several_targets = suite.entries.iter().any(|e| e.target != suite.entries[0].target);
    writeln!(out, "{BOLD}curfew {}{BOLD:#}: {}", suite.command, escape(&suite.subject))?;
    for entry in &suite.entries {
        if all || !(matches!(entry.grade, Grade::Pass | Grade::Skipped) || entry.is_grouped()) {
            writeln!(out, "{}", heading(entry, several_targets))?;
            if verbose || (!is_brief && entry.outcomes.iter().any(|row| row.seen.is_some())) {
                write_lines(histogram(&entry.outcomes, verbose, |it| it.to_string()), out)?;
            }
        }
    }
    causes.iter().try_for_each(|cause| write_cause(cause, is_brief, out))?;
    let ungrouped = suite.entries.iter().filter(|entry| verbose || !entry.is_grouped());
    write_reports(ungrouped, all, several_targets, out)?;
    if suite.rules_in_text && (!is_brief || suite.status() == Status::Holds) {
        write_lines(rules(&Matrix::of(suite)), out)?;
    }
    let sections = if verbose { &suite.causes_and_sections() } else { &suite.sections };
    write_lines(sections.iter().flat_map(section), out)?;
    writeln!(out, "{}", last_line(suite, all))
}

/// The answer comes again at the end, since that is what a terminal is left showing.
fn write_answer_first(suite: &Suite, out: &mut impl Write) -> io::Result<()> {
    let (style, answer) = (style(suite.worst()), escape(&suite.answer()).into_owned());
    writeln!(out, "{BOLD}curfew {}{BOLD:#}: {}", suite.command, escape(&suite.subject))?;
    if !suite.has_reports() {
        writeln!(out, "\n{style}{answer}{style:#}")?;
    }
    let worst_first = suite.worst_first().into_iter().map(|index| &suite.entries[index]);
    write_reports(worst_first, true, false, out)?;
    writeln!(out, "\n{BOLD}How the runs ended{BOLD:#}")?;
    for entry in &suite.entries {
        writeln!(out, "{}", heading(entry, false))?;
        write_lines(histogram(&entry.outcomes, true, |outcome| outcome.end.clone()), out)?;
    }
    write_lines(suite.sections.iter().flat_map(section), out)?;
    writeln!(out, "\n{style}{}{style:#}: {answer}", suite.shown_result())
}

fn write_lines(lines: impl IntoIterator<Item = String>, out: &mut impl Write) -> io::Result<()> {
    lines.into_iter().try_for_each(|line| writeln!(out, "{line}"))
}

/// The failure of its smallest scenario, and the names of the others.
fn write_cause(cause: &Cause, is_brief: bool, out: &mut impl Write) -> io::Result<()> {
    let (style, grade, others) = (style(cause.grade), cause.grade.name(), &cause.scenarios[1..]);
    let mut title = escape(&cause.lead.name).into_owned();
    if !others.is_empty() {
        title += &format!(", the smallest of {} with this cause", cause.scenarios.len());
    }
    writeln!(out, "\n{style}── {grade}: {title} ──{style:#}")?;
    writeln!(out, "{}", if is_brief { brief(cause) } else { cause.report.coloured() })?;
    if !others.is_empty() {
        let mut page = Page::new(true);
        page.paragraph("Also: ", &some_of(others), DIM);
        writeln!(out, "{}", page.into_text())?;
    }
    Ok(())
}

/// Every failure in full. A long run shows one known failure for each rule.
fn write_reports<'a>(
    entries: impl Iterator<Item = &'a Entry>,
    all: bool,
    with_target: bool,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut known_rules = BTreeSet::new();
    let mut left_out = 0;
    for entry in entries {
        for report in &entry.reports {
            let rule = report.rule.as_ref().map(|rule| &rule.id);
            if !all && entry.grade == Grade::Known && !known_rules.insert(rule) {
                left_out += 1;
                continue;
            }
            let (style, name) = (style(entry.grade), name(entry, with_target));
            writeln!(out, "\n{style}── {}: {name} ──{style:#}", entry.grade.name())?;
            writeln!(out, "{}", report.coloured())?;
        }
    }
    if left_out > 0 {
        writeln!(out, "\n--verbose shows {left_out} more of these known failures.")?;
    }
    Ok(())
}

fn style(grade: Grade) -> Style {
    match grade {
        Grade::Pass => GOOD,
        Grade::Fail => BAD,
        Grade::Known | Grade::Inconclusive => WARN,
        Grade::Skipped => DIM,
    }
}

fn name(entry: &Entry, with_target: bool) -> String {
    let name = escape(&entry.title()).into_owned();
    if with_target { format!("{name} [{}]", escape(&entry.target)) } else { name }
}

fn heading(entry: &Entry, with_target: bool) -> String {
    let style = style(entry.grade);
    let separator = if entry.detail.is_empty() { "" } else { ": " };
    let (name, detail) = (name(entry, with_target), escape(&entry.detail));
    format!("{style}{:<7}{style:#} {name}{separator}{detail}", entry.grade.name())
}

fn histogram(
    rows: &[OutcomeRow],
    verbose: bool,
    words: fn(&Outcome) -> String,
) -> impl Iterator<Item = String> {
    // A crowded race allows hundreds of outcomes, and those never seen come last.
    let unseen = rows.iter().rev().take_while(|row| row.seen == Some(0)).count();
    let hidden = if verbose { 0 } else { unseen.saturating_sub(MAX_UNSEEN) };
    let rest = format!("{DIM}{:>7} {hidden} more never seen (--verbose lists them){DIM:#}", 0);
    let most = rows.iter().filter_map(|row| row.seen).max().unwrap_or(0).max(1);
    let shown = rows[..rows.len() - hidden].iter().map(move |row| {
        let outcome = escape(&words(&row.outcome)).into_owned();
        let flag = row.shown_flaw().map_or(String::new(), |flaw| {
            let style = style(flaw.grade);
            format!("{style}{}{style:#} ", escape(&flaw.words))
        });
        match row.seen {
            None => format!("        {flag}{outcome}"),
            Some(0) => format!("{DIM}{:>7} {:16} {outcome}{DIM:#}", 0, "never seen"),
            Some(n) => {
                let bar = "█".repeat((n * BAR).div_ceil(most) as usize);
                format!("{n:>7} {bar:16} {flag}{outcome}")
            }
        }
    });
    shown.chain((hidden > 0).then_some(rest))
}

fn rules(matrix: &Matrix) -> Vec<String> {
    if matrix.rows.is_empty() {
        return Vec::new();
    }
    let name = matrix.rows.iter().map(|row| row.rule.len()).fold(6, usize::max);
    let mut header = format!("{:name$}    authority", "Rule");
    matrix.targets.iter().for_each(|target| header += &format!("  {:12}", escape(target)));
    let mut lines = vec![format!("\n{BOLD}{}{BOLD:#}", header.trim_end())];
    for row in &matrix.rows {
        let mut line = format!("  {:name$}  {:9}", escape(&row.rule), row.authority);
        let mut padding = 0;
        for cell in &row.cells {
            let (style, words) = (style(cell.grade), cell.words());
            line += &format!("{:padding$}  {style}{words}{style:#}", "");
            padding = cell.target.chars().count().max(12).saturating_sub(words.len());
        }
        lines.push(line);
    }
    lines
}

fn section(section: &Section) -> Vec<String> {
    let labels = section.rows.iter().map(|(label, _)| label.chars().count());
    let width = labels.filter(|&width| width <= WIDEST_LABEL).max().unwrap_or(0);
    let row = |(label, value): &(String, String)| {
        let margin = if width == 0 { 2 } else { width + 4 };
        let label = format!("  {}", escape(label));
        let gap = if label.chars().count() > margin { "  " } else { "" };
        // Names have hyphens, and must stay whole to be pasted.
        let options = Options::new(WIDTH - margin).word_splitter(WordSplitter::NoHyphenation);
        let value = textwrap::wrap(&escape(value), options.break_words(false))
            .join(&format!("\n{:margin$}", ""));
        format!("{label:margin$}{gap}{value}").trim_end().to_owned()
    };
    let title = format!("\n{BOLD}{}{BOLD:#}", escape(&section.title));
    std::iter::once(title).chain(section.rows.iter().map(row)).collect()
}

fn last_line(suite: &Suite, listed_all: bool) -> String {
    let style = match suite.status() {
        Status::Holds => GOOD,
        Status::Inconclusive => WARN,
        Status::Violation | Status::BadInput => BAD,
    };
    let hint = if listed_all {
        ""
    } else if suite.entries.iter().any(Entry::is_grouped) {
        " (--verbose shows each in full)"
    } else if suite.count(Grade::Skipped) > 0 {
        " (--verbose says why)"
    } else {
        ""
    };
    format!("\n{style}{}{style:#}: {}{hint}", suite.result(), suite.tally())
}
