//! Every operation, declared once.
//!
//! | field | says | and so decides |
//! |---|---|---|
//! | the operands, `keyword` | how it is written | parsing, printing, symmetry, generation |
//! | `last_word`, if any | what tells it from another with its keyword | the same |
//! | `replies` | its results | coverage |
//! | `accesses` | what it reads and writes | commutation, and which races coverage looks for |
//! | `rule` | which rule gives it its results | blame |
//! | `feature` | its family | the generated scenarios that have it |
//! | `layer`, if not `Common` | how far it reaches into a runtime | the dialects that model it |
//! | `place`, if not anywhere | the blocks that may have it | parsing, generation |
//! | `refused_by`, if any | the `deny` that refuses it | its security check |
//! | `needs`, if any | the switch that it needs | where it is `unsupported` |
//!
//! What it does is in `machine/ops.rs`. The compiler and clippy point at that, at the interpreter
//! and at the writer of Java programs. The test `operations` lists the files outside Rust that lack it.

use super::access::Access::{self, *};
use super::declare::{AllowedIn, Layer, given_or, operations};
use super::feature::Feature;
use super::operand::{Denial, Operand, examples, types};
use super::reply::Reply;
use crate::ids::ThreadId;
use crate::rule::Rule;
use crate::switch::Switch;

operations! {
    /// `add T [stage N]`: register a hook, in stage 0 unless one is given.
    Add(hook: Thread, stage: Stage) => {
        keyword: "add",
        replies: [Ok, InProgress, Running, Duplicate, Denied, InitFailed],
        accesses: [Registers(hook)],
        rule: AddChecks,
        feature: Hooks,
        refused_by: Hooks,
    }

    /// `remove T`: withdraw a hook.
    Remove(hook: Thread) => {
        keyword: "remove",
        replies: [True, False, InProgress, Denied, InitFailed],
        accesses: [Withdraws(hook)],
        rule: RemovedHookNeverRuns,
        feature: Hooks,
        refused_by: Hooks,
    }

    /// `start T`.
    Start(thread: Thread) => {
        keyword: "start",
        replies: [Ok, AlreadyStarted, NoThread],
        accesses: [Starts(thread)],
        rule: StartOnce,
        feature: Threads,
    }

    /// `spawn T`: construct a thread here, inheriting daemon status and group, and start it.
    Spawn(thread: Thread) => {
        keyword: "spawn",
        replies: [Ok, NoThread],
        accesses: [Starts(thread)],
        rule: StartOnce,
        feature: Spawn,
        place: AllowedIn::InThreads { instead: "start" },
    }

    /// `join T`.
    Join(thread: Thread) => {
        keyword: "join",
        replies: [Ok, Interrupted],
        accesses: [AwaitsDeath(thread)],
        rule: JoinWaits,
        feature: Joins,
    }

    /// `interrupt T`.
    Interrupt(thread: Thread) => {
        keyword: "interrupt",
        replies: [Ok],
        accesses: [Interrupts(thread)],
        rule: JoinWaits,
        feature: Interrupts,
    }

    /// `alive T`.
    Alive(thread: Thread) => {
        keyword: "alive",
        replies: [True, False],
        accesses: [ReadsLife(thread)],
        rule: StartOnce,
        feature: Threads,
    }

    /// `exit N`.
    Exit(status: Status) => {
        keyword: "exit",
        replies: [Denied, AlreadyStarted, Ok],
        accesses: [EntersShutdown],
        rule: ExitNeverReturns,
        feature: Exit,
        refused_by: Exit,
    }

    /// `halt N`.
    Halt(status: Status) => {
        keyword: "halt",
        replies: [Denied],
        accesses: [EndsProcess],
        rule: HaltIsImmediate,
        feature: Halt,
        refused_by: Exit,
    }

    /// `signal S`: send a signal to this process.
    Signal(signal: SignalName) => {
        keyword: "signal",
        replies: [Ok],
        accesses: [Sends(signal)],
        rule: SignalExits,
        feature: Signals,
    }

    /// `throw`: an uncaught exception.
    Throw => {
        keyword: "throw",
        replies: [],
        accesses: [LeavesBlock],
        rule: UncaughtEndsOneThread,
        feature: Exceptions,
    }

    /// `mark`: nothing but its line.
    Mark => {
        keyword: "mark",
        replies: [Ok],
        accesses: [],
        rule: HappensBefore,
        feature: Threads,
    }

    /// `sleep`: a `mark` that takes about 100 ms in a real process.
    Sleep => {
        keyword: "sleep",
        replies: [Ok],
        accesses: [],
        rule: HappensBefore,
        feature: Sleep,
    }

    /// `set F`.
    Set(flag: Flag) => {
        keyword: "set",
        replies: [Ok],
        accesses: [SetsFlag(flag)],
        rule: HappensBefore,
        feature: Flags,
    }

    /// `await F`.
    Await(flag: Flag) => {
        keyword: "await",
        replies: [Ok],
        accesses: [AwaitsFlag],
        rule: HappensBefore,
        feature: Flags,
    }

    /// `get F`.
    Get(flag: Flag) => {
        keyword: "get",
        replies: [True, False],
        accesses: [ReadsFlag(flag)],
        rule: HappensBefore,
        feature: Flags,
    }

    /// `lock M`.
    Lock(monitor: Monitor) => {
        keyword: "lock",
        replies: [Ok],
        accesses: [Locks],
        rule: HappensBefore,
        feature: Monitors,
    }

    /// `unlock M`.
    Unlock(monitor: Monitor) => {
        keyword: "unlock",
        replies: [Ok],
        accesses: [Unlocks],
        rule: HappensBefore,
        feature: Monitors,
    }

    /// `slot N R [late]`.
    Slot {
        /// The system slot, 0 to 9.
        slot: SlotNumber,
        /// What to run there.
        routine: Routine,
        /// Whether it asks to be let in during shutdown.
        late: Late,
    } => {
        keyword: "slot",
        replies: [Ok, InProgress, Taken],
        accesses: [ClaimsSlot],
        rule: LateSlot,
        feature: Slots,
        layer: Sequence,
    }

    /// `delete-on-exit F`.
    DeleteOnExit(file: File) => {
        keyword: "delete-on-exit",
        replies: [Ok, InProgress, InitFailed],
        accesses: [ListsFile],
        rule: FilesDeleted,
        feature: Files,
        layer: Sequence,
    }

    /// `exists F`.
    Exists(file: File) => {
        keyword: "exists",
        replies: [True, False],
        accesses: [ReadsFile(file)],
        rule: FilesDeleted,
        feature: Files,
    }

    /// `handler X R`.
    Handler(whose: Whose, routine: Routine) => {
        keyword: "handler",
        replies: [Ok],
        accesses: [SetsHandler],
        rule: HandlerOrder,
        feature: Exceptions,
    }

    /// `finalizer R`.
    Finalizer(routine: Routine) => {
        keyword: "finalizer",
        replies: [Ok],
        accesses: [MakesFinalizer],
        rule: FinalizersOnExit,
        feature: Finalizers,
        layer: Sequence,
    }

    /// `finalizers-on-exit on` or `off`.
    FinalizersOnExit(on: Setting) => {
        keyword: "finalizers-on-exit",
        replies: [Ok, Denied, Unsupported],
        accesses: [SwitchesFinalizers(on)],
        rule: FinalizersOnExit,
        feature: Finalizers,
        layer: Sequence,
        refused_by: Exit,
        needs: Finalizers,
    }

    /// `deny exit` or `deny hooks`.
    Deny(denial: Denied) => {
        keyword: "deny",
        replies: [Ok, Unsupported],
        accesses: [Denies(denial)],
        rule: Policy,
        feature: Policy,
        layer: Sequence,
        needs: SecurityManager,
    }

    /// `request-exit N`: begin shutdown without blocking.
    RequestExit(status: Status) => {
        keyword: "request-exit",
        replies: [Ok, Denied, NoThread],
        accesses: [RequestsShutdown],
        rule: RequestNeverBlocks,
        feature: RequestExit,
        layer: Addition,
        refused_by: Exit,
    }

    /// `process-exit N`: a `std::process::exit` elsewhere in the program.
    ProcessExit(status: Status) => {
        keyword: "process-exit",
        replies: [],
        accesses: [EntersShutdown],
        rule: ProcessExitRunsHooks,
        feature: ProcessExit,
        layer: Addition,
        place: AllowedIn::InThreads { instead: "exit" },
    }

    /// `await-shutdown`: block until shutdown has begun.
    AwaitShutdown => {
        keyword: "await-shutdown",
        replies: [Ok],
        accesses: [AwaitsShutdown],
        rule: ShutdownVisible,
        feature: ShutdownVisible,
        layer: Addition,
    }

    /// `shutting-down`: ask whether shutdown has begun.
    ShuttingDown => {
        keyword: "shutting-down",
        replies: [True, False],
        accesses: [ReadsPhase],
        rule: ShutdownVisible,
        feature: ShutdownVisible,
        layer: Addition,
    }

    /// `starve`: from now on this thread cannot create threads.
    Starve => {
        keyword: "starve",
        replies: [Ok],
        accesses: [],
        rule: NoThreadLosesNothing,
        feature: Starvation,
        layer: Addition,
        place: AllowedIn::InMain,
    }

    /// `join T timed`.
    JoinTimed(thread: Thread) => {
        keyword: "join",
        last_word: "timed",
        replies: [Ok, Interrupted, Timeout],
        accesses: [AwaitsDeath(thread), ReadsLife(thread)],
        rule: TimedWait,
        feature: TimedWaits,
    }

    /// `await F timed`.
    AwaitTimed(flag: Flag) => {
        keyword: "await",
        last_word: "timed",
        replies: [Ok, Timeout],
        accesses: [ReadsFlag(flag)],
        rule: TimedWait,
        feature: TimedWaits,
    }

    /// `lock M timed`.
    LockTimed(monitor: Monitor) => {
        keyword: "lock",
        last_word: "timed",
        replies: [Ok, Timeout],
        accesses: [Locks, ReadsOwner],
        rule: TimedWait,
        feature: TimedWaits,
    }

    /// `stop-if RESULT`: leave the block if the operation before gave this result.
    StopIf(result: Answer) => {
        keyword: "stop-if",
        replies: [Ok],
        accesses: [LeavesBlock],
        rule: HappensBefore,
        feature: Stops,
    }

    /// `create F`.
    Create(file: File) => {
        keyword: "create",
        replies: [Ok],
        accesses: [CreatesFile(file)],
        rule: FilesDeleted,
        feature: NewFiles,
    }

    /// `limit-stage N`: let slot 1 give up on the hooks of a stage.
    LimitStage(stage: StageNumber) => {
        keyword: "limit-stage",
        replies: [Ok, InProgress, Denied],
        accesses: [LimitsStage],
        rule: StageLimit,
        feature: StageLimits,
        layer: Addition,
        refused_by: Hooks,
    }
}

/// What follows from the declarations.
impl Op {
    /// The example of the operation that a line's words are meant for, in either letter case.
    pub(crate) fn spelled_by(words: &[impl AsRef<str>]) -> Option<Op> {
        let has_at = |place: usize, word: &str| {
            words.get(place).is_some_and(|found| found.as_ref().eq_ignore_ascii_case(word))
        };
        let fitting = Op::ALL.iter().copied().filter(|op| {
            has_at(0, op.keyword())
                && op.last_word().is_none_or(|last| has_at(1 + op.operands().len(), last))
        });
        fitting.max_by_key(|op| op.last_word().is_some())
    }

    /// How it is written, such as `add THREAD [stage N]`. No two operations have the same.
    pub fn syntax(self) -> String {
        let mut words = vec![self.keyword()];
        words.extend(self.operands().into_iter().map(Operand::syntax));
        words.extend(self.last_word());
        words.join(" ")
    }

    /// The same wait with no limit. Any other operation stays as it is.
    pub fn untimed(self) -> Op {
        if let Op::JoinTimed(thread) = self {
            Op::Join(thread)
        } else if let Op::AwaitTimed(flag) = self {
            Op::Await(flag)
        } else if let Op::LockTimed(monitor) = self {
            Op::Lock(monitor)
        } else {
            self
        }
    }

    /// The feature that its own is a part of: `join T timed` is a join. For most, it is their own.
    pub(crate) fn wider_feature(self) -> Feature {
        if let Op::Create(_) = self { Feature::Files } else { self.untimed().feature() }
    }

    /// The thread that the operation names, if any.
    pub fn thread(self) -> Option<ThreadId> {
        self.threads().next()
    }

    pub(crate) fn threads(self) -> impl Iterator<Item = ThreadId> {
        self.operands().into_iter().filter_map(Operand::thread)
    }

    /// The same operation on other threads.
    pub(crate) fn renamed(self, rename: impl Fn(ThreadId) -> ThreadId) -> Op {
        let operands = self.operands().into_iter().map(|operand| operand.renamed(&rename));
        self.with_operands(&operands.collect::<Vec<_>>())
    }

    pub(crate) fn has_access(self, access: Access) -> bool {
        self.with_accesses(|accesses| accesses.contains(&access))
    }

    /// Whether it has a `stage`, which makes an addition of an operation that is none.
    pub(crate) fn is_staged(self) -> bool {
        matches!(self, Op::Add(_, Some(_)))
    }

    pub(crate) fn layer(self) -> Layer {
        if self.is_staged() { Layer::Addition } else { self.declared_layer() }
    }

    /// Whether this is one of curfew's own forms, which no other dialect models.
    pub fn is_addition(self) -> bool {
        self.layer() == Layer::Addition
    }

    /// Whether it never returns, unless it is denied or [`Switch::StartedHookThrows`] strikes.
    pub fn never_returns(self) -> bool {
        matches!(self, Op::Exit(_)) || self.replies().iter().all(|&reply| reply == Reply::Denied)
    }

    /// Whether it can matter if it comes before or after a step of another thread.
    pub fn can_race(self) -> bool {
        // A thread that gets the monitor can only come after the `unlock`.
        self.with_accesses(|accesses| accesses.iter().any(|&access| access != Unlocks))
    }
}
