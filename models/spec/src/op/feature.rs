//! The families of operations.

use std::fmt;

use crate::error::ParseError;

macro_rules! features {
    ($($(#[$doc:meta])* $feature:ident $name:literal,)*) => {
        /// A family of operations that a scenario uses or leaves out as a whole. It displays as its
        /// name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Feature {
            $($(#[$doc])* $feature,)*
        }

        impl Feature {
            /// Every feature.
            pub const ALL: &[Feature] = &[$(Feature::$feature,)*];

            /// The name that `--without` uses.
            pub fn name(self) -> &'static str {
                match self { $(Feature::$feature => $name,)* }
            }
        }
    };
}

features! {
    /// `add` and `remove`.
    Hooks "hooks",
    /// `start`, `alive` and `mark`.
    Threads "threads",
    /// Daemon threads.
    Daemons "daemons",
    /// `spawn`.
    Spawn "spawn",
    /// `join`.
    Joins "joins",
    /// `interrupt`.
    Interrupts "interrupts",
    /// `exit`.
    Exit "exit",
    /// `halt`.
    Halt "halt",
    /// `signal`.
    Signals "signals",
    /// `throw`, `handler` and groups.
    Exceptions "exceptions",
    /// `set`, `get` and `await`.
    Flags "flags",
    /// `lock` and `unlock`.
    Monitors "monitors",
    /// `sleep`.
    Sleep "sleep",
    /// `slot`.
    Slots "slots",
    /// `delete-on-exit` and `exists`.
    Files "files",
    /// `finalizer` and `finalizers-on-exit`.
    Finalizers "finalizers",
    /// `deny`.
    Policy "policy",
    /// `add T stage N`.
    Stages "stages",
    /// `request-exit`.
    RequestExit "request-exit",
    /// `process-exit`.
    ProcessExit "process-exit",
    /// `await-shutdown` and `shutting-down`.
    ShutdownVisible "shutdown-visible",
    /// `starve`.
    Starvation "starvation",
    /// `option deadline`.
    Deadline "deadline",
    /// `option second-signal-halts`.
    SecondSignal "second-signal",
    /// `join`, `await` and `lock` with `timed`. Each belongs to the feature of its plain form too.
    TimedWaits "timed-waits",
    /// `stop-if`.
    Stops "stops",
    /// `create`, which belongs to [`Files`](Self::Files) too.
    NewFiles "new-files",
    /// Virtual threads, which belong to [`Daemons`](Self::Daemons) too.
    VirtualThreads "virtual-threads",
    /// `limit-stage`.
    StageLimits "stage-limits",
    /// `option hook-failure-status`.
    FailureStatus "failure-status",
    /// `option kept-main`.
    KeptMain "kept-main",
}

impl std::str::FromStr for Feature {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<Feature, ParseError> {
        let features = || Feature::ALL.iter().copied();
        let found = features().find(|feature| feature.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| ParseError::unknown("a feature", name, features().map(Feature::name)))
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
