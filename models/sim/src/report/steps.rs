//! The interleaving of a report, with the repeats of loops left out.

use std::collections::HashSet;
use std::path::Path;

use curfew_report::Step;

use super::names::Names;
use crate::engine::{Shown, Site, Taken};
use crate::timeline::{Action, Failure, Timeline};

/// The longest round whose repeats are left out.
const LONGEST_ROUND: usize = 24;
/// Repeats that come to fewer steps than this are shown.
const FEWEST_LEFT_OUT: usize = 12;
/// How many steps of a livelock are shown once it does nothing new.
const LIVELOCK_TAIL: usize = 8;

/// A step, and what tells it from others apart from the values in it.
struct Row {
    step: Step,
    kind: (usize, Option<Site>, &'static str),
}

pub(super) fn of(timeline: &Timeline, is_livelock: bool, names: &mut Names) -> Vec<Step> {
    let (mut rows, mut hooks) = (Vec::new(), Vec::new());
    for entry in &timeline.entries {
        let (mut site, mut verb) = (None, "");
        let action = match entry.action {
            Action::Said(ref words) => words.clone(),
            Action::Step(taken) => {
                (site, verb) = (Some(taken.step.site), taken.step.verb);
                describe(&taken, names)
            }
            Action::Records(line, at) => {
                site = Some(at);
                format!("records {:?}{}", timeline.ending.lines[line], place(at))
            }
            Action::Starts(thread) => format!("starts {}", names.thread(thread)),
            Action::AddsHook(hook) => {
                hooks.push(hook);
                format!("adds hook {}", names.thread(hook))
            }
            Action::RemovesHook(hook) => {
                hooks.retain(|other| *other != hook);
                format!("removes hook {}", names.thread(hook))
            }
            Action::Panics => "panics".into(),
        };
        let step = Step::new(names.thread(entry.thread), action)
            .in_phase(format!("{:?}", entry.phase).to_lowercase())
            .with_registry(hooks.iter().map(|hook| names.thread(*hook)));
        rows.push(Row { step, kind: (entry.thread, site, verb) });
    }
    if let (Some(Failure::Panic { .. }), Some(last)) = (&timeline.failure, rows.last_mut()) {
        last.step.culprit = true;
    }
    if is_livelock {
        end_after_news(&mut rows);
    }
    without_repeats(&rows)
}

fn describe(taken: &Taken, names: &mut Names) -> String {
    let mut words = taken.step.verb.to_owned();
    if let Some(object) = names.object(taken.object, taken.label) {
        words += &format!(" {object}");
    }
    match taken.shown {
        Shown::Nothing | Shown::Hidden => {}
        Shown::Thread(id) => words += &format!(" {}", names.by_id(id).unwrap_or("a thread")),
        Shown::Word(word) => words += &format!(": {word}"),
        Shown::Number(number) => words += &format!(": {number}"),
    }
    if !taken.step.is_in_drop {
        words += &place(taken.step.site);
    }
    words
}

/// Such as ` (pool.rs:12)`. It is empty where std made the call, as in `for_each(record)`.
fn place(site: Site) -> String {
    let path = Path::new(site.file());
    match path.file_name() {
        Some(name) if !site.file().contains("library/core/") => {
            format!(" ({}:{})", name.display(), site.line())
        }
        _ => String::new(),
    }
}

impl Row {
    fn is_like(&self, other: &Self) -> bool {
        self.kind == other.kind && (self.kind.1.is_some() || self.step.action == other.step.action)
    }
}

/// Drops the steps that come well after the last one of a new kind.
fn end_after_news(rows: &mut Vec<Row>) {
    let mut seen = HashSet::new();
    let is_new =
        |row: &Row| seen.insert((row.kind, row.kind.1.is_none().then(|| row.step.action.clone())));
    let news = rows.iter().map(is_new).enumerate().filter(|(_, is_new)| *is_new);
    let end = news.last().map_or(0, |(last, _)| last) + LIVELOCK_TAIL;
    if end < rows.len() {
        rows.truncate(end + 1);
        rows[end].step.action = "… and so on".into();
        rows[end].kind.2 = "…";
    }
}

fn without_repeats(mut rows: &[Row]) -> Vec<Step> {
    let mut steps = Vec::new();
    while !rows.is_empty() {
        let (length, rounds) = longest_repeat(rows).unwrap_or((1, 1));
        steps.extend(rows[..length].iter().map(|row| row.step.clone()));
        if rounds > 1 {
            let mut summary = rows[length - 1].step.clone();
            summary.action = format!("… {} more such rounds", rounds - 2);
            steps.push(summary);
            let last = &rows[length * (rounds - 1)..length * rounds];
            steps.extend(last.iter().map(|row| row.step.clone()));
        }
        rows = &rows[length * rounds..];
    }
    steps
}

/// The length and the count of a round at the start of `rows` that is worth leaving out.
fn longest_repeat(rows: &[Row]) -> Option<(usize, usize)> {
    (1..=LONGEST_ROUND).find_map(|length| {
        let is_repeat = |round: &&[Row]| round.iter().zip(rows).all(|(a, b)| a.is_like(b));
        let rounds = rows.chunks_exact(length).take_while(is_repeat).count();
        (rounds > 3 && (rounds - 2) * length >= FEWEST_LEFT_OUT).then_some((length, rounds))
    })
}
