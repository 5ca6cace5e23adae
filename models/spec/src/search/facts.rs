//! What a scenario's text rules out, going by what its operations read and write.

use crate::ids::{Actor, ThreadId};
use crate::machine::Machine;
use crate::op::Access;
use crate::scenario::Scenario;
use crate::set::Set;
use crate::switch::Switch;

/// Shows `visit` each access of each operation, with the operation's block and step.
pub(super) fn each_access(scenario: &Scenario, mut visit: impl FnMut(Actor, u16, Access)) {
    let threads = scenario.threads().map(Actor::Thread);
    for actor in threads.chain(scenario.routines().map(Actor::Routine)) {
        for (op, step) in scenario.block(actor).ops.iter().zip(1..) {
            op.with_accesses(|accesses| {
                for &access in accesses {
                    visit(actor, step, access);
                }
            });
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Facts {
    pub interrupted: Set,
    /// Threads whose start no other thread can tell from an earlier one.
    pub quiet_starts: Set,
    /// The same, for their start as a hook.
    pub quiet_hooks: Set,
    /// Threads whose death others can only wait for.
    pub quiet_deaths: Set,
    pub polled_flags: Set,
    pub set_flags: Set,
    pub created_files: Set,
    /// A timed lock can tell when a monitor is released.
    pub polls_monitors: bool,
    /// For each [`Denial`](crate::Denial), whether it can come into force.
    pub denials: [bool; 2],
    pub has_handlers: bool,
    pub deletes_files: bool,
    pub runs_finalizers: bool,
    pub reads_current_slot: bool,
    /// An interrupt of the thread that joins the hooks can show, or the limit of a stage can.
    pub join_order_shows: bool,
}

/// All that some operation of a scenario does.
#[derive(Default)]
struct Usage {
    hooks: Set,
    polled: Set,
    interrupted: Set,
    /// Each thread that is started by hand, or joined, with the block that does it.
    starts: Vec<(ThreadId, Actor)>,
    joins: Vec<(ThreadId, Actor)>,
    /// The blocks that may run the sequence.
    exits: Vec<Actor>,
    polled_flags: Set,
    set_flags: Set,
    created_files: Set,
    polls_monitors: bool,
    limits_stages: bool,
    denials: [bool; 2],
    has_handlers: bool,
    has_slots: bool,
    deletes_files: bool,
    turns_finalizers_on: bool,
}

impl Usage {
    fn of(scenario: &Scenario) -> Usage {
        let mut usage = Usage::default();
        each_access(scenario, |actor, _, access| usage.add(actor, access));
        usage
    }

    fn add(&mut self, actor: Actor, access: Access) {
        match access {
            Access::Registers(thread) => self.hooks.insert(thread.index()),
            Access::ReadsLife(thread) => self.polled.insert(thread.index()),
            Access::Interrupts(thread) => self.interrupted.insert(thread.index()),
            Access::Starts(thread) => self.starts.push((thread, actor)),
            Access::AwaitsDeath(thread) => self.joins.push((thread, actor)),
            Access::EntersShutdown => self.exits.push(actor),
            Access::ReadsFlag(flag) => self.polled_flags.insert(flag.index()),
            Access::SetsFlag(flag) => self.set_flags.insert(flag.index()),
            Access::CreatesFile(file) => self.created_files.insert(file.index()),
            Access::ReadsOwner => self.polls_monitors = true,
            Access::LimitsStage => self.limits_stages = true,
            Access::Denies(denial) => self.denials[denial as usize] = true,
            Access::SetsHandler => self.has_handlers = true,
            Access::ClaimsSlot => self.has_slots = true,
            Access::ListsFile => self.deletes_files = true,
            Access::SwitchesFinalizers(true) => self.turns_finalizers_on = true,
            // No claim of `commute` rests on a scenario's lacking these.
            Access::ReadsFile(_)
            | Access::ReadsPhase
            | Access::AwaitsFlag
            | Access::AwaitsShutdown
            | Access::Withdraws(_)
            | Access::Locks
            | Access::Unlocks
            | Access::MakesFinalizer
            | Access::SwitchesFinalizers(false)
            | Access::Sends(_)
            | Access::RequestsShutdown
            | Access::EndsProcess
            | Access::LeavesBlock => {}
        }
    }

    /// A routine may run on any thread.
    fn may_be_interrupted(&self, actor: Actor) -> bool {
        match actor {
            Actor::Thread(thread) => self.interrupted.has(thread.index()),
            Actor::Routine(_) | Actor::Handler(..) => self.interrupted.first().is_some(),
        }
    }

    fn starters(&self, thread: ThreadId) -> impl Iterator<Item = Actor> {
        self.starts.iter().filter(move |start| start.0 == thread).map(|start| start.1)
    }

    fn joiners(&self, thread: ThreadId) -> impl Iterator<Item = Actor> {
        self.joins.iter().filter(move |join| join.0 == thread).map(|join| join.1)
    }

    /// `main` is too, though by no operation.
    fn is_started_by_hand(&self, thread: ThreadId) -> bool {
        thread == ThreadId::MAIN || self.starters(thread).next().is_some()
    }

    /// Whether one thread's own block has every start and every join of the thread.
    fn has_one_user(&self, thread: ThreadId) -> bool {
        let mut users = self.starters(thread).chain(self.joiners(thread));
        let Some(first @ Actor::Thread(_)) = users.next() else { return false };
        users.all(|user| user == first)
    }
}

impl Facts {
    pub fn new(machine: &Machine) -> Facts {
        let scenario = &machine.scenario;
        let usage = Usage::of(scenario);
        let is_hook = |thread: ThreadId| usage.hooks.has(thread.index());
        let is_polled = |thread: ThreadId| usage.polled.has(thread.index());
        let threads_that = |test: &dyn Fn(ThreadId) -> bool| -> Set {
            scenario.threads().filter(|&thread| test(thread)).map(ThreadId::index).collect()
        };

        let runs_finalizers = usage.turns_finalizers_on && machine.has(Switch::Finalizers);
        // An interrupt shows if it ends a join for good, or if a later step can look for it.
        let interrupt_shows =
            !machine.has(Switch::JoinRetried) || usage.has_slots || runs_finalizers;
        let join_may_be_interrupted =
            usage.exits.iter().any(|&actor| usage.may_be_interrupted(actor));
        let join_order_shows = usage.limits_stages || (interrupt_shows && join_may_be_interrupted);
        let started_hook_shows =
            machine.has(Switch::StartedHookAborts) || machine.has(Switch::StartedHookThrows);
        let slot_may_abort = started_hook_shows
            && scenario.threads().any(|thread| is_hook(thread) && usage.is_started_by_hand(thread));
        let start_shows = |thread: ThreadId| {
            let may_miss_interrupt =
                usage.interrupted.has(thread.index()) && !machine.has(Switch::EarlyInterruptKept);
            is_polled(thread) || may_miss_interrupt
        };
        let start_as_hook_shows = |thread: ThreadId| {
            let holds_up_end = machine.has(Switch::BareNaturalEnd) && !scenario.is_daemon(thread);
            join_order_shows
                || slot_may_abort
                || start_shows(thread)
                || usage.is_started_by_hand(thread)
                || usage.joiners(thread).next().is_some()
                || holds_up_end
        };
        let death_shows = |thread: ThreadId| {
            is_polled(thread)
                || (is_hook(thread) && (usage.is_started_by_hand(thread) || join_order_shows))
                || usage.joiners(thread).any(|joiner| usage.may_be_interrupted(joiner))
        };
        let files_claim_slot = usage.deletes_files && !machine.has(Switch::ReservedSlots);

        Facts {
            interrupted: usage.interrupted,
            quiet_starts: threads_that(&|t| {
                !start_shows(t) && !is_hook(t) && usage.has_one_user(t)
            }),
            quiet_hooks: threads_that(&|thread| !start_as_hook_shows(thread)),
            quiet_deaths: threads_that(&|thread| !death_shows(thread)),
            polled_flags: usage.polled_flags,
            set_flags: usage.set_flags,
            created_files: usage.created_files,
            polls_monitors: usage.polls_monitors,
            denials: usage.denials.map(|denies| denies && machine.has(Switch::SecurityManager)),
            has_handlers: usage.has_handlers,
            deletes_files: usage.deletes_files,
            runs_finalizers,
            reads_current_slot: usage.has_slots || files_claim_slot,
            join_order_shows,
        }
    }
}
