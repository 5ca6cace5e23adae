//! The processes that a signal goes to.

use curfew_explore::Recipients;
use curfew_process::proc;
use curfew_process::sandbox::Role;
use curfew_search::Signal;
use nix::unistd::{Pid, getpgid};

use crate::stage::{PROGRAM, Stage};

/// These run a handler between two steps of a script, and look for none just before they wait. That
/// window is the interpreter's, and no script can close it.
const INTERPRETERS: [&str; 9] =
    ["python", "pypy", "perl", "ruby", "php", "bash", "dash", "zsh", "busybox"];

pub(crate) fn is_interpreter(process: Pid) -> bool {
    let name =
        proc::executable(process).and_then(|path| Some(path.file_name()?.to_str()?.to_owned()));
    name.is_some_and(|name| INTERPRETERS.iter().any(|start| name.starts_with(start)))
}

pub(crate) fn recipients(stage: &Stage, signal: Signal) -> Vec<Pid> {
    let main = stage.roots[&PROGRAM].0;
    if stage.settings.recipients_of(signal) == Recipients::Process {
        return vec![main];
    }
    // The tracer may not have heard of the latest child yet.
    let known = stage.tree.of(Role::Program).map(|(id, _)| id);
    let mut all: Vec<_> = known.flat_map(|id| proc::children(id).into_iter().chain([id])).collect();
    all.sort();
    all.dedup();
    let group = getpgid(Some(main));
    all.retain(|&id| getpgid(Some(id)) == group);
    all
}
