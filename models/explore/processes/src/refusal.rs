//! Why an execution says nothing about the program.

use std::io;
use std::time::Duration;

use curfew_explore::Refusal;
use curfew_search::End;
use nix::errno::Errno;

use crate::tree::{MAX_PROCESSES, MAX_THREADS};

/// Each message is a whole sentence.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refused {
    #[error("This machine does not let curfew trace a process: {0}")]
    NoTracing(Errno),
    #[error("curfew cannot set the clock of `{0}`: {1}")]
    NoClock(String, io::Error),
    #[error(
        "`{0}` starts more than {MAX_PROCESSES} processes or {MAX_THREADS} threads that live at once"
    )]
    ForkLoop(String),
    #[error("`--with {command}` has ended with `{end}`, and the program needs it")]
    ServiceEnded { command: String, end: End, output: String },
    #[error("`--with {command}` never got ready: it has to listen, and then be quiet")]
    ServiceNotReady { command: String, output: String },
    #[error("No client was started, since the program {0} and had never listened")]
    NeverListens(String),
    #[error("A client never ends: it was still at work after {0}")]
    EndlessClient(String),
    #[error(
        "A client or a `--with` has computed for {0:?} without a rest, so the program got no turn"
    )]
    BusyPeer(Duration),
    #[error("The program ends at once, and leaves `{0}` running in the background")]
    Daemon(String),
}

impl Refusal for Refused {
    fn verdict(&self) -> String {
        self.to_string()
    }

    fn advice(&self) -> Option<String> {
        Some(match self {
            Self::NoTracing(_) => "Allow ptrace: `kernel.yama.ptrace_scope` has to be 0 or 1, and curfew must not \
                itself be traced with its children. A Rust or Java program with no `--client` or `--with` can do \
                without, by `--level threads`."
                .into(),
            Self::ServiceEnded { output, .. } | Self::ServiceNotReady { output, .. } if !output.is_empty() => {
                format!("It printed, at its end:\n{output}")
            }
            Self::NeverListens(_) => "If it takes its work in another way, give `--after` a line that it prints \
                when it is ready."
                .into(),
            Self::EndlessClient(_) => "Have each client make a few requests and end. curfew tries each moment \
                of those, so it needs no load."
                .into(),
            Self::Daemon(_) => "Give it the option that keeps it in the foreground, as a service manager would.".into(),
            _ => return None,
        })
    }
}
