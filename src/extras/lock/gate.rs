//! The part of a lock that is a monitor.

use std::hash::Hash;
use std::time::Duration;

use crate::seam::{Locked, Monitor, Platform};

/// In a model, each turn at the lock passes through this. On real threads it only tells those who
/// wait for a change that one has come.
pub(super) struct Gate<P: Platform>(P::Monitor<State>);

#[derive(Hash)]
struct State {
    held: bool,
    /// Stands for the value, which need not be hashable. It changes whenever the value may have.
    version: u64,
}

impl<P: Platform> Gate<P> {
    pub fn new() -> Self {
        Self(Monitor::new(State { held: false, version: 0 }))
    }

    /// Takes the gate when it is free and its version is not `stale`, and gives the version. Gives
    /// `None` once `limit` has passed.
    pub fn take(&self, stale: Option<u64>, limit: Option<Duration>) -> Option<u64> {
        self.wait_within(limit, |gate| {
            if gate.held || stale == Some(gate.version) {
                return None;
            }
            gate.held = true;
            Some(gate.version)
        })
    }

    /// Leaves the gate free, at `version`. `in_the_step` runs as part of that.
    pub fn open(&self, version: u64, in_the_step: impl FnOnce()) {
        self.0.lock(|gate| {
            **gate = State { held: false, version };
            in_the_step();
            gate.notify_all();
        });
    }

    pub fn version(&self) -> u64 {
        self.0.lock(|gate| gate.version)
    }

    /// Gives `None` once `limit` has passed.
    pub fn wait_for_change(&self, stale: u64, limit: Option<Duration>) -> Option<()> {
        self.wait_within(limit, |gate| (gate.version != stale).then_some(()))
    }

    fn wait_within<R: Hash>(
        &self,
        limit: Option<Duration>,
        section: impl FnMut(&mut Locked<'_, State>) -> Option<R>,
    ) -> Option<R> {
        match limit {
            None => Some(self.0.wait(section)),
            Some(limit) => P::wait_for(&self.0, limit, section),
        }
    }
}
