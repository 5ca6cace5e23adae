//! A clock that nearly stops while a process waits for a CPU or the disk.
//!
//! Time limits are measured on it, so that a loaded machine does not make a slow run look like a
//! hang. It reads `/proc`; where there is none, it is the wall clock.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nix::unistd::Pid;

/// The unit of the CPU times in `/proc`, on every architecture that Linux still supports.
const TICK: Duration = Duration::from_millis(10);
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
    pub(crate) fn start(root: Pid) -> Self {
        Self { root, read_at: Instant::now(), cpu: Duration::ZERO, elapsed: Duration::ZERO }
    }

    /// Brings the clock up to date. While the process wants a CPU, only the time it gets counts.
    pub fn advance(&mut self) -> Duration {
        if self.read_at.elapsed() < TICK * 2 {
            return self.elapsed;
        }
        let wall = std::mem::replace(&mut self.read_at, Instant::now()).elapsed();
        let family = family(self.root);
        let cpu = family.iter().map(|&pid| cpu_time(pid)).sum::<Duration>();
        let granted = cpu.saturating_sub(std::mem::replace(&mut self.cpu, cpu));
        let busy = family.into_iter().flat_map(threads).any(|thread| wants_to_run(&thread));
        self.elapsed += if busy { granted.clamp(wall / MAX_SLOWDOWN, wall) } else { wall };
        self.elapsed
    }
}

/// A process and its descendants.
pub(crate) fn family(root: Pid) -> Vec<Pid> {
    std::iter::once(root).chain(children(root).into_iter().flat_map(family)).collect()
}

pub(crate) fn children(parent: Pid) -> Vec<Pid> {
    let lists =
        threads(parent).filter_map(|thread| fs::read_to_string(thread.join("children")).ok());
    let text: String = lists.collect();
    text.split_whitespace().filter_map(|pid| pid.parse().ok()).map(Pid::from_raw).collect()
}

fn threads(pid: Pid) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten().map(|t| t.path())
}

fn wants_to_run(thread: &Path) -> bool {
    stat(thread).first().is_some_and(|state| state == "R" || state == "D")
}

/// User and system time, with that of the children already reaped.
fn cpu_time(pid: Pid) -> Duration {
    let stat = stat(Path::new(&format!("/proc/{pid}")));
    TICK * stat.iter().skip(11).take(4).filter_map(|ticks| ticks.parse::<u32>().ok()).sum::<u32>()
}

/// The fields of `stat` from the state on. The name before them may hold spaces and brackets.
fn stat(folder: &Path) -> Vec<String> {
    let text = fs::read_to_string(folder.join("stat")).unwrap_or_default();
    let fields = text.rsplit_once(')').map_or("", |(_, fields)| fields);
    fields.split_whitespace().take(15).map(String::from).collect()
}
