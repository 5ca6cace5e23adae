//! Where each thread stands after some events, for a hang that the spec does not have and so cannot
//! explain itself.

use std::collections::BTreeMap;

use curfew_spec::{
    Actor, Awaited, Event, MonitorId, Op, Reply, Scenario, Starter, ThreadId, What, Who,
};

/// One thread's reason for standing still.
pub(super) struct Stuck {
    pub who: Who,
    /// The end of the sentence "it waits for ...".
    pub on: String,
    pub holder: Option<Who>,
    pub at: Option<(Actor, u16)>,
}

/// Why the threads that are alive after `events` would not go on.
pub(super) fn stuck(scenario: &Scenario, events: &[Event]) -> Vec<Stuck> {
    let mut standstill = Standstill::default();
    standstill.enter(Who::Thread(ThreadId::MAIN), Actor::Thread(ThreadId::MAIN));
    for &event in events {
        standstill.follow(scenario, event);
    }
    standstill.places.keys().flat_map(|&who| standstill.reasons(scenario, who)).collect()
}

#[derive(Default)]
struct Standstill {
    /// The first operation of each live thread that has not returned.
    places: BTreeMap<Who, Option<(Actor, u16)>>,
    /// A monitor appears once for each time that it is held.
    held: Vec<(MonitorId, Who)>,
    /// The thread that runs the sequence.
    runner: Option<Who>,
    hooks: Vec<ThreadId>,
}

impl Standstill {
    fn enter(&mut self, who: Who, actor: Actor) {
        self.places.insert(who, Some((actor, 1)));
    }

    fn follow(&mut self, scenario: &Scenario, Event { who, what }: Event) {
        match what {
            What::Effect(line) => {
                self.places.insert(who, Some((line.actor, line.step + 1)));
                match scenario.op(line) {
                    Some(Op::Lock(monitor) | Op::LockTimed(monitor)) if line.reply == Reply::Ok => {
                        self.held.push((monitor, who));
                    }
                    Some(Op::Unlock(monitor)) => {
                        let index = self.held.iter().position(|&held| held == (monitor, who));
                        if let Some(index) = index {
                            self.held.remove(index);
                        }
                    }
                    _ => {}
                }
            }
            What::Entered(actor) => self.enter(who, actor),
            What::Started(thread, starter) => {
                self.enter(Who::Thread(thread), Actor::Thread(thread));
                if starter == Starter::Shutdown {
                    self.hooks.push(thread);
                }
            }
            What::Died(thread) => {
                self.places.remove(&Who::Thread(thread));
                self.held.retain(|&(_, holder)| holder != Who::Thread(thread));
                self.hooks.retain(|&hook| hook != thread);
            }
            What::LeftBehind(thread) => self.hooks.retain(|&hook| hook != thread),
            What::Began(_) | What::Slot(_) => {
                self.runner = Some(who);
                self.places.entry(who).or_default();
            }
            _ => {}
        }
    }

    fn reasons(&self, scenario: &Scenario, who: Who) -> Vec<Stuck> {
        let op_at =
            |(actor, step): (Actor, u16)| scenario.block(actor).ops.get(usize::from(step) - 1);
        let at = self.places[&who].filter(|&place| op_at(place).is_some());
        let on = |on: Awaited, holder| Stuck { who, on: scenario.show(&on), holder, at };
        if self.runner == Some(who) && !self.hooks.is_empty() {
            return self
                .hooks
                .iter()
                .map(|&hook| on(Awaited::Hook(hook), Some(Who::Thread(hook))))
                .collect();
        }
        let Some(&op) = at.and_then(op_at) else { return Vec::new() };
        vec![match self.awaited_in(op, who) {
            Some((awaited, holder)) => on(awaited, holder),
            None => Stuck { who, on: format!("`{}`", scenario.show(&op)), holder: None, at },
        }]
    }

    /// What a thread that stands in an operation waits for, and which thread has to move first.
    fn awaited_in(&self, op: Op, who: Who) -> Option<(Awaited, Option<Who>)> {
        match op.untimed() {
            Op::Join(thread) => Some((Awaited::Thread(thread), Some(Who::Thread(thread)))),
            Op::Await(flag) => Some((Awaited::Flag(flag), None)),
            Op::Lock(monitor) => {
                let holder = self.held.iter().find(|&&(m, holder)| m == monitor && holder != who);
                Some((Awaited::Monitor(monitor), holder.map(|held| held.1)))
            }
            Op::Exit(_) if self.runner.is_some_and(|runner| runner != who) => {
                Some((Awaited::Sequence, self.runner))
            }
            // The report names the operation itself.
            _ => None,
        }
    }
}
