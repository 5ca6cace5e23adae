//! What can follow an operation's keyword.

use super::reply::Reply;
use crate::ids::{FileId, FlagId, GroupId, MonitorId, RoutineId, ThreadId};
use crate::signal::Signal;

/// Declares each kind of operand: its type, its syntax, and an example.
macro_rules! operands {
    ($($kind:ident: $type:ty, $syntax:literal, $example:expr;)*) => {
        /// One operand of an operation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Operand {
            $($kind($type),)*
        }

        impl Operand {
            /// How one of its kind is written. An optional one is in brackets, and comes last.
            pub fn syntax(self) -> &'static str {
                match self { $(Operand::$kind(_) => $syntax,)* }
            }
        }

        /// The type of each kind, by the kind's name.
        pub(super) mod types {
            use super::*;
            $(pub type $kind = $type;)*
        }

        /// An example of each kind, by the kind's name.
        #[allow(non_upper_case_globals, reason = "a macro finds them by the variants' names")]
        pub(super) mod examples {
            use super::*;
            $(pub const $kind: $type = $example;)*
        }
    };
}

operands! {
    Thread: ThreadId, "THREAD", ThreadId::MAIN;
    Routine: RoutineId, "ROUTINE", RoutineId(0);
    Flag: FlagId, "FLAG", FlagId(0);
    Monitor: MonitorId, "MONITOR", MonitorId(0);
    File: FileId, "FILE", FileId(0);
    Whose: Handled, "THREAD|GROUP|default", Handled::Default;
    Status: i32, "STATUS", 0;
    SignalName: Signal, "HUP|INT|TERM|QUIT|KILL", Signal::Term;
    SlotNumber: u8, "N", 0;
    StageNumber: u8, "N", 0;
    Answer: Reply, "RESULT", Reply::Ok;
    Setting: bool, "on|off", true;
    Denied: Denial, "exit|hooks", Denial::Exit;
    Stage: Option<u8>, "[stage N]", None;
    Late: bool, "[late]", false;
}

impl Operand {
    /// The thread that it names, if it names one.
    pub fn thread(mut self) -> Option<ThreadId> {
        self.thread_mut().copied()
    }

    pub fn renamed(mut self, rename: impl Fn(ThreadId) -> ThreadId) -> Operand {
        if let Some(thread) = self.thread_mut() {
            *thread = rename(*thread);
        }
        self
    }

    fn thread_mut(&mut self) -> Option<&mut ThreadId> {
        match self {
            Operand::Thread(thread) | Operand::Whose(Handled::Thread(thread)) => Some(thread),
            Operand::Whose(Handled::Group(_) | Handled::Default)
            | Operand::Routine(_)
            | Operand::Flag(_)
            | Operand::Monitor(_)
            | Operand::File(_)
            | Operand::Status(_)
            | Operand::SignalName(_)
            | Operand::SlotNumber(_)
            | Operand::StageNumber(_)
            | Operand::Answer(_)
            | Operand::Setting(_)
            | Operand::Denied(_)
            | Operand::Stage(_)
            | Operand::Late(_) => None,
        }
    }
}

/// Whose uncaught exceptions a handler takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Handled {
    /// One thread's.
    Thread(ThreadId),
    /// Those of a group and of the groups within it.
    Group(GroupId),
    /// All the rest.
    Default,
}

/// What a `deny` refuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Denial {
    /// `exit`, `halt`, `request-exit` and `finalizers-on-exit`.
    Exit,
    /// `add`, `remove` and `limit-stage`.
    Hooks,
}
