//! A scenario that is being read, and the names that it has declared.

use std::collections::HashMap;

use super::words::{BYTE_ORDER_MARK, Word};
use crate::error::{Result, Span, nearest, quote};
use crate::ids::{Actor, GroupId, RoutineId, ThreadId};
use crate::scenario::{Block, Options, Scenario};

/// What a name in the blocks' namespace stands for.
#[derive(Clone, Copy)]
pub(super) enum Named {
    Block(Actor),
    Group(GroupId),
}

impl Named {
    pub fn kind(self) -> &'static str {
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

fn description(text: &str) -> String {
    let lines = text.trim_start_matches(BYTE_ORDER_MARK).trim_start().replace("\r\n", "\n");
    let comments = lines.split(['\n', '\r']).map_while(|line| line.trim().strip_prefix('#'));
    comments.map(str::trim).collect::<Vec<_>>().join("\n").trim().to_owned()
}

pub(super) fn empty_block(name: &str, span: Span) -> Block {
    let (name, ops, op_spans) = (name.to_owned(), Vec::new(), Vec::new());
    Block {
        name,
        daemon: false,
        is_virtual: false,
        group: None,
        spawner: None,
        ops,
        span,
        op_spans,
    }
}

/// The index for one more name of a kind, if there is room.
pub(super) fn next_index(word: Word<'_>, kind: &str, count: usize, limit: usize) -> Result<u8> {
    let help = || format!("the limit is {limit} {kind}s; split the scenario");
    let index = u8::try_from(count).ok().filter(|_| count < limit);
    index.ok_or_else(|| word.error(&format!("is one {kind} too many"), help()))
}

impl Reader<'_> {
    pub fn new(text: &str) -> Self {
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

    /// Looks up a name that must be of one kind.
    fn find<T>(&self, word: Word<'_>, kind: &str, pick: impl Fn(Named) -> Option<T>) -> Result<T> {
        if let Some(&named) = self.names.get(word.text) {
            let complaint = || format!("is a {}, not a {kind}", named.kind());
            return pick(named).ok_or_else(|| word.error(&complaint(), format!("name a {kind}")));
        }
        let fitting = self.names.iter().filter(|(_, named)| pick(**named).is_some());
        let mut known: Vec<&str> = fitting.map(|(name, _)| *name).collect();
        known.sort_unstable();
        let help = match nearest(word.text, &known) {
            Some(near) => format!("did you mean {}?", quote(near)),
            None => format!("declare it with {}", quote(&format!("{kind} {}", word.text))),
        };
        Err(word.error("is not declared", help))
    }

    pub fn thread(&self, word: Word<'_>) -> Result<ThreadId> {
        self.find(word, "thread", |named| match named {
            Named::Block(Actor::Thread(thread)) => Some(thread),
            Named::Block(_) | Named::Group(_) => None,
        })
    }

    pub fn routine(&self, word: Word<'_>) -> Result<RoutineId> {
        self.find(word, "routine", |named| match named {
            Named::Block(Actor::Routine(routine)) => Some(routine),
            Named::Block(_) | Named::Group(_) => None,
        })
    }

    pub fn group(&self, word: Word<'_>) -> Result<GroupId> {
        self.find(word, "group", |named| match named {
            Named::Group(group) => Some(group),
            Named::Block(_) => None,
        })
    }
}
