//! Everything that a step can read or change.

use crate::budget::CutShort;
use crate::event::{Cause, Ending, Who};
use crate::heap::OnHeap;
use crate::ids::{Actor, FileId, MonitorId, RoutineId, ThreadId};
use crate::line::{End, Line};
use crate::op::{Denial, Handled, Op, Reply};
use crate::scenario::Scenario;
use crate::set::Set;
use crate::signal::Signal;

pub(super) const SLOTS: u8 = 10;
pub(super) const HOOKS_SLOT: u8 = 1;
pub(super) const FILES_SLOT: u8 = 2;

/// A process between two atomic steps. See [`Spec::successors`](crate::Spec::successors).
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct State {
    pub(crate) shared: Shared,
    /// The scenario's threads by index, then the hidden ones in the order of their creation.
    pub(crate) threads: Vec<Thread>,
}

/// What belongs to no one thread.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Shared {
    pub begun: bool,
    /// The current slot, which counts as 0 until one is set.
    pub slot: u8,
    /// The slots have all run.
    pub done: bool,
    pub finalizing: bool,
    pub ended: Option<Box<End>>,
    /// The model's bound that this execution has passed. Nothing is known of what follows.
    pub beyond: Option<CutShort>,
    /// The thread that runs the sequence, and so holds the sequence monitor if there is one.
    pub runner: Option<u16>,
    /// How many sequences it has started.
    pub nesting: u8,

    pub slots: [Option<Occupant>; SLOTS as usize],
    /// The hooks themselves are marked in [`Thread::hook`].
    pub hook_registry: Registry,
    pub limited_stages: Set,
    /// The stage whose hooks slot 1 took last.
    pub stage: u8,
    /// A hook has failed, which replaces the status.
    pub failed: bool,
    pub file_registry: Registry,
    /// Oldest first.
    pub files: Vec<FileId>,
    /// The files that do not exist.
    pub absent: Set,
    /// Those not yet taken, oldest first.
    pub finalizers: Vec<RoutineId>,
    /// How many finalizers were made by routines, which alone can make them without end.
    pub renewals: u8,
    pub finalize_on_exit: bool,

    pub flags: Set,
    /// Each monitor with its owner, once for each time that it was entered. Sorted.
    pub locks: Vec<(MonitorId, u16)>,
    /// Sorted.
    pub handlers: Vec<(Handled, RoutineId)>,
    pub exit_denied: bool,
    pub hooks_denied: bool,
    pub main_threw: bool,
    /// A signal has made its entry, and the next one halts.
    pub signalled: bool,
}

impl Shared {
    pub fn denies(&self, denial: Denial) -> bool {
        match denial {
            Denial::Exit => self.exit_denied,
            Denial::Hooks => self.hooks_denied,
        }
    }

    /// Rule `late-slot`.
    pub(super) fn claim(&mut self, slot: u8, occupant: Occupant, late: bool) -> Reply {
        if self.slots[usize::from(slot)].is_some() {
            return Reply::Taken;
        }
        let is_yet_to_run = !self.done && slot > self.slot;
        if self.begun && !(late && is_yet_to_run) {
            return Reply::InProgress;
        }
        self.slots[usize::from(slot)] = Some(occupant);
        Reply::Ok
    }

    pub(super) fn handler(&self, level: Handled) -> Option<RoutineId> {
        self.handlers.iter().find(|&&(of, _)| of == level).map(|&(_, routine)| routine)
    }

    pub(super) fn set_handler(&mut self, level: Handled, routine: RoutineId) {
        self.handlers.retain(|&(of, _)| of != level);
        self.handlers.push((level, routine));
        self.handlers.sort_unstable();
    }

    pub fn owner(&self, monitor: MonitorId) -> Option<u16> {
        self.locks.iter().find(|&&(held, _)| held == monitor).map(|&(_, owner)| owner)
    }

    pub(super) fn lock(&mut self, monitor: MonitorId, owner: u16) {
        let place = self.locks.partition_point(|&other| other < (monitor, owner));
        self.locks.insert(place, (monitor, owner));
    }

    /// Locks nest, so a thread lacks the monitor only if its lock timed out (rule `timed-wait`).
    pub(super) fn unlock(&mut self, monitor: MonitorId, owner: u16) {
        if let Ok(place) = self.locks.binary_search(&(monitor, owner)) {
            self.locks.remove(place);
        }
    }
}

/// What a system slot runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Occupant {
    Hooks,
    Files,
    Routine(RoutineId),
}

/// The registry of hooks, or that of files. It only ever moves down this list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Registry {
    /// It has not claimed its slot.
    #[default]
    Unused,
    Open,
    Closed,
    Broken,
}

impl Registry {
    /// Rule `closed-registry`.
    pub fn refusal(self) -> Option<Reply> {
        match self {
            Registry::Unused | Registry::Open => None,
            Registry::Closed => Some(Reply::InProgress),
            Registry::Broken => Some(Reply::InitFailed),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Thread {
    pub who: Who,
    pub pc: Pc,
    /// The block that it is in. An exit never returns, so no thread needs a stack.
    pub actor: Option<Actor>,
    /// How many of that block's operations have written their lines.
    pub lines: u16,
    /// How many of that block's monitors it has released on its way out.
    pub released: u16,
    /// The result that its next operation tests, if that is a `stop-if`.
    pub tested: Option<Reply>,
    /// Why it enters shutdown, and with which status it would end the process.
    pub cause: Cause,
    pub status: u8,
    pub hook: Hook,
    pub interrupted: bool,
    pub starved: bool,
    /// It threw, in a scenario in which that makes a hook fail.
    pub has_failed: bool,
    /// A search's name for the lines that it has written. No step reads or changes it.
    pub log: u32,
}

/// What shutdown has yet to do with a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Hook {
    Nothing,
    Registered { stage: u8 },
    ToStart,
    ToJoin { turn: u8 },
}

impl Hook {
    /// The stage of a hook that slot 1 has not yet taken.
    pub(super) fn stage(self) -> Option<u8> {
        if let Hook::Registered { stage } = self { Some(stage) } else { None }
    }
}

/// A thread's next step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Pc {
    Unstarted,
    /// Begin the block's next operation, or leave the block.
    Next,
    /// Go on with an operation that is past its security check.
    Checked,
    Join(ThreadId),
    JoinTimed(ThreadId),
    Write(Reply),
    FindHandler(Handled),
    Die,
    Dead,

    WatchThreads,
    WatchDeadline,
    Enter,
    Stalled,
    TakeMonitor,
    Slot(u8),
    TakeHooks,
    StartHook,
    /// A starved sequence waits for the hook that it has just started.
    HostHook(ThreadId),
    JoinHook(ThreadId),
    AwaitHook(ThreadId),
    TakeFiles,
    DeleteFile,
    AfterSlots,
    TakeFinalizer,
    AwaitFinalizers(u16),
    ReleaseMonitor,
    End(Ending),
    Kill(Signal),
}

impl Thread {
    pub fn new(who: Who, pc: Pc) -> Thread {
        Thread {
            who,
            pc,
            actor: None,
            lines: 0,
            released: 0,
            tested: None,
            cause: Cause::NaturalEnd,
            status: 0,
            hook: Hook::Nothing,
            interrupted: false,
            starved: false,
            has_failed: false,
            log: 0,
        }
    }

    pub(super) fn enter_block(&mut self, actor: Actor) {
        self.pc = Pc::Next;
        self.actor = Some(actor);
        self.lines = 0;
    }

    /// Rule `exit-status`: only the low 8 bits are kept.
    pub(super) fn set_status(&mut self, status: i32) {
        self.status = status as u8;
    }

    pub fn is_alive(&self) -> bool {
        !matches!(self.pc, Pc::Unstarted | Pc::Dead)
    }

    pub fn holds_up_natural_end(&self, scenario: &Scenario) -> bool {
        self.is_alive() && matches!(self.who, Who::Thread(id) if !scenario.is_daemon(id))
    }

    pub fn is_in_slot_routine(&self) -> bool {
        matches!(self.actor, Some(Actor::Routine(_))) && !matches!(self.who, Who::Finalizer(_))
    }

    /// Whether the finalizers' logic sees a non-zero exit (rule `finalizers-on-exit`).
    pub fn exits_non_zero(&self) -> bool {
        match self.cause {
            Cause::Exit(status) | Cause::Request(status) => status != 0,
            Cause::Signal(_) => true,
            Cause::NaturalEnd | Cause::ProcessExit => false,
        }
    }

    /// The operation that it is at, with its block and its step.
    pub fn op(&self, scenario: &Scenario) -> Option<(Op, Actor, u16)> {
        let actor = self.actor?;
        let op = scenario.block(actor).ops.get(usize::from(self.lines))?;
        Some((*op, actor, self.lines + 1))
    }

    /// The line that it is about to write.
    pub fn line(&self) -> Option<Line> {
        let Pc::Write(reply) = self.pc else { return None };
        Some(Line { actor: self.actor?, step: self.lines + 1, reply })
    }
}

impl State {
    /// How the process has ended. A hang shows only as a state with no successor.
    pub fn end(&self) -> Option<End> {
        self.shared.ended.as_deref().copied()
    }

    /// The bound of the model that the execution has passed, if any. Such a state has no
    /// successor, and is no hang.
    pub fn beyond(&self) -> Option<CutShort> {
        self.shared.beyond
    }

    /// The files that exist.
    pub fn left(&self, scenario: &Scenario) -> Vec<FileId> {
        scenario.files().filter(|file| !self.shared.absent.has(file.index())).collect()
    }

    /// The hooks that slot 1 has taken and not yet started.
    pub(crate) fn hooks_to_start(&self) -> impl Iterator<Item = ThreadId> + Clone {
        let to_start = self.threads.iter().enumerate().filter(|(_, t)| t.hook == Hook::ToStart);
        to_start.map(|(index, _)| ThreadId(index as u8))
    }

    /// The hooks that slot 1 has started and not yet joined, each after its turn.
    pub(super) fn hooks_to_join(&self) -> impl Iterator<Item = (u8, ThreadId)> {
        self.threads.iter().enumerate().filter_map(|(index, thread)| {
            let Hook::ToJoin { turn } = thread.hook else { return None };
            Some((turn, ThreadId(index as u8)))
        })
    }
}

// By hand, so that `clone_from` keeps the threads' buffer.
impl Clone for State {
    fn clone(&self) -> State {
        State { shared: self.shared.clone(), threads: self.threads.clone() }
    }

    fn clone_from(&mut self, source: &State) {
        self.shared.clone_from(&source.shared);
        self.threads.clone_from(&source.threads);
    }
}

impl OnHeap for State {
    fn heap_bytes(&self) -> usize {
        self.shared.heap_bytes() + self.threads.heap_bytes()
    }
}

impl OnHeap for Shared {
    fn heap_bytes(&self) -> usize {
        self.files.heap_bytes()
            + self.finalizers.heap_bytes()
            + self.locks.heap_bytes()
            + self.handlers.heap_bytes()
    }
}

impl OnHeap for Thread {
    fn heap_bytes(&self) -> usize {
        0
    }
}
