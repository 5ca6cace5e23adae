//! What the kernel says of an execution's threads and its child processes.

use std::fs;
use std::path::{Path, PathBuf};

use nix::unistd::Pid;
use syscalls::x86_64::Sysno;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    Busy,
    /// In this system call, if the kernel says which.
    Asleep(Option<Sysno>),
}

impl State {
    /// Whether it waits for input or a child, and so not for time to pass.
    pub fn waits_for_others(self) -> bool {
        use Sysno::{pause, read, rt_sigsuspend, wait4, waitid, write};
        matches!(self, Self::Asleep(Some(read | write | wait4 | waitid | pause | rt_sigsuspend)))
    }
}

/// Those of the threads of a process that have not ended.
pub(super) fn states(process: Pid) -> Vec<State> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    threads.filter_map(|thread| state(&thread.path())).collect()
}

fn state(thread: &Path) -> Option<State> {
    let stat = fs::read_to_string(thread.join("stat")).ok()?;
    // The state follows the name, which is in brackets and may hold any character.
    match stat.rsplit_once(") ")?.1.chars().next()? {
        'Z' | 'X' => None,
        'S' | 'T' => {
            let call = fs::read_to_string(thread.join("syscall")).unwrap_or_default();
            let number = call.split(' ').next().and_then(|number| number.parse().ok());
            Some(State::Asleep(number.and_then(Sysno::new)))
        }
        _ => Some(State::Busy),
    }
}

pub(super) fn executable(process: Pid) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{process}/exe")).ok()
}

pub(super) fn name(process: Pid) -> String {
    fs::read_to_string(format!("/proc/{process}/comm")).unwrap_or_default().trim().into()
}
