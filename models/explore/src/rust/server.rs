//! The program's process before `main`, which forks each execution, and the socket to them.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixDatagram;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use curfew_linked::{FOLDER_VARIABLE, MOST_WORDS, Message, Order};
use curfew_process::OwnedChild;
use curfew_report::suite::{Error, Result};

use crate::program::{Execution, Workplace};

/// How long [`Server::receive`] waits.
const PATIENCE: Duration = Duration::from_millis(250);

pub(super) struct Server {
    pub process: OwnedChild,
    /// The standard output and standard error of the execution.
    output: File,
    socket: UnixDatagram,
    bytes: Vec<u8>,
    words: Vec<u64>,
}

impl Server {
    pub fn start(executable: &Path, arguments: &[OsString], workplace: &Workplace) -> Result<Self> {
        let path = workplace.private.join("output");
        let output = workplace.scratch.while_open(|| {
            let file = File::options().read(true).append(true).create(true).open(&path);
            file.map_err(Error::io("create", &path))
        })?;
        let mut command = Command::new(executable);
        command.args(arguments).current_dir(&workplace.private);
        command.env(OsStr::from_bytes(FOLDER_VARIABLE.to_bytes()), &workplace.folder);
        command.env("TMPDIR", &workplace.temporary).env("PWD", &workplace.folder);
        // Every execution would look each function up again, and print a panic's stack slowly.
        command.env("LD_BIND_NOW", "1").env("RUST_BACKTRACE", "0");
        let mut connect = || {
            let (ours, theirs) = UnixDatagram::pair()?;
            ours.set_read_timeout(Some(PATIENCE))?;
            command.stdin(OwnedFd::from(theirs));
            command.stdout(output.try_clone()?).stderr(output.try_clone()?);
            io::Result::Ok(ours)
        };
        let socket = connect().map_err(Error::new)?;
        settle_in(workplace.job);
        let process = workplace.scratch.spawn(&mut command)?;
        Ok(Self { process, output, socket, bytes: vec![0; MOST_WORDS * 8], words: Vec::new() })
    }

    pub fn send(&mut self, order: Order) -> Result<()> {
        let mut bytes = Vec::new();
        order.encode(|words| bytes.extend(words.iter().flat_map(|word| word.to_ne_bytes())));
        self.socket.send(&bytes).map(drop).map_err(Error::new)
    }

    /// Waits a moment for a message, and says whether one came.
    pub fn receive(&mut self) -> Result<bool> {
        let length = match self.socket.recv(&mut self.bytes) {
            Ok(length) => length,
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
            {
                return Ok(false);
            }
            Err(error) => return Err(Error::new(error)),
        };
        self.words.clear();
        let words = self.bytes[..length].as_chunks().0;
        self.words.extend(words.iter().copied().map(u64::from_ne_bytes));
        Ok(true)
    }

    pub fn output_length(&self) -> Result<usize> {
        Ok(self.output.metadata().map_err(Error::new)?.len() as usize)
    }

    pub fn output_from(&self, start: usize) -> Result<Vec<u8>> {
        let length = self.output_length()?.min(Execution::MOST_OUTPUT);
        let mut bytes = vec![0; length.saturating_sub(start)];
        self.output.read_exact_at(&mut bytes, start as u64).map_err(Error::new)?;
        Ok(bytes)
    }

    /// Leaves it empty for the next execution.
    pub fn take_output(&self) -> Result<Vec<u8>> {
        let bytes = self.output_from(0)?;
        self.output.set_len(0).map_err(Error::new)?;
        Ok(bytes)
    }

    /// The last message that came.
    pub fn message(&self) -> Result<Message<'_>> {
        Message::decode(&self.words)
            .ok_or_else(|| Error::new("the program wrote to curfew's socket"))
    }
}

/// Has this thread and its children share one processor, where they hand over several times faster.
/// Addresses stay the same from run to run, as some programs hash them. A sandbox may forbid either,
/// which costs speed, or shows as a program that does not repeat itself.
#[cfg(target_os = "linux")]
fn settle_in(job: usize) {
    use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
    use nix::sys::personality::{self, Persona};
    use nix::unistd::Pid;

    let this_thread = Pid::from_raw(0);
    let pin = || {
        let allowed = sched_getaffinity(this_thread)?;
        let all: Vec<_> = (0..CpuSet::count()).filter(|&n| allowed.is_set(n) == Ok(true)).collect();
        // Commands that run side by side should not all begin at the first processor.
        let mut one = CpuSet::new();
        one.set(all[(std::process::id() as usize + job) % all.len()])?;
        sched_setaffinity(this_thread, &one)
    };
    let _ = pin();
    let _ = personality::set(Persona::ADDR_NO_RANDOMIZE);
}

#[cfg(not(target_os = "linux"))]
fn settle_in(_job: usize) {}
