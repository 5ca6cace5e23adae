//! Which steps commute with the steps of other threads: all that the partial-order reduction knows.
//!
//! Every claim here holds from the state in question on, whatever other threads do. Property tests
//! compare each search with its [unreduced](crate::Spec::unreduced) form.

use super::facts::Facts;
use crate::event::{Cause, Who};
use crate::ids::ThreadId;
use crate::machine::{Machine, Pc, Registry, State, Thread};
use crate::op::{Access, Op};
use crate::signal::Signal;
use crate::switch::Switch;

/// Which way a step can be moved in an execution without changing what the execution shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moves {
    /// It races with other steps, so every order is searched.
    Not,
    /// It at most enables other steps, so it is taken at once.
    Earlier,
    /// It is put off until its thread takes a step that cannot be, or another waits for its death.
    Later,
    /// No other thread can tell when it happens.
    Freely,
    /// Neither it nor any later step of its thread matters.
    Away,
}

impl Moves {
    /// How a step moves that does two things at once.
    fn and(self, other: Moves) -> Moves {
        if self == Moves::Freely {
            other
        } else if other == Moves::Freely || other == self {
            self
        } else {
            Moves::Not
        }
    }
}

impl Facts {
    /// How a thread's next step moves. Whether a write or a quiet death does depends on what the
    /// search looks for, so the caller says how the second does, and never asks about the first.
    pub fn moves(&self, machine: &Machine, state: &State, me: &Thread, death: Moves) -> Moves {
        let shared = &state.shared;
        let first_cause_wins = machine.has(Switch::FirstCauseWins);
        match me.pc {
            Pc::Next | Pc::Checked => match me.op(&machine.scenario) {
                Some((op, ..)) => self.operation(machine, state, me, op),
                None => self.leaving(state),
            },
            Pc::Join(_) => freely_if(!self.may_be_interrupted(me)),
            Pc::FindHandler(_) => freely_if(!self.has_handlers),
            Pc::Die if matches!(me.who, Who::Thread(id) if self.quiet_deaths.has(id.index())) => {
                death
            }
            // Whoever runs the sequence keeps the natural end out for good.
            Pc::WatchThreads if shared.runner.is_some() && !machine.has(Switch::BareNaturalEnd) => {
                Moves::Away
            }
            Pc::Unstarted | Pc::Dead | Pc::Stalled => Moves::Away,
            Pc::Enter => self.entry(machine, state, me),
            Pc::Slot(_) => freely_if(shared.begun && !self.reads_current_slot),
            Pc::TakeHooks => freely_if(shared.hook_registry == Registry::Closed),
            Pc::StartHook if !me.starved && self.quiet_hook(state).is_some() => Moves::Earlier,
            Pc::JoinHook(_) | Pc::AwaitHook(_) => freely_if(!self.join_order_shows),
            Pc::TakeFiles => freely_if(!self.deletes_files),
            Pc::AfterSlots => freely_if(first_cause_wins && !self.runs_finalizers),
            Pc::HostHook(_) | Pc::WatchDeadline => Moves::Freely,
            Pc::ReleaseMonitor => Moves::Earlier,
            Pc::Write(_)
            | Pc::JoinTimed(_)
            | Pc::Die
            | Pc::WatchThreads
            | Pc::TakeMonitor
            | Pc::StartHook
            | Pc::DeleteFile
            | Pc::TakeFinalizer
            | Pc::AwaitFinalizers(_)
            | Pc::End(_)
            | Pc::Kill(_) => Moves::Not,
        }
    }

    /// The way of [`Pc::StartHook`] that may be taken at once.
    pub fn quiet_hook(&self, state: &State) -> Option<usize> {
        state.hooks_to_start().position(|hook| self.quiet_hooks.has(hook.index()))
    }

    /// An operation moves only as far as each of its accesses does.
    fn operation(&self, machine: &Machine, state: &State, me: &Thread, op: Op) -> Moves {
        if me.pc == Pc::Next
            && let Some(denial) = machine.security_check(op)
        {
            return freely_if(!self.denials[denial as usize] || state.shared.denies(denial));
        }
        if !machine.supports(op) {
            return Moves::Freely;
        }
        op.with_accesses(|accesses| {
            let each = accesses.iter().map(|&access| self.access(machine, state, me, access));
            each.fold(Moves::Freely, Moves::and)
        })
    }

    fn access(&self, machine: &Machine, state: &State, me: &Thread, access: Access) -> Moves {
        let (scenario, shared) = (&machine.scenario, &state.shared);
        let pc = |thread: ThreadId| state.threads[thread.index()].pc;
        match access {
            // These race until what they look at can change no more.
            Access::ReadsLife(thread) | Access::Interrupts(thread) => {
                freely_if(pc(thread) == Pc::Dead)
            }
            Access::ReadsFlag(flag) => {
                freely_if(!self.set_flags.without(shared.flags).has(flag.index()))
            }
            Access::ReadsFile(file) => {
                let is_past_deletion = !self.deletes_files || shared.absent.has(file.index());
                freely_if(is_past_deletion && !self.created_files.has(file.index()))
            }
            Access::ReadsPhase | Access::RequestsShutdown => freely_if(shared.begun),
            Access::Registers(_) | Access::Withdraws(_) | Access::LimitsStage => {
                freely_if(shared.hook_registry.refusal().is_some())
            }
            Access::ListsFile => freely_if(shared.file_registry.refusal().is_some()),

            // What they wait for stays so.
            Access::AwaitsFlag | Access::AwaitsShutdown => Moves::Freely,
            Access::AwaitsDeath(thread) if pc(thread) == Pc::Dead => Moves::Freely,
            Access::AwaitsDeath(thread) => {
                freely_if(pc(thread) != Pc::Unstarted && !self.may_be_interrupted(me))
            }

            Access::Starts(thread) if pc(thread) != Pc::Unstarted => Moves::Freely,
            Access::Starts(thread) => {
                // The natural end cannot tell, if it ignores the new thread or waits for the old one.
                let is_hidden_from_natural_end =
                    || scenario.is_daemon(thread) || me.holds_up_natural_end(scenario);
                earlier_if(self.quiet_starts.has(thread.index()) && is_hidden_from_natural_end())
            }
            Access::SetsFlag(flag) if shared.flags.has(flag.index()) => Moves::Freely,
            Access::SetsFlag(flag) => earlier_if(!self.polled_flags.has(flag.index())),
            Access::SwitchesFinalizers(_) => freely_if(!self.runs_finalizers),
            Access::Sends(Signal::Quit) => Moves::Freely,
            Access::Sends(_) => Moves::Earlier,
            Access::Unlocks => earlier_if(!self.polls_monitors),
            Access::LeavesBlock => self.leaving(state),
            // It is the thread's next step that others can tell.
            Access::EntersShutdown | Access::EndsProcess => Moves::Freely,

            Access::Locks
            | Access::ReadsOwner
            | Access::CreatesFile(_)
            | Access::ClaimsSlot
            | Access::SetsHandler
            | Access::MakesFinalizer
            | Access::Denies(_) => Moves::Not,
        }
    }

    fn entry(&self, machine: &Machine, state: &State, me: &Thread) -> Moves {
        let shared = &state.shared;
        let counts_signals =
            machine.scenario.options().second_signal_halts && matches!(me.cause, Cause::Signal(_));
        let first_cause_wins = machine.has(Switch::FirstCauseWins);
        let may_begin = !shared.begun && (first_cause_wins || machine.has(Switch::EntryBegins));
        if self.runs_finalizers || counts_signals || may_begin {
            Moves::Not
        } else if machine.has(Switch::ShortCut) && me.exits_non_zero() && !shared.done {
            // Waiting for the monitor gains nothing over taking the short cut later.
            Moves::Later
        } else {
            Moves::Freely
        }
    }

    fn may_be_interrupted(&self, me: &Thread) -> bool {
        matches!(me.who, Who::Thread(id) if self.interrupted.has(id.index()))
    }

    /// Leaving a block may release monitors.
    fn leaving(&self, state: &State) -> Moves {
        if state.shared.locks.is_empty() { Moves::Freely } else { earlier_if(!self.polls_monitors) }
    }
}

fn freely_if(condition: bool) -> Moves {
    if condition { Moves::Freely } else { Moves::Not }
}

fn earlier_if(condition: bool) -> Moves {
    if condition { Moves::Earlier } else { Moves::Not }
}
