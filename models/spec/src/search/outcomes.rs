//! Listing every outcome.

use std::collections::BTreeSet;

use super::seen::{Numbering, Rows};
use super::{CutShort, Limits, Moves, Node, Search, Watcher};
use crate::{End, Event, FileId, Line, Outcome, Spec, What};

/// What [`Spec::outcomes`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcomes {
    /// Outcomes that can occur: all of them, unless the search was cut short.
    pub set: BTreeSet<Outcome>,
    /// Why the search is inconclusive, if it is.
    pub cut_short: Option<CutShort>,
    /// How many states it stored.
    pub states: usize,
}

impl Outcomes {
    /// Whether no other outcome can occur.
    pub fn is_complete(&self) -> bool {
        self.cut_short.is_none()
    }
}

/// Numbers what each thread has written. Log 0 is empty, and any other is a log and one more line.
#[derive(Default)]
struct Logs(Numbering<(u32, Line)>);

impl Logs {
    fn last(&self, log: u32) -> Option<(u32, Line)> {
        Some(*self.0.get(log.checked_sub(1)?))
    }

    fn lines(&self, log: u32) -> impl Iterator<Item = Line> {
        std::iter::successors(self.last(log), |&(before, _)| self.last(before))
            .map(|(_, line)| line)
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
}

/// The outcomes so far.
#[derive(Default)]
struct Listing {
    outcomes: Vec<Outcome>,
    endings: Numbering<(Vec<FileId>, End)>,
    /// An ending with each thread's shortest and longest log, and one with each thread's log.
    ranges: Rows,
    listed: Rows,
    bytes: usize,
}

impl Listing {
    /// Each thread may have written any number of the lines that it had put off.
    fn add(
        &mut self,
        search: &mut Search<'_, Logs>,
        node: &Node<()>,
        end: End,
    ) -> Result<(), CutShort> {
        let left = node.state.left(&search.machine.scenario);
        let ending = self.endings.number(&(left.clone(), end));
        let mut ranges = Vec::with_capacity(node.state.threads.len());
        for (index, thread) in node.state.threads.iter().enumerate() {
            let mut longest = thread.log;
            if thread.line().is_some() {
                let mut ahead = search.duplicate(node);
                // Wherever it stops, it has written all that it could.
                let _ = search.catch_up(&mut ahead, index);
                longest = ahead.state.threads[index].log;
                search.spare.push(ahead);
            }
            ranges.extend((longest > 0).then_some([thread.log, longest]));
        }
        if !self.ranges.insert(ranges.iter().flatten().copied().chain([ending])) {
            return Ok(());
        }
        let mut logs: Vec<_> = ranges.iter().map(|&[_, longest]| longest).collect();
        loop {
            if self.listed.insert(logs.iter().copied().filter(|&log| log > 0).chain([ending])) {
                let lines: Vec<_> =
                    logs.iter().flat_map(|&log| search.watcher.lines(log)).collect();
                self.bytes += 3 * size_of::<Outcome>() + lines.capacity() * size_of::<Line>();
                self.outcomes.push(Outcome::new(lines, left.clone(), end));
            }
            search.held =
                self.bytes + self.ranges.bytes().max(self.listed.bytes()).min(1 << 40) * 2;
            search.budget.check(self.outcomes.len(), search.held)?;
            // Count down, as an odometer does.
            let Some(turning) = (0..logs.len()).find(|&i| logs[i] != ranges[i][0]) else {
                return Ok(());
            };
            logs[turning] = search.watcher.last(logs[turning]).map_or(0, |(before, _)| before);
            (0..turning).for_each(|i| logs[i] = ranges[i][1]);
        }
    }
}

impl Spec {
    /// Lists every outcome.
    pub fn outcomes(&self, limits: &Limits) -> Outcomes {
        let mut search = Search::new(self, Logs::default(), limits.start());
        let mut listing = Listing::default();
        let searched = search.explore(|search, node, end| {
            end.map_or(Ok(()), |end| listing.add(search, node, end)).map(|()| false)
        });
        let set = listing.outcomes.into_iter().collect();
        Outcomes { set, cut_short: searched.err(), states: search.states() }
    }
}
