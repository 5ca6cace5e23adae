//! What the guard has seen of one execution.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::protocol::Name;

/// What the processes of one instance did to the world around them. Paths have no links in them.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Observed {
    /// What the sandbox kept them from doing, in order.
    pub denials: Vec<Denial>,
    /// What the program made, changed, removed or opened for writing.
    pub written: BTreeSet<Name>,
    /// The files that the check looked at, and that are older than the execution.
    pub old_for_check: BTreeSet<Name>,
    /// Whether the check looked at anything that the execution had changed.
    pub check_saw_changes: bool,
    /// Under Landlock, what was looked for in the sandbox's folder and had never been there.
    pub absent: BTreeSet<Name>,
    /// Whether the program listened for connections.
    pub has_listened: bool,
    /// Whether anything connected to it before the first signal, or it took work from a client's file.
    pub has_client: bool,
    /// The program's addresses that a client called before the program listened there, such as `port 80`.
    pub called_early: BTreeSet<String>,
    /// The ports that a client tried to connect to while nobody listened there.
    pub called_vacant: BTreeSet<String>,
    /// The addresses that a client called once they were open. All three end at the first signal.
    pub called_in_time: BTreeSet<String>,
    /// Whether the processes were killed because the deadline had come.
    pub is_out_of_time: bool,
    /// The paths that have to be writable for the execution to count.
    pub(super) wanted: BTreeSet<Name>,
    /// The same for the machine's sockets, if its network may be reached.
    pub(super) wanted_sockets: BTreeSet<Name>,
}

/// Something that would have worked outside the sandbox.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Denial {
    /// A change to this path.
    Write(Name),
    /// A connection or a datagram to this address, which is not the execution's own.
    Connection(String),
    /// Listening at this address, which is another process's or not loopback.
    Listening(String),
    /// Anything else, as words that can follow "it".
    Other(String),
}

/// Words that can follow "it".
impl fmt::Display for Denial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Write(path) => write!(f, "writes to {}", path.display()),
            Self::Connection(address) => write!(f, "calls {address}"),
            Self::Listening(address) => write!(f, "listens at {address}"),
            Self::Other(words) => f.write_str(words),
        }
    }
}
