//! Traces, and the trace lines that conditions are made of.

use super::words::{self, Word, Words};
use crate::error::{ParseError, Result, Span};
use crate::ids::{Actor, RoutineId, ThreadId};
use crate::line::{End, Item, Line};
use crate::op::Reply;
use crate::scenario::Scenario;
use crate::signal::Signal;
use crate::trace::Trace;

const LINE: &str = "ACTOR STEP RESULT";
const END: &str = "end exit N`, `end killed SIGNAME` or `end hang";

impl Line {
    /// Reads one `ACTOR STEP RESULT` line.
    ///
    /// # Errors
    /// If it is malformed, or names an actor or a step that the scenario lacks.
    pub fn parse(scenario: &Scenario, text: &str) -> Result<Line, ParseError> {
        line(scenario, text)
    }
}

impl Trace {
    /// Reads a trace of a scenario.
    ///
    /// # Errors
    /// If it is malformed, or names an actor, a step or a file that the scenario lacks. A result
    /// that the operation cannot give is no error here: the judge refuses it.
    pub fn parse(scenario: &Scenario, text: &str) -> Result<Trace, ParseError> {
        Ok(Trace::parse_with_spans(scenario, text)?.0)
    }

    /// As [`parse`](Self::parse), and says where each of the [`items`](Self::items) stands.
    ///
    /// # Errors
    /// As [`parse`](Self::parse).
    pub fn parse_with_spans(
        scenario: &Scenario,
        text: &str,
    ) -> Result<(Trace, Vec<Span>), ParseError> {
        trace(scenario, text)
    }
}

fn line(scenario: &Scenario, text: &str) -> Result<Line> {
    let blank = || ParseError::new(0..text.len(), "the line is blank", format!("write `{LINE}`"));
    let mut lines = words::lines(text);
    let mut words = lines.next().ok_or_else(blank)?;
    refuse_fault_report(&words)?;
    let line = operation_line(scenario, words.need("a line", LINE)?, &mut words)?;
    words.finish(LINE)?;
    if let Some(mut more) = lines.next() {
        more.finish(LINE)?;
    }
    Ok(line)
}

fn trace(scenario: &Scenario, text: &str) -> Result<(Trace, Vec<Span>)> {
    words::check_size("trace", text)?;
    let mut items: Vec<(Item, Span)> = Vec::new();
    for mut words in words::lines(text) {
        refuse_fault_report(&words)?;
        if words.rest().len() == 2
            && find_block(scenario, words.first().text).is_none()
            && words.eat("format")
        {
            words.format_version()?;
            continue;
        }
        let item = item(scenario, &mut words)?;
        words.finish(match item {
            Item::Line(_) => LINE,
            Item::Left(_) => "left FILE",
            Item::End(_) => END,
        })?;
        check_order(&items, item, words.span())?;
        items.push((item, words.span()));
    }
    let Some(&(Item::End(end), _)) = items.last() else {
        let span = items.pop().map_or(0..0, |(_, span)| span);
        return Err(ParseError::new(
            span,
            "the trace has no `end` line",
            format!("append `{END}`"),
        ));
    };
    let mut trace = Trace { lines: Vec::new(), left: Vec::new(), end };
    items.sort_by_key(|&(item, _)| match item {
        Item::Line(_) => (0, ""),
        Item::Left(file) => (1, scenario.file(file)),
        Item::End(_) => (2, ""),
    });
    for &(item, _) in &items {
        match item {
            Item::Line(line) => trace.lines.push(line),
            Item::Left(file) => trace.left.push(file),
            Item::End(_) => {}
        }
    }
    Ok((trace, items.into_iter().map(|(_, span)| span).collect()))
}

fn refuse_fault_report(words: &Words<'_>) -> Result<()> {
    if !words.first().text.starts_with('!') {
        return Ok(());
    }
    let message = "the adapter reports a fault of its own";
    Err(ParseError::new(words.span(), message, "fix the adapter, and record the trace again"))
}

fn check_order(before: &[(Item, Span)], item: Item, span: Span) -> Result<()> {
    let (message, help) = match (before.last().map(|(last, _)| last), item) {
        (Some(Item::End(_)), _) => ("a line follows the `end` line", "keep one trace in a file"),
        (Some(Item::Left(_)), Item::Line(_)) => {
            ("an operation's line follows a `left` line", "put the `left` lines just before `end`")
        }
        (_, Item::Left(_)) if before.iter().any(|&(earlier, _)| earlier == item) => {
            ("the file is left twice", "remove one of the two lines")
        }
        _ => return Ok(()),
    };
    Err(ParseError::new(span, message, help))
}

/// Reads one trace line from the next words.
pub(super) fn item(scenario: &Scenario, words: &mut Words<'_>) -> Result<Item> {
    let first = words.need("a trace line", LINE)?;
    // `End` is a keyword in another letter case, unless a block has that name and a step follows.
    let is_block = find_block(scenario, first.text).is_some()
        && words.rest().first().is_some_and(|step| step.text.parse::<u16>().is_ok());
    if first.is("end") && !is_block {
        end(words).map(Item::End)
    } else if first.is("left") && !is_block {
        let name = words.need("a file", "left FILE")?;
        let file = scenario.files().find(|&file| scenario.file(file) == name.text);
        let known = scenario.files.iter().map(String::as_str);
        file.map(Item::Left).ok_or_else(|| name.unknown("a file of the scenario", known))
    } else {
        operation_line(scenario, first, words).map(Item::Line)
    }
}

fn end(words: &mut Words<'_>) -> Result<End> {
    let kind = words.need("how the process ended", END)?;
    if kind.is("exit") {
        words.need("a status", "end exit N")?.number("an exit status", 0..=255).map(End::Exit)
    } else if kind.is("killed") {
        let name = words.need("a signal", "end killed SIGNAME")?;
        let known: Vec<_> = Signal::ALL.iter().map(|s| format!("SIG{}", s.name())).collect();
        End::killed(name.text).ok_or_else(|| name.unknown("a signal", known.iter().map(|s| &**s)))
    } else if kind.is("hang") {
        Ok(End::Hang)
    } else {
        Err(kind.unknown("a way to end", ["exit", "killed", "hang"]))
    }
}

fn operation_line(scenario: &Scenario, name: Word<'_>, words: &mut Words<'_>) -> Result<Line> {
    let actor = actor(scenario, name)?;
    let step = words.need("a step", LINE)?;
    let steps = scenario.block(actor).ops.len() as u16;
    if steps == 0 {
        return Err(name.error("has no operations, so it writes no line", "check the name"));
    }
    let step = step.number("a step of that block", 1..=steps)?;
    let result = words.need("a result", LINE)?;
    let known = Reply::ALL.iter().map(|reply| reply.word());
    let reply = reply(result).ok_or_else(|| result.unknown("a result", known))?;
    Ok(Line { actor, step, reply })
}

pub(super) fn reply(word: Word<'_>) -> Option<Reply> {
    Reply::ALL.iter().copied().find(|reply| word.is(reply.word()))
}

fn actor(scenario: &Scenario, word: Word<'_>) -> Result<Actor> {
    let threads = scenario.threads.iter().map(|block| block.name.as_str());
    let routines = scenario.routines.iter().map(|block| block.name.as_str());
    let Some(at) = word.text.find('@').filter(|&at| at > 0 && at + 1 < word.text.len()) else {
        let unknown = || word.unknown("a thread or a routine", threads.chain(routines));
        return find_block(scenario, word.text).ok_or_else(unknown);
    };
    let (routine, thread) = (word.split_at(at).0, word.split_at(at + 1).1);
    Ok(Actor::Handler(
        find_routine(scenario, routine.text)
            .ok_or_else(|| routine.unknown("a routine", routines))?,
        find_thread(scenario, thread.text).ok_or_else(|| thread.unknown("a thread", threads))?,
    ))
}

fn find_block(scenario: &Scenario, name: &str) -> Option<Actor> {
    let routine = || find_routine(scenario, name).map(Actor::Routine);
    find_thread(scenario, name).map(Actor::Thread).or_else(routine)
}

fn find_thread(scenario: &Scenario, name: &str) -> Option<ThreadId> {
    scenario.threads().find(|&thread| scenario.thread(thread).name == name)
}

fn find_routine(scenario: &Scenario, name: &str) -> Option<RoutineId> {
    scenario.routines().find(|&routine| scenario.routine(routine).name == name)
}
