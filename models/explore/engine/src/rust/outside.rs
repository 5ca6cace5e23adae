//! What the kernel says of an execution's threads and its child processes.

use std::path::PathBuf;

use curfew_process::proc::{self, BlockedCall, Stat};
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
    let state = |thread: PathBuf| match Stat::of(&thread)?.state {
        proc::State::Ended => None,
        proc::State::Running => Some(State::Busy),
        proc::State::Sleeping | proc::State::Stopped => {
            Some(State::Asleep(BlockedCall::of(&thread).and_then(|call| Sysno::new(call.number))))
        }
    };
    proc::threads(process).filter_map(state).collect()
}
