//! What watches an execution, and what it is told.

use std::any::Any;
use std::path::Path;

use curfew::platform::{End, Event, Identity};

use super::fingerprint::Fingerprinter;
use super::step::{Label, Site, Step, Taken};

/// Watches one execution. Its methods must not call into the model.
pub trait Probe: Any + Send + Sync {
    /// The core did something on `thread`, which is `None` for a hook worker between hooks.
    fn observe(&mut self, thread: Option<&Identity>, event: Event<'_>);

    /// `thread` took a step on one of the primitives.
    fn stepped(&mut self, _thread: Option<&Identity>, _taken: Taken) {}

    /// `thread` deleted a file.
    fn deleted(&mut self, thread: Option<&Identity>, path: &Path);

    /// The execution is over, and was not abandoned part of the way.
    fn finished(&mut self, finish: &Finish);

    /// Hashes whatever can still decide a [`failure`](Self::failure), apart from the lines.
    fn fingerprint(&self, hasher: &mut Fingerprinter);

    /// A number that stands for the kind of failure seen, if any. It stops the search.
    fn failure(&self) -> Option<u64>;
}

/// How an execution ended.
#[derive(Clone, Debug)]
pub enum Finish {
    /// A thread ended the process.
    Ended {
        /// Which thread.
        by: Identity,
        /// How.
        end: End,
        /// Whether it was the end of the sequence, rather than a halt.
        orderly: bool,
        /// If that thread was a deadline's and no other could move, what the others waited for.
        rescued: Option<Vec<Standing>>,
    },
    /// No thread could take a step.
    Hang(Vec<Standing>),
    /// Threads went on polling, though each that could move had its turns.
    Livelock(Vec<Standing>),
}

/// A thread of a process that does not end.
#[derive(Clone, Debug)]
pub struct Standing {
    /// Which thread.
    pub thread: Identity,
    /// What it needs.
    pub need: Need,
    /// Where it waits.
    pub at: Option<Site>,
    /// The thread that it depends on, if there is one in particular.
    pub blocker: Option<Identity>,
    /// Where the blocker took the lock, if a lock is what it needs.
    pub held_at: Option<Site>,
}

/// What keeps a thread from going on.
#[derive(Clone, Debug)]
pub enum Need {
    /// Something of the core's, worded to follow "waits for".
    Core(String),
    /// To take a step on the primitive with this number.
    Object(Step, usize, Label),
    /// A change that would end its loop.
    Polls,
}
