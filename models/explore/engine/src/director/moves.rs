//! What a runner and the director say to each other.

use std::time::Duration;

use nix::sys::signal::Signal;

/// A moment at which no thread runs. Threads are numbered from 0, in the order of their starts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Point<'a> {
    /// How many steps the thread of the last [`Move::Run`] has taken since. After such a move it is
    /// at least 1, and otherwise 0.
    pub steps: u64,
    /// Stands for the place in the code at which that thread has stopped.
    pub site: u64,
    /// Whether that thread offers its turn to another.
    pub yields: bool,
    /// Whether that thread's next step ends the process.
    pub is_ending: bool,
    /// The threads that can take a step.
    pub ready: &'a [usize],
    /// The threads in a wait with a limit, each with the time at which that runs out.
    pub sleeping: &'a [(usize, Duration)],
}

/// What the runner is to do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    /// Release this thread. If it was sleeping, its time is up, and the clock has moved.
    Run(usize),
    /// Send this signal, and ask again before any thread takes a step.
    Signal(Signal),
    /// Kill the process, and end with [`End::Stopped`](crate::End::Stopped).
    Stop,
}

/// How far a thread may run before the runner asks again. Asking sooner changes nothing. The runner
/// always asks when the thread blocks, yields or ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lease {
    /// The most steps that it may take. It is at least 1.
    pub steps: u64,
    /// Whether to ask before every step that another thread or a signal could notice.
    pub stops_at_points: bool,
    /// How many of those it may pass first, where asking costs far more than a step.
    pub spare_points: u64,
}
