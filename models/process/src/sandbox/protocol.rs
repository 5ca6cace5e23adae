//! What the controller asks of the keeper and of init. Each answer is a `Result<_, String>`.

use std::borrow::Borrow;
use std::ffi::OsString;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::layout::Layout;

/// How a sandbox is enforced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Confinement {
    /// Files are copy-on-write, and the network and the processes are the execution's own.
    Namespaces,
    /// Only one folder can be written. Ports are the machine's, so executions cannot run at once.
    Landlock,
    /// Everything is real. Processes are still watched, and killed at the end.
    None,
}

/// What a process in the sandbox is there for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    /// It is under test, and runs on a clock of its own.
    Program,
    /// It calls the program.
    Client,
    /// The program needs it, as it may a database.
    Service,
    /// It judges what the program has left.
    Check,
}

/// How a process is prepared for its tracer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tracing {
    /// The calls at which it and its descendants stop.
    pub stops: Vec<TracedCall>,
    /// Whether it is process 1 of a namespace, as in a container.
    pub is_first_process: bool,
    /// Whether the instruction `rdtsc` faults, so that the tracer can answer for it.
    pub traps_ticks: bool,
}

/// A system call that stops for the tracer.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TracedCall {
    /// Its number.
    pub number: u32,
    /// When it stops.
    pub condition: Condition,
}

/// What a call's arguments have to be for it to stop.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Condition {
    /// Anything.
    Always,
    /// The first is 0, 1 or 2.
    OnStandardStream,
    /// The one at this position is not 0.
    Given(u32),
}

/// A path that can be sent even if it is not UTF-8.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "OsString", into = "OsString")]
pub struct Name(PathBuf);

impl From<OsString> for Name {
    fn from(path: OsString) -> Self {
        Self(path.into())
    }
}

impl From<PathBuf> for Name {
    fn from(path: PathBuf) -> Self {
        Self(path)
    }
}

impl From<&Path> for Name {
    fn from(path: &Path) -> Self {
        Self(path.into())
    }
}

impl From<Name> for OsString {
    fn from(name: Name) -> Self {
        name.0.into()
    }
}

impl Deref for Name {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl Borrow<Path> for Name {
    fn borrow(&self) -> &Path {
        self
    }
}

/// The keeper's first message.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Setup {
    pub confinement: Confinement,
    pub has_host_network: bool,
    pub folder: Name,
    /// The share of the machine's memory that one execution's files may take.
    pub memory_percent: usize,
    pub layout: Layout,
}

/// Has the keeper fork an init, which answers on the socket that comes with this. An init that
/// can be used again takes it directly.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Begin {
    pub date: Duration,
    pub limit: Option<Duration>,
}

impl Begin {
    pub fn deadline(&self) -> Option<Instant> {
        Instant::now().checked_add(self.limit?)
    }
}

/// A message to init.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Request {
    /// It comes with a pipe for the status, and then a descriptor for each number. A traced process
    /// also gets the socket at which it waits for its tracer.
    Spawn(Launch),
    Listen,
    Signal {
        process: i32,
        signal: i32,
    },
    NoteSignal,
    SetTime(Duration),
    CountListeners(Role),
    HasFixedAddress,
    HasCalledOut,
    KillAll,
    Finish,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Launch {
    pub role: Role,
    pub program: OsString,
    pub arguments: Vec<OsString>,
    pub variables: Vec<(OsString, OsString)>,
    pub folder: Name,
    pub descriptors: Vec<i32>,
    pub tracing: Option<Tracing>,
}
