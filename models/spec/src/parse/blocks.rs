//! A scenario's declarations, and the passes that put the whole together.

use std::collections::HashMap;

use super::words::{self, BYTE_ORDER_MARK, Word, Words};
use super::{ParseError, Result, condition, ops, quote};
use crate::limits::{MAX_NAMES, MAX_OPS, MAX_THREADS};
use crate::{Actor, Block, Group, GroupId, Options, RoutineId, Scenario, ThreadId};

/// What a name in the blocks' namespace stands for.
#[derive(Clone, Copy)]
pub(super) enum Named {
    Block(Actor),
    Group(GroupId),
}

impl Named {
    fn kind(self) -> &'static str {
        match self {
            Named::Block(Actor::Thread(_)) => "thread",
            Named::Block(_) => "routine",
            Named::Group(_) => "group",
        }
    }
}

pub(super) struct Reader<'a> {
    pub scenario: Scenario,
    pub names: HashMap<&'a str, Named>,
}

/// Lines that name what may be declared further down, and so are read later.
#[derive(Default)]
struct Deferred<'a> {
    groups: Vec<(ThreadId, Word<'a>)>,
    ops: Vec<(Actor, Words<'a>)>,
    expectations: Vec<Words<'a>>,
}

pub(crate) fn scenario(text: &str) -> Result<Scenario> {
    words::check_size("scenario", text)?;
    scenario_of_any_size(text)
}

pub(crate) fn scenario_of_any_size(text: &str) -> Result<Scenario> {
    let mut reader = Reader::new(text);
    let deferred = reader.declarations(text)?;
    reader.require_main(text)?;
    for (thread, group) in deferred.groups {
        reader.scenario.threads[thread.index()].group = Some(reader.group(group)?);
    }
    reader.operations(deferred.ops)?;
    let mut scenario = reader.scenario;
    scenario.expectations = condition::expectations(&scenario, deferred.expectations)?;
    Ok(scenario)
}

fn description(text: &str) -> String {
    let lines = text.trim_start_matches(BYTE_ORDER_MARK).trim_start().replace("\r\n", "\n");
    let comments = lines.split(['\n', '\r']).map_while(|line| line.trim().strip_prefix('#'));
    comments.map(str::trim).collect::<Vec<_>>().join("\n").trim().to_owned()
}

fn empty_block(name: &str, span: crate::Span) -> Block {
    let (name, ops, op_spans) = (name.to_owned(), Vec::new(), Vec::new());
    Block { name, daemon: false, group: None, spawner: None, ops, span, op_spans }
}

/// The index for one more name of a kind, if there is room.
pub(super) fn next_index(word: Word<'_>, kind: &str, count: usize, limit: usize) -> Result<u8> {
    let help = || format!("the limit is {limit} {kind}s; split the scenario");
    let index = u8::try_from(count).ok().filter(|_| count < limit);
    index.ok_or_else(|| word.error(&format!("is one {kind} too many"), help()))
}

/// Reads the one or more words after `rules`, `dialects` or `in`, leaving out repeats.
pub(super) fn list<T>(words: &mut Words<'_>, form: &str, into: &mut Vec<T>) -> Result<()>
where
    T: std::str::FromStr<Err = ParseError> + PartialEq,
{
    let mut word = Some(words.need("a name", form)?);
    while let Some(item) = word.map(Word::parse).transpose()? {
        if !into.contains(&item) {
            into.push(item);
        }
        word = words.next();
    }
    Ok(())
}

impl<'a> Reader<'a> {
    fn new(text: &str) -> Self {
        let scenario = Scenario {
            source: text.to_owned(),
            description: description(text),
            threads: vec![empty_block("main", 0..0)],
            routines: Vec::new(),
            groups: Vec::new(),
            flags: Vec::new(),
            monitors: Vec::new(),
            files: Vec::new(),
            options: Options::default(),
            option_span: None,
            rules: Vec::new(),
            dialects: Vec::new(),
            expectations: Vec::new(),
        };
        Reader { scenario, names: HashMap::new() }
    }

    fn declarations(&mut self, text: &'a str) -> Result<Deferred<'a>> {
        let mut deferred = Deferred::default();
        let mut current = None;
        for mut line in words::lines(text) {
            let first = line.first();
            line.next();
            match first.text.to_ascii_lowercase().as_str() {
                "thread" => current = Some(self.declare_thread(line, &mut deferred)?),
                "routine" => current = Some(self.declare_routine(line)?),
                "group" => current = Some(self.declare_group(line)?),
                "option" => self.option(line)?,
                "format" => line.format_version()?,
                "rules" => list(&mut line, "rules ID...", &mut self.scenario.rules)?,
                "dialects" => list(&mut line, "dialects DIALECT...", &mut self.scenario.dialects)?,
                "always" | "sometimes" | "never" => deferred.expectations.push(line),
                _ => {
                    ops::form(first)?;
                    let Some(Named::Block(actor)) = current else {
                        let place = match current {
                            Some(_) => "is in a group, which has no operations",
                            None => "stands before the first block",
                        };
                        return Err(first.error(place, "put it under a `thread` or a `routine`"));
                    };
                    // The first that is past the limit is refused, so the rest need no room.
                    if deferred.ops.len() <= MAX_OPS {
                        deferred.ops.push((actor, line));
                    }
                }
            }
        }
        Ok(deferred)
    }

    fn declare(&mut self, word: Word<'a>, named: Named) -> Result<Named> {
        let name = word.name()?;
        if ["default", "end", "left"].contains(&name) {
            return Err(word.error("is a reserved word", "choose another name"));
        }
        if name.contains('@') || name.starts_with(['!', '(', ')']) {
            let help = "a block's name has no `@`, and does not start with `!` or a parenthesis";
            return Err(word.error("would be ambiguous in a trace or a condition", help));
        }
        match self.names.insert(name, named) {
            Some(earlier) => Err(word.error(
                &format!("is already the name of a {}", earlier.kind()),
                "threads, routines and groups share one namespace; choose another name",
            )),
            None => Ok(named),
        }
    }

    fn declare_thread(&mut self, mut line: Words<'a>, later: &mut Deferred<'a>) -> Result<Named> {
        const FORM: &str = "thread NAME [daemon] [in GROUP]";
        let name = line.need("a name", FORM)?;
        let mut block = empty_block(name.text, line.span());
        if name.text == "main" {
            if let Some(word) = line.next() {
                let help = "`main` takes no attributes; write `thread main`";
                return Err(word.error("is not expected here", help));
            }
            self.scenario.threads[0] = block;
            return self.declare(name, Named::Block(Actor::Thread(ThreadId::MAIN)));
        }
        let id = ThreadId(next_index(name, "thread", self.scenario.threads.len(), MAX_THREADS)?);
        block.daemon = line.eat("daemon");
        if line.eat("in") {
            later.groups.push((id, line.need("a group", FORM)?));
        }
        block.daemon = block.daemon || line.eat("daemon");
        line.finish(FORM)?;
        self.scenario.threads.push(block);
        self.declare(name, Named::Block(Actor::Thread(id)))
    }

    fn declare_routine(&mut self, mut line: Words<'a>) -> Result<Named> {
        let name = line.need("a name", "routine NAME")?;
        line.finish("routine NAME")?;
        let id = RoutineId(next_index(name, "routine", self.scenario.routines.len(), MAX_NAMES)?);
        self.scenario.routines.push(empty_block(name.text, line.span()));
        self.declare(name, Named::Block(Actor::Routine(id)))
    }

    fn declare_group(&mut self, mut line: Words<'a>) -> Result<Named> {
        const FORM: &str = "group NAME [in PARENT]";
        let name = line.need("a name", FORM)?;
        let parent = line.eat("in").then(|| line.need("a group", FORM)).transpose()?;
        let parent = parent.map(|word| self.group(word)).transpose().map_err(|mut error| {
            error.suggestion = format!("a parent comes before its child; {}", error.suggestion);
            error
        })?;
        line.finish(FORM)?;
        let id = GroupId(next_index(name, "group", self.scenario.groups.len(), MAX_NAMES)?);
        self.scenario.groups.push(Group { name: name.text.into(), parent, span: line.span() });
        self.declare(name, Named::Group(id))
    }

    fn option(&mut self, mut line: Words<'a>) -> Result<()> {
        const FORM: &str = "option deadline N` or `option second-signal-halts";
        let name = line.need("an option", FORM)?;
        let options = &mut self.scenario.options;
        let choices = [("deadline", true), ("second-signal-halts", false)];
        let repeated = if name.choice("an option", &choices)? {
            options.deadline.replace(ops::status(line.need("a status", FORM)?)?).is_some()
        } else {
            std::mem::replace(&mut options.second_signal_halts, true)
        };
        if repeated {
            return Err(name.error("is given twice", "remove one of the two lines"));
        }
        self.scenario.option_span.get_or_insert(line.span());
        line.finish(FORM)
    }

    fn require_main(&self, text: &str) -> Result<()> {
        if matches!(self.names.get("main"), Some(Named::Block(Actor::Thread(_)))) {
            return Ok(());
        }
        let blocks = self.scenario.threads[1..].iter().chain(&self.scenario.routines);
        let near = blocks.into_iter().find(|block| block.name.eq_ignore_ascii_case("main"));
        let (span, help) = match near {
            Some(block) => (block.span.clone(), "write `thread main`; names are case-sensitive"),
            None => (
                words::lines(text).next().map_or(0..0, |line| line.span()),
                "add `thread main`, the one thread that starts by itself",
            ),
        };
        Err(ParseError::new(span, "the scenario has no thread `main`", help))
    }

    /// Looks up a name that must be of one kind.
    fn find<T>(&self, word: Word<'_>, kind: &str, pick: impl Fn(Named) -> Option<T>) -> Result<T> {
        if let Some(&named) = self.names.get(word.text) {
            let complaint = || format!("is a {}, not a {kind}", named.kind());
            return pick(named).ok_or_else(|| word.error(&complaint(), format!("name a {kind}")));
        }
        let fitting = self.names.iter().filter(|(_, named)| pick(**named).is_some());
        let mut known: Vec<&str> = fitting.map(|(name, _)| *name).collect();
        known.sort_unstable();
        let help = match super::nearest(word.text, &known) {
            Some(near) => format!("did you mean {}?", quote(near)),
            None => format!("declare it with {}", quote(&format!("{kind} {}", word.text))),
        };
        Err(word.error("is not declared", help))
    }

    pub fn thread(&self, word: Word<'_>) -> Result<ThreadId> {
        self.find(word, "thread", |named| match named {
            Named::Block(Actor::Thread(thread)) => Some(thread),
            _ => None,
        })
    }

    pub fn routine(&self, word: Word<'_>) -> Result<RoutineId> {
        self.find(word, "routine", |named| match named {
            Named::Block(Actor::Routine(routine)) => Some(routine),
            _ => None,
        })
    }

    fn group(&self, word: Word<'_>) -> Result<GroupId> {
        self.find(word, "group", |named| match named {
            Named::Group(group) => Some(group),
            Named::Block(_) => None,
        })
    }
}
