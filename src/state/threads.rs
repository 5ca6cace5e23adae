//! Which threads are alive.

use std::collections::BTreeMap;

use super::owned::ByOwner;
use crate::identity::Identity;

/// Where a thread is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ThreadState {
    /// It has not been started.
    New,
    /// It is running its code, its panic handler or the destructors of its thread-locals, or is
    /// inside an exit.
    Alive,
    /// It has ended.
    Finished,
}

#[derive(Default, Hash)]
pub(crate) struct Threads {
    pub alive: BTreeMap<u64, Alive>,
    /// How many of `alive` hold the natural end up.
    pub non_daemons: usize,
    /// The threads with an interrupt pending, unstarted ones included.
    pub interrupted: ByOwner<()>,
}

#[derive(Hash)]
pub(crate) struct Alive {
    pub identity: Identity,
    /// Someone joins it, so its death has to wake the waiters.
    pub joined: bool,
    /// The sequence waits for it.
    pub hook: bool,
}

impl Threads {
    pub fn admit(&mut self, thread: &Identity) {
        thread.mark_started();
        if !thread.is_daemon() {
            self.non_daemons += 1;
        }
        let entry = Alive { identity: thread.clone(), joined: false, hook: false };
        self.alive.insert(thread.id(), entry);
    }

    pub fn dismiss(&mut self, thread: &Identity) -> Alive {
        if !thread.is_daemon() {
            self.non_daemons -= 1;
        }
        self.interrupted.remove(thread.id());
        self.alive.remove(&thread.id()).expect("a thread dies once")
    }

    pub fn is_alive(&self, thread: &Identity) -> bool {
        self.alive.contains_key(&thread.id())
    }

    pub fn state(&self, thread: &Identity) -> ThreadState {
        if self.is_alive(thread) {
            ThreadState::Alive
        } else if thread.was_started() {
            ThreadState::Finished
        } else {
            ThreadState::New
        }
    }

    /// Consumes the thread's interrupt, and says whether it had one.
    pub fn take_interrupt(&mut self, thread: &Identity) -> bool {
        self.interrupted.remove(thread.id()).is_some()
    }
}
