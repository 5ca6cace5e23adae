//! Why a steered run has no trace to judge.

use std::io;

use curfew_jdwp::Error as VmError;

/// Why steering failed. Such a run says nothing about the implementation.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Uncontrolled {
    /// The connection to the JVM's debug agent failed.
    #[error(transparent)]
    Debugger(VmError),
    /// The adapter's gates could not be made, read or answered.
    #[error("the pipes of the gates failed: {0}")]
    Pipes(io::Error),
    /// The debug agent left a JVM that went on running.
    #[error("the VM's debug agent closed its connection, and the VM did not end")]
    AgentLeft,
    /// The debug agent printed this complaint.
    #[error("the VM's debug agent failed: {0}")]
    AgentFailed(String),
    /// The JVM's crash report names the debug agent's library.
    #[error("the VM crashed in its debug agent")]
    AgentCrashed,
    /// A replay needs gates inside a JVM, which the implementation lacks for this reason.
    #[error("the token needs gates inside a JVM, and {0}")]
    NoGatesInside(String),
    /// A replay took other turns than its token's.
    #[error(
        "the process did not take the token's turns, so the token is of another scenario or runtime"
    )]
    Strayed,
}

/// What ends the steering of a run early.
#[derive(Debug)]
pub(crate) enum Lost {
    /// The adapter broke the protocol. This is one sentence that starts with "the adapter".
    Fault(String),
    Control(Uncontrolled),
}

impl From<VmError> for Lost {
    fn from(error: VmError) -> Self {
        Self::Control(Uncontrolled::Debugger(error))
    }
}

impl From<io::Error> for Lost {
    fn from(error: io::Error) -> Self {
        Self::Control(Uncontrolled::Pipes(error))
    }
}
