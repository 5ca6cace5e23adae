//! What a runner can tell of a thread besides its site, for the search to aim by.

use crate::ids::ThreadId;
use crate::sweep::Visit;

/// A lock. Its number holds for one execution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lock(pub u64);

/// A field, in whichever object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Field(pub u64);

/// What a thread does next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "their names say it")]
pub enum Intent {
    #[default]
    Other,
    Reads(Field),
    Writes(Field),
    /// It begins the shutdown, or waits for good if that has begun.
    Exits,
}

/// The state of a thread that has stopped. A fact that is wrong or missing only makes the search slower.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// The locks that it holds.
    pub held: Vec<Lock>,
    /// Its next step.
    pub intent: Intent,
    /// Whether it stands in the user's own code, or has just come from there.
    pub is_own: bool,
}

/// One point of an execution that was observed.
#[derive(Clone, Debug)]
pub(crate) struct Observation {
    pub thread: ThreadId,
    /// Its number counts from the first signal, once that has come.
    pub visit: Visit,
    /// How many steps all threads have taken.
    pub steps: u64,
    pub is_blocked: bool,
    pub is_after_signal: bool,
    pub facts: Facts,
    /// The threads that its step has let move. So a join, a latch and a future all look alike.
    pub woken: Vec<ThreadId>,
}
