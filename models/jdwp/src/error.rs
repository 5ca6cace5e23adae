//! Why a JVM could not be controlled.

use std::io;

/// The result of talking to a JVM.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a JVM could not be controlled. None of these is the fault of the program that it runs.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The process ended, or was given up, before it connected.
    #[error("the VM did not connect to the debugger")]
    NeverConnected,
    /// The connection has closed, normally because the JVM has ended.
    #[error("the VM has closed its debug connection")]
    Ended,
    /// The JVM answered a command with one of JDWP's error codes.
    #[error("the VM refused the debugger's command {command} with JDWP error {code}")]
    Refused {
        /// The command's name in the JDWP specification.
        command: &'static str,
        /// The error's number there.
        code: u16,
    },
    /// The JVM sent something that this crate cannot read.
    #[error("the VM's debug interface is not supported: {0}")]
    Unsupported(String),
    /// The socket or `/proc` failed.
    #[error("the VM could not be watched: {0}")]
    Io(#[from] io::Error),
}

impl Error {
    pub(crate) fn is_about_an_ended_thread(&self) -> bool {
        const INVALID_THREAD: u16 = 10;
        const THREAD_NOT_SUSPENDED: u16 = 13;
        const THREAD_NOT_ALIVE: u16 = 15;
        const INVALID_OBJECT: u16 = 20;
        matches!(
            self,
            Self::Refused {
                code: INVALID_THREAD | THREAD_NOT_SUSPENDED | THREAD_NOT_ALIVE | INVALID_OBJECT,
                ..
            }
        )
    }
}

impl From<bytes::TryGetError> for Error {
    fn from(_: bytes::TryGetError) -> Self {
        Self::Unsupported("a packet ends too soon".into())
    }
}
