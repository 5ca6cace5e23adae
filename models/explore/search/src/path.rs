//! The way that an execution took, and where two executions of the same decisions part.

use std::fmt;

use rustc_hash::FxHashMap;

use crate::ids::{Site, ThreadId};
use crate::token::Position;

/// A look ahead can have millions of turns. A difference beyond so many is not named.
pub(crate) const MAX_MARKS: usize = 1 << 18;

/// Where a thread stands, in the user's own terms.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Whereabouts {
    /// The thread's name.
    pub thread: String,
    /// Such as `src/main.rs:12`. A thread that is beginning or has ended has none.
    pub line: Option<String>,
}

/// Where a program first took other steps under the same decisions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Difference {
    /// The thread's name.
    pub thread: String,
    /// Its last line that the two executions had in common.
    pub after: Option<String>,
    /// The line that it came to next in each, as far as that is known.
    pub lines: Vec<String>,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "thread `{}`", self.thread)?;
        self.after.iter().try_for_each(|line| write!(f, ", after {line}"))?;
        match &self.lines[..] {
            [] => Ok(()),
            [one, other] if one != other => {
                write!(f, ", came to {one} in one run and to {other} in another")
            }
            [one, ..] => write!(f, ", on its way to {one}"),
        }
    }
}

/// A thread has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Mark {
    at: Position,
    site: Site,
}

/// The end of each turn. A *probe* also has each step of one turn, and the lines of all its marks.
#[derive(Clone, Debug, Default)]
pub(crate) struct Path {
    marks: Vec<Mark>,
    names: FxHashMap<(ThreadId, Site), Whereabouts>,
}

impl Path {
    pub fn len(&self) -> usize {
        self.marks.len()
    }

    pub fn push(&mut self, at: Position, site: Site) {
        if self.marks.len() < MAX_MARKS {
            self.marks.push(Mark { at, site });
        }
    }

    pub fn has_name(&self, thread: ThreadId, site: Site) -> bool {
        self.names.contains_key(&(thread, site))
    }

    pub fn name(&mut self, thread: ThreadId, site: Site, whereabouts: Whereabouts) {
        self.names.insert((thread, site), whereabouts);
    }

    /// The number of the first mark that differs.
    pub fn parts_from(&self, other: &Self) -> Option<usize> {
        let common = self.marks.iter().zip(&other.marks).take_while(|(a, b)| a == b).count();
        (common < self.len().max(other.len())).then_some(common)
    }

    /// What differs at the mark of this number, in the words of `probes`.
    pub fn difference(&self, other: &Self, number: usize, probes: &[Self]) -> Option<Difference> {
        let common = &self.marks[..number];
        let last_of = |thread| common.iter().rposition(|mark| mark.at.thread == thread);
        let next = [self, other].map(|path| path.marks.get(number));
        // Of two threads, the one that has waited longer would have run in both, had it been able to.
        let threads = next.iter().flatten().map(|mark| mark.at.thread);
        let thread = threads.min_by_key(|&thread| last_of(thread));
        let thread = thread.or(common.last().map(|mark| mark.at.thread))?;
        let named = |mark: &Mark| {
            let key = (mark.at.thread == thread).then_some((thread, mark.site))?;
            probes.iter().find_map(|probe| probe.names.get(&key))
        };
        let line = |mark| named(mark)?.line.clone();
        // A new thread has its creator's name at first, so the latest counts.
        let name = next.into_iter().flatten().chain(common.iter().rev()).find_map(named);
        Some(Difference {
            thread: name.map_or(format!("thread {}", thread.number), |it| it.thread.clone()),
            after: common.iter().rev().find_map(line),
            lines: next.into_iter().flatten().filter_map(line).collect(),
        })
    }
}
