//! Who waits, and where.

use std::sync::Arc;

use curfew_spec::{Actor, Line, Op, Reply, RoutineId, Scenario, Signal, Who};

/// A party that waits for its turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Gate {
    pub party: Party,
    pub place: Station,
}

/// What takes turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Party {
    Thread(Who),
    /// A slot routine or a finalizer. An adapter does not say which thread runs it.
    Routine(RoutineId),
    /// The harness, with a signal to send.
    Sender(Signal),
    /// A thread of a JVM that the spec has no name for, numbered from 0.
    Stranger(u8),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Station {
    /// Before the operation at this step.
    Before(Actor, u16),
    /// After an operation, before its line.
    Printing(Line),
    /// After a block, however it was left.
    Leaving(Actor),
    Sending(Signal),
    Inside(Site),
}

/// An instruction in a JVM's own classes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Site {
    pub role: Role,
    /// Such as `the lock in Shutdown.exit`.
    pub words: Arc<str>,
    /// Tells apart the sites of one method that have the same words.
    pub offset: u64,
}

/// What comes right after a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    EndsProcess,
    /// Some other part of shutdown.
    Shutdown,
    /// Some part of starting, joining or ending a thread.
    Threading,
    /// One step of the spec.
    Step(StepGate),
}

/// The steps that have a gate inside a JVM. Most are named as in [`curfew_spec::Action`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum StepGate {
    Effect,
    /// The release of a monitor on the way out of a block.
    Release,
    FindHandler,
    Die,
    Watch,
    Enter,
    TakeMonitor,
    ReachSlot,
    TakeHooks,
    StartHook,
    JoinHook,
    TakeFiles,
    DeleteFile,
    FinishSlots,
    End,
}

impl Party {
    pub fn of(actor: Actor) -> Self {
        match actor {
            Actor::Thread(thread) | Actor::Handler(_, thread) => Self::Thread(Who::Thread(thread)),
            Actor::Routine(routine) => Self::Routine(routine),
        }
    }

    /// What tokens and choosers know it by. Stored tokens depend on these numbers.
    pub fn number(self, scenario: &Scenario) -> usize {
        let threads = scenario.threads().len();
        let senders = threads + scenario.routines().len();
        let natural_end = senders + 5;
        let hidden = |kind: usize, ordinal: u8| natural_end + 1 + kind + 8 * usize::from(ordinal);
        match self {
            Self::Thread(Who::Thread(thread)) => thread.index(),
            Self::Routine(routine) => threads + routine.index(),
            Self::Sender(signal) => senders + rank(signal),
            Self::Thread(Who::Signal(signal, ordinal)) => hidden(rank(signal), ordinal),
            Self::Thread(Who::Finalizer(ordinal)) => hidden(5, ordinal),
            Self::Stranger(ordinal) => hidden(6, ordinal),
            Self::Thread(_) => natural_end,
        }
    }

    pub fn name(self, scenario: &Scenario) -> String {
        match self {
            Self::Thread(who) => scenario.show(&who),
            Self::Routine(routine) => scenario.routine(routine).name.clone(),
            Self::Sender(_) => "(harness)".into(),
            Self::Stranger(ordinal) => format!("(VM thread {})", u16::from(ordinal) + 1),
        }
    }
}

fn rank(signal: Signal) -> usize {
    match signal {
        Signal::Hup => 0,
        Signal::Int => 1,
        Signal::Quit => 2,
        Signal::Kill => 3,
        Signal::Term => 4,
    }
}

impl Gate {
    /// Reads `ACTOR STEP`, `ACTOR STEP RESULT` or `ACTOR end`.
    pub fn parse(scenario: &Scenario, text: &str) -> Option<Self> {
        let (actor, place) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [name, "end"] => {
                actor_named(scenario, name).map(|actor| (actor, Station::Leaving(actor)))?
            }
            [name, step] => {
                let Line { actor, step, .. } =
                    Line::parse(scenario, &format!("{name} {step} ok")).ok()?;
                (actor, Station::Before(actor, step))
            }
            _ => Line::parse(scenario, text)
                .ok()
                .map(|line| (line.actor, Station::Printing(line)))?,
        };
        Some(Self { party: Party::of(actor), place })
    }

    /// The block that it is in, if it is one of the adapter's.
    pub fn actor(&self) -> Option<Actor> {
        match self.place {
            Station::Before(actor, _) | Station::Leaving(actor) => Some(actor),
            Station::Printing(line) => Some(line.actor),
            Station::Sending(_) | Station::Inside(_) => None,
        }
    }

    pub fn role(&self) -> Option<Role> {
        if let Station::Inside(site) = &self.place { Some(site.role) } else { None }
    }

    /// The operation that it comes before.
    pub fn op(&self, scenario: &Scenario) -> Option<Op> {
        let Station::Before(actor, step) = self.place else { return None };
        scenario.op(Line { actor, step, reply: Reply::Ok })
    }

    /// Whether what follows is a wait that a timer ends, which from outside looks like any other.
    pub fn starts_timer(&self, scenario: &Scenario) -> bool {
        self.op(scenario)
            .is_some_and(|op| op == Op::Sleep || op.replies().contains(&Reply::Timeout))
    }

    /// Whether passing it may end the process with nobody else getting another turn.
    pub fn is_last(&self, scenario: &Scenario) -> bool {
        self.role() == Some(Role::EndsProcess)
            || self.place == Station::Sending(Signal::Kill)
            || matches!(self.op(scenario), Some(Op::Halt(_)))
    }
}

fn actor_named(scenario: &Scenario, name: &str) -> Option<Actor> {
    let thread = |name: &str| scenario.threads().find(|&id| scenario.thread(id).name == name);
    let routine = |name: &str| scenario.routines().find(|&id| scenario.routine(id).name == name);
    match name.split_once('@') {
        Some((handler, host)) => Some(Actor::Handler(routine(handler)?, thread(host)?)),
        None => thread(name).map(Actor::Thread).or(routine(name).map(Actor::Routine)),
    }
}
