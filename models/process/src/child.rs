//! A child whose input and output are its caller's business, and which still leaves nothing behind.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};

use curfew_report::suite::{Error, Result};
use nix::sys::signal::{self, SigHandler, SigSet, Signal};
use nix::sys::wait::waitpid;
use nix::unistd::Pid;

use crate::clock::FairClock;
use crate::proc;
use crate::scratch::Scratch;

/// Dropping it kills the child and its descendants. So does the end of the thread that started it.
#[derive(Debug)]
pub struct OwnedChild {
    pub(crate) child: Child,
    scratch: Scratch,
    has_ended: bool,
}

impl Scratch {
    /// Starts one of these children, in a process group of its own.
    pub fn spawn(&self, command: &mut Command) -> Result<OwnedChild> {
        let program = PathBuf::from(command.get_program());
        isolate(command);
        self.while_open(|| {
            let child = command.spawn().map_err(Error::io("run", &program))?;
            let owned = OwnedChild { child, scratch: self.clone(), has_ended: false };
            self.add_child(owned.pid());
            Ok(owned)
        })
    }
}

impl OwnedChild {
    /// Its process id.
    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id().cast_signed())
    }

    /// Its children, and theirs.
    pub fn descendants(&self) -> Vec<Pid> {
        proc::family(self.pid()).split_off(1)
    }

    /// A clock that nearly stops while they all wait for a processor or the disk.
    pub fn clock(&self) -> FairClock {
        FairClock::start(self.pid())
    }

    /// Its status, if it has ended.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        let status = self.child.try_wait()?;
        self.has_ended = status.is_some();
        Ok(status)
    }

    /// Kills whatever is left of it and its descendants, and gives its status.
    pub fn kill(&mut self) -> io::Result<ExitStatus> {
        let family = if self.has_ended { Vec::new() } else { proc::family(self.pid()) };
        self.scratch.end_child(self.pid(), &family);
        self.has_ended = true;
        // It fails if closing has reaped the child.
        let status = self.child.wait();
        // If strays are adopted, the rest of the group are now zombies of this process.
        while waitpid(Pid::from_raw(-self.pid().as_raw()), None).is_ok() {}
        status
    }
}

impl Drop for OwnedChild {
    fn drop(&mut self) {
        let _ = self.kill();
    }
}

/// Gives the child a process group of its own and default signals, and has it die with this thread.
fn isolate(command: &mut Command) {
    command.process_group(0);
    // SAFETY: the closure makes only async-signal-safe system calls, and allocates nothing.
    #[allow(unsafe_code)]
    unsafe {
        command.pre_exec(|| {
            // Ignored and blocked signals survive `exec`, and the child would see them.
            for signal in Signal::iterator() {
                let _ = signal::signal(signal, SigHandler::SigDfl); // KILL and STOP refuse.
            }
            #[cfg(target_os = "linux")]
            nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?;
            Ok(SigSet::empty().thread_set_mask()?)
        });
    }
}
