//! A child process, as its test sees it.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{iter, thread};

use nix::sys::signal::{self, SigHandler, SigSet, Signal};

/// How long a child may stay silent. Only a failing test ever waits it out.
const PATIENCE: Duration = Duration::from_secs(30);

/// Killed when dropped, so that a failing test leaves nothing behind.
pub struct Child {
    process: process::Child,
    stdout: Receiver<String>,
    stderr: Receiver<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Code(i32),
    /// By the signal with this number.
    Killed(i32),
    Hung,
}

/// How a child ended, and the output that the test had not yet read.
#[derive(Debug)]
#[must_use]
pub struct Ended {
    pub status: Status,
    pub stdout: String,
    pub stderr: String,
}

/// A command whose signals do not depend on how the tests were launched.
#[allow(unsafe_code)]
pub fn command(path: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(path);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.env("RUST_BACKTRACE", "0");
    // SAFETY: these are bare system calls, and no handler is installed.
    unsafe {
        command.pre_exec(|| {
            // Or a child that hangs on purpose would outlive a cancelled run.
            #[cfg(target_os = "linux")]
            nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?;
            Signal::iterator().for_each(|each| _ = signal::signal(each, SigHandler::SigDfl));
            Ok(SigSet::empty().thread_set_mask()?)
        });
    }
    command
}

/// Each line with its line feed, if it has one.
fn lines_of(stream: Option<impl Read + Send + 'static>) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    let Some(mut stream) = stream.map(BufReader::new) else { return receiver };
    let next = move || {
        let mut line = String::new();
        (stream.read_line(&mut line).unwrap() > 0).then_some(line)
    };
    thread::spawn(move || iter::from_fn(next).try_for_each(|line| sender.send(line)));
    receiver
}

impl Child {
    pub fn spawn(command: &mut Command) -> Self {
        let mut process = command.spawn().unwrap();
        let (stdout, stderr) = (lines_of(process.stdout.take()), lines_of(process.stderr.take()));
        Self { process, stdout, stderr }
    }

    /// Reads the child's first line, and leaves it with a standard output that nobody reads.
    pub fn spawn_and_stop_reading(command: &mut Command) -> Self {
        // Closing a pipe would not do, since another test's new child may have a copy for a moment.
        let (reader, writer) = UnixStream::pair().unwrap();
        let child = Self::spawn(command.stdout(OwnedFd::from(writer)));
        BufReader::new(&reader).read_line(&mut String::new()).unwrap();
        reader.shutdown(Shutdown::Both).unwrap();
        child
    }

    #[track_caller]
    pub fn line(&mut self) -> String {
        let Ok(line) = self.stdout.recv_timeout(PATIENCE) else {
            panic!("the child printed no line: {:?}", self.end_within(Duration::from_secs(1)))
        };
        line.trim_end().to_owned()
    }

    #[track_caller]
    pub fn expect(&mut self, line: &str) {
        assert_eq!(self.line(), line);
    }

    /// Standard error, up to the first line that holds `text`.
    #[track_caller]
    pub fn stderr_until(&self, text: &str) -> String {
        let mut seen = String::new();
        while !seen.contains(text) {
            let Ok(line) = self.stderr.recv_timeout(PATIENCE) else {
                panic!("no {text:?} in standard error: {seen}")
            };
            seen += &line;
        }
        seen
    }

    /// Ends the child's [`pause`](super::pause).
    pub fn proceed(&mut self) {
        self.process.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
    }

    pub fn signal(&self, signal: Signal) {
        self.signal_number(signal as i32);
    }

    /// Also for real-time signals, which nix has no names for.
    #[allow(unsafe_code)]
    pub fn signal_number(&self, number: i32) {
        // SAFETY: the call touches no memory, and the child has not been reaped.
        assert_eq!(unsafe { libc::kill(self.process.id().cast_signed(), number) }, 0);
    }

    pub fn end_by(mut self, signal: Signal) -> Ended {
        self.signal(signal);
        self.end()
    }

    pub fn end(&mut self) -> Ended {
        self.end_within(PATIENCE)
    }

    pub fn end_within(&mut self, patience: Duration) -> Ended {
        let mut stdout = String::new();
        let hung = loop {
            match self.stdout.recv_timeout(patience) {
                Ok(line) => stdout += &line,
                Err(error) => break error == RecvTimeoutError::Timeout,
            }
        };
        if hung {
            self.process.kill().unwrap();
        }
        // `wait` would close it, and a child that reads it would then end for that reason.
        let _stdin = self.process.stdin.take();
        let status = self.process.wait().unwrap();
        let status = match status.signal() {
            _ if hung => Status::Hung,
            Some(number) => Status::Killed(number),
            None => Status::Code(status.code().unwrap()),
        };
        let stderr = iter::from_fn(|| self.stderr.recv_timeout(patience).ok()).collect();
        Ended { status, stdout, stderr }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

impl Ended {
    /// Asserts the status and the rest of standard output, and returns standard error.
    #[track_caller]
    pub fn is(self, code: i32, stdout: &str) -> String {
        self.has(Status::Code(code), stdout)
    }

    #[track_caller]
    pub fn died_by(self, signal: Signal, stdout: &str) -> String {
        self.has(Status::Killed(signal as i32), stdout)
    }

    #[track_caller]
    pub fn has(self, status: Status, stdout: &str) -> String {
        assert_eq!((self.status, &*self.stdout), (status, stdout), "{}", self.stderr);
        self.stderr
    }
}
