//! Starts a JVM that is held before it runs anything, and collects its output.

use std::io::{self, PipeReader};
use std::os::fd::{AsFd, RawFd};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use curfew_explore::outside::Children;
use curfew_explore::{Context, Flow, Interruption, Output, Workplace};
use curfew_jdwp::{Listener, Thread, Vm};
use curfew_process::sandbox::{Process, Role};
use curfew_report::suite::Error;
use curfew_search::{End, Signal};
use nix::fcntl::{FcntlArg, OFlag, fcntl};

use crate::clock::Agent;
use crate::refusal::{Break, Refusal};
use crate::setup::Java;

/// A JVM connects within a second. This is for one that ignores the flag, and runs on.
const TIME_TO_CONNECT: Duration = Duration::from_secs(30);
const TIME_TO_DIE: Duration = Duration::from_secs(10);
const FLAGS: [&str; 5] = [
    // It would leave a file behind, since the JVM is killed.
    "-XX:+PerfDisableSharedMem",
    // An execution is too short for the optimising compiler to pay.
    "-XX:TieredStopAtLevel=1",
    // To set one breakpoint, the JVM goes through all compiled methods. So only hot ones are compiled.
    "-XX:Tier3InvocationThreshold=2000",
    "-XX:Tier3MinInvocationThreshold=1000",
    "-XX:Tier3CompileThreshold=15000",
];
const AGENT_DESCRIPTOR: RawFd = 250;

/// Dropping it kills the JVM and its children, since a JVM that loses its debugger runs on.
pub(crate) struct Jvm<'a> {
    pub context: Context<'a>,
    pub process: Process,
    pub vm: Vm,
    pub debug_port: u16,
    /// Where it was started.
    pub folder: PathBuf,
    pipe: PipeReader,
}

impl<'a> Jvm<'a> {
    /// It comes with its main thread.
    pub fn start(
        java: &Java,
        workplace: &Workplace,
        mut context: Context<'a>,
    ) -> Flow<(Self, Thread)> {
        let refusal =
            match connect(java, workplace, &mut context, |flags| java.command.with_flags(flags)) {
                Ok((process, pipe, vm, main, debug_port)) => {
                    let folder = workplace.folder.clone();
                    return Ok((Self { context, process, vm, debug_port, folder, pipe }, main));
                }
                Err(refusal @ Interruption::Refused(_)) => refusal,
                Err(other) => return Err(other),
            };
        // The fault is the command's if the same JVM can be debugged without it.
        let mut bare = Context { output: &mut Output::default(), ..context };
        let is_debuggable =
            connect(java, workplace, &mut bare, |flags| java.command.bare(flags)).is_ok();
        Err(if is_debuggable {
            failure("the JVM does not start with these arguments", context.output).into()
        } else {
            refusal
        })
    }

    /// Takes what has been written so far, and says whether there was any.
    pub fn read_output(&mut self) -> Flow<bool> {
        self.context.output.read_from(&self.pipe)
    }

    /// A closed debug connection means that the JVM is ending by itself.
    pub fn explain(&mut self, cause: Break) -> Interruption {
        match cause {
            Break::Interrupted(interruption) => interruption,
            Break::Debugger(curfew_jdwp::Error::Ended) => {
                self.await_end().unwrap_or_else(|other| other)
            }
            Break::Debugger(error) => Refusal::Debugger(error).into(),
        }
    }

    /// Ends the JVM, and lets its children finish what the check has to see.
    pub fn end(&mut self, end: End) -> Flow<Interruption> {
        let (sandbox, program) = (self.context.sandbox, self.process.pid());
        if sandbox.processes().iter().any(|process| *process != program) {
            sandbox.signal(&self.process, Signal::SIGKILL)?;
            self.process.wait_for(TIME_TO_DIE)?;
            Children { sandbox, program }.await_end(self.context.allows_orphans)?;
        }
        Ok(Interruption::Ended(end))
    }

    fn await_end(&mut self) -> Flow<Interruption> {
        let started = Instant::now();
        while started.elapsed() < TIME_TO_DIE {
            self.read_output()?;
            if let Some(status) = self.process.wait_for(Duration::from_millis(1))? {
                return self.end(status.into());
            }
        }
        Err(Refusal::Disconnected.into())
    }
}

impl Drop for Jvm<'_> {
    fn drop(&mut self) {
        // If the sandbox is lost, so are its processes.
        let _ = self.context.sandbox.kill_all();
    }
}

/// An error that quotes the JVM.
pub(crate) fn failure(what: &str, output: &Output) -> Error {
    Error::new(format!(
        "{what}:\n{}",
        output.text().lines().take(12).collect::<Vec<_>>().join("\n")
    ))
}

/// Gives the process, the pipe with its output, the debugger, the main thread and the debugger's port.
fn connect(
    java: &Java,
    workplace: &Workplace,
    Context { sandbox, output, seed, date, .. }: &mut Context,
    command: impl FnOnce(&[String]) -> Command,
) -> Flow<(Process, PipeReader, Vm, Thread, u16)> {
    let listener = Listener::on(sandbox.listen()?).map_err(Error::new)?;
    let mut flags =
        Agent::flags(AGENT_DESCRIPTOR, *seed, *date, java.processors.choose(*seed)).to_vec();
    flags.push(listener.flag());
    flags.extend(workplace.temporary.iter().map(|at| format!("-Djava.io.tmpdir={}", at.display())));
    flags.extend(FLAGS.map(str::to_owned));
    let (pipe, writer) = io::pipe().map_err(Error::new)?;
    fcntl(&pipe, FcntlArg::F_SETFL(OFlag::O_NONBLOCK)).map_err(Error::new)?;
    let mut descriptors =
        vec![(1, writer.as_fd()), (2, writer.as_fd()), (AGENT_DESCRIPTOR, java.agent.as_fd())];
    descriptors.extend(java.command.descriptor());
    let mut process =
        sandbox.spawn(Role::Program, &workplace.place(command(&flags)), &descriptors)?;

    let (pid, debug_port, started) =
        (process.pid().as_raw().cast_unsigned(), listener.port(), Instant::now());
    let is_alive = || {
        output.read_from(&pipe).is_ok()
            && process.wait_for(Duration::ZERO).is_ok_and(|end| end.is_none())
            && started.elapsed() < TIME_TO_CONNECT
    };
    let refusal = match listener.accept(pid, is_alive) {
        Ok((mut vm, main)) if java.agent.is_in(pid) => {
            vm.set_supervisor(sandbox.init().as_raw().cast_unsigned()).map_err(Error::new)?;
            return Ok((process, pipe, vm, main, debug_port));
        }
        Ok(_) => Refusal::Wrapper,
        Err(error) => Refusal::NoDebugger(error),
    };
    sandbox.kill_all()?;
    output.read_from(&pipe)?;
    Err(refusal.into())
}
