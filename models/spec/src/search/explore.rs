//! The depth-first search, with its partial-order reduction.
//!
//! It stores only states in which no step can be taken at once. From each, a thread's move is the
//! steps that it had put off and then one that cannot be.

use super::{CutShort, Moves, Node, Search, Stop, Watcher};
use crate::machine::Pc;
use crate::{Awaited, End, Reply};

/// A node whose successors are being searched.
struct Frame<Notes> {
    node: Node<Notes>,
    favourite: usize,
    /// How many threads have been tried, in two rounds, and how many ways of the next.
    threads: usize,
    ways: usize,
    has_moved: bool,
}

impl<W: Watcher> Search<'_, W> {
    /// Shows `is_goal` each new node, with its end if it has one, and stops at the first goal.
    pub fn explore(
        &mut self,
        mut is_goal: impl FnMut(&mut Self, &Node<W::Notes>, Option<End>) -> Result<bool, CutShort>,
    ) -> Result<Option<Node<W::Notes>>, CutShort> {
        let mut stack: Vec<Frame<W::Notes>> = Vec::new();
        let (mut next, mut beyond) = (Some(self.root()), None);
        loop {
            if let Some(mut node) = next.take() {
                let is_right = self.settle(&mut node);
                let end = node.state.end();
                if node.state.beyond().is_some() {
                    beyond = node.state.beyond();
                } else if is_right && (end.is_some() || self.is_new(&mut node)) {
                    self.check_budget(&node, stack.len())?;
                    if is_goal(self, &node, end)? {
                        return Ok(Some(node));
                    } else if end.is_none() {
                        let favourite = self.watcher.favourite(&node.notes);
                        stack.push(Frame {
                            node,
                            favourite,
                            threads: 0,
                            ways: 0,
                            has_moved: false,
                        });
                        continue;
                    }
                }
                self.spare.push(node);
            }
            let Some(frame) = stack.last_mut() else { return beyond.map_or(Ok(None), Err) };
            next = self.successor(frame);
            if next.is_none()
                && let Some(Frame { mut node, has_moved, .. }) = stack.pop()
            {
                if !has_moved && self.drain(&mut node) && is_goal(self, &node, Some(End::Hang))? {
                    return Ok(Some(node));
                }
                self.spare.push(node);
            }
        }
    }

    /// Shows `visit` what [`explore`](Self::explore) would come to next from one node.
    pub(super) fn expand(
        &mut self,
        node: Node<W::Notes>,
        mut visit: impl FnMut(&Node<W::Notes>, Option<End>),
    ) {
        let mut frame = Frame { node, favourite: 0, threads: 0, ways: 0, has_moved: false };
        while let Some(mut next) = self.successor(&mut frame) {
            if self.settle(&mut next) && next.state.beyond().is_none() {
                visit(&next, next.state.end());
            }
            self.spare.push(next);
        }
        if !frame.has_moved && self.drain(&mut frame.node) {
            visit(&frame.node, Some(End::Hang));
        }
    }

    fn is_new(&mut self, node: &mut Node<W::Notes>) -> bool {
        self.watcher.canonicalise(node);
        self.seen.insert(&node.state, &node.notes)
    }

    fn successor(&mut self, frame: &mut Frame<W::Notes>) -> Option<Node<W::Notes>> {
        let count = frame.node.state.threads.len();
        while frame.threads < 2 * count {
            let is_second_round = frame.threads >= count;
            let (thread, way) = ((frame.favourite + frame.threads) % count, frame.ways);
            (frame.threads, frame.ways) = (frame.threads + 1, 0);
            if self.watcher.is_unlikely(&frame.node.state.threads[thread]) != is_second_round
                || self.moves(&frame.node, thread) == Moves::Away
            {
                continue;
            }
            let mut node = self.duplicate(&frame.node);
            let moved = self.take_move(&mut node, thread, way);
            frame.has_moved |= !matches!(moved, Err(Stop::Blocked(_)));
            // A `join` with two ways may have the wrong result in the first.
            let has_more = match moved {
                Ok(ways) => way + 1 < ways,
                Err(Stop::Wrong(ways)) => way + 1 < ways,
                Err(_) => false,
            };
            if has_more {
                (frame.threads, frame.ways) = (frame.threads - 1, way + 1);
            }
            if moved.is_ok() {
                return Some(node);
            }
            self.spare.push(node);
        }
        None
    }

    /// Returns in how many ways the move's last step could have gone.
    fn take_move(
        &mut self,
        node: &mut Node<W::Notes>,
        thread: usize,
        way: usize,
    ) -> Result<usize, Stop> {
        let last = match self.catch_up(node, thread) {
            Ok(Moves::Away) => return Err(Stop::Blocked(Awaited::Nothing)),
            Ok(Moves::Earlier) => return self.step_at_once(node, thread).map(|_| 1),
            Ok(_) => self.step(node, thread, way),
            Err(stop) => Err(stop),
        };
        let Err(Stop::Blocked(awaited)) = last else { return last };
        // The deaths that it waits for may only have been put off.
        let scenario = &self.machine.scenario;
        match awaited {
            _ if self.facts.is_none() => return last,
            Awaited::Thread(other) | Awaited::Hook(other) => self.let_die(node, other.index())?,
            Awaited::NonDaemons => {
                for other in 0..scenario.threads().len() {
                    if node.state.threads[other].holds_up_natural_end(scenario) {
                        self.let_die(node, other)?;
                    }
                }
            }
            _ => return last,
        }
        self.step(node, thread, 0).map(|_| 1)
    }

    fn let_die(&mut self, node: &mut Node<W::Notes>, thread: usize) -> Result<(), Stop> {
        match self.catch_up(node, thread) {
            Ok(_) if node.state.threads[thread].pc == Pc::Dead => Ok(()),
            _ => Err(Stop::Blocked(Awaited::Nothing)),
        }
    }

    /// Takes the steps that a thread had put off, and says how the next one moves.
    pub(super) fn catch_up(
        &mut self,
        node: &mut Node<W::Notes>,
        thread: usize,
    ) -> Result<Moves, Stop> {
        loop {
            match self.moves(node, thread) {
                Moves::Later | Moves::Freely => self.step(node, thread, 0)?,
                next => return Ok(next),
            };
        }
    }

    /// Takes all that was put off, where no thread has a move. Says whether that leaves a hang.
    fn drain(&mut self, node: &mut Node<W::Notes>) -> bool {
        (0..node.state.threads.len()).all(|thread| {
            !matches!(self.catch_up(node, thread), Err(Stop::Wrong(_)))
                && node.state.threads[thread].line().is_none()
        })
    }

    fn step_at_once(&mut self, node: &mut Node<W::Notes>, thread: usize) -> Result<usize, Stop> {
        let starts_hook = node.state.threads[thread].pc == Pc::StartHook;
        let way =
            self.facts.filter(|_| starts_hook).and_then(|facts| facts.quiet_hook(&node.state));
        self.step(node, thread, way.unwrap_or(0))
    }

    /// Takes every step that can be taken at once. Says whether all had the right results.
    pub(super) fn settle(&mut self, node: &mut Node<W::Notes>) -> bool {
        let (mut thread, mut idle) = (0, 0);
        while self.facts.is_some() && idle < node.state.threads.len() && !node.is_over() {
            let stepped = match self.moves(node, thread) {
                Moves::Earlier | Moves::Freely => match self.step_at_once(node, thread) {
                    Err(Stop::Wrong(_)) => return false,
                    stepped => stepped.is_ok(),
                },
                Moves::Not => self.hurry(node, thread),
                Moves::Later | Moves::Away => false,
            };
            if stepped {
                idle = 0;
            } else {
                idle += 1;
                thread = if thread + 1 < node.state.threads.len() { thread + 1 } else { 0 };
            }
        }
        true
    }

    /// Takes a step that races, if it gives the result that the watcher knows it must.
    fn hurry(&mut self, node: &mut Node<W::Notes>, thread: usize) -> bool {
        let me = node.state.threads[thread];
        let (Pc::Next | Pc::Checked, Some((op, actor, step))) =
            (me.pc, me.op(&self.machine.scenario))
        else {
            return false;
        };
        if me.pc == Pc::Next && self.machine.security_check(op).is_some() {
            // Denials only grow, so a check that must pass had best pass now.
            let passes = self.watcher.expected(actor, step).is_some_and(|r| r != Reply::Denied);
            return passes && self.step(node, thread, 0).is_ok();
        } else if !self.watcher.may_hurry(&node.state, op, actor, step) {
            return false;
        }
        let mut tried = self.duplicate(node);
        let is_right = self.step(&mut tried, thread, 0).is_ok()
            && tried.state.threads[thread].line().is_some();
        if is_right {
            std::mem::swap(node, &mut tried);
        }
        self.spare.push(tried);
        is_right
    }
}
