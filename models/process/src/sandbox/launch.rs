//! How init starts one process.

use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::errno::Errno;
use nix::libc;
use nix::sched::{CloneFlags, unshare};
use nix::sys::resource::{Resource, getrlimit};
use nix::unistd::{ForkResult, Pid, dup2_raw, fork};

use super::protocol::{Launch, Tracing};
use super::{failed, filter, mounts};

/// The shell's status for a command that it cannot find.
const NOT_RUN: i32 = 127;

pub(super) struct Launcher {
    command: Command,
    /// The command inherits these for as long as they are open here.
    _inherited: Vec<OwnedFd>,
    tracing: Option<(Tracing, UnixStream)>,
}

impl Launcher {
    pub fn new(launch: Launch, mut descriptors: Vec<OwnedFd>) -> io::Result<Self> {
        let tracing = launch.tracing.and_then(|how| Some((how, descriptors.pop()?.into())));
        let mut command = Command::new(launch.program);
        command.args(launch.arguments).envs(launch.variables).current_dir(&*launch.folder);
        command.process_group(0);
        let mut inherited = Vec::new();
        let (limit, _) = getrlimit(Resource::RLIMIT_NOFILE)?;
        for (number, descriptor) in launch.descriptors.into_iter().zip(descriptors) {
            match number {
                0 => _ = command.stdin(descriptor),
                1 => _ = command.stdout(descriptor),
                2 => _ = command.stderr(descriptor),
                _ if number as u64 >= limit => {
                    let why = format!("`ulimit -n` is {limit}, and has to be over {number}");
                    return Err(io::Error::other(why));
                }
                // SAFETY: init has few descriptors, and callers give numbers far above them.
                _ => inherited.push(unsafe { dup2_raw(descriptor, number) }?),
            }
        }
        Ok(Self { command, _inherited: inherited, tracing })
    }

    /// `pending` is closed once the process exists, which for a traced one is before its `exec`.
    pub fn start(mut self, pending: &mut Option<impl Sized>) -> io::Result<Pid> {
        let Some((tracing, gate)) = self.tracing.take() else {
            return self.command.spawn().map(|child| Pid::from_raw(child.id().cast_signed()));
        };
        if tracing.is_first_process {
            unshare(CloneFlags::CLONE_NEWPID).map_err(failed("make a PID namespace"))?;
        }
        // SAFETY: init's only other thread takes no lock but the allocator's, which `fork` resets.
        if let ForkResult::Parent { child } = unsafe { fork() }? {
            return Ok(child);
        }
        *pending = None;
        let error = pass(&gate, &tracing).map_or_else(|error| error, |()| self.command.exec());
        let _ = (&gate).write_all(error.to_string().as_bytes());
        // SAFETY: it ends the process, and runs none of init's handlers.
        unsafe { libc::_exit(NOT_RUN) }
    }
}

/// Waits for the tracer, without which the calls that the filter stops would fail.
fn pass(mut gate: &UnixStream, tracing: &Tracing) -> io::Result<()> {
    if tracing.is_first_process {
        unshare(CloneFlags::CLONE_NEWNS)?;
        mounts::mount_proc("/proc".as_ref())?;
    }
    gate.read_exact(&mut [0])?;
    if tracing.traps_ticks {
        // SAFETY: it passes no address, and nothing reads the time before `exec`.
        Errno::result(unsafe { libc::prctl(libc::PR_SET_TSC, libc::PR_TSC_SIGSEGV) })?;
    }
    filter::install(&mut filter::for_tracer(&tracing.stops), 0)?;
    Ok(())
}
