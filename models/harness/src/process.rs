//! One child process, in a process group of its own, that leaves nothing running behind it.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use curfew_report::suite::{Error, Result};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::wait::waitpid;
use nix::unistd::Pid;

use crate::clock;
use crate::owned::isolate;
use crate::scratch::{Scratch, stopped};

/// No trace that the spec can judge comes near this.
pub(crate) const STDOUT_LIMIT: usize = 1 << 20;
/// Thread dumps and logs are legitimate here, so the limit is wider and only the end is kept.
pub(crate) const STDERR_LIMIT: usize = 32 << 20;
const STDERR_KEPT: usize = 4096;
pub(crate) const POLL_MILLIS: u8 = 25;

/// What a process has written to one of its pipes.
pub(crate) struct Stream {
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
pub(crate) struct Process {
    child: Child,
    scratch: Scratch,
    status: Option<ExitStatus>,
    pub stdout: Stream,
    pub stderr: Stream,
}

impl Process {
    /// Call it within [`Scratch::while_open`].
    pub fn spawn(command: &mut Command, scratch: &Scratch) -> io::Result<Self> {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        isolate(command);
        let mut child = command.spawn()?;
        let stdout = Stream::new(child.stdout.take(), usize::MAX, STDOUT_LIMIT);
        let stderr = Stream::new(child.stderr.take(), STDERR_KEPT, STDERR_LIMIT);
        let process = Self { child, scratch: scratch.clone(), status: None, stdout, stderr };
        scratch.add_child(process.pid());
        Ok(process)
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id().cast_signed())
    }

    /// Collects output for a moment. Returns the status as soon as the child has ended.
    pub fn watch(&mut self) -> io::Result<Option<ExitStatus>> {
        let start = Instant::now();
        while start.elapsed() < Duration::from_millis(POLL_MILLIS.into()) {
            if let Some(status) = self.glance(None, POLL_MILLIS)? {
                return Ok(Some(status));
            }
        }
        Ok(None)
    }

    /// As [`watch`](Self::watch), but only until there is something to read, here or at `bell`.
    pub fn glance(
        &mut self,
        bell: Option<BorrowedFd>,
        millis: u8,
    ) -> io::Result<Option<ExitStatus>> {
        if self.status.is_some() {
            return Ok(self.status);
        }
        let mut pipes: Vec<_> = self.stdout.open().into_iter().chain(self.stderr.open()).collect();
        // The pipes close just before the child can be reaped.
        let millis = if pipes.is_empty() { millis.min(1) } else { millis };
        pipes.extend(bell.map(|bell| PollFd::new(bell, PollFlags::POLLIN)));
        wait_for_any(pipes, millis)?;
        self.drain()?;
        self.child.try_wait()?.map(|_| self.end(&[])).transpose()
    }

    /// Kills the child, and collects what it wrote before it died.
    pub fn kill(&mut self) -> io::Result<ExitStatus> {
        match self.status {
            Some(status) => Ok(status),
            None => self.end(&clock::family(self.pid())),
        }
    }

    fn end(&mut self, family: &[Pid]) -> io::Result<ExitStatus> {
        self.scratch.end_child(self.pid(), family);
        let status = *self.status.insert(self.child.wait()?);
        // If strays are adopted, the rest of the group are now zombies of this process.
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

impl Scratch {
    /// Runs a program to its end as one of these children, and gives all that it printed. Its
    /// temporary files go into the folder, if there is one. It is killed once `stop` says so.
    pub fn run(
        &self,
        command: &mut Command,
        stop: &dyn Fn() -> bool,
    ) -> Result<(ExitStatus, String)> {
        let program = PathBuf::from(command.get_program());
        if let Some(folder) = self.folder_if_made() {
            command.env("TMPDIR", folder);
        }
        let mut process =
            self.while_open(|| Process::spawn(command, self).map_err(Error::io("run", &program)))?;
        let status = loop {
            if stop() {
                return Err(stopped());
            }
            if let Some(status) = process.watch().map_err(Error::io("watch", &program))? {
                break status;
            }
            if process.stdout.flooded() || process.stderr.flooded() {
                break process.kill().map_err(Error::io("stop", &program))?;
            }
        };
        self.while_open(|| {
            Ok((status, (process.stderr.text() + process.stdout.text()).into_owned()))
        })
    }
}
