//! The names of a scenario, as small indices.

macro_rules! ids {
    ($($(#[$doc:meta])* $id:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub(crate) u8);

        impl $id {
            /// Its position among the scenario's names of this kind, counted from 0.
            pub fn index(self) -> usize {
                self.0.into()
            }
        }
    )*};
}

ids! {
    /// A thread of a scenario.
    ThreadId,
    /// A routine of a scenario.
    RoutineId,
    /// A thread group of a scenario.
    GroupId,
    /// A one-way flag of a scenario.
    FlagId,
    /// A re-entrant monitor of a scenario.
    MonitorId,
    /// A file of a scenario.
    FileId,
}

impl ThreadId {
    /// `main`, wherever it is declared.
    pub const MAIN: ThreadId = ThreadId(0);
}

/// Whose operation a line reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Actor {
    /// A thread's own block.
    Thread(ThreadId),
    /// A routine that runs as a slot or a finalizer.
    Routine(RoutineId),
    /// `R@T`: a routine that runs as a thread's uncaught handler.
    Handler(RoutineId, ThreadId),
}
