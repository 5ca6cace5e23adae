//! Which steps commute with the steps of other threads: all that the partial-order reduction knows.
//!
//! Every claim here holds from the state in question on, whatever other threads do. Property tests
//! compare each search with its [unreduced](crate::Spec::unreduced) form.

use crate::machine::{Machine, Pc, Registry, State, Thread};
use crate::set::Set;
use crate::{Actor, Cause, Denial, Op, Signal, Switch, ThreadId, Who};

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

/// What a scenario's text rules out.
#[derive(Clone, Debug)]
pub(crate) struct Facts {
    interrupted: Set,
    /// Threads whose start no other thread can tell from an earlier one.
    quiet_starts: Set,
    quiet_hooks: Set,
    /// Threads whose death others can only wait for.
    quiet_deaths: Set,
    polled_flags: Set,
    set_flags: Set,
    denials: [bool; 2],
    has_handlers: bool,
    deletes_files: bool,
    runs_finalizers: bool,
    reads_current_slot: bool,
    /// An interrupt of the thread that joins the hooks can show.
    pub join_order_shows: bool,
}

impl Facts {
    pub fn new(machine: &Machine) -> Facts {
        let scenario = &machine.scenario;
        let blocks = scenario.blocks().into_iter();
        let ops: Vec<_> = blocks
            .flat_map(|actor| scenario.block(actor).ops.iter().map(move |&op| (actor, op)))
            .collect();
        let any = |test: &dyn Fn(Op) -> bool| ops.iter().any(|&(_, op)| test(op));
        let named = |test: fn(Op) -> bool| -> Set {
            ops.iter()
                .filter(|(_, op)| test(*op))
                .filter_map(|(_, op)| op.thread())
                .map(ThreadId::index)
                .collect()
        };
        let hooks = named(|op| matches!(op, Op::Add(..)));
        let started = named(|op| matches!(op, Op::Start(_) | Op::Spawn(_)));
        let polled = named(|op| matches!(op, Op::Alive(_)));
        let joined = named(|op| matches!(op, Op::Join(_)));
        let interrupted = named(|op| matches!(op, Op::Interrupt(_)));
        let may_be_interrupted = |actor| match actor {
            Actor::Thread(thread) => interrupted.has(thread.index()),
            _ => interrupted.first().is_some(),
        };

        let deletes_files = any(&|op| matches!(op, Op::DeleteOnExit(_)));
        let has_slots = any(&|op| matches!(op, Op::Slot { .. }));
        let runs_finalizers =
            machine.has(Switch::Finalizers) && any(&|op| op == Op::FinalizersOnExit(true));
        let exits = ops.iter().filter(|(_, op)| matches!(op, Op::Exit(_) | Op::ProcessExit(_)));
        let join_order_shows = exits.clone().any(|&(actor, _)| may_be_interrupted(actor))
            && (!machine.has(Switch::JoinRetried) || has_slots || runs_finalizers);
        // `main` is started, though by no operation.
        let is_started = |index: usize| index == 0 || started.has(index);
        let start_order_shows = join_order_shows
            || machine.has(Switch::StartedHookAborts)
                && scenario.threads().any(|id| hooks.has(id.index()) && is_started(id.index()));

        let all = |test: &dyn Fn(ThreadId, usize) -> bool| -> Set {
            scenario.threads().filter(|&id| test(id, id.index())).map(ThreadId::index).collect()
        };
        let start_shows = |index| {
            polled.has(index) || interrupted.has(index) && !machine.has(Switch::EarlyInterruptKept)
        };
        let has_one_starter = |id| {
            let uses = [Op::Start(id), Op::Spawn(id), Op::Join(id)];
            let mut users = ops.iter().filter(|(_, op)| uses.contains(op)).map(|&(actor, _)| actor);
            let first = users.next();
            matches!(first, Some(Actor::Thread(_))) && users.all(|user| Some(user) == first)
        };
        let flags =
            |pick: fn(Op) -> Option<usize>| ops.iter().filter_map(|&(_, op)| pick(op)).collect();
        Facts {
            interrupted,
            quiet_starts: all(&|id, i| !start_shows(i) && !hooks.has(i) && has_one_starter(id)),
            quiet_hooks: all(&|id, i| {
                let holds_up = machine.has(Switch::BareNaturalEnd) && !scenario.is_daemon(id);
                !(start_order_shows || start_shows(i) || is_started(i) || joined.has(i) || holds_up)
            }),
            quiet_deaths: all(&|id, i| {
                let races =
                    |&(actor, op): &(Actor, Op)| op == Op::Join(id) && may_be_interrupted(actor);
                let hook_shows = hooks.has(i) && (is_started(i) || join_order_shows);
                !(polled.has(i) || hook_shows || ops.iter().any(races))
            }),
            polled_flags: flags(
                |op| if let Op::Get(flag) = op { Some(flag.index()) } else { None },
            ),
            set_flags: flags(|op| if let Op::Set(flag) = op { Some(flag.index()) } else { None }),
            denials: [Denial::Exit, Denial::Hooks].map(|denial| {
                machine.has(Switch::SecurityManager) && any(&|op| op == Op::Deny(denial))
            }),
            has_handlers: any(&|op| matches!(op, Op::Handler(..))),
            deletes_files,
            runs_finalizers,
            reads_current_slot: has_slots || deletes_files && !machine.has(Switch::ReservedSlots),
            join_order_shows,
        }
    }

    /// How a thread's next step moves. Whether a write or a quiet death does depends on what the
    /// search looks for, so the caller says how the second does, and never asks about the first.
    pub fn moves(&self, machine: &Machine, state: &State, me: &Thread, death: Moves) -> Moves {
        let shared = &state.shared;
        let first_cause_wins = machine.has(Switch::FirstCauseWins);
        match me.pc {
            Pc::Next | Pc::Checked => match me.op(&machine.scenario) {
                Some((op, ..)) => self.operation(machine, state, me, op),
                None => leaving(state),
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
            _ => Moves::Not,
        }
    }

    /// The way of [`Pc::StartHook`] that may be taken at once.
    pub fn quiet_hook(&self, state: &State) -> Option<usize> {
        state.hooks_to_start().position(|hook| self.quiet_hooks.has(hook.index()))
    }

    fn operation(&self, machine: &Machine, state: &State, me: &Thread, op: Op) -> Moves {
        let (scenario, shared) = (&machine.scenario, &state.shared);
        if let Some(denial) = machine.security_check(op).filter(|_| me.pc == Pc::Next) {
            return freely_if(!self.denials[denial as usize] || shared.denies(denial));
        }
        let pc = |thread: ThreadId| state.threads[thread.index()].pc;
        match op {
            Op::Mark | Op::Sleep | Op::Starve | Op::Signal(Signal::Quit) | Op::ProcessExit(_) => {
                Moves::Freely
            }
            // What they wait for stays so.
            Op::Await(_) | Op::AwaitShutdown => Moves::Freely,
            Op::Throw => leaving(state),
            Op::Signal(_) | Op::Unlock(_) => Moves::Earlier,
            Op::Set(flag) if shared.flags.has(flag.index()) => Moves::Freely,
            Op::Set(flag) if !self.polled_flags.has(flag.index()) => Moves::Earlier,
            Op::Get(flag) => freely_if(!self.set_flags.without(shared.flags).has(flag.index())),
            Op::Add(..) | Op::Remove(_) => freely_if(shared.hook_registry.refusal().is_some()),
            Op::DeleteOnExit(_) => freely_if(shared.file_registry.refusal().is_some()),
            Op::Exists(file) => freely_if(!self.deletes_files || shared.deleted.has(file.index())),
            Op::ShuttingDown | Op::RequestExit(_) => freely_if(shared.begun),
            Op::Start(thread) if pc(thread) != Pc::Unstarted => Moves::Freely,
            // The natural end cannot tell, if it ignores the new thread or waits for the old one.
            Op::Start(thread) | Op::Spawn(thread)
                if self.quiet_starts.has(thread.index())
                    && (scenario.is_daemon(thread) || me.holds_up_natural_end(scenario)) =>
            {
                Moves::Earlier
            }
            Op::Alive(thread) | Op::Interrupt(thread) | Op::Join(thread)
                if pc(thread) == Pc::Dead =>
            {
                Moves::Freely
            }
            Op::Join(thread) => {
                freely_if(pc(thread) != Pc::Unstarted && !self.may_be_interrupted(me))
            }
            Op::Deny(_) => freely_if(!machine.has(Switch::SecurityManager)),
            Op::FinalizersOnExit(_) => freely_if(!self.runs_finalizers),
            _ => Moves::Not,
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
}

/// Leaving a block may release monitors.
fn leaving(state: &State) -> Moves {
    if state.shared.locks.is_empty() { Moves::Freely } else { Moves::Earlier }
}

fn freely_if(condition: bool) -> Moves {
    if condition { Moves::Freely } else { Moves::Not }
}
