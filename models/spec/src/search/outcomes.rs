//! Listing every outcome.

use std::collections::BTreeSet;

use super::commute::Moves;
use super::space::Space;
use super::stepper::Stepper;
use super::tables::{Numbering, Rows};
use super::watcher::{Node, Watcher};
use crate::budget::{CutShort, Limits};
use crate::event::{Event, What};
use crate::heap::{self, OnHeap};
use crate::ids::FileId;
use crate::line::{End, Line};
use crate::outcome::Outcome;

/// What an outcome takes in a B-tree, whose nodes are about six tenths full.
const BYTES_IN_SET: usize = size_of::<Outcome>() * 7 / 4;

/// What [`Spec::outcomes`](crate::Spec::outcomes) found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcomes {
    /// Outcomes that can occur: all of them, unless the search was cut short.
    pub set: BTreeSet<Outcome>,
    /// Why the search is inconclusive, if it is.
    pub cut_short: Option<CutShort>,
    /// How many states it stored.
    pub states: usize,
    /// The memory that the set takes. See [`Limits::holding`].
    pub bytes: usize,
}

impl Outcomes {
    /// Whether no other outcome can occur.
    pub fn is_complete(&self) -> bool {
        self.cut_short.is_none()
    }
}

pub(crate) fn outcomes(space: &Space, limits: &Limits) -> Outcomes {
    let mut search = Stepper::new(space, Logs::default(), limits);
    let mut listing = Listing::default();
    let searched = search.explore(|search, node, end| {
        if let Some(end) = end {
            listing.add(search, node, end)?;
        }
        Ok(false)
    });
    Outcomes {
        set: listing.set,
        cut_short: searched.err(),
        states: search.states(),
        bytes: listing.set_bytes,
    }
}

/// Numbers what each thread has written. Log 0 is empty, and any other is a log and one more line.
#[derive(Default)]
struct Logs(Numbering<(u32, Line)>);

impl Logs {
    /// A log without its last line, and that line.
    fn split_last(&self, log: u32) -> Option<(u32, Line)> {
        Some(*self.0.get(log.checked_sub(1)?))
    }

    /// Puts the lines of all the logs into `lines`, in order.
    fn read(&self, logs: &[u32], lines: &mut Vec<Line>) {
        lines.clear();
        for &log in logs.iter().rev() {
            let mut unread = log;
            while let Some((before, line)) = self.split_last(unread) {
                lines.push(line);
                unread = before;
            }
        }
        lines.reverse();
    }
}

impl Watcher for Logs {
    type Notes = ();
    const QUIET_DEATH: Moves = Moves::Later;

    fn notes(&self) {}

    /// Only the end of the process can tell whether a line has been written.
    fn writing(&self, (): &(), _: Line) -> Option<Moves> {
        Some(Moves::Later)
    }

    fn see(&mut self, node: &mut Node<()>, thread: usize, event: Event) {
        if let What::Wrote(line) = event.what {
            let log = &mut node.state.threads[thread].log;
            *log = self.0.number(&(*log, line)) + 1;
        }
    }

    fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

/// What one thread may have written when the process ends: any log from the one to the other.
#[derive(Clone, Copy)]
struct LogRange {
    shortest: u32,
    longest: u32,
}

/// The outcomes so far.
#[derive(Default)]
struct Listing {
    set: BTreeSet<Outcome>,
    set_bytes: usize,
    endings: Numbering<(Vec<FileId>, End)>,
    /// Each thread's range of logs, with an ending.
    ranges_listed: Rows,
    /// Each thread's log, with an ending.
    logs_listed: Rows,
    lines: Vec<Line>,
}

impl Listing {
    /// Each thread may have written any number of the lines that it had put off.
    fn add(
        &mut self,
        search: &mut Stepper<'_, Logs>,
        node: &Node<()>,
        end: End,
    ) -> Result<(), CutShort> {
        let left = node.state.left(&search.space.machine.scenario);
        let ending = self.endings.number(&(left.clone(), end));
        let ranges = log_ranges(search, node)?;
        let bounds = ranges.iter().flat_map(|range| [range.shortest, range.longest]);
        if !self.ranges_listed.insert(bounds.chain([ending])) {
            return Ok(());
        }
        let mut logs: Vec<_> = ranges.iter().map(|range| range.longest).collect();
        loop {
            let mut work = 1 + logs.len();
            let written = logs.iter().copied().filter(|&log| log > 0);
            if self.logs_listed.insert(written.chain([ending])) {
                search.watcher.read(&logs, &mut self.lines);
                work += self.lines.len();
                self.insert(Outcome::new(self.lines.clone(), left.clone(), end));
            }
            search.collected_bytes = self.bytes();
            search.limits.check_states(self.logs_listed.len())?;
            search.spend(work, node)?;
            if !count_down(&mut logs, &ranges, &search.watcher) {
                return Ok(());
            }
        }
    }

    fn insert(&mut self, outcome: Outcome) {
        let bytes = BYTES_IN_SET + outcome.heap_bytes();
        if self.set.insert(outcome) {
            self.set_bytes += bytes;
        }
    }

    fn bytes(&self) -> usize {
        heap::total([
            self.set_bytes,
            self.endings.bytes(),
            self.ranges_listed.bytes(),
            self.logs_listed.bytes(),
            self.lines.heap_bytes(),
        ])
    }
}

/// One for each thread that can have written something.
fn log_ranges(search: &mut Stepper<'_, Logs>, node: &Node<()>) -> Result<Vec<LogRange>, CutShort> {
    let mut ranges = Vec::with_capacity(node.state.threads.len());
    for (index, thread) in node.state.threads.iter().enumerate() {
        let mut longest = thread.log;
        if thread.line().is_some() {
            let mut ahead = search.duplicate(node);
            // Wherever it stops, it has written all that it could.
            search.catch_up(&mut ahead, index)?;
            longest = ahead.state.threads[index].log;
            search.recycle(ahead);
        }
        if longest > 0 {
            ranges.push(LogRange { shortest: thread.log, longest });
        }
    }
    Ok(ranges)
}

/// Moves to the next choice of logs, as an odometer that runs backwards. Says whether there is one.
fn count_down(logs: &mut [u32], ranges: &[LogRange], table: &Logs) -> bool {
    for (log, range) in logs.iter_mut().zip(ranges) {
        if *log != range.shortest {
            *log = table.split_last(*log).map_or(0, |(before, _)| before);
            return true;
        }
        *log = range.longest;
    }
    false
}
