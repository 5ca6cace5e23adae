//! Answers the system calls that name a file, an address or another process, before they are made.
//!
//! Most are only noted, and go on to the kernel. A call that the confinement would refuse is refused
//! here, with a [`Denial`] that names it. Where an overlay or the program's own clock would make a call
//! behave otherwise than on the machine, the guard makes it in the caller's place.
//!
//! A hostile program could change a path after the guard has read it. The guard is for accidents.

mod caller;
mod calls;
mod files;
mod listener;
mod network;
mod openings;
mod rename;
mod servers;
mod times;

use std::fs::File;
use std::io;
use std::net::TcpListener;
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::signal::kill;
use nix::sys::statvfs::fstatvfs;
use nix::unistd::Pid;

use self::caller::Caller;
pub use self::caller::descriptor_of;
use self::calls::Call;
use self::files::Files;
use self::listener::Answer;
pub(super) use self::listener::Listener;
use self::network::Network;
use super::observed::{Denial, Observed};
use super::protocol::{Confinement, Role, Setup};
use crate::proc;

/// A program that tries again and again gives no more to tell.
const MAX_DENIALS: usize = 16;

pub(super) struct Guard<'a> {
    setup: &'a Setup,
    observed: Observed,
    files: Files<'a>,
    network: Network<'a>,
    /// The folder that takes the execution's changes.
    changes: Option<File>,
    /// Whether a call has been made that may outlast its process, and names no file and no address.
    has_seen_trace: bool,
}

impl<'a> Guard<'a> {
    pub fn new(setup: &'a Setup, date: Duration) -> io::Result<Self> {
        let (files, network) = (Files::new(setup, date)?, Network::new(setup));
        Ok(Self {
            setup,
            observed: Observed::default(),
            files,
            network,
            changes: None,
            has_seen_trace: false,
        })
    }

    pub fn watch_space(&mut self, changes: File) {
        self.changes = Some(changes);
    }

    pub fn note_program(&mut self, program: Pid) {
        self.files.times.program = Some(program);
    }

    pub fn note_controllers_socket(&mut self, socket: &TcpListener) -> io::Result<()> {
        self.network.note_controllers_socket(socket)
    }

    pub fn listeners(&self, role: Role) -> usize {
        self.network.listeners.get(&role).copied().unwrap_or(0)
    }

    pub fn has_fixed_address(&self) -> bool {
        self.network.has_fixed_address
    }

    pub fn note_signal(&mut self) {
        self.network.is_signalled = true;
    }

    pub fn note_out_of_time(&mut self) {
        self.observed.is_out_of_time = true;
    }

    pub fn has_called_out(&self) -> bool {
        self.network.has_called_out
    }

    pub fn set_time(&mut self, time: Duration) {
        self.files.times.set(time);
    }

    /// Answers the call that waits at `listener`, unless its thread has died.
    pub fn answer(&mut self, listener: &Listener) {
        let Some((id, caller, call)) = listener.receive() else { return };
        let answer = match self.decide(caller, call) {
            Ok(answer) => answer,
            // A thread that forbids tracing cannot be checked, and only Landlock needs it to be.
            Err(Errno::EPERM | Errno::EACCES)
                if self.setup.confinement == Confinement::Landlock =>
            {
                self.observed.deny(Denial::Other("hides its system calls".into()), Errno::EPERM)
            }
            // The kernel finds the same fault in the arguments.
            Err(error) => {
                // What could not be read may still have had an effect.
                self.has_seen_trace |= error != Errno::ENOENT && error != Errno::EFAULT;
                Answer::Continue
            }
        };
        listener.send(id, answer);
    }

    fn decide(&mut self, caller: Caller, call: Call) -> nix::Result<Answer> {
        let observed = &mut self.observed;
        match call {
            Call::File(call) => self.files.decide(caller, call, observed),
            Call::Network(call) => self.network.decide(caller, call, &mut self.files, observed),
            Call::Unconfined(_) if self.setup.confinement == Confinement::Namespaces => {
                self.has_seen_trace = true;
                Ok(Answer::Continue)
            }
            Call::Kill { process, signal } if signal != 0 && is_stranger(process) => {
                let words = format!("signals process {process}, which is not its own");
                Ok(observed.deny(Denial::Other(words), Errno::EPERM))
            }
            Call::Kill { .. } => Ok(Answer::Continue),
            Call::Unconfined(words) => Ok(observed.deny(Denial::Other(words.into()), Errno::EPERM)),
            Call::Unavailable => Ok(Answer::Fail(Errno::ENOSYS)),
        }
    }

    /// Whether the namespaces are as they were, once every process is gone.
    pub fn has_seen_no_trace(&self) -> bool {
        !self.has_seen_trace
            && !self.network.is_used
            && self.observed.wanted.is_empty()
            && self.observed.written.is_empty()
    }

    /// Forgets the last execution, which has left no trace.
    pub fn restart(&mut self, date: Duration) -> io::Result<()> {
        self.files = Files::new(self.setup, date)?;
        self.network.is_signalled = false;
        self.network.controllers_ports.clear();
        Ok(())
    }

    pub fn finish(&mut self) -> Observed {
        let space = self.changes.as_ref().and_then(|changes| fstatvfs(changes).ok());
        if space.is_some_and(|space| space.blocks_available() == 0 || space.files_available() == 0)
        {
            let words = "writes more than the sandbox has room for".into();
            self.observed.denials.push(Denial::Other(words));
        }
        // A client that calls a wrong port may still write its log to a folder that the program watches.
        self.observed.has_client |= self.files.is_fed_by_client && !self.network.has_client_called;
        self.observed.denials.extend(self.files.copies.written_since());
        std::mem::take(&mut self.observed)
    }
}

/// Whether `kill` with this first argument would reach a process outside the execution.
fn is_stranger(process: i32) -> bool {
    let leader = Pid::from_raw(process.saturating_abs());
    let is_own = |pid: Pid| proc::family(Pid::this())[1..].contains(&pid);
    process == -1 || (process != 0 && !is_own(leader) && kill(leader, None).is_ok())
}

impl Observed {
    fn deny(&mut self, denial: Denial, error: Errno) -> Answer {
        if self.denials.len() < MAX_DENIALS && !self.denials.contains(&denial) {
            self.denials.push(denial);
        }
        Answer::Fail(error)
    }
}
