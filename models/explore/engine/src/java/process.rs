//! Starts a JVM that is held before it runs anything, and collects its output.

use std::io::{self, ErrorKind, PipeReader, Read};
use std::os::fd::{AsFd, RawFd};
use std::process::Command;
use std::time::{Duration, Instant};

use curfew_jdwp::{Listener, Thread, Vm};
use curfew_process::sandbox::{self, Instance, Role};
use curfew_report::suite::{Error, Result};
use nix::fcntl::{FcntlArg, OFlag, fcntl};

use super::clock::Agent;
use super::setup::Java;
use crate::{Director, End, Execution, Workplace};

/// A JVM connects within a second. This is for one that ignores the flag, and runs on.
const TIME_TO_CONNECT: Duration = Duration::from_secs(30);
const TIME_TO_DIE: Duration = Duration::from_secs(10);
const FLAGS: [&str; 2] = [
    // It would leave a file behind, since the JVM is killed.
    "-XX:+PerfDisableSharedMem",
    // An execution is too short for the optimising compiler to pay.
    "-XX:TieredStopAtLevel=1",
];
const AGENT_DESCRIPTOR: RawFd = 250;

pub(super) enum Launch<'a> {
    Held(Box<Jvm<'a>>),
    /// The JVM cannot be controlled.
    Refused {
        why: String,
        output: Vec<u8>,
    },
}

pub(super) struct Jvm<'a> {
    /// It is dropped first, since a JVM that loses its debugger runs on.
    pub process: Process<'a>,
    pub vm: Vm,
    pub main: Thread,
    pub debug_port: u16,
}

/// Dropping it kills the JVM and its children.
pub(super) struct Process<'a> {
    sandbox: &'a Instance,
    pub child: sandbox::Process,
    pipe: PipeReader,
    pub output: Vec<u8>,
}

pub(super) fn launch<'a>(
    java: &Java,
    workplace: &Workplace,
    sandbox: &'a Instance,
    director: &Director,
) -> Result<Launch<'a>> {
    let whole = |flags: &[String]| java.command.with_flags(flags);
    let launch = connect(java, workplace, sandbox, director, whole)?;
    let Launch::Refused { output, .. } = &launch else { return Ok(launch) };
    // The fault is the command's if the same JVM can be debugged without it.
    match connect(java, workplace, sandbox, director, |flags| java.command.bare(flags))? {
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

fn connect<'a>(
    java: &Java,
    workplace: &Workplace,
    sandbox: &'a Instance,
    director: &Director,
    command: impl FnOnce(&[String]) -> Command,
) -> Result<Launch<'a>> {
    let listener = Listener::on(sandbox.listen()?).map_err(Error::new)?;
    let mut flags = Agent::flags(AGENT_DESCRIPTOR, director.seed(), director.date()).to_vec();
    flags.push(listener.flag());
    flags.extend(workplace.temporary.iter().map(|at| format!("-Djava.io.tmpdir={}", at.display())));
    flags.extend(FLAGS.map(str::to_owned));
    let mut process = Process::start(&workplace.place(command(&flags)), &java.agent, sandbox)?;

    let (pid, debug_port, started) = (process.id(), listener.port(), Instant::now());
    let is_alive = || {
        process.read_output().is_ok()
            && process.child.wait_for(Duration::ZERO).is_ok_and(|end| end.is_none())
            && started.elapsed() < TIME_TO_CONNECT
    };
    let why = match listener.accept(pid, is_alive) {
        Ok((mut vm, main)) if java.agent.is_in(pid) => {
            vm.set_supervisor(sandbox.init().as_raw().cast_unsigned()).map_err(Error::new)?;
            return Ok(Launch::Held(Box::new(Jvm { process, vm, main, debug_port })));
        }
        Ok(_) => "this `java` starts the JVM as another process; name the JVM's own `java`".into(),
        Err(error) => format!("this JVM cannot be debugged ({error})"),
    };
    Ok(Launch::Refused { why, output: process.kill() })
}

impl<'a> Process<'a> {
    fn start(command: &Command, agent: &Agent, sandbox: &'a Instance) -> Result<Self> {
        let (pipe, writer) = io::pipe().map_err(Error::new)?;
        fcntl(&pipe, FcntlArg::F_SETFL(OFlag::O_NONBLOCK)).map_err(Error::new)?;
        let descriptors =
            [(1, writer.as_fd()), (2, writer.as_fd()), (AGENT_DESCRIPTOR, agent.as_fd())];
        let child = sandbox.spawn(Role::Program, command, &descriptors)?;
        Ok(Self { sandbox, child, pipe, output: Vec::new() })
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
            if let Ok(Some(status)) = self.child.wait_for(Duration::from_millis(1)) {
                return status.into();
            }
        }
        End::Uncontrolled("the JVM has closed its debug connection, and runs on".into())
    }

    /// Kills it, and gives all its output.
    pub fn kill(mut self) -> Vec<u8> {
        // Output that cannot be read has already ended the execution.
        let _ = self.read_output();
        std::mem::take(&mut self.output)
    }
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        // If the sandbox is lost, so are its processes.
        let _ = self.sandbox.kill_all();
    }
}
