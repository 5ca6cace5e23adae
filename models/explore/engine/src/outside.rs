//! What a runner cannot see: a thread that is silent, and child processes. The kernel tells of those.

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use curfew_process::proc::{self, BlockedCall, Stat};
use curfew_process::sandbox::Instance;
use nix::unistd::Pid;
use syscalls::x86_64::Sysno;

/// How long a thread or a child may run or block out of our sight, on a clock that load slows down.
pub const MAX_SILENCE: Duration = Duration::from_secs(3);
/// How often to look at what gives no sign.
pub const LOOK_EVERY: Duration = Duration::from_micros(500);

/// What a program does out of its runner's sight.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each has its message")]
pub enum Unseen {
    #[error("it is blocked in `{0}`")]
    BlockedIn(&'static str),
    #[error("it is blocked in a call of the kernel's")]
    Blocked,
    #[error("a thread ran for {0:?} with no atomic operation and no system call")]
    Computes(Duration),
    #[error("its child process `{0}` stays busy")]
    BusyChild(String),
    #[error("its child process `{0}` outlives it, and does not end")]
    Orphan(String),
    #[error("it runs a copy of itself as another process, by `fork`")]
    Forks,
}

impl crate::Refusal for Unseen {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Busy,
    /// In this system call, if the kernel says which.
    Asleep(Option<Sysno>),
}

impl State {
    /// Whether it waits for input or a child, and so not for time to pass.
    fn waits_for_others(self) -> bool {
        use Sysno::{pause, read, rt_sigsuspend, wait4, waitid, write};
        matches!(self, Self::Asleep(Some(read | write | wait4 | waitid | pause | rt_sigsuspend)))
    }
}

/// The states of the threads of a process that have not ended.
fn states(process: Pid) -> Vec<State> {
    let state = |thread: PathBuf| match Stat::of(&thread)?.state {
        proc::State::Ended => None,
        proc::State::Running => Some(State::Busy),
        proc::State::Sleeping | proc::State::Stopped => {
            Some(State::Asleep(BlockedCall::of(&thread).and_then(|call| Sysno::new(call.number))))
        }
    };
    proc::threads(process).filter_map(state).collect()
}

/// Why the one thread of `program` that has its turn says nothing.
pub fn reason_for_silence(program: Pid) -> Unseen {
    // The threads that wait for their turn are all in `futex`.
    match states(program).into_iter().find(|&state| state != State::Asleep(Some(Sysno::futex))) {
        Some(State::Asleep(Some(call))) => Unseen::BlockedIn(call.name()),
        Some(State::Busy) => Unseen::Computes(MAX_SILENCE),
        Some(State::Asleep(None)) | None => Unseen::Blocked,
    }
}

/// The processes that a program has started, and theirs.
pub struct Children<'a> {
    /// Where they run.
    pub sandbox: &'a Instance,
    /// The program itself, which is none of them.
    pub program: Pid,
}

impl Children<'_> {
    fn all(&self) -> impl Iterator<Item = Pid> {
        // Clients and services are traced.
        self.sandbox.untraced().into_iter().filter(|process| *process != self.program)
    }

    /// Returns once none of them can move.
    pub fn await_rest(&self) -> Result<(), Unseen> {
        let mut clock = self.sandbox.clock();
        let is_busy = |child: &Pid| states(*child).contains(&State::Busy);
        // One that was seen asleep may be woken by the next that is looked at, so we look twice.
        while let Some(busy) =
            (0..2).find_map(|_| self.all().chain([self.sandbox.init()]).find(is_busy))
        {
            if clock.advance() > MAX_SILENCE {
                return Err(Unseen::BusyChild(proc::name(busy)));
            }
            thread::sleep(LOOK_EVERY);
        }
        // A program that has ended has no file, and nor has a child that is ending.
        let own = proc::executable(self.program);
        if own.is_some() && self.all().any(|child| proc::executable(child) == own) {
            Err(Unseen::Forks)
        } else {
            Ok(())
        }
    }

    /// Returns once they have all ended, as the check has to see what they leave. Call it when the
    /// program has ended. One that `may_stay` only has to come to rest.
    pub fn await_end(&self, may_stay: bool) -> Result<(), Unseen> {
        if may_stay {
            return self.await_rest();
        }
        let (mut clock, mut looks_in_vain) = (self.sandbox.clock(), 0);
        loop {
            self.await_rest()?;
            // A sleeper may end during one look, and wake another that was seen waiting for it.
            looks_in_vain = if self.sleeper().is_some() { 0 } else { looks_in_vain + 1 };
            let Some(orphan) = self.all().next() else { return Ok(()) };
            if looks_in_vain > 2 || clock.advance() > MAX_SILENCE {
                return Err(Unseen::Orphan(proc::name(orphan)));
            }
            thread::sleep(LOOK_EVERY * 4);
        }
    }

    /// The name of one that may go on by itself.
    pub fn sleeper(&self) -> Option<String> {
        let may_go_on = |child: &Pid| states(*child).iter().any(|state| !state.waits_for_others());
        self.all().find(may_go_on).map(proc::name)
    }
}
