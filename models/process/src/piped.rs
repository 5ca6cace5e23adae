//! A child whose output is collected, up to a limit.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use curfew_report::suite::{Error, Result};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, poll};
use nix::unistd::Pid;

use crate::child::OwnedChild;
use crate::scratch::{Scratch, stopped};

/// No trace that the spec can judge comes near this.
pub const STDOUT_LIMIT: usize = 1 << 20;
/// Thread dumps and logs are legitimate here, so the limit is wider and only the end is kept.
pub const STDERR_LIMIT: usize = 32 << 20;
const STDERR_KEPT: usize = 4096;
/// How long [`PipedChild::watch`] waits.
pub const POLL_MILLIS: u8 = 25;

/// What a process has written to one of its pipes.
pub struct Stream {
    pipe: Option<File>,
    /// The most recent bytes.
    bytes: Vec<u8>,
    /// How many it has written in all.
    pub total: usize,
    kept: usize,
    limit: usize,
}

impl Stream {
    fn new(pipe: Option<impl Into<OwnedFd>>, kept: usize, limit: usize) -> Self {
        let pipe = pipe.map(|pipe| File::from(pipe.into()));
        Self { pipe, bytes: Vec::new(), total: 0, kept, limit }
    }

    /// What has been kept.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }

    /// Whether it has written more than its limit.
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

/// A child with no input. Dropping it kills the child and its descendants.
pub struct PipedChild {
    child: OwnedChild,
    status: Option<ExitStatus>,
    /// All of its standard output.
    pub stdout: Stream,
    /// The end of its standard error.
    pub stderr: Stream,
}

impl PipedChild {
    /// Starts it as one of the children of `scratch`.
    pub fn spawn(command: &mut Command, scratch: &Scratch) -> Result<Self> {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = scratch.spawn(command)?;
        let stdout = Stream::new(child.child.stdout.take(), usize::MAX, STDOUT_LIMIT);
        let stderr = Stream::new(child.child.stderr.take(), STDERR_KEPT, STDERR_LIMIT);
        Ok(Self { child, status: None, stdout, stderr })
    }

    /// Its process id.
    pub fn pid(&self) -> Pid {
        self.child.pid()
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
        self.child.try_wait()?.map(|_| self.kill()).transpose()
    }

    /// Kills the child, and collects what it wrote before it died.
    pub fn kill(&mut self) -> io::Result<ExitStatus> {
        if let Some(status) = self.status {
            return Ok(status);
        }
        let status = *self.status.insert(self.child.kill()?);
        self.drain()?;
        Ok(status)
    }

    fn drain(&mut self) -> io::Result<()> {
        self.stdout.drain()?;
        self.stderr.drain()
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
        let mut process = PipedChild::spawn(command, self)?;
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
