//! Starts a JVM that is held before it runs anything, and collects its output.

use std::io::{self, ErrorKind, PipeReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use curfew_jvm::{Listener, Thread, Vm};
use curfew_process::OwnedChild;
use curfew_report::suite::{Error, Result};
use nix::fcntl::{FcntlArg, OFlag, fcntl};

use super::setup::Java;
use crate::{End, Execution, Workplace};

/// A JVM connects within a second. This is for one that ignores the flag, and runs on.
const TIME_TO_CONNECT: Duration = Duration::from_secs(30);
const TIME_TO_DIE: Duration = Duration::from_secs(10);
const FLAGS: [&str; 2] = [
    // It would leave a file behind, since the JVM is killed.
    "-XX:+PerfDisableSharedMem",
    // An execution is too short for the optimising compiler to pay.
    "-XX:TieredStopAtLevel=1",
];

pub(super) enum Launch {
    Held(Box<Jvm>),
    /// The JVM cannot be controlled.
    Refused {
        why: String,
        output: Vec<u8>,
    },
}

pub(super) struct Jvm {
    /// It is dropped first, since a JVM that loses its debugger runs on.
    pub process: Process,
    pub vm: Vm,
    pub main: Thread,
    pub debug_port: u16,
}

pub(super) struct Process {
    pub child: OwnedChild,
    pipe: PipeReader,
    pub output: Vec<u8>,
}

pub(super) fn launch(java: &Java, workplace: &Workplace, seed: u32) -> Result<Launch> {
    let whole = |flags: &[String]| java.command.with_flags(flags);
    let launch = connect(java, workplace, seed, whole)?;
    let Launch::Refused { output, .. } = &launch else { return Ok(launch) };
    // The fault is the command's if the same JVM can be debugged without it.
    match connect(java, workplace, seed, |flags| java.command.bare(flags))? {
        Launch::Held(_) => Err(failure("the JVM does not start with these arguments", output)),
        Launch::Refused { .. } => Ok(launch),
    }
}

/// An error that quotes the JVM.
pub(super) fn failure(what: &str, output: &[u8]) -> Error {
    let output = String::from_utf8_lossy(output);
    let lines: Vec<_> = output.lines().take(12).collect();
    Error::new(format!("{what}:\n{}", lines.join("\n")))
}

fn connect(
    java: &Java,
    workplace: &Workplace,
    seed: u32,
    command: impl FnOnce(&[String]) -> Command,
) -> Result<Launch> {
    let listener = Listener::bind().map_err(Error::new)?;
    let mut flags = java.agent.flags(seed).to_vec();
    flags.extend([listener.flag(), format!("-Djava.io.tmpdir={}", workplace.temporary.display())]);
    flags.extend(FLAGS.map(str::to_owned));
    let mut process = Process::start(command(&flags), workplace)?;

    let (pid, debug_port, started) = (process.id(), listener.port(), Instant::now());
    let is_alive = || {
        process.read_output().is_ok()
            && process.child.try_wait().is_ok_and(|end| end.is_none())
            && started.elapsed() < TIME_TO_CONNECT
    };
    let why = match listener.accept(pid, is_alive) {
        Ok((vm, main)) if java.agent.is_in(pid) => {
            return Ok(Launch::Held(Box::new(Jvm { process, vm, main, debug_port })));
        }
        Ok(_) => "this `java` starts the JVM as another process; name the JVM's own `java`".into(),
        Err(error) => format!("this JVM cannot be debugged ({error})"),
    };
    Ok(Launch::Refused { why, output: process.kill() })
}

impl Process {
    fn start(mut command: Command, workplace: &Workplace) -> Result<Self> {
        let mut redirect = || {
            let (reader, writer) = io::pipe()?;
            fcntl(&reader, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
            command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
            io::Result::Ok(reader)
        };
        let pipe = redirect().map_err(Error::new)?;
        command.current_dir(&workplace.folder).env("TMPDIR", &workplace.temporary);
        Ok(Self { child: workplace.scratch.spawn(&mut command)?, pipe, output: Vec::new() })
    }

    pub fn id(&self) -> u32 {
        self.child.pid().as_raw().cast_unsigned()
    }

    /// Takes what has been written so far, and says whether there was any.
    pub fn read_output(&mut self) -> io::Result<bool> {
        let before = self.output.len();
        let room = (Execution::MOST_OUTPUT + 1).saturating_sub(before);
        match (&self.pipe).take(room as u64).read_to_end(&mut self.output) {
            Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error),
            _ => Ok(self.output.len() > before),
        }
    }

    /// How a JVM has ended that closed its debug connection.
    pub fn end(&mut self) -> End {
        let started = Instant::now();
        while started.elapsed() < TIME_TO_DIE && self.read_output().is_ok() {
            if let Ok(Some(status)) = self.child.try_wait() {
                return status.signal().map_or(End::Exit(status.code().unwrap_or(0)), End::Killed);
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        End::Uncontrolled("the JVM has closed its debug connection, and runs on".into())
    }

    /// Kills it, and gives all its output.
    pub fn kill(mut self) -> Vec<u8> {
        // Output that cannot be read has already ended the execution.
        let _ = self.read_output();
        self.output
    }
}
