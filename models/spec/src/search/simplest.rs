//! The search for an execution that is easy to read.

use std::collections::VecDeque;

use super::commute::Moves;
use super::space::Space;
use super::stepper::{Attempt, Stepper};
use super::watcher::{Node, Watcher};
use crate::budget::{CutShort, Limits};
use crate::heap::{OnHeap, allocation};
use crate::line::End;
use crate::run::{Run, hangs};

/// Past this many states, any execution will do.
const MAX_STATES: usize = 30_000;

/// An execution that reaches a goal: one with the fewest switches between threads or, if that
/// takes too long to find, any.
pub(super) fn simplest<'a, W: Watcher + Clone>(
    space: &'a Space,
    watcher: W,
    limits: &Limits,
    is_goal: impl Fn(&Node<W::Notes>, Option<End>) -> bool,
) -> Result<Option<Run<'a>>, CutShort> {
    let limits = limits.started();
    let mut search = Stepper::new(space, watcher.clone(), &limits).recording();
    let Some(found) = search.explore(|_, node, end| Ok(is_goal(node, end)))? else {
        return Ok(None);
    };
    let any = search.replay(&found)?;

    let limits = limits.holding(any.bytes()).with_no_more_states_than(MAX_STATES);
    let mut search = Stepper::new(space, watcher, &limits).recording();
    match search.fewest_switches(&is_goal) {
        Ok(Some(found)) => Ok(Some(search.replay(&found).unwrap_or(any))),
        Ok(None) | Err(_) => Ok(Some(any)),
    }
}

impl<W: Watcher> Stepper<'_, W> {
    /// Breadth first, where a move is any number of steps of one thread.
    fn fewest_switches(
        &mut self,
        is_goal: &impl Fn(&Node<W::Notes>, Option<End>) -> bool,
    ) -> Result<Option<Node<W::Notes>>, CutShort> {
        // Boxed, so that the queue's own buffer stays small when it doubles.
        let boxed_bytes = |node: &Node<W::Notes>| allocation(size_of_val(node)) + node.heap_bytes();
        let mut queue = VecDeque::from([Box::new(self.root())]);
        self.waiting_bytes += boxed_bytes(&queue[0]);
        while let Some(from) = queue.pop_front() {
            self.waiting_bytes -= boxed_bytes(&from);
            if is_goal(&from, None) {
                return Ok(Some(*from));
            }
            let threads = 0..from.state.threads.len();
            for thread in threads.filter(|&thread| from.state.threads[thread].is_alive()) {
                let mut to_try = vec![(Node::clone(&from), 0)];
                while let Some((before, way)) = to_try.pop() {
                    self.spend_on_storing(&before)?;
                    let mut node = before.clone();
                    let attempt = self.step(&mut node, thread, way)?;
                    if attempt.has_way_after(way) {
                        to_try.push((before, way + 1));
                    }
                    if !attempt.is_taken() || !self.run_freely(&mut node, thread)? {
                        continue;
                    }
                    if is_goal(&node, node.state.end()) {
                        return Ok(Some(node));
                    }
                    if node.is_over() {
                        continue;
                    }
                    if is_goal(&node, Some(End::Hang)) && hangs(&self.space.machine, &node.state) {
                        return Ok(Some(node));
                    }
                    if self.seen.insert(&node.state, &node.notes) {
                        let queued = Box::new(node.clone());
                        self.waiting_bytes += boxed_bytes(&queued);
                        queue.push_back(queued);
                    }
                    // Once is enough, or every order of starting the hooks would be walked.
                    if self.seen.mark_last(thread) {
                        to_try.push((node, 0));
                    }
                }
            }
        }
        Ok(None)
    }

    /// No switch is ever needed before a step that moves freely. Says whether the node is of use.
    fn run_freely(&mut self, node: &mut Node<W::Notes>, thread: usize) -> Result<bool, CutShort> {
        while !node.is_over() && self.moves(node, thread) == Moves::Freely {
            match self.step(node, thread, 0)? {
                Attempt::Taken { .. } => {}
                Attempt::Wrong { .. } => return Ok(false),
                Attempt::Blocked(_) | Attempt::Early => break,
            }
        }
        Ok(node.state.beyond().is_none())
    }
}
