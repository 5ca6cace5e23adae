//! A clock that nearly stops while a process waits for a CPU or the disk.
//!
//! Time limits are measured on it, so that a loaded machine does not make a slow run look like a
//! hang. It reads `/proc`; where there is none, it is the wall clock.

use std::time::{Duration, Instant};

use nix::unistd::Pid;

use crate::proc::{self, Stat, State, TICK};

/// How much slower than the wall clock it may run, so that every wait ends.
const MAX_SLOWDOWN: u32 = 20;

/// The time that has passed for a process and its descendants.
#[derive(Debug)]
pub struct FairClock {
    root: Pid,
    read_at: Instant,
    cpu: Duration,
    elapsed: Duration,
}

impl FairClock {
    /// One that shows no time yet.
    pub fn start(root: Pid) -> Self {
        Self { root, read_at: Instant::now(), cpu: Duration::ZERO, elapsed: Duration::ZERO }
    }

    /// Brings the clock up to date. While the process wants a CPU, only the time it gets counts.
    pub fn advance(&mut self) -> Duration {
        if self.read_at.elapsed() < TICK * 2 {
            return self.elapsed;
        }
        let wall = std::mem::replace(&mut self.read_at, Instant::now()).elapsed();
        let family = proc::family(self.root);
        let stats = family.iter().filter_map(|&pid| Stat::of(&proc::folder(pid)));
        let cpu = stats.map(|stat| stat.cpu_time).sum::<Duration>();
        let granted = cpu.saturating_sub(std::mem::replace(&mut self.cpu, cpu));
        let mut threads = family.into_iter().flat_map(proc::threads);
        let busy =
            threads.any(|thread| Stat::of(&thread).is_some_and(|s| s.state == State::Running));
        self.elapsed += if busy { granted.clamp(wall / MAX_SLOWDOWN, wall) } else { wall };
        self.elapsed
    }
}
