//! Tells a client that is still at work from one that only waits for the program.

use std::time::Duration;

use curfew_explore::Flow;
use curfew_process::sandbox::Role;
use nix::libc;

use crate::refusal::Refused;
use crate::tree::{Thread, Tracee, Tree};

const MAX_ACTS: u64 = 3000;
const MAX_WORK: Duration = Duration::from_secs(20);
pub(crate) const MAX_TIME: Duration = Duration::from_secs(10 * 60);

#[derive(Debug, Default)]
pub(crate) struct Clients {
    /// When they were started, in their own time.
    pub started: Option<Duration>,
    /// How many processes, sockets and requests they have made.
    pub acts: u64,
}

impl Clients {
    pub fn are_alive(&self, tree: &Tree) -> bool {
        self.started.is_some() && tree.of(Role::Client).next().is_some()
    }

    /// A client that sleeps has more to do.
    pub fn is_any_asleep(&self, tree: &Tree) -> bool {
        tree.threads_of(Role::Client).any(|(id, thread)| is_sleep(id, thread))
    }

    /// Their own time so far.
    pub fn age(&self, tree: &Tree) -> Duration {
        self.started.map_or(Duration::ZERO, |started| tree.own_time(Role::Client) - started)
    }

    /// Call it when they are seen at work.
    pub fn refuse_if_endless(&self, tree: &Tree) -> Flow<()> {
        let after = if self.acts > MAX_ACTS {
            format!("{MAX_ACTS} commands, connections and requests")
        } else if tree.work(Role::Client) > MAX_WORK {
            format!("{MAX_WORK:?} of computing")
        } else if self.age(tree) >= MAX_TIME {
            return Err(Self::too_slow().into());
        } else {
            return Ok(());
        };
        Err(Refused::EndlessClient(after).into())
    }

    pub fn too_slow() -> Refused {
        Refused::EndlessClient(format!("{} minutes", MAX_TIME.as_secs() / 60))
    }
}

/// Whether a process sleeps in this thread. A runtime's own threads sleep too, and do not count.
pub(crate) fn is_sleep(id: Tracee, thread: &Thread) -> bool {
    let sleeps = |number| matches!(number, libc::SYS_nanosleep | libc::SYS_clock_nanosleep);
    id.0 == thread.process && thread.call.is_some_and(|call| sleeps(call.number))
}
