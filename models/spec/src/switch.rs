//! The ways in which dialects differ.

use crate::rule::Rule;

macro_rules! switches {
    ($($switch:ident $id:literal $rule:ident $text:literal)*) => {
        /// One way in which dialects differ.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Switch {
            $(#[doc = $text] $switch,)*
        }

        impl Switch {
            /// Every switch.
            pub const ALL: &[Switch] = &[$(Switch::$switch,)*];

            /// A short name.
            pub fn id(self) -> &'static str {
                match self { $(Switch::$switch => $id,)* }
            }

            /// What holds where it is on.
            pub fn text(self) -> &'static str {
                match self { $(Switch::$switch => $text,)* }
            }

            /// The rule that an implementation breaks by having it the wrong way.
            pub fn rule(self) -> Rule {
                match self { $(Switch::$switch => Rule::$rule,)* }
            }
        }
    };
}

switches! {
    JoinRetried "join-retried" JoinSurvivesInterrupt
    "The join of a hook is retried after an interrupt."
    EarlyInterruptKept "early-interrupt-kept" JoinWaits
    "An interrupt before `start` is kept."
    StartedHookAborts "started-hook-aborts" StartedHook
    "A hook that was started already aborts slot 1."
    ShortCut "short-cut" LaterExitStalls
    "A non-zero exit after the slots halts at once."
    SecurityManager "security-manager" Policy
    "There is a security manager; otherwise `deny` is `unsupported`."
    Finalizers "finalizers" FinalizersOnExit
    "Finalizers can run on exit; otherwise `finalizers-on-exit` is `unsupported`."
    EntryBegins "entry-begins" LateSlot
    "Shutdown has begun from the first entry step, not only from the first current slot."
    EntryCloses "entry-closes" ClosedRegistry
    "The step that begins shutdown closes the hook registry."
    ReservedSlots "reserved-slots" LateSlot
    "Slots 1 and 2 are reserved from the start, not claimed on first use."
    FirstCauseWins "first-cause-wins" LaterExitStalls
    "The first entry runs the one sequence and decides the status; there is no sequence monitor."
    UncaughtKills "uncaught-kills" UncaughtEndsOneThread
    "An uncaught exception that finds no handler kills the process."
    BareNaturalEnd "bare-natural-end" NaturalEnd
    "The natural end runs no sequence."
    SignalsKill "signals-kill" SignalExits
    "HUP, INT and TERM kill the process."
    StartedHookThrows "started-hook-throws" StartedHook
    "A hook that was started already makes `exit` throw, and every later `exit` returns."
    FinishedHookRefused "finished-hook-refused" AddChecks
    "`add` refuses a thread that has finished, as `running`."
}
