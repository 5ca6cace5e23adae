//! The rules of shutdown, as data.

use std::fmt;

use crate::error::ParseError;

/// Who promises a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Authority {
    /// The Java SE documentation of `Runtime`, `Thread` and `File`.
    JavaSe,
    /// What HotSpot does. Another implementation may lawfully differ.
    HotSpot,
    /// curfew, in its own dialect only.
    Curfew,
}

impl fmt::Display for Authority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Authority::JavaSe => "Java SE",
            Authority::HotSpot => "HotSpot",
            Authority::Curfew => "curfew",
        })
    }
}

macro_rules! rules {
    ($($rule:ident $id:literal $authority:ident $text:literal)*) => {
        /// A rule of shutdown. It displays as its id.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Rule {
            $(#[doc = $text] $rule,)*
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Rule] = &[$(Rule::$rule,)*];

            /// The name that scenarios and reports use.
            pub fn id(self) -> &'static str {
                match self { $(Rule::$rule => $id,)* }
            }

            /// Who promises it. The text says where a detail is only HotSpot's.
            pub fn authority(self) -> Authority {
                match self { $(Rule::$rule => Authority::$authority,)* }
            }

            /// The rule itself: one paragraph, with code in backquotes.
            pub fn text(self) -> &'static str {
                match self { $(Rule::$rule => $text,)* }
            }
        }
    };
}

rules! {
    AddChecks "add-checks" JavaSe
    "`add` refuses a live thread, and a thread that is registered already. HotSpot accepts one \
    that has finished, and checks in the order `denied`, `in-progress`, `running`, `duplicate`."
    ClosedRegistry "closed-registry" JavaSe
    "No hook is added or removed after shutdown has begun."
    AcceptedHookRuns "accepted-hook-runs" JavaSe
    "Every hook that was accepted and not removed is started, unless a halt or a kill comes \
    first or slot 0 never returns."
    RemovedHookNeverRuns "removed-hook-never-runs" JavaSe
    "Shutdown never starts a hook that was refused or removed."
    SequenceRunsOnce "sequence-runs-once" JavaSe
    "Each hook starts at most once, however many exits, signals and thread endings race."
    HooksConcurrent "hooks-concurrent" JavaSe
    "Hooks start in any order and run side by side, so one may wait for another. Other threads \
    run on meanwhile, and new ones may start."
    HooksJoined "hooks-joined" JavaSe
    "The sequence waits until every hook, daemon or not, has ended, its uncaught handler \
    included. It waits for no other thread."
    JoinSurvivesInterrupt "join-survives-interrupt" JavaSe
    "An interrupt of the thread that waits for the hooks does not cut that wait short."
    StartedHook "started-hook" HotSpot
    "Shutdown does not start again a hook that was started by hand. By dialect, it either joins \
    that hook with the others, gives up slot 1 there, or gives up the whole `exit`."
    SlotOrder "slot-order" HotSpot
    "The thread that runs the sequence runs slots 0 to 9 in order: slot 0 restores the console, \
    slot 1 runs the hooks and slot 2 deletes files. An exception in a slot is dropped, and no \
    handler sees it."
    LateSlot "late-slot" HotSpot
    "An occupied slot is `taken`, whatever the phase. During shutdown, a free slot is granted \
    only to a `late` request, and only above the current slot."
    FilesDeleted "files-deleted" JavaSe
    "Files are deleted newest first, and a file asked for twice keeps its first place. HotSpot \
    deletes them after the hooks, so a hook can still ask."
    NaturalEnd "natural-end" JavaSe
    "Shutdown begins by itself once no non-daemon thread is alive. A daemon thread delays nothing."
    ExitNeverReturns "exit-never-returns" JavaSe
    "Unless it is denied, an exit does not return. Its thread stays alive and keeps its monitors."
    LaterExitStalls "later-exit-stalls" JavaSe
    "An exit during the sequence blocks; HotSpot excepts one in a slot routine or while \
    finalizers run. So an exit in a hook hangs the process, and so does a hook that joins the \
    exiting thread or needs its monitor, unless a halt, a kill or an interrupt intervenes."
    HaltIsImmediate "halt-is-immediate" JavaSe
    "`halt` runs nothing and waits for nothing: it ends the process with its own status."
    ExitStatus "exit-status" HotSpot
    "The process ends with the low 8 bits of the status. A natural end has status 0, or 1 if \
    `main` threw, even if a handler took the exception. An exit or a halt may replace that."
    SignalExits "signal-exits" JavaSe
    "INT and TERM begin shutdown. The rest is HotSpot's: HUP, INT and TERM are `exit` 129, 130 \
    and 143 on a new daemon thread, with no security check, so the process exits and does not \
    die by the signal. A signal that was ignored at launch stays ignored. QUIT only dumps the \
    threads, and KILL runs nothing."
    StartOnce "start-once" JavaSe
    "A thread can be started once. It takes its daemon status and its group, but no handler, \
    from the thread that constructs it."
    JoinWaits "join-waits" JavaSe
    "`join` of an unstarted or finished thread returns at once, and (HotSpot) leaves an \
    interrupt pending. Otherwise it waits until the thread ends or an interrupt, which it \
    consumes, ends the wait. If both have happened it may go either way. Whether an interrupt \
    before `start` is kept depends on the dialect (HotSpot)."
    UncaughtEndsOneThread "uncaught-ends-one-thread" JavaSe
    "An uncaught exception ends the thread that threw it and no other, even if that is `main`."
    HandlerOrder "handler-order" JavaSe
    "An uncaught exception goes to one handler, the first of: the thread's own, its group's, \
    each enclosing group's, the default. The thread lives until the handler ends, and an \
    exception in the handler is dropped."
    HappensBefore "happens-before" JavaSe
    "What was written before a `start`, an `interrupt` or (HotSpot) an `add` is visible to the \
    thread concerned. What a thread wrote is visible to whoever sees that it has ended."
    FinalizersOnExit "finalizers-on-exit" HotSpot
    "With the switch on, each finalizer runs once, newest first, after slot 9. Every non-zero \
    exit turns the switch off, be it 256, a signal or the loser of a race, and a hook can turn \
    it on again. A non-zero exit in a finalizer halts at once, and an exception there is dropped."
    Policy "policy" JavaSe
    "`deny exit` refuses `exit`, `halt` and `finalizers-on-exit`, and `deny hooks` refuses `add` \
    and `remove`. Denials add up. They affect neither signals nor hooks that were added before."
    PhasesForward "phases-forward" Curfew
    "Shutdown begins once, and the phases only move forward."
    HookStages "hook-stages" Curfew
    "Slot 1 starts and joins the hooks of the lowest stage before it starts any of the next. A \
    thread is registered in one stage at most."
    RequestNeverBlocks "request-never-blocks" Curfew
    "`request-exit` always returns. It begins shutdown on a hidden thread, or changes nothing \
    if shutdown has begun."
    ProcessExitRunsHooks "process-exit-runs-hooks" Curfew
    "A `std::process::exit` anywhere in the program acts as `exit`, with no security check. Its \
    status counts as zero for the finalizers. The end of a `main` that is kept is one too."
    ShutdownVisible "shutdown-visible" Curfew
    "`shutting-down` is true, and `await-shutdown` returns, exactly when shutdown has begun."
    NoThreadLosesNothing "no-thread-loses-nothing" Curfew
    "When no thread can be created, `start`, `spawn` and `request-exit` say so and change \
    nothing. The sequence still runs every hook, one at a time, and signals and finalizers work."
    DeadlineHalts "deadline-halts" Curfew
    "With a deadline, a shutdown that has begun may be halted at any step with the deadline's \
    status, and so never hangs."
    SecondSignalHalts "second-signal-halts" Curfew
    "With this option, every HUP, INT or TERM after the first halts the process with 128 plus \
    its own number."
    ThreadEnds "thread-ends" JavaSe
    "A thread ends once it has left its block and any uncaught handler. From then on it is not \
    alive, and a `join` of it returns. That holds for `main` too, though the process lives on."
    TimedWait "timed-wait" JavaSe
    "A timed `join`, `await` or `lock` never blocks for good. It gives `timeout` only at a point \
    at which the plain form would block, and then changes nothing, so a lock that timed out is \
    not held."
    StageLimit "stage-limit" Curfew
    "Once every hook of a limited stage has started, slot 1 may give up on those that are still \
    alive. They run on as ordinary threads, the next stage starts, and that counts as a failure."
    FailedHookStatus "failed-hook-status" Curfew
    "After a failure the sequence ends the process with the failure status, whatever the cause. \
    Giving up on a stage is a failure. So is a hook that throws, if the status was chosen; \
    otherwise it is 1."
}

impl Rule {
    /// The rule with this id, in either letter case.
    pub fn from_id(id: &str) -> Option<Rule> {
        Rule::ALL.iter().copied().find(|rule| rule.id().eq_ignore_ascii_case(id))
    }
}

impl std::str::FromStr for Rule {
    type Err = ParseError;

    fn from_str(id: &str) -> Result<Rule, Self::Err> {
        let ids = Rule::ALL.iter().map(|rule| rule.id());
        Rule::from_id(id).ok_or_else(|| ParseError::unknown("a rule", id, ids))
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}
