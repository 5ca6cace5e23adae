//! What is searched.

use super::facts::Facts;
use crate::event::Event;
use crate::execution::Awaited;
use crate::machine::{Hook, Machine, Pc, State};

/// The executions of one machine, and what is known that lets a search leave some out.
#[derive(Clone, Debug)]
pub(crate) struct Space {
    pub machine: Machine,
    /// What the reductions go by, unless they are off.
    pub(super) facts: Option<Facts>,
}

impl Space {
    pub fn new(machine: Machine) -> Space {
        Space { facts: Some(Facts::new(&machine)), machine }
    }

    pub fn unreduced(&self) -> Space {
        Space { machine: self.machine.clone(), facts: None }
    }

    pub fn is_reduced(&self) -> bool {
        self.facts.is_some()
    }

    /// A step, after which the order of joining the hooks is forgotten if nothing can show it.
    pub(super) fn step(
        &self,
        state: &mut State,
        thread: usize,
        way: usize,
        events: &mut Vec<Event>,
    ) -> Result<usize, Awaited> {
        let starts_hook = state.threads[thread].pc == Pc::StartHook;
        let ways = self.machine.step(state, thread, way, events)?;
        if starts_hook {
            self.forget_join_order(state);
        }
        Ok(ways)
    }

    pub(super) fn forget_join_order(&self, state: &mut State) {
        if self.facts.as_ref().is_some_and(|facts| !facts.join_order_shows) {
            for thread in &mut state.threads {
                if let Hook::ToJoin { turn } = &mut thread.hook {
                    *turn = 0;
                }
            }
        }
    }
}
