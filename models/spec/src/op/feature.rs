//! The families of operations.

/// A family of operations that a scenario uses or leaves out as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Feature {
    /// `add` and `remove`.
    Hooks,
    /// `start`, `alive` and `mark`.
    Threads,
    /// Daemon threads.
    Daemons,
    /// `spawn`.
    Spawn,
    /// `join`.
    Joins,
    /// `interrupt`.
    Interrupts,
    /// `exit`.
    Exit,
    /// `halt`.
    Halt,
    /// `signal`.
    Signals,
    /// `throw`, `handler` and groups.
    Exceptions,
    /// `set`, `get` and `await`.
    Flags,
    /// `lock` and `unlock`.
    Monitors,
    /// `sleep`.
    Sleep,
    /// `slot`.
    Slots,
    /// `delete-on-exit` and `exists`.
    Files,
    /// `finalizer` and `finalizers-on-exit`.
    Finalizers,
    /// `deny`.
    Policy,
    /// `add T stage N`.
    Stages,
    /// `request-exit`.
    RequestExit,
    /// `process-exit`.
    ProcessExit,
    /// `await-shutdown` and `shutting-down`.
    ShutdownVisible,
    /// `starve`.
    Starvation,
    /// `option deadline`.
    Deadline,
    /// `option second-signal-halts`.
    SecondSignal,
}
