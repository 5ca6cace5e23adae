//! A scenario's declarations: the first pass over its text.

use std::mem;

use super::dialects;
use super::ops;
use super::reader::{Named, Reader, empty_block, next_index};
use super::words::{self, Word, Words};
use crate::error::{ParseError, Result};
use crate::ids::{Actor, GroupId, RoutineId, ThreadId};
use crate::limits::{MAX_NAMES, MAX_OPS, MAX_THREADS};
use crate::scenario::Group;

/// Lines that name what may be declared further down, and so are read later.
#[derive(Default)]
pub(super) struct Deferred<'a> {
    pub groups: Vec<(ThreadId, Word<'a>)>,
    pub ops: Vec<(Actor, Words<'a>)>,
    pub expectations: Vec<Words<'a>>,
}

impl<'a> Reader<'a> {
    pub fn declarations(&mut self, text: &'a str) -> Result<Deferred<'a>> {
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
                "rules" => self.rules(line)?,
                "dialects" => {
                    dialects::read(&mut line, "dialects DIALECT...", &mut self.scenario.dialects)?
                }
                "always" | "sometimes" | "never" => deferred.expectations.push(line),
                _ => {
                    ops::example(&line)?;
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
        const FORM: &str = "thread NAME [daemon] [in GROUP]` or `thread NAME virtual";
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
        let mut group = None;
        loop {
            if !block.daemon && line.eat("daemon") {
                block.daemon = true;
            } else if !block.is_virtual && line.eat("virtual") {
                block.is_virtual = true;
            } else if group.is_none() && line.eat("in") {
                group = Some(line.need("a group", FORM)?);
            } else {
                break;
            }
        }
        line.finish(FORM)?;
        if let Some(group) = group.filter(|_| block.is_virtual) {
            let help = "Java gives virtual threads a group of their own; remove `in` or `virtual`";
            return Err(group.error("cannot hold a virtual thread", help));
        }
        block.daemon |= block.is_virtual;
        later.groups.extend(group.map(|group| (id, group)));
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

    /// Leaves out repeats.
    fn rules(&mut self, mut line: Words<'a>) -> Result<()> {
        for word in line.need_rest("a name", "rules ID...")? {
            let rule = word.parse()?;
            if !self.scenario.rules.contains(&rule) {
                self.scenario.rules.push(rule);
            }
        }
        Ok(())
    }

    fn option(&mut self, mut line: Words<'a>) -> Result<()> {
        const NAMES: [&str; 4] =
            ["deadline", "second-signal-halts", "hook-failure-status", "kept-main"];
        let name = line.need("an option", "option NAME [STATUS]")?;
        let keyword = name.text.to_ascii_lowercase();
        let mut form = format!("option {keyword}");
        let mut status = || {
            form += " N";
            ops::status(line.need("a status", &form)?)
        };
        let options = &mut self.scenario.options;
        let is_repeated = match keyword.as_str() {
            "deadline" => options.deadline.replace(status()?).is_some(),
            "second-signal-halts" => mem::replace(&mut options.second_signal_halts, true),
            "hook-failure-status" => options.hook_failure_status.replace(status()?).is_some(),
            "kept-main" => mem::replace(&mut options.kept_main, true),
            _ => return Err(name.unknown("an option", NAMES)),
        };
        if is_repeated {
            return Err(name.error("is given twice", "remove one of the two lines"));
        }
        self.scenario.option_span.get_or_insert(line.span());
        line.finish(&form)
    }

    pub fn require_main(&self, text: &str) -> Result<()> {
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
}
