//! An execution that is being made, step by step.

use crate::budget::{CutShort, Limits, Pace};
use crate::event::{Event, What, Who};
use crate::execution::{Awaited, Blocked, Execution};
use crate::heap::OnHeap;
use crate::line::End;
use crate::machine::{Machine, Pc, State};
use crate::step::Step;
use crate::trace::Trace;

/// An execution under way.
pub(crate) struct Run<'a> {
    machine: &'a Machine,
    pub state: State,
    pub events: Vec<Event>,
    steps: Vec<Step>,
}

impl<'a> Run<'a> {
    pub fn new(machine: &'a Machine, state: State) -> Self {
        Run { machine, state, events: Vec::new(), steps: Vec::new() }
    }

    pub fn step(&mut self, thread: usize, way: usize) -> Result<usize, Awaited> {
        let before = self.state.threads[thread];
        let starts_hook = before.pc == Pc::StartHook;
        let hook = starts_hook.then(|| self.state.hooks_to_start().nth(way)).flatten();
        let ways = self.machine.step(&mut self.state, thread, way, &mut self.events)?;
        let after = &self.state.threads[thread];
        self.steps.push(Step::between(&self.machine.scenario, &before, after, hook));
        Ok(ways)
    }

    pub fn is_over(&self) -> bool {
        self.state.end().is_some() || self.state.beyond().is_some()
    }

    /// Counts the events and steps three times, for the moment at which a buffer doubles.
    pub fn bytes(&self) -> usize {
        self.state.heap_bytes() + 3 * (size_of_val(&self.events[..]) + size_of_val(&self.steps[..]))
    }

    /// Runs each thread for as long as it can go and `may_move`, until none can.
    pub fn run_on(
        &mut self,
        limits: &Limits,
        may_move: impl Fn(Pc) -> bool,
    ) -> Result<(), CutShort> {
        let mut pace = Pace::with_grace();
        let (mut thread, mut idle) = (0, 0);
        while !self.is_over() && idle < self.state.threads.len() {
            if may_move(self.state.threads[thread].pc) && self.step(thread, 0).is_ok() {
                idle = 0;
                if pace.is_due_after(1) {
                    limits.check(self.bytes())?;
                }
            } else {
                idle += 1;
                thread = (thread + 1) % self.state.threads.len();
            }
        }
        Ok(())
    }

    /// Only for a run that is over or hangs.
    pub fn trace(&self) -> Trace {
        let line =
            |event: &Event| if let What::Wrote(line) = event.what { Some(line) } else { None };
        Trace {
            lines: self.events.iter().filter_map(line).collect(),
            left: self.state.left(&self.machine.scenario),
            end: self.state.end().unwrap_or(End::Hang),
        }
    }

    pub fn into_execution(self) -> Execution {
        let Run { machine, state, .. } = &self;
        let mut waits = Vec::new();
        if !self.is_over() && hangs(machine, state) {
            waits
                .extend((0..state.threads.len()).filter_map(|thread| wait(machine, state, thread)));
        }
        // The watchers that always wait say nothing about a hang, once shutdown has begun.
        waits.retain(|wait| {
            let is_late_watcher = wait.on == Awaited::NonDaemons && state.shared.begun;
            wait.on != Awaited::Nothing && wait.who != Who::Deadline && !is_late_watcher
        });
        Execution { waits, events: self.events, steps: self.steps }
    }
}

/// Whether no thread can take a step.
pub(crate) fn hangs(machine: &Machine, state: &State) -> bool {
    let (mut state, mut events) = (state.clone(), Vec::new());
    (0..state.threads.len()).all(|thread| machine.step(&mut state, thread, 0, &mut events).is_err())
}

/// Why a thread cannot take a step, if it cannot.
pub(crate) fn wait(machine: &Machine, state: &State, thread: usize) -> Option<Blocked> {
    let on = machine.step(&mut state.clone(), thread, 0, &mut Vec::new()).err()?;
    let who = |index: u16| state.threads[usize::from(index)].who;
    let holder = match on {
        Awaited::Thread(id) | Awaited::Hook(id) => Some(Who::Thread(id)),
        Awaited::Finalizers(thread) => Some(thread),
        Awaited::Monitor(monitor) => state.shared.owner(monitor).map(who),
        Awaited::Sequence => state.shared.runner.map(who),
        Awaited::Nothing | Awaited::NonDaemons | Awaited::Flag(_) | Awaited::Shutdown => None,
    };
    let me = &state.threads[thread];
    let at = me.op(&machine.scenario).map(|(_, actor, step)| (actor, step));
    Some(Blocked { who: me.who, on, holder, at })
}
