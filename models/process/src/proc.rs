//! What `/proc` says of processes and threads. Where there is no `/proc`, it says nothing.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::unistd::Pid;

/// The unit of the CPU times in `/proc`, on every architecture that Linux still supports.
pub(crate) const TICK: Duration = Duration::from_millis(10);

/// What a thread is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// It runs, or waits for a processor or the disk.
    Running,
    /// It waits for an event.
    Sleeping,
    /// A signal or a tracer has stopped it.
    Stopped,
    /// It is a zombie.
    Ended,
}

/// The fields of a `stat` file that curfew uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stat {
    /// For a process, that of its main thread.
    pub state: State,
    /// User and system time, with that of the children already reaped.
    pub cpu_time: Duration,
}

impl Stat {
    /// Reads the start of such a file.
    pub fn parse(text: &str) -> Option<Self> {
        // The fields follow the name, which is in brackets and may hold any character.
        let mut fields = text.rsplit_once(") ")?.1.split(' ');
        let state = match fields.next()? {
            "S" => State::Sleeping,
            "T" | "t" => State::Stopped,
            "Z" | "X" => State::Ended,
            _ => State::Running,
        };
        let ticks = fields.skip(10).take(4).filter_map(|ticks| ticks.parse::<u32>().ok());
        Some(Self { state, cpu_time: TICK * ticks.sum::<u32>() })
    }

    /// That of the process or the thread whose folder this is.
    pub fn of(folder: &Path) -> Option<Self> {
        Self::parse(&String::from_utf8_lossy(&fs::read(folder.join("stat")).ok()?))
    }
}

/// A system call in which a thread is blocked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockedCall {
    /// Its number.
    pub number: usize,
    /// Its arguments.
    pub arguments: [u64; 6],
}

impl BlockedCall {
    /// Reads a `syscall` file. A thread that runs has no call.
    pub fn parse(line: &str) -> Option<Self> {
        let mut words = line.split_whitespace();
        let number = words.next()?.parse().ok()?;
        let mut arguments = [0; 6];
        for argument in &mut arguments {
            *argument = u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok()?;
        }
        Some(Self { number, arguments })
    }

    /// That of the thread whose folder this is.
    pub fn of(thread: &Path) -> Option<Self> {
        Self::parse(&fs::read_to_string(thread.join("syscall")).ok()?)
    }
}

/// The folder of a process.
pub fn folder(process: Pid) -> PathBuf {
    format!("/proc/{process}").into()
}

/// The folders of its threads.
pub fn threads(process: Pid) -> impl Iterator<Item = PathBuf> {
    entries(folder(process).join("task"))
}

/// The children of all its threads.
pub fn children(parent: Pid) -> Vec<Pid> {
    let lists =
        threads(parent).filter_map(|thread| fs::read_to_string(thread.join("children")).ok());
    let text: String = lists.collect();
    text.split_whitespace().filter_map(|pid| pid.parse().ok()).map(Pid::from_raw).collect()
}

/// A process and then its descendants.
pub fn family(root: Pid) -> Vec<Pid> {
    std::iter::once(root).chain(children(root).into_iter().flat_map(family)).collect()
}

/// What its descriptors stand for: paths, and names such as `pipe:[7]`.
pub fn open_files(process: Pid) -> impl Iterator<Item = PathBuf> {
    entries(folder(process).join("fd")).filter_map(|link| fs::read_link(link).ok())
}

/// The file that it runs.
pub fn executable(process: Pid) -> Option<PathBuf> {
    fs::read_link(folder(process).join("exe")).ok()
}

/// Whether any of its threads has not ended.
pub fn is_alive(process: Pid) -> bool {
    threads(process).filter_map(|thread| Stat::of(&thread)).any(|it| it.state != State::Ended)
}

/// Whether it has a tracer that the caller's namespace can see.
pub fn is_traced(process: Pid) -> bool {
    let status = fs::read(folder(process).join("status")).unwrap_or_default();
    String::from_utf8_lossy(&status)
        .lines()
        .any(|line| line.strip_prefix("TracerPid:").is_some_and(|tracer| tracer.trim() != "0"))
}

/// Its short name.
pub fn name(process: Pid) -> String {
    fs::read_to_string(folder(process).join("comm")).unwrap_or_default().trim().into()
}

fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_look_like_the_fields_after_it() {
        let stat = Stat::parse("7 (a) R (b) S 1 7 7 0 -1 0 0 0 0 0 1 2 3 4 20 0").unwrap();
        assert_eq!(stat, Stat { state: State::Sleeping, cpu_time: TICK * 10 });
    }

    #[test]
    fn only_a_blocked_thread_has_a_system_call() {
        let call = BlockedCall::parse("7 0x10 0x1 0xffffffff 0x0 0x0 0x0 0x7ffd 0x7f9b\n").unwrap();
        assert_eq!((call.number, call.arguments[2]), (7, 0xffff_ffff));
        assert_eq!(BlockedCall::parse("running\n"), None);
        assert_eq!(BlockedCall::parse("-1 0x7ffd 0x7f9b\n"), None);
    }
}
