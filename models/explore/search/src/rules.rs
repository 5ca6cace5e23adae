//! When the signals come, and what the program may do.

use std::time::Duration;

use nix::sys::signal::Signal;

/// What the first signal waits for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Readiness {
    /// Nothing.
    #[default]
    AtOnce,
    /// Output with this text in it.
    Printed(String),
    /// A moment at which all the threads wait.
    Idle,
    /// Such a moment, once the program listens.
    Listening,
}

/// The wait of a program that listens, before it counts as ready. A port that the kernel has chosen may
/// be for something else, as ActiveMQ's first one is. So the program gets a while to open another.
#[derive(Debug, Default)]
pub struct Settling {
    ends_at: Option<Duration>,
}

impl Settling {
    const TIME: Duration = Duration::from_secs(1);

    /// Ask each time that the program listens and is at rest. Both times are moments of its own clock.
    pub fn is_over(
        &mut self,
        has_fixed_address: bool,
        now: Duration,
        next_timer: Option<Duration>,
    ) -> bool {
        let end = *self.ends_at.get_or_insert(now + Self::TIME);
        has_fixed_address || next_timer.is_none_or(|timer| timer > end)
    }
}

/// The options that decide what an execution is, and whether it has failed.
#[derive(Clone, Debug)]
pub struct Rules {
    /// They are sent in this order. With none, only the program's own ends are explored.
    pub signals: Vec<Signal>,
    /// What the first of them waits for.
    pub readiness: Readiness,
    /// How long the program may take after the last signal, in its own time.
    pub grace: Duration,
    /// Threads that could move are held up for less than this in all, while timers run out.
    pub stall: Duration,
    /// Whether a panic or an uncaught exception is no violation.
    pub allows_panics: bool,
    /// Whether a process that outlives the program is no violation.
    pub allows_orphans: bool,
    /// Statuses with which the program may end, besides 0 and those that stand for the signals.
    pub allowed_statuses: Vec<i32>,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            signals: vec![Signal::SIGTERM],
            readiness: Readiness::AtOnce,
            grace: Duration::from_secs(30),
            stall: Duration::from_secs(1),
            allows_panics: false,
            allows_orphans: false,
            allowed_statuses: Vec::new(),
        }
    }
}
