//! The process that forks an init for each execution.

use std::io;
use std::os::fd::AsFd;

use nix::errno::Errno;
use nix::libc;
use nix::sched::{CloneFlags, unshare};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};

use super::channel::Channel;
use super::mounts::Stage;
use super::protocol::{Begin, Confinement, Setup};
use super::{confine, failed, init};

/// The keeper knows itself by being run under this name.
pub(super) const NAME: &str = "curfew-sandbox";

/// Never returns if this process was started as the keeper of a [`Sandbox`](super::Sandbox). Call it
/// before any thread starts.
pub fn serve_if_keeper() {
    if std::env::args_os().next().is_some_and(|name| name == NAME) {
        // It ends when the controller hangs up, so nobody is left to tell.
        let _ = serve();
        while waitpid(None, None).is_ok() {}
        std::process::exit(0);
    }
}

fn serve() -> io::Result<()> {
    // A descriptor that the user's shell has left open would lead out of the sandbox.
    // SAFETY: nothing in this process owns a descriptor yet.
    unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) };
    let channel = Channel::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut setup: Setup = channel.receive()?.message;
    channel.answer(enter(setup.confinement))?;
    // The controller has now mapped the ids, which a process cannot do for itself under root.
    channel.receive::<()>()?;
    let is_staged = setup.confinement == Confinement::Namespaces;
    let stage = match is_staged.then(|| Stage::build(&mut setup)).transpose() {
        Ok(stage) => stage,
        Err(error) => return channel.answer::<()>(Err(error)),
    };
    channel.answer(Ok(()))?;
    loop {
        let mut begin = channel.receive::<Begin>()?;
        let own_channel = Channel::from(begin.descriptors.pop().expect("it comes with a socket"));
        // Taking namespaces down is slow, so the last init is not waited for unless it has to be.
        let is_shared = stage.as_ref().is_some_and(|stage| !stage.is_in_memory());
        let flags = (!is_shared).then_some(WaitPidFlag::WNOHANG);
        while waitpid(None, flags).is_ok_and(|status| status != WaitStatus::StillAlive) {}
        match fork(is_staged) {
            Ok(0) => {
                drop(channel);
                init::run(&setup, stage.as_ref(), &begin.message, own_channel);
            }
            Ok(_) => {}
            Err(error) => own_channel.answer::<()>(Err(failed("start a process")(error)))?,
        }
    }
}

fn enter(confinement: Confinement) -> io::Result<()> {
    match confinement {
        Confinement::Namespaces => {
            unshare(CloneFlags::CLONE_NEWUSER).map_err(failed("make a user namespace"))
        }
        Confinement::Landlock => confine::require_landlock(),
        Confinement::None => Ok(()),
    }
}

/// The C library's `fork` cannot start a PID namespace.
fn fork(has_own_pids: bool) -> nix::Result<libc::c_long> {
    let flags = libc::SIGCHLD | if has_own_pids { libc::CLONE_NEWPID } else { 0 };
    // SAFETY: this process has one thread, so the child's copy of its memory is consistent.
    Errno::result(unsafe { libc::syscall(libc::SYS_clone, flags, 0, 0, 0, 0) })
}
