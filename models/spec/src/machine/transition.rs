//! One step of one thread, and the small moves that steps are made of.

use super::setup::Machine;
use super::state::{Pc, SLOTS, Shared, State, Thread};
use crate::budget::CutShort;
use crate::event::{Event, Starter, What, Who};
use crate::execution::Awaited;
use crate::ids::{Actor, ThreadId};
use crate::limits;
use crate::line::Line;
use crate::op::Reply;
use crate::scenario::Scenario;
use crate::switch::Switch;

/// A step was taken, or nothing changed because the thread waits.
pub(super) type Stepped = Result<(), Awaited>;

/// How the wait in a `join` ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Woken {
    ByDeath,
    ByInterrupt,
}

pub(super) struct Transition<'a> {
    pub machine: &'a Machine,
    pub state: &'a mut State,
    /// The thread whose turn it is.
    pub index: usize,
    /// The way to go if the step has a choice, from 0.
    pub way: usize,
    /// In how many ways the step could have gone.
    pub ways: usize,
    pub events: &'a mut Vec<Event>,
}

impl<'a> Transition<'a> {
    pub fn has(&self, switch: Switch) -> bool {
        self.machine.has(switch)
    }

    pub fn scenario(&self) -> &'a Scenario {
        &self.machine.scenario
    }

    pub fn shared(&mut self) -> &mut Shared {
        &mut self.state.shared
    }

    pub fn thread(&mut self, id: ThreadId) -> &mut Thread {
        &mut self.state.threads[id.index()]
    }

    pub fn me(&mut self) -> &mut Thread {
        &mut self.state.threads[self.index]
    }

    /// Only for a thread of the scenario.
    pub fn my_id(&self) -> ThreadId {
        ThreadId(self.index as u8)
    }

    /// What a monitor knows its owner by.
    pub fn my_index(&self) -> u16 {
        self.index as u16
    }

    /// The index that the next hidden thread will have.
    pub fn next_hidden_index(&self) -> u16 {
        self.state.threads.len() as u16
    }

    pub fn goto(&mut self, pc: Pc) {
        self.me().pc = pc;
    }

    pub fn goto_next_slot(&mut self) {
        let next = self.shared().slot + 1;
        self.goto(if next < SLOTS { Pc::Slot(next) } else { Pc::AfterSlots });
    }

    pub fn tell(&mut self, what: What) {
        self.events.push(Event { who: self.state.threads[self.index].who, what });
    }

    /// Says which of so many ways to go. A step chooses once at most.
    pub fn choose(&mut self, ways: usize) -> usize {
        self.ways = ways;
        self.way
    }

    /// The line that the current operation writes if it has this result.
    pub fn line(&self, reply: Reply) -> Line {
        let me = &self.state.threads[self.index];
        Line { actor: me.actor.expect("lines come from blocks"), step: me.lines + 1, reply }
    }

    /// The operation has taken effect. Writing its line is a step of its own.
    pub fn reply(&mut self, reply: Reply) {
        self.tell(What::Effect(self.line(reply)));
        self.goto(Pc::Write(reply));
    }

    pub fn call(&mut self, routine: Actor) {
        self.tell(What::Entered(routine));
        self.me().enter_block(routine);
    }

    pub fn launch(&mut self, id: ThreadId, starter: Starter) {
        let starved = self.me().starved;
        let thread = self.thread(id);
        thread.enter_block(Actor::Thread(id));
        thread.starved = starved;
        self.tell(What::Started(id, starter));
    }

    /// Creates a hidden thread, named by how many of its kind there are.
    pub fn launch_hidden(&mut self, who: impl Fn(u8) -> Who, pc: Pc) -> &mut Thread {
        // Those of a kind stand in the order of their numbers.
        let mut number = 0;
        for thread in &self.state.threads {
            if thread.who == who(number) && number < limits::MAX_HIDDEN_THREADS {
                number += 1;
            }
        }
        if number == limits::MAX_HIDDEN_THREADS {
            self.shared().beyond = Some(CutShort::HiddenThreads);
        }
        let mut thread = Thread::new(who(number), pc);
        thread.starved = self.me().starved;
        self.state.threads.push(thread);
        self.state.threads.last_mut().expect("it was just added")
    }

    /// The second step of a `join` (rule `join-waits`).
    pub fn wait_for(&mut self, target: ThreadId, awaited: Awaited) -> Result<Woken, Awaited> {
        let has_died = !self.thread(target).is_alive();
        let woken = match (has_died, self.me().interrupted) {
            (false, false) => return Err(awaited),
            (true, false) => Woken::ByDeath,
            (false, true) => Woken::ByInterrupt,
            (true, true) => [Woken::ByDeath, Woken::ByInterrupt][self.choose(2)],
        };
        if woken == Woken::ByInterrupt {
            self.me().interrupted = false;
        }
        Ok(woken)
    }
}
