//! What has to be done to hold and release the threads of one process.

use std::time::Duration;

use nix::sys::signal::Signal;

use crate::facts::Facts;
use crate::ids::Site;
use crate::path::Whereabouts;

/// Controls one process. It knows threads by their numbers in that process.
///
/// The same calls have to lead to the same points. Anything that ends the process is an `E`.
pub trait Runner<E> {
    /// Says where its threads stand, without letting any take a step.
    fn look(&mut self) -> Result<Point, E>;

    /// Releases a thread, and returns once it has stopped again. If it was sleeping, its time is up.
    fn run(&mut self, thread: usize, lease: Lease) -> Result<Point, E>;

    /// Sends a signal at this time of the program's own. No thread may take a step.
    fn signal(&mut self, signal: Signal, now: Duration) -> Result<Point, E>;

    /// Lets up to `limit` pass for timers that its points do not show, such as a database's. If one of
    /// them lets a thread move, this says how long that has taken.
    fn wait(&mut self, _limit: Duration) -> Result<Option<Duration>, E> {
        Ok(None)
    }

    /// Where a thread has stopped last. It is asked only in a traced execution.
    fn whereabouts(&mut self, thread: usize) -> Result<Whereabouts, E> {
        Ok(Whereabouts { thread: format!("outside {thread}"), line: None })
    }
}

/// A moment at which no thread runs.
#[derive(Clone, Debug, Default)]
pub struct Point {
    /// How many steps the thread that was released has taken. It is at least 1, or 0 if none was.
    pub steps: u64,
    /// Where that thread has stopped.
    pub site: Site,
    /// Whether that thread offers its turn to another.
    pub yields: bool,
    /// Whether that thread's next step ends the process.
    pub is_ending: bool,
    /// Whether the process has printed the text that the signal waits for.
    pub has_printed_text: bool,
    /// The threads that can take a step.
    pub ready: Vec<usize>,
    /// The threads in a wait with a limit, each with the time at which that runs out.
    pub sleeping: Vec<(usize, Duration)>,
    /// Whether it is certain that no other process can have noticed those steps.
    pub is_private: bool,
    /// Only the runner of the program's clients has any.
    pub clients: Clients,
    /// Those of the thread that was released, if its lease has asked for them.
    pub facts: Facts,
}

/// How far the program's clients have come. Each is a thread to the scheduler.
#[derive(Clone, Debug, Default)]
pub struct Clients {
    /// Those that can take their first step once the program is ready.
    pub unstarted: Vec<usize>,
    /// Whether the program has begun to listen.
    pub has_listener: bool,
    /// Whether it does so at an address of its own choosing.
    pub has_fixed_address: bool,
    /// Whether one has just started a command or made a request.
    pub have_acted: bool,
    /// Whether one sleeps, and so has more to do.
    pub is_any_asleep: bool,
    /// Whether one has not ended, and so may be waiting for an answer.
    pub is_any_alive: bool,
}

/// How far a thread may run before its runner returns. Returning sooner changes nothing. A runner always
/// returns when the thread blocks, yields or ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lease {
    /// The program's own time.
    pub now: Duration,
    /// The most steps that it may take. It is at least 1.
    pub steps: u64,
    /// Whether to return before every step that another thread or a signal could notice.
    pub stops_at_points: bool,
    /// How many of those it may pass first, where returning costs far more than a step.
    pub spare_points: u64,
    /// Whether it may pass every point until it has done something that could let another thread move.
    pub is_alone: bool,
    /// Whether it may pass the points of a site that it has often stopped at in this execution.
    pub skips_old_sites: bool,
    /// It returns at every visit to this site, whatever else the lease allows.
    pub stops_at: Option<Site>,
    /// Whether to report [`Facts`]. That may change the program's later steps.
    pub reports_facts: bool,
    /// Whether to return after each write, which may be the text that the signal waits for.
    pub stops_after_writing: bool,
    /// The time by which files are dated from now on, if that has changed.
    pub time_for_files: Option<Duration>,
}
