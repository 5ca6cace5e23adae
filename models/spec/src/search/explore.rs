//! The depth-first search, with its partial-order reduction.
//!
//! It stores only states in which no step can be taken at once. From each, a thread's move is the
//! steps that it had put off and then one that cannot be.

use super::commute::Moves;
use super::stepper::{Attempt, Stepper};
use super::tables::Chunks;
use super::watcher::{Node, Watcher};
use crate::budget::CutShort;
use crate::execution::Awaited;
use crate::heap::OnHeap;
use crate::line::End;
use crate::machine::Pc;
use crate::op::Reply;

/// A node whose successors are being searched.
struct Frame<Notes> {
    node: Node<Notes>,
    favourite: usize,
    /// How many threads have been tried. Each comes up twice, since the unlikely ones go last.
    threads_tried: usize,
    /// The way in which to try the next.
    way: usize,
    has_moved: bool,
}

impl<Notes: OnHeap> Frame<Notes> {
    fn new(node: Node<Notes>, favourite: usize) -> Self {
        Frame { node, favourite, threads_tried: 0, way: 0, has_moved: false }
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + self.node.heap_bytes()
    }
}

/// Where a thread gets to by the steps that it had put off.
pub(super) enum CaughtUp {
    /// To a step that moves so.
    Before(Moves),
    /// One of them was not taken.
    Stopped(Attempt),
}

impl<W: Watcher> Stepper<'_, W> {
    /// Shows `is_goal` each new node, with its end if it has one, and stops at the first goal.
    pub fn explore(
        &mut self,
        mut is_goal: impl FnMut(&mut Self, &Node<W::Notes>, Option<End>) -> Result<bool, CutShort>,
    ) -> Result<Option<Node<W::Notes>>, CutShort> {
        let mut stack: Chunks<Frame<W::Notes>> = Chunks::default();
        let mut bound_passed = None;
        let mut next = Some(self.root());
        loop {
            if let Some(mut node) = next.take() {
                let is_right = self.settle(&mut node)?;
                let end = node.state.end();
                if node.state.beyond().is_some() {
                    bound_passed = node.state.beyond();
                } else if is_right && (end.is_some() || self.is_new(&mut node)) {
                    self.spend_on_storing(&node)?;
                    if is_goal(self, &node, end)? {
                        return Ok(Some(node));
                    }
                    if end.is_none() {
                        let favourite = self.watcher.favourite(&node.notes);
                        let frame = Frame::new(node, favourite);
                        self.waiting_bytes += frame.bytes();
                        stack.push(frame);
                        continue;
                    }
                }
                self.recycle(node);
            }

            let Some(frame) = stack.last_mut() else { break };
            next = self.successor(frame)?;
            if next.is_none() {
                let mut frame = stack.pop().expect("it was just looked at");
                self.waiting_bytes -= frame.bytes();
                if self.hangs(&mut frame)? && is_goal(self, &frame.node, Some(End::Hang))? {
                    return Ok(Some(frame.node));
                }
                self.recycle(frame.node);
            }
        }
        match bound_passed {
            Some(bound) => Err(bound),
            None => Ok(None),
        }
    }

    /// Shows `visit` what [`explore`](Self::explore) would come to next from one node.
    pub(super) fn expand(
        &mut self,
        node: Node<W::Notes>,
        mut visit: impl FnMut(&Node<W::Notes>, Option<End>),
    ) -> Result<(), CutShort> {
        let mut frame = Frame::new(node, 0);
        while let Some(mut next) = self.successor(&mut frame)? {
            if self.settle(&mut next)? && next.state.beyond().is_none() {
                visit(&next, next.state.end());
            }
            self.recycle(next);
        }
        if self.hangs(&mut frame)? {
            visit(&frame.node, Some(End::Hang));
        }
        Ok(())
    }

    fn is_new(&mut self, node: &mut Node<W::Notes>) -> bool {
        self.watcher.canonicalise(node);
        self.seen.insert(&node.state, &node.notes)
    }

    fn successor(
        &mut self,
        frame: &mut Frame<W::Notes>,
    ) -> Result<Option<Node<W::Notes>>, CutShort> {
        let count = frame.node.state.threads.len();
        while frame.threads_tried < 2 * count {
            let is_second_round = frame.threads_tried >= count;
            let thread = (frame.favourite + frame.threads_tried) % count;
            if self.watcher.is_unlikely(&frame.node.state.threads[thread]) != is_second_round
                || self.moves(&frame.node, thread) == Moves::Away
            {
                frame.threads_tried += 1;
                continue;
            }
            let mut node = self.duplicate(&frame.node);
            let attempt = self.take_move(&mut node, thread, frame.way)?;
            if !matches!(attempt, Attempt::Blocked(_)) {
                frame.has_moved = true;
            }
            if attempt.has_way_after(frame.way) {
                frame.way += 1;
            } else {
                frame.threads_tried += 1;
                frame.way = 0;
            }
            if attempt.is_taken() {
                return Ok(Some(node));
            }
            self.recycle(node);
        }
        Ok(None)
    }

    /// The steps that a thread had put off, and one more. `way` is for that last one.
    fn take_move(
        &mut self,
        node: &mut Node<W::Notes>,
        thread: usize,
        way: usize,
    ) -> Result<Attempt, CutShort> {
        let last = match self.catch_up(node, thread)? {
            CaughtUp::Before(Moves::Away) => return Ok(Attempt::Blocked(Awaited::Nothing)),
            CaughtUp::Before(Moves::Earlier) => {
                return Ok(in_one_way(self.step_at_once(node, thread)?));
            }
            CaughtUp::Before(_) => self.step(node, thread, way)?,
            CaughtUp::Stopped(attempt) => attempt,
        };
        if let Attempt::Blocked(awaited) = last
            && self.space.is_reduced()
            && self.take_awaited_deaths(node, awaited)?
        {
            return Ok(in_one_way(self.step(node, thread, 0)?));
        }
        Ok(last)
    }

    /// The deaths that a thread waits for may only have been put off. Says whether they were.
    fn take_awaited_deaths(
        &mut self,
        node: &mut Node<W::Notes>,
        awaited: Awaited,
    ) -> Result<bool, CutShort> {
        match awaited {
            Awaited::Thread(other) | Awaited::Hook(other) => self.let_die(node, other.index()),
            Awaited::NonDaemons => {
                let scenario = &self.space.machine.scenario;
                for other in 0..scenario.threads().len() {
                    if node.state.threads[other].holds_up_natural_end(scenario)
                        && !self.let_die(node, other)?
                    {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            Awaited::Nothing
            | Awaited::Finalizers(_)
            | Awaited::Flag(_)
            | Awaited::Monitor(_)
            | Awaited::Shutdown
            | Awaited::Sequence => Ok(false),
        }
    }

    /// Says whether the steps that a thread had put off lead to its death.
    fn let_die(&mut self, node: &mut Node<W::Notes>, thread: usize) -> Result<bool, CutShort> {
        let took_all = matches!(self.catch_up(node, thread)?, CaughtUp::Before(_));
        Ok(took_all && node.state.threads[thread].pc == Pc::Dead)
    }

    /// Takes the steps that a thread had put off.
    pub(super) fn catch_up(
        &mut self,
        node: &mut Node<W::Notes>,
        thread: usize,
    ) -> Result<CaughtUp, CutShort> {
        loop {
            let next = self.moves(node, thread);
            if !matches!(next, Moves::Later | Moves::Freely) {
                return Ok(CaughtUp::Before(next));
            }
            let attempt = self.step(node, thread, 0)?;
            if !attempt.is_taken() {
                return Ok(CaughtUp::Stopped(attempt));
            }
        }
    }

    /// Whether a frame whose moves have all been tried is a hang. If it had none, all that was put
    /// off is taken first.
    fn hangs(&mut self, frame: &mut Frame<W::Notes>) -> Result<bool, CutShort> {
        if frame.has_moved {
            return Ok(false);
        }
        let node = &mut frame.node;
        for thread in 0..node.state.threads.len() {
            let caught_up = self.catch_up(node, thread)?;
            let is_wrong = matches!(caught_up, CaughtUp::Stopped(Attempt::Wrong { .. }));
            let has_line_to_write = node.state.threads[thread].line().is_some();
            if is_wrong || has_line_to_write {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn step_at_once(
        &mut self,
        node: &mut Node<W::Notes>,
        thread: usize,
    ) -> Result<Attempt, CutShort> {
        let mut way = 0;
        if node.state.threads[thread].pc == Pc::StartHook
            && let Some(facts) = &self.space.facts
        {
            way = facts.quiet_hook(&node.state).unwrap_or(0);
        }
        self.step(node, thread, way)
    }

    /// Takes every step that can be taken at once. Says whether all had the right results.
    pub(super) fn settle(&mut self, node: &mut Node<W::Notes>) -> Result<bool, CutShort> {
        if !self.space.is_reduced() {
            return Ok(true);
        }
        let (mut thread, mut idle) = (0, 0);
        while idle < node.state.threads.len() && !node.is_over() {
            let stepped = match self.moves(node, thread) {
                Moves::Earlier | Moves::Freely => match self.step_at_once(node, thread)? {
                    Attempt::Taken { .. } => true,
                    Attempt::Blocked(_) | Attempt::Early => false,
                    Attempt::Wrong { .. } => return Ok(false),
                },
                Moves::Not => self.hurry(node, thread)?,
                Moves::Later | Moves::Away => false,
            };
            if stepped {
                idle = 0;
            } else {
                idle += 1;
                thread = if thread + 1 < node.state.threads.len() { thread + 1 } else { 0 };
            }
        }
        Ok(true)
    }

    /// Takes a step that races, if it gives the result that the watcher knows it must. Says whether
    /// it did.
    fn hurry(&mut self, node: &mut Node<W::Notes>, thread: usize) -> Result<bool, CutShort> {
        let (machine, me) = (&self.space.machine, node.state.threads[thread]);
        let (Pc::Next | Pc::Checked, Some((op, actor, step))) = (me.pc, me.op(&machine.scenario))
        else {
            return Ok(false);
        };
        if me.pc == Pc::Next && machine.security_check(op).is_some() {
            // Denials only grow, so a check that must pass had best pass now.
            let must_pass = self.watcher.expected(actor, step).is_some_and(|r| r != Reply::Denied);
            return Ok(must_pass && self.step(node, thread, 0)?.is_taken());
        }
        if !self.watcher.may_hurry(&node.state, op, actor, step) {
            return Ok(false);
        }
        let mut tried = self.duplicate(node);
        let has_returned = self.step(&mut tried, thread, 0)?.is_taken()
            && tried.state.threads[thread].line().is_some();
        if has_returned {
            std::mem::swap(node, &mut tried);
        }
        self.recycle(tried);
        Ok(has_returned)
    }
}

/// The same attempt, as if it had had no choice.
fn in_one_way(attempt: Attempt) -> Attempt {
    if attempt.is_taken() { Attempt::Taken { ways: 1 } } else { attempt }
}
