//! One child process, in a process group of its own, that leaves nothing running behind it.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{self, SigHandler, SigSet, Signal};
use nix::sys::wait::waitpid;
use nix::unistd::Pid;

use super::clock;

/// No trace that the spec can judge comes near this.
pub(super) const STDOUT_LIMIT: usize = 1 << 20;
/// Thread dumps and logs are legitimate here, so the limit is wider and only the end is kept.
pub(super) const STDERR_LIMIT: usize = 32 << 20;
const STDERR_KEPT: usize = 4096;
const POLL_MILLIS: u8 = 25;

/// What a process has written to one of its pipes.
pub(super) struct Stream {
    pipe: Option<File>,
    /// The most recent bytes.
    bytes: Vec<u8>,
    pub total: usize,
    kept: usize,
    limit: usize,
}

impl Stream {
    fn new(pipe: Option<impl Into<OwnedFd>>, kept: usize, limit: usize) -> Self {
        let pipe = pipe.map(|pipe| File::from(pipe.into()));
        Self { pipe, bytes: Vec::new(), total: 0, kept, limit }
    }

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }

    pub fn flooded(&self) -> bool {
        self.total > self.limit
    }

    fn open(&self) -> Option<PollFd<'_>> {
        let pipe = self.pipe.as_ref().filter(|_| !self.flooded())?;
        Some(PollFd::new(pipe.as_fd(), PollFlags::POLLIN))
    }

    /// Takes what is in the pipe now. A descendant may hold it open, so this never waits for more.
    fn drain(&mut self) -> io::Result<()> {
        let mut chunk = [0; 16 << 10];
        while wait_for_any(self.open().into_iter().collect(), 0)? {
            let length = self.pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(&mut chunk))?;
            if length == 0 {
                self.pipe = None;
            }
            self.total += length;
            self.bytes.extend_from_slice(&chunk[..length]);
            self.bytes.drain(..self.bytes.len().saturating_sub(self.kept));
        }
        Ok(())
    }
}

fn wait_for_any(mut pipes: Vec<PollFd>, millis: u8) -> io::Result<bool> {
    loop {
        match poll(&mut pipes, millis) {
            Err(Errno::EINTR) => {}
            ready => return Ok(ready? > 0),
        }
    }
}

/// A running child. Dropping it kills the child and its descendants.
pub(super) struct Process {
    child: Child,
    status: Option<ExitStatus>,
    pub stdout: Stream,
    pub stderr: Stream,
}

impl Process {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        // SAFETY: the closure makes only async-signal-safe system calls, and allocates nothing.
        #[allow(unsafe_code)]
        unsafe {
            command.pre_exec(|| {
                // Ignored and blocked signals survive `exec`, and scenarios would see them.
                for signal in Signal::iterator() {
                    let _ = signal::signal(signal, SigHandler::SigDfl); // KILL and STOP refuse.
                }
                #[cfg(target_os = "linux")]
                nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?;
                Ok(SigSet::empty().thread_set_mask()?)
            });
        }
        let mut child = command.spawn()?;
        let stdout = Stream::new(child.stdout.take(), usize::MAX, STDOUT_LIMIT);
        let stderr = Stream::new(child.stderr.take(), STDERR_KEPT, STDERR_LIMIT);
        Ok(Self { child, status: None, stdout, stderr })
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id().cast_signed())
    }

    /// Collects output for a moment. Returns the status as soon as the child has ended.
    pub fn watch(&mut self) -> io::Result<Option<ExitStatus>> {
        let start = Instant::now();
        while start.elapsed() < Duration::from_millis(POLL_MILLIS.into()) {
            let pipes: Vec<_> = self.stdout.open().into_iter().chain(self.stderr.open()).collect();
            // The pipes close just before the child can be reaped.
            let millis = if pipes.is_empty() { 1 } else { POLL_MILLIS };
            wait_for_any(pipes, millis)?;
            self.drain()?;
            if self.child.try_wait()?.is_some() {
                return self.end(Vec::new()).map(Some);
            }
        }
        Ok(None)
    }

    /// Kills the child, and collects what it wrote before it died.
    pub fn kill(&mut self) -> io::Result<ExitStatus> {
        match self.status {
            Some(status) => Ok(status),
            None => self.end(clock::family(self.pid())),
        }
    }

    /// `family` reaches descendants that have left the process group.
    fn end(&mut self, family: Vec<Pid>) -> io::Result<ExitStatus> {
        // These fail only if nobody is left to kill.
        let _ = signal::killpg(self.pid(), Signal::SIGKILL);
        for pid in family {
            let _ = signal::kill(pid, Signal::SIGKILL);
        }
        let status = *self.status.insert(self.child.wait()?);
        // The rest of the group are this process's children now, or zombies would pile up.
        while waitpid(Pid::from_raw(-self.pid().as_raw()), None).is_ok() {}
        self.drain()?;
        Ok(status)
    }

    fn drain(&mut self) -> io::Result<()> {
        self.stdout.drain()?;
        self.stderr.drain()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.kill();
    }
}

/// Adopts the descendants that outlive their adapter, and kills them when dropped.
pub(super) struct Strays {
    /// The children that this process had from the shell, as in `curfew ... > >(tee log)`.
    spared: Vec<Pid>,
}

impl Strays {
    pub fn adopt() -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        nix::sys::prctl::set_child_subreaper(true)?;
        Ok(Self { spared: clock::children(Pid::this()) })
    }
}

impl Drop for Strays {
    fn drop(&mut self) {
        // Each death hands the stray's own children to this process.
        let next = || clock::children(Pid::this()).into_iter().find(|p| !self.spared.contains(p));
        while let Some(pid) = next()
            && signal::kill(pid, Signal::SIGKILL).and_then(|()| waitpid(pid, None)).is_ok()
        {
        }
    }
}
