//! std's barrier.

use std::fmt;

use crate::engine::object::Object;
use crate::engine::step::{Shown, State, Step};

/// Like [`std::sync::Barrier`].
pub struct Barrier {
    object: Object<Arrived>,
    parties: usize,
}

/// Like [`std::sync::BarrierWaitResult`].
#[derive(Debug)]
pub struct BarrierWaitResult(bool);

/// Sorted.
#[derive(Default, Hash)]
struct Arrived(Vec<u64>);

impl State for Arrived {}

impl Barrier {
    /// A barrier for `n` threads.
    #[track_caller]
    #[must_use]
    pub const fn new(n: usize) -> Self {
        Self { object: Object::lazy("Barrier"), parties: n }
    }

    /// Waits until `n` threads have come. The last is the leader.
    #[track_caller]
    pub fn wait(&self) -> BarrierWaitResult {
        let is_leader = self.object.step(Step::here("comes to"), |arrived, turn| {
            arrived.0.push(turn.me());
            arrived.0.sort_unstable();
            let is_last = arrived.0.len() >= self.parties;
            if is_last {
                turn.show(Shown::Word("last"));
                arrived.0.clear();
            }
            is_last
        });
        if !is_leader {
            self.object.step_when(
                Step::here("passes").awaiting("the other threads at"),
                |arrived, me| !arrived.0.contains(&me),
                |_, _| (),
            );
        }
        BarrierWaitResult(is_leader)
    }
}

impl BarrierWaitResult {
    /// Whether this thread was the one leader.
    #[must_use]
    pub fn is_leader(&self) -> bool {
        self.0
    }
}

impl fmt::Debug for Barrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Barrier").finish_non_exhaustive()
    }
}
