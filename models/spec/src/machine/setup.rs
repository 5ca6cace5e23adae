//! What stays the same in every step, and the state before the first.

use std::sync::Arc;

use super::state::{FILES_SLOT, HOOKS_SLOT, Occupant, Pc, Registry, Shared, State, Thread};
use crate::dialect::Dialect;
use crate::event::Who;
use crate::ids::{Actor, ThreadId};
use crate::op::{Denial, Op};
use crate::scenario::Scenario;
use crate::set::Set;
use crate::switch::Switch;

/// A scenario with the switches of a dialect.
#[derive(Clone, Debug)]
pub(crate) struct Machine {
    pub scenario: Arc<Scenario>,
    pub has_timed_locks: bool,
    switches: Set,
}

impl Machine {
    pub fn new(scenario: Scenario, dialect: Dialect) -> Machine {
        let on = Switch::ALL.iter().filter(|&&switch| dialect.has(switch));
        let has_timed_locks = scenario.ops().any(|op| matches!(op, Op::LockTimed(_)));
        Machine {
            has_timed_locks,
            scenario: Arc::new(scenario),
            switches: on.map(|&switch| switch as usize).collect(),
        }
    }

    pub fn has(&self, switch: Switch) -> bool {
        self.switches.has(switch as usize)
    }

    /// The same with one switch the other way.
    pub fn flipped(&self, switch: Switch) -> Machine {
        let mut flipped = self.clone();
        if self.has(switch) {
            flipped.switches.remove(switch as usize);
        } else {
            flipped.switches.insert(switch as usize);
        }
        flipped
    }

    /// If not, the operation gives `unsupported` and does nothing.
    pub fn supports(&self, op: Op) -> bool {
        op.needs().is_none_or(|switch| self.has(switch))
    }

    /// The denial that an operation's first step looks for (rule `policy`).
    pub fn security_check(&self, op: Op) -> Option<Denial> {
        op.refused_by().filter(|_| self.supports(op))
    }

    pub fn start(&self) -> State {
        let unstarted = |id| Thread::new(Who::Thread(id), Pc::Unstarted);
        let mut threads: Vec<_> = self.scenario.threads().map(unstarted).collect();
        threads[ThreadId::MAIN.index()].enter_block(Actor::Thread(ThreadId::MAIN));
        if !self.scenario.options().kept_main {
            threads.push(Thread::new(Who::NaturalEnd, Pc::WatchThreads));
        }
        if let Some(status) = self.scenario.options().deadline {
            let mut deadline = Thread::new(Who::Deadline, Pc::WatchDeadline);
            deadline.set_status(status);
            threads.push(deadline);
        }

        let mut shared = Shared { absent: self.scenario.created_files(), ..Shared::default() };
        if self.has(Switch::ReservedSlots) {
            shared.slots[usize::from(HOOKS_SLOT)] = Some(Occupant::Hooks);
            shared.hook_registry = Registry::Open;
            shared.slots[usize::from(FILES_SLOT)] = Some(Occupant::Files);
            shared.file_registry = Registry::Open;
        }
        State { shared, threads }
    }
}
