//! The adapter's gates: it writes a line to `$CURFEW_GATES/at`, and waits to read it back from `go`.
//!
//! Both are links through `/proc` to pipes of this process. A named pipe would block an adapter
//! that opened it after the harness had died; these then fail to open, or read as ended.

use std::fs;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::symlink;
use std::path::Path;

use curfew_process::proc;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::unistd::Pid;
use tempfile::TempDir;

/// Both ends of each are kept, so that neither looks closed before the adapter has opened it.
pub(super) struct Pipes {
    folder: TempDir,
    at: (PipeReader, PipeWriter),
    go: (PipeReader, PipeWriter),
    /// The start of a line.
    partial: Vec<u8>,
}

impl Pipes {
    pub fn create(root: &Path) -> io::Result<Self> {
        let (at, go) = (io::pipe()?, io::pipe()?);
        let folder = TempDir::with_prefix_in("gates-", root)?;
        for (name, end) in [("at", at.0.as_fd()), ("go", go.1.as_fd())] {
            fcntl(end, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
            // Not this process's id, which is another number in the `/proc` of an outer namespace.
            let own = Path::new("/proc").join(fs::read_link("/proc/self")?);
            symlink(own.join(format!("fd/{}", end.as_raw_fd())), folder.path().join(name))?;
        }
        Ok(Self { folder, at, go, partial: Vec::new() })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Readable when a thread has come to a gate.
    pub fn bell(&self) -> BorrowedFd<'_> {
        self.at.0.as_fd()
    }

    /// The lines that have come. One that is longer than any gate's counts as whole.
    pub fn arrivals(&mut self) -> io::Result<Vec<String>> {
        let mut chunk = [0; 16 << 10];
        match self.at.0.read(&mut chunk) {
            Ok(length) => self.partial.extend_from_slice(&chunk[..length]),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        let whole = match self.partial.iter().rposition(|&byte| byte == b'\n') {
            None if self.partial.len() > chunk.len() => self.partial.len(),
            end => end.map_or(0, |end| end + 1),
        };
        let bytes: Vec<u8> = self.partial.drain(..whole).collect();
        let text = String::from_utf8_lossy(&bytes);
        Ok(text.lines().filter(|line| !line.trim().is_empty()).map(String::from).collect())
    }

    pub fn answer(&mut self, line: &str) -> io::Result<()> {
        self.go.1.write_all(format!("{line}\n").as_bytes())
    }

    /// The process that uses the gates, which may be a descendant of a wrapper.
    pub fn user(&self, root: Pid) -> Pid {
        let pipe = fs::read_link(format!("/proc/self/fd/{}", self.go.1.as_raw_fd())).ok();
        let has_it_open = |pid: &Pid| proc::open_files(*pid).any(|file| Some(file) == pipe);
        proc::family(root).into_iter().find(has_it_open).unwrap_or(root)
    }
}
