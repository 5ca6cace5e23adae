//! What the tracer knows of each process and thread.

use std::cell::OnceCell;
use std::fs;
use std::time::Duration;

use curfew_process::proc::Stat;
use curfew_process::sandbox::Role;
use nix::unistd::Pid;

use super::probe::Probe;
use super::timeouts::Timeout;
use super::timers::Timers;
use super::tracee::{Call, Tracee};
use super::vdso::Vdso;

/// One of the commands that the user gave, with all that it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Party {
    pub role: Role,
    /// Its position among those of its role.
    pub number: usize,
}

#[derive(Debug)]
pub(crate) struct Process {
    pub party: Party,
    /// That of the program or the script that it runs.
    pub name: String,
    /// Whether it still runs the program of its parent.
    pub is_forked: bool,
    /// Whether it has run any command of the user's yet.
    pub has_begun: bool,
    /// Whether any call of its may wait with a socket's time limit.
    pub(super) has_socket_limits: bool,
    pub(super) vdso: Option<Vdso>,
    pub(super) timers: Timers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stance {
    /// It is the kernel's to run.
    Free,
    /// It is stopped for the tracer.
    Stopped,
    Held,
    /// It is stopped until CONT comes, or waits for a child of `vfork`.
    Suspended,
}

/// What stands in for a call that the kernel is not to make.
#[derive(Clone, Copy, Debug)]
pub(super) enum Substitute {
    Result(i64),
    /// The thread goes back to just before the call.
    Rewind,
}

#[derive(Debug)]
pub(crate) struct Thread {
    pub process: Pid,
    /// The call that it is in, if the tracer has seen that begin.
    pub call: Option<Call>,
    /// Where its stack began, if that is known.
    pub stack: Option<u64>,
    /// Whether it is a further thread of its process, and has not run yet.
    pub(super) is_new: bool,
    pub(super) stance: Stance,
    pub(super) timeout: Option<Timeout>,
    /// A call that the kernel will make again, which keeps its deadline.
    pub(super) restarting: Option<(Call, Option<Timeout>)>,
    pub(super) substitute: Option<Substitute>,
    /// Whether the tracer has interrupted it, and it has not left a call since.
    pub(super) is_interrupted: bool,
    /// A signal that it was sent alone, in its process's place.
    pub(super) stands_in_for: Option<i32>,
    /// Its processor time when that was last read.
    pub(super) worked: Duration,
    pub(super) probe: Probe,
    name: OnceCell<String>,
}

impl Process {
    pub(super) fn new(party: Party) -> Self {
        Self {
            party,
            name: String::new(),
            is_forked: false,
            has_begun: false,
            has_socket_limits: false,
            vdso: None,
            timers: Timers::default(),
        }
    }

    pub(super) fn child(&self) -> Self {
        Self {
            name: self.name.clone(),
            is_forked: true,
            vdso: self.vdso.as_ref().map(Vdso::for_child),
            timers: Timers::default(),
            ..*self
        }
    }
}

impl Thread {
    pub(super) fn new(Tracee(id): Tracee, process: Pid) -> Self {
        Self {
            process,
            call: None,
            stack: None,
            is_new: false,
            stance: Stance::Free,
            timeout: None,
            restarting: None,
            substitute: None,
            is_interrupted: false,
            stands_in_for: None,
            worked: Duration::ZERO,
            name: OnceCell::new(),
            probe: Probe::new(process, id),
        }
    }

    pub fn has_time_limit(&self) -> bool {
        self.timeout.is_some()
    }

    /// The length of the wait that it is in, and the time on the shared clock at which that ends.
    pub fn time_limit(&self) -> Option<(Duration, Duration)> {
        self.timeout.map(|timeout| (timeout.length, timeout.deadline))
    }

    /// A thread names itself before it first waits, so the name is read only once.
    pub fn name(&self) -> &str {
        let read = || fs::read(self.probe.folder.join("comm")).unwrap_or_default();
        self.name.get_or_init(|| String::from_utf8_lossy(&read()).trim().into())
    }

    pub fn is_held(&self) -> bool {
        self.stance == Stance::Held
    }

    pub(super) fn can_move(&mut self) -> bool {
        if matches!(self.stance, Stance::Stopped | Stance::Held) {
            return false;
        }
        match self.probe.state() {
            Some(b'Z' | b'X') => false,
            Some(b'S') => !self.probe.has_left_run_queue(),
            // Such a wait usually ends by itself, as one for the disk does.
            Some(b'D' | b'T' | b't') => self.stance != Stance::Suspended,
            _ => true,
        }
    }

    /// The processor time that it has had since the last call of this.
    pub(super) fn take_work(&mut self) -> Duration {
        let text = fs::read_to_string(self.probe.folder.join("schedstat")).unwrap_or_default();
        let exact =
            text.split(' ').next().and_then(|nanos| nanos.parse().ok()).map(Duration::from_nanos);
        let worked =
            exact.or_else(|| Some(Stat::of(&self.probe.folder)?.cpu_time)).unwrap_or(self.worked);
        worked.saturating_sub(std::mem::replace(&mut self.worked, worked))
    }
}
