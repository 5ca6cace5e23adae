//! Recognises the runtimes that need help to show a stack.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use nix::sys::signal::Signal;
use nix::unistd::Pid;

use crate::own::Here;
use crate::process::Process;
use crate::{Frame, MonitorWait, java, python};

/// Plain `--perf-basic-prof` always leaves a log in the current folder. Newer releases do so with this
/// form too, and `NODE_OPTIONS` may not have the options that prevent it.
const NODE_OPTIONS: &str = "--perf-basic-prof-only-functions --interpreted-frames-native-stack";

/// A runtime whose frames the native stack does not show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runtime {
    /// CPython.
    Python,
    /// HotSpot.
    Jvm,
    /// Node.js.
    Node,
}

impl Runtime {
    /// The one that a process has as its executable or as a library.
    pub fn of(process: Pid) -> Option<Self> {
        Self::running_in(&Process::of(process)?)
    }

    pub(crate) fn running_in(process: &Process) -> Option<Self> {
        let mut libraries = process.code.iter().map(|mapping| &mapping.path);
        Self::named(&process.executable).or_else(|| libraries.find_map(|path| Self::named(path)))
    }

    fn named(file: &Path) -> Option<Self> {
        let name = file.file_name()?.to_str()?;
        match name.split(['.', ' ']).next()?.trim_end_matches(|c: char| c.is_ascii_digit()) {
            "python" | "libpython" => Some(Self::Python),
            "java" | "libjvm" => Some(Self::Jvm),
            "node" | "nodejs" | "libnode" => Some(Self::Node),
            _ => None,
        }
    }

    /// What an execution's environment needs for [`own_frame`](crate::Symbols::own_frame) or a dump.
    /// With these, Node writes `/tmp/perf-PID.map` as it compiles, and may write `isolate-*-v8.log`.
    pub fn variables(self) -> Vec<(&'static str, OsString)> {
        match self {
            Self::Python => vec![("PYTHONFAULTHANDLER", "1".into())],
            Self::Jvm => Vec::new(),
            Self::Node => {
                let mut options = env::var_os("NODE_OPTIONS").unwrap_or_default();
                options.push(if options.is_empty() { "" } else { " " });
                options.push(NODE_OPTIONS);
                vec![("NODE_OPTIONS", options)]
            }
        }
    }

    /// The signal that makes it print its stacks. Python's goes to the thread, which prints to standard
    /// error and ends the process. The JVM's goes to the process, which prints to standard output.
    pub fn dump_signal(self) -> Option<Signal> {
        match self {
            Self::Python => Some(Signal::SIGABRT),
            Self::Jvm => Some(Signal::SIGQUIT),
            Self::Node => None,
        }
    }

    /// The name that such a dump gives `thread`. Linux knows only its first 15 bytes.
    pub fn thread_name_in(self, dump: &str, thread: i32) -> Option<&str> {
        java::thread_name(dump, thread).filter(|_| self == Self::Jvm)
    }

    /// The monitor that `thread` waits for in such a dump, if it does.
    pub fn monitor_wait_in(self, dump: &str, thread: i32) -> Option<MonitorWait> {
        java::monitor_wait(dump, thread).filter(|_| self == Self::Jvm)
    }

    /// The user's innermost frame in the last such dump, which may have other output around it.
    /// `thread` is the id that the process itself knows.
    pub fn own_frame_in(self, dump: &str, thread: i32, here: &Path) -> Option<Frame> {
        match self {
            Self::Python => python::own_frame(dump, &Here::new(here)),
            Self::Jvm => java::own_frame(dump, thread, &Here::new(here)),
            Self::Node => None,
        }
    }
}
