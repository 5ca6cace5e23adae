//! The search for an execution that is easy to read.

use super::{Budget, CutShort, Moves, Node, Search, Stop, Watcher};
use crate::execution::{Run, hangs};
use crate::{End, Spec};

/// Past this many states, any execution will do.
const MOST_STATES: usize = 30_000;

/// An execution that reaches a goal: one with the fewest switches between threads or, if that
/// takes too long to find, any.
pub(super) fn simplest<'a, W: Watcher + Clone>(
    spec: &'a Spec,
    watcher: W,
    budget: Budget,
    is_goal: impl Fn(&Node<W::Notes>, Option<End>) -> bool,
) -> Result<Option<Run<'a>>, CutShort> {
    let mut any = Search::new(spec, watcher.clone(), budget).recording();
    let Some(found) = any.explore(|_, node, end| Ok(is_goal(node, end)))? else { return Ok(None) };
    let mut best = Search::new(spec, watcher, budget.at_most(MOST_STATES)).recording();
    Ok(Some(match best.fewest_switches(&is_goal) {
        Ok(Some(node)) => best.replay(&node),
        _ => any.replay(&found),
    }))
}

impl<W: Watcher> Search<'_, W> {
    /// Breadth first, where a move is any number of steps of one thread.
    fn fewest_switches(
        &mut self,
        is_goal: &impl Fn(&Node<W::Notes>, Option<End>) -> bool,
    ) -> Result<Option<Node<W::Notes>>, CutShort> {
        let mut queue = std::collections::VecDeque::from([self.root()]);
        while let Some(from) = queue.pop_front() {
            if is_goal(&from, None) {
                return Ok(Some(from));
            }
            for thread in
                (0..from.state.threads.len()).filter(|&t| from.state.threads[t].is_alive())
            {
                let mut runs = vec![(from.clone(), 0)];
                while let Some((before, way)) = runs.pop() {
                    self.check_budget(&from, queue.len())?;
                    let mut node = before.clone();
                    let stepped = self.step(&mut node, thread, way);
                    if matches!(stepped, Ok(ways) | Err(Stop::Wrong(ways)) if way + 1 < ways) {
                        runs.push((before, way + 1));
                    }
                    if stepped.is_err() || !self.run_freely(&mut node, thread) {
                        continue;
                    }
                    let is_hang =
                        || is_goal(&node, Some(End::Hang)) && hangs(self.machine, &node.state);
                    if is_goal(&node, node.state.end()) || !node.is_over() && is_hang() {
                        return Ok(Some(node));
                    } else if !node.is_over() {
                        if self.seen.insert(&node.state, &node.notes) {
                            queue.push_back(node.clone());
                        }
                        runs.push((node, 0));
                    }
                }
            }
        }
        Ok(None)
    }

    /// No switch is ever needed before a step that moves freely. Says whether the node is of use.
    fn run_freely(&mut self, node: &mut Node<W::Notes>, thread: usize) -> bool {
        while !node.is_over() && self.moves(node, thread) == Moves::Freely {
            match self.step(node, thread, 0) {
                Ok(_) => {}
                Err(Stop::Wrong(_)) => return false,
                Err(_) => break,
            }
        }
        node.state.beyond().is_none()
    }
}
