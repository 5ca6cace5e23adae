//! The controller's side of one execution.

use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::net::TcpListener;
use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use curfew_report::suite::{Error, Result};
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::channel::{Channel, retry};
use super::observed::Observed;
use super::protocol::{Confinement, Launch, Request, Role, Setup, Tracing};
use crate::{FairClock, proc};

const TIME_TO_DIE: Duration = Duration::from_micros(200);

/// The files, the network and the processes of one execution. Dropping it ends them all.
#[derive(Debug)]
pub struct Instance {
    channel: Channel,
    confinement: Confinement,
    has_host_network: bool,
    init: Pid,
    has_tracer: AtomicBool,
}

/// A process in an [`Instance`].
#[derive(Debug)]
pub struct Process {
    pid: Pid,
    /// Its id inside the instance.
    inner_pid: i32,
    /// Init writes its status here.
    end: PipeReader,
    status: Option<ExitStatus>,
}

/// Where a process waits for its tracer.
#[derive(Debug)]
pub struct Gate(UnixStream);

impl Instance {
    pub(super) fn new(channel: Channel, setup: &Setup) -> Result<Self> {
        let init = channel.await_answer::<()>()?.process.expect("this end learns process ids");
        let Setup { confinement, has_host_network, .. } = *setup;
        Ok(Self { channel, confinement, has_host_network, init, has_tracer: false.into() })
    }

    /// The process that answers system calls. While it runs, a thread that sleeps may be about to wake.
    pub fn init(&self) -> Pid {
        self.init
    }

    /// Starts `command` in its folder, with each descriptor under the number beside it. Numbers other
    /// than those of the standard streams have to be over 200. Input is empty unless it is given.
    pub fn spawn(
        &self,
        role: Role,
        command: &Command,
        descriptors: &[(RawFd, BorrowedFd)],
    ) -> Result<Process> {
        self.start(role, command, descriptors, None)
    }

    /// As [`spawn`](Self::spawn), but the process waits at the gate before it runs `command`.
    pub fn spawn_for_tracing(
        &self,
        role: Role,
        command: &Command,
        descriptors: &[(RawFd, BorrowedFd)],
        tracing: Tracing,
    ) -> Result<(Process, Gate)> {
        if tracing.is_first_process && self.confinement != Confinement::Namespaces {
            return Err(Error::new("only the full sandbox can make a program process 1"));
        }
        self.has_tracer.store(true, Relaxed);
        let (ours, theirs) = UnixStream::pair().map_err(Error::new)?;
        let process = self.start(role, command, descriptors, Some((tracing, theirs.as_fd())))?;
        Ok((process, Gate(ours)))
    }

    fn start(
        &self,
        role: Role,
        command: &Command,
        descriptors: &[(RawFd, BorrowedFd)],
        tracing: Option<(Tracing, BorrowedFd)>,
    ) -> Result<Process> {
        let (tracing, gate) = tracing.unzip();
        let variables = command.get_envs().filter_map(|(k, v)| Some((k.into(), v?.into())));
        let launch = Launch {
            role,
            program: command.get_program().into(),
            arguments: command.get_args().map(Into::into).collect(),
            variables: variables.collect(),
            folder: command.get_current_dir().unwrap_or(Path::new("/")).into(),
            descriptors: descriptors.iter().map(|(number, _)| *number).collect(),
            tracing,
        };
        let (end, writer) = io::pipe().map_err(Error::new)?;
        let attached = std::iter::once(writer.as_fd()).chain(descriptors.iter().map(|(_, fd)| *fd));
        let attached: Vec<_> = attached.chain(gate).collect();
        let started = self.channel.ask(&Request::Spawn(launch), &attached)?;
        let named = started.process.filter(|_| self.confinement == Confinement::Namespaces);
        let pid = named.unwrap_or(Pid::from_raw(started.message));
        Ok(Process { pid, inner_pid: started.message, end, status: None })
    }

    /// A port of the caller's on the instance's loopback. Whoever connects to it is no client.
    pub fn listen(&self) -> Result<TcpListener> {
        let mut answer = self.channel.ask::<()>(&Request::Listen, &[])?;
        Ok(answer.descriptors.pop().expect("it comes with the socket").into())
    }

    /// Signals a process, unless it has ended.
    pub fn signal(&self, process: &Process, signal: Signal) -> Result<()> {
        self.tell(&Request::Signal { process: process.inner_pid, signal: signal as i32 })
    }

    /// Says that the caller has signalled the program. Whoever connects from now on is no client.
    pub fn note_signal(&self) -> Result<()> {
        self.tell(&Request::NoteSignal)
    }

    /// Whether the program has begun to listen anywhere but at a port that the kernel chose.
    pub fn has_fixed_address(&self) -> Result<bool> {
        Ok(self.channel.ask(&Request::HasFixedAddress, &[])?.message)
    }

    /// How often the processes of a role have begun to listen.
    pub fn listeners(&self, role: Role) -> Result<usize> {
        Ok(self.channel.ask(&Request::CountListeners(role), &[])?.message)
    }

    /// Says how much of the program's own time has passed or, if it is traced, how far every clock is
    /// ahead of the real one. The times of files follow that.
    pub fn set_time(&self, time: Duration) -> Result<()> {
        self.tell(&Request::SetTime(time))
    }

    /// Whether it has reached a process or a machine outside, which only the host's network allows.
    pub fn has_called_out(&self) -> Result<bool> {
        Ok(self.has_host_network && self.channel.ask(&Request::HasCalledOut, &[])?.message)
    }

    /// Every process in it but init.
    pub fn processes(&self) -> Vec<Pid> {
        proc::family(self.init).split_off(1)
    }

    /// A clock that nearly stops while its processes wait for a processor or the disk.
    pub fn clock(&self) -> FairClock {
        FairClock::start(self.init)
    }

    /// Every process in it that has no tracer and has not ended, but init.
    pub fn untraced(&self) -> Vec<Pid> {
        // A debugger that follows curfew itself traces them all.
        let is_traced = |process| self.has_tracer.load(Relaxed) && proc::is_traced(process);
        let mut all = self.processes();
        all.retain(|&process| proc::is_alive(process) && !is_traced(process));
        all
    }

    /// Returns once every process is gone, but for those that are left to their tracer. The files stay.
    pub fn kill_all(&self) -> Result<()> {
        if !self.has_tracer.load(Relaxed) {
            return self.tell(&Request::KillAll);
        }
        // From inside its namespace, init cannot see who has a tracer.
        while let untraced @ [_, ..] = &self.untraced()[..] {
            // It fails only if the process has just ended.
            untraced.iter().for_each(|process| _ = kill(*process, Signal::SIGKILL));
            thread::sleep(TIME_TO_DIE);
        }
        Ok(())
    }

    /// The channel comes back if init can serve another execution.
    pub(super) fn finish(self) -> Result<(Observed, Option<Channel>)> {
        let (observed, is_reusable): (_, bool) = self.channel.ask(&Request::Finish, &[])?.message;
        Ok((observed, is_reusable.then_some(self.channel)))
    }

    fn tell(&self, request: &Request) -> Result<()> {
        self.channel.ask::<()>(request, &[]).map(drop)
    }
}

impl Gate {
    /// Lets the process run its command.
    pub fn open(&self) -> Result<()> {
        (&self.0)
            .write_all(&[0])
            .map_err(|error| self.failure().map_or(super::lost(error), Error::new))
    }

    /// Why it could not. It waits until the process has run its command or has ended.
    pub fn failure(&self) -> Option<String> {
        io::read_to_string(&self.0).ok().filter(|text| !text.is_empty())
    }
}

impl Process {
    /// Its id in the caller's namespace. That is for looking at it, since init may reap it.
    pub fn pid(&self) -> Pid {
        self.pid
    }

    /// Its status, if it ends within `limit`.
    pub fn wait_for(&mut self, limit: Duration) -> Result<Option<ExitStatus>> {
        if self.status.is_none() && first_readable([self.end.as_fd()], limit)?.is_some() {
            let mut bytes = [0; size_of::<i32>()];
            self.end.read_exact(&mut bytes).map_err(super::lost)?;
            self.status = Some(ExitStatus::from_raw(i32::from_ne_bytes(bytes)));
        }
        Ok(self.status)
    }

    /// Waits until it has ended or `limit` is over, unless `source` can be read. Says whether it can.
    pub fn await_input(&self, source: BorrowedFd, limit: Duration) -> Result<bool> {
        Ok(first_readable([source, self.end.as_fd()], limit)? == Some(0))
    }
}

fn first_readable<const N: usize>(all: [BorrowedFd; N], limit: Duration) -> Result<Option<usize>> {
    let mut all = all.map(|descriptor| PollFd::new(descriptor, PollFlags::POLLIN));
    let limit = PollTimeout::try_from(limit).unwrap_or(PollTimeout::MAX);
    retry(|| poll(&mut all, limit)).map_err(Error::new)?;
    Ok(all.iter().position(|entry| entry.any() == Some(true)))
}

/// An empty file in memory, to which every write appends. It can be handed into any sandbox.
pub fn memory_file() -> Result<File> {
    let file = memfd_create("curfew", MFdFlags::MFD_CLOEXEC).map_err(Error::new)?;
    fcntl(&file, FcntlArg::F_SETFL(OFlag::O_APPEND)).map_err(Error::new)?;
    Ok(file.into())
}
