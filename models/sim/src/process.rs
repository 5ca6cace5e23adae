//! The end of the model's process, in place of [`std::process`].
//!
//! The rest is std's own, so a [`Command`] starts a real child in each execution.

use std::panic::Location;
pub use std::process::{
    Child, ChildStderr, ChildStdin, ChildStdout, Command, CommandArgs, CommandEnvs, ExitCode,
    ExitStatus, Output, Stdio, Termination, id,
};

use curfew::Signal;
use curfew::platform::{End, Platform};

use crate::engine::Site;
use crate::engine::tasks::{self, with_task};
use crate::installed::runtime;
use crate::platform::Sim;

/// Like [`std::process::exit`] in a program that has installed curfew: the hooks run, and nothing
/// is unwound.
#[track_caller]
pub fn exit(code: i32) -> ! {
    exit_from(Some(Location::caller()), code)
}

pub(crate) fn exit_from(site: Option<Site>, code: i32) -> ! {
    with_task(|world, task| world.tasks[task].exit_site = site);
    // In a real process the caller's thread-locals are destroyed before the hooks or after them,
    // depending on when they were first used.
    if tasks::may_have_destructors() && tasks::pick(2) == 1 {
        tasks::destroy_locals_then(move || run_hooks_and_exit(code))
    }
    run_hooks_and_exit(code)
}

fn run_hooks_and_exit(code: i32) -> ! {
    runtime().before_process_exit();
    Sim::exit(End::Status(code))
}

/// Like [`std::process::abort`]: the process dies at once, and no hook runs.
pub fn abort() -> ! {
    Sim::halt(End::Killed(Signal::from_number(libc::SIGABRT)))
}
