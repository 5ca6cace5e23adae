//! One execution of the spec, and who waits for whom if it hangs.

use crate::event::{Event, Who};
use crate::ids::{Actor, FlagId, MonitorId, ThreadId};
use crate::step::Step;

/// One interleaving of the spec's steps.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Execution {
    /// What happened, in order.
    pub events: Vec<Event>,
    /// The atomic steps that it took, in order.
    pub steps: Vec<Step>,
    /// If it ends in a hang, what each live thread waits for.
    pub waits: Vec<Blocked>,
}

/// A blocked thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Blocked {
    /// The thread.
    pub who: Who,
    /// What it waits for.
    pub on: Awaited,
    /// The thread that has to move first, if there is just one.
    pub holder: Option<Who>,
    /// The block and the step at which it waits.
    pub at: Option<(Actor, u16)>,
}

/// What a thread waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Awaited {
    /// It is not alive.
    Nothing,
    /// The end of a thread that it joins.
    Thread(ThreadId),
    /// The end of a hook.
    Hook(ThreadId),
    /// The end of the thread that runs the finalizers.
    Finalizers(Who),
    /// The end of every non-daemon thread.
    NonDaemons,
    /// A flag.
    Flag(FlagId),
    /// A monitor.
    Monitor(MonitorId),
    /// The beginning of shutdown.
    Shutdown,
    /// The sequence, which another thread runs.
    Sequence,
}
