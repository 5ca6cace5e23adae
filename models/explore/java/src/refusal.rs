//! Why an execution of a JVM goes no further.

use curfew_explore::Interruption;
use curfew_jdwp::Place;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("this JVM cannot be debugged ({0})")]
    NoDebugger(curfew_jdwp::Error),
    #[error("this `java` starts the JVM as another process; name the JVM's own `java`")]
    Wrapper,
    #[error(transparent)]
    Debugger(curfew_jdwp::Error),
    #[error("the JVM has closed its debug connection, and runs on")]
    Disconnected,
    #[error("thread `{0}` does not wake from its wait")]
    DoesNotWake(String),
    #[error("a thread that native code started never rests")]
    NeverRests,
    #[error("thread `{0}`, which no Java code started, runs {1}")]
    NativeThread(String, Place),
    #[error(
        "it schedules virtual threads or continuations by itself{}, which cannot be controlled",
        .0.as_ref().map_or(String::new(), |place| format!(" at {place}"))
    )]
    OwnCarriers(Option<Place>),
    #[error("it has more than {0} virtual threads at once")]
    ManyVirtualThreads(usize),
}

impl curfew_explore::Refusal for Refusal {}

/// An [`Interruption`], or an error of the debugger's that may yet turn out to be the JVM's end.
#[derive(Debug)]
pub(crate) enum Break {
    Interrupted(Interruption),
    Debugger(curfew_jdwp::Error),
}

pub(crate) type Result<T = ()> = std::result::Result<T, Break>;

impl From<curfew_jdwp::Error> for Break {
    fn from(error: curfew_jdwp::Error) -> Self {
        Self::Debugger(error)
    }
}

impl From<Interruption> for Break {
    fn from(interruption: Interruption) -> Self {
        Self::Interrupted(interruption)
    }
}

impl From<Refusal> for Break {
    fn from(refusal: Refusal) -> Self {
        Self::Interrupted(refusal.into())
    }
}
