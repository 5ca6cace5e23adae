//! Gates for a large program, which needs tens of thousands and comes to few of them. They need
//! `curfew-agent` in the JVM, whose module of this name says how they are reported.
//!
//! The JVM stops all its threads for each breakpoint that it sets. So a method gets only one, a *trap*
//! at its entry, until it is called.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::error::{Error, Result};
use crate::events::gate;
use crate::ids::{ClassId, Location, Thread};
use crate::vm::Vm;
use crate::wire::Command;

/// The agent's answer to a marked command that has worked.
const DUPLICATE: u16 = 40;
/// A trap has to be set and cleared, so it saves nothing in a method with fewer gates.
const MIN_GATES_FOR_A_TRAP: usize = 2;

/// What the upper half of an offset asks of the agent.
#[derive(Clone, Copy)]
enum Mark {
    Relay = 1,
    Set = 2,
    Clear = 3,
}

fn marked(at: Location, mark: Mark) -> Location {
    Location { index: at.index | (mark as u64) << 32, ..at }
}

fn entry(at: Location) -> Location {
    Location { index: 0, ..at }
}

#[derive(Default)]
pub(crate) struct Relay {
    /// Where the JVM says that a thread is, when that is at one of the gates or traps.
    location: Option<Location>,
    /// Those that the JVM has.
    gates: HashSet<Location>,
    /// The gates that wait behind each trap.
    traps: HashMap<Location, BTreeSet<Location>>,
    /// The threads that have reported, and not yet their end.
    pub threads: BTreeSet<Thread>,
}

impl Relay {
    pub fn is_at(&self, at: Location) -> bool {
        self.location == Some(at)
    }

    pub fn forget(&mut self, class: ClassId) {
        self.gates.retain(|at| at.class != class);
        self.traps.retain(|at, _| at.class != class);
    }
}

impl Vm {
    /// As [`set_gates`](Self::set_gates), for any number. An instruction cannot have both kinds.
    ///
    /// `is_idle` takes the entry of a method. It may say yes only if no thread is in that method.
    pub fn set_relayed_gates(
        &mut self,
        gates: impl IntoIterator<Item = Location>,
        is_idle: impl Fn(Location) -> bool,
    ) -> Result<()> {
        let mut methods: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for at in gates.into_iter().filter(|at| !self.relay.gates.contains(at)) {
            methods.entry(entry(at)).or_default().insert(at);
        }
        let mut new = Vec::new();
        for (entry, gates) in methods {
            let Relay { gates: set, traps, .. } = &mut self.relay;
            if let Some(waiting) = traps.get_mut(&entry) {
                waiting.extend(gates);
            } else if gates.len() >= MIN_GATES_FOR_A_TRAP && is_idle(entry) && !set.contains(&entry)
            {
                traps.insert(entry, gates);
                new.push(entry);
            } else {
                set.extend(&gates);
                new.extend(gates);
            }
        }
        if self.relay.location.is_none() {
            self.open_relay()?;
        }
        self.tell_agent(new.into_iter().map(|at| marked(at, Mark::Set)))
    }

    /// Takes away such a gate, to which a thread has come. One that is held there stays held.
    pub fn clear_relayed_gate(&mut self, at: Location) -> Result<()> {
        let known = self.relay.gates.take(&at);
        self.tell_agent(known.map(|at| marked(at, Mark::Clear)))
    }

    /// The entries of the methods that are on the stack of any thread which has ever reported.
    pub fn running_methods(&mut self) -> Result<HashSet<Location>> {
        let mut entries = HashSet::new();
        let expected_event = self.expects_event;
        for thread in self.relay.threads.clone() {
            let frames = self.hold(thread).and_then(|()| {
                let frames = self.frames(thread);
                self.release(thread).and(frames)
            });
            match frames {
                Ok(frames) => entries.extend(frames.iter().map(|frame| entry(frame.location))),
                Err(error) if error.is_about_an_ended_thread() => {}
                Err(error) => return Err(error),
            }
        }
        self.expects_event = expected_event;
        Ok(entries)
    }

    /// Any method will do whose class is never unloaded.
    fn open_relay(&mut self) -> Result<()> {
        let missing = || Error::Unsupported("it has no method in java.lang.Object".into());
        let class = self.class_named("java.lang.Object")?.ok_or_else(missing)?;
        let at = marked(self.methods(class.id)?.first().ok_or_else(missing)?.entry(), Mark::Relay);
        self.relay.location = Some(at);
        self.wire.call(gate(at)).map(drop)
    }

    fn tell_agent(&mut self, marked: impl IntoIterator<Item = Location>) -> Result<()> {
        let commands: Vec<_> = marked.into_iter().map(gate).collect();
        self.wire.call_all(&commands)?.into_iter().try_for_each(|reply| match reply {
            Err(Error::Refused { code: DUPLICATE, .. }) => Ok(()),
            other => other.map(drop),
        })
    }

    /// The gate of a thread that has reported through the relay. If it is at none, it is released.
    pub(crate) fn gate_behind_relay(&mut self, thread: Thread) -> Result<Option<Location>> {
        let (first, count) = (0, 1);
        let top = Command::new("ThreadReference.Frames", 11, 6).id(thread.0).int(first).int(count);
        let mut reply = self.wire.call(top)?;
        let (_count, _frame, at) = (reply.int()?, reply.id()?, reply.location()?);
        if let Some(gates) = self.relay.traps.remove(&at) {
            let others = gates.iter().filter(|gate| **gate != at).map(|at| marked(*at, Mark::Set));
            self.tell_agent(others.chain((!gates.contains(&at)).then(|| marked(at, Mark::Clear))))?;
            self.relay.gates.extend(gates);
        }
        if self.relay.gates.contains(&at) {
            return Ok(Some(at));
        }
        self.release(thread).map(|()| None)
    }
}
