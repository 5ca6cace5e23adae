//! Asking for events, and waiting for them.

use std::time::Duration;

use crate::error::{Error, Result};
use crate::ids::{Class, ClassId, Location, Object, Thread, class_name};
use crate::vm::Vm;
use crate::wire::{Command, Data};

const STEP: u8 = 1;
const BREAKPOINT: u8 = 2;
const THREAD_START: u8 = 6;
const THREAD_DEATH: u8 = 7;
const CLASS_PREPARE: u8 = 8;
const CONTENDED_ENTER: u8 = 43;
const WAITED: u8 = 46;
const VM_DEATH: u8 = 99;

const HOLD_NONE: u8 = 0;
const HOLD_THREAD: u8 = 1;
const HOLD_ALL: u8 = 2;

const CLASS_MATCH: u8 = 5;
const CLASS_EXCLUDE: u8 = 6;
const LOCATION_ONLY: u8 = 7;
const STEP_OF: u8 = 10;

/// How long a released thread gets to report before `/proc` is asked whether it has blocked.
const USUAL_STEP_MILLIS: u16 = 2;

/// Something that a thread did. The thread is held until it is released, unless it has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// Who.
    pub thread: Thread,
    /// What.
    pub cause: Cause,
}

/// Why a thread reports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It is about to run the instruction at a gate.
    Gate(Location),
    /// It has linked this class, none of whose code has run yet.
    Loaded(Class),
    /// It has started, and run none of its code.
    Started,
    /// It has ended, and is not held. Those who join it wake up just afterwards.
    Ended,
    /// It has found this monitor taken, and has not yet queued for it.
    Contends(Object),
    /// Its `wait` on this monitor is over, and it has not yet taken the monitor back.
    Waited(Object),
    /// It is back from the native method in which [`Vm::hold_on_return`] found it.
    Returned,
}

/// What came of waiting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Next {
    /// A thread reports.
    Event(Event),
    /// Every thread is held or blocked, and every event has been taken. Only a timer or something
    /// outside the process can change that.
    Quiet,
    /// The JVM has used up the processor time that it was given, and still runs.
    Busy,
    /// The JVM is ending, and has let go of every thread that was held. The connection is closed,
    /// unless [`Vm::stay_to_the_end`] was called.
    Ended,
}

fn request(kind: u8, hold: u8, modifiers: usize) -> Command {
    Command::new("EventRequest.Set", 15, 1).byte(kind).byte(hold).int(modifiers as i32)
}

pub(crate) fn gate(at: Location) -> Command {
    request(BREAKPOINT, HOLD_THREAD, 1).byte(LOCATION_ONLY).location(at)
}

fn cancel(kind: u8, request: i32) -> Command {
    Command::new("EventRequest.Clear", 15, 2).byte(kind).int(request)
}

impl Vm {
    /// Puts a gate before each of these instructions, unless there is one.
    pub fn set_gates(&mut self, locations: impl IntoIterator<Item = Location>) -> Result<()> {
        let mut new: Vec<_> =
            locations.into_iter().filter(|location| !self.gates.contains_key(location)).collect();
        new.sort_unstable();
        new.dedup();
        let commands: Vec<_> = new.iter().copied().map(gate).collect();
        for (location, reply) in new.into_iter().zip(self.wire.call_all(&commands)?) {
            self.gates.insert(location, reply?.int()?);
        }
        Ok(())
    }

    /// Takes a gate away, if there is one. A thread that is held there stays held.
    pub fn clear_gate(&mut self, location: Location) -> Result<()> {
        if let Some(request) = self.gates.remove(&location) {
            self.wire.call(cancel(BREAKPOINT, request))?;
        }
        Ok(())
    }

    /// Takes in that an agent has replaced the code of a class, and so removed its gates.
    pub fn forget_code(&mut self, class: ClassId) -> Result<()> {
        self.methods.remove(&class);
        self.relay.forget(class);
        let gates = self.gates.extract_if(|at, _| at.class == class);
        let commands: Vec<_> = gates.map(|(_, request)| cancel(BREAKPOINT, request)).collect();
        // The debug agent sets no breakpoint where it has a request. It drops each of these, though it
        // may complain that the breakpoint is gone.
        self.wire.call_all(&commands).map(drop)
    }

    /// Asks for [`Cause::Loaded`] for a class. The name may begin or end with `*`.
    pub fn report_loading_of(&mut self, pattern: &str) -> Result<()> {
        let command = request(CLASS_PREPARE, HOLD_THREAD, 1).byte(CLASS_MATCH).text(pattern);
        self.wire.call(command).map(drop)
    }

    /// Asks for [`Cause::Loaded`] for every class that matches none of these patterns.
    pub fn report_loading_except(&mut self, patterns: &[&str]) -> Result<()> {
        let mut command = request(CLASS_PREPARE, HOLD_THREAD, patterns.len());
        for pattern in patterns {
            command = command.byte(CLASS_EXCLUDE).text(pattern);
        }
        self.wire.call(command).map(drop)
    }

    /// Asks for [`Cause::Started`] and [`Cause::Ended`]. The main thread reports a start too.
    pub fn report_threads(&mut self) -> Result<()> {
        self.report_starts()?;
        self.wire.call(request(THREAD_DEATH, HOLD_NONE, 0)).map(drop)
    }

    /// Asks for [`Cause::Started`] alone.
    pub fn report_starts(&mut self) -> Result<()> {
        self.wire.call(request(THREAD_START, HOLD_THREAD, 0)).map(drop)
    }

    /// Asks for [`Cause::Contends`].
    pub fn report_contention(&mut self) -> Result<()> {
        self.wire.call(request(CONTENDED_ENTER, HOLD_THREAD, 0)).map(drop)
    }

    /// Asks for [`Cause::Waited`].
    pub fn report_ends_of_waits(&mut self) -> Result<()> {
        self.wire.call(request(WAITED, HOLD_THREAD, 0)).map(drop)
    }

    /// Has these held threads stay so if the JVM ends. Left to itself, the debug agent lets them go,
    /// and one may yet delete a file or exit first.
    pub fn hold_to_the_end(&mut self, threads: Vec<Thread>) -> Result<()> {
        self.held_to_the_end = threads;
        self.wire.call(request(VM_DEATH, HOLD_ALL, 0)).map(drop)
    }

    /// Asks for one [`Cause::Returned`] from a held thread that is in a native method.
    pub fn hold_on_return(&mut self, thread: Thread) -> Result<()> {
        let (by_instruction, into_calls) = (0, 0);
        let step = request(STEP, HOLD_THREAD, 1).byte(STEP_OF).id(thread.0);
        self.wire.call(step.int(by_instruction).int(into_calls)).map(drop)
    }

    /// Waits for an event, or until the JVM is quiet. `allowance` is processor time, so a loaded
    /// machine makes this slower, and changes nothing else.
    pub fn next(&mut self, allowance: Duration) -> Result<Next> {
        ended_is_no_error(self.wait_until_quiet(allowance))
    }

    /// As [`next`](Self::next), when no event is expected, so that it looks at the threads at once.
    pub fn next_if_any(&mut self, allowance: Duration) -> Result<Next> {
        self.expects_event = false;
        self.next(allowance)
    }

    /// Waits for an event for this much real time, and then says [`Next::Quiet`] without looking.
    pub fn next_within(&mut self, millis: u16) -> Result<Next> {
        ended_is_no_error(self.event(millis).map(|event| event.map_or(Next::Quiet, Next::Event)))
    }

    fn wait_until_quiet(&mut self, allowance: Duration) -> Result<Next> {
        let mut millis = if self.expects_event { USUAL_STEP_MILLIS } else { 0 };
        let mut first_look = None;
        for looks in 0u16.. {
            if let Some(event) = self.event(millis)? {
                return Ok(Next::Event(event));
            }
            let used = self.tasks.processor_time()?;
            if self.tasks.all_asleep_since(used)? {
                // An event may have been sent just before the last thread fell asleep.
                match self.event(0)? {
                    Some(event) => return Ok(Next::Event(event)),
                    // It was a trap, and its thread runs again.
                    None if self.expects_event => {}
                    None => return Ok(Next::Quiet),
                }
            }
            if used - *first_look.get_or_insert(used) > allowance || looks == u16::MAX {
                break;
            }
            if looks < 3 {
                std::thread::sleep(Duration::from_micros(50));
            }
            millis = looks.div_ceil(4).min(20) * u16::from(looks >= 3);
        }
        Ok(Next::Busy)
    }

    fn event(&mut self, millis: u16) -> Result<Option<Event>> {
        self.expects_event = false;
        while let Some(mut packet) = self.wire.event(millis)? {
            if packet.byte()? == HOLD_ALL {
                if let (_count, VM_DEATH) = (packet.int()?, packet.byte()?) {
                    for thread in std::mem::take(&mut self.held_to_the_end) {
                        self.hold(thread)?;
                    }
                    // JDK 8u112 puts its death off until this command is done, but for no other.
                    self.release_all()?;
                    return Err(self.wire.ended());
                }
                // The debugger's own thread has loaded a class, and cannot be held alone.
                self.release_all()?;
                continue;
            }
            // One thread at one place may match several requests, and is held once for them all.
            let mut events = packet.list(|packet| self.read_event(packet))?;
            events.sort_by_key(|event| event.cause != Cause::Returned);
            match events.pop() {
                Some(Event { thread, cause: Cause::Gate(at) }) if self.relay.is_at(at) => {
                    if let Some(at) = self.gate_behind_relay(thread)? {
                        self.expects_event = false;
                        return Ok(Some(Event { thread, cause: Cause::Gate(at) }));
                    }
                }
                event => return Ok(event),
            }
        }
        Ok(None)
    }

    fn read_event(&mut self, packet: &mut Data) -> Result<Event> {
        let (kind, request) = (packet.byte()?, packet.int()?);
        if kind == VM_DEATH {
            return Err(self.wire.ended());
        }
        let thread = Thread(packet.id()?);
        let cause = match kind {
            BREAKPOINT => Cause::Gate(packet.location()?),
            STEP => {
                packet.location()?;
                self.wire.call(cancel(STEP, request))?;
                Cause::Returned
            }
            THREAD_START => Cause::Started,
            THREAD_DEATH => Cause::Ended,
            CLASS_PREPARE => {
                let (_kind, id) = (packet.byte()?, ClassId(packet.id()?));
                let (name, _status) = (class_name(&packet.text()?), packet.int()?);
                self.names.insert(id, name.clone());
                Cause::Loaded(Class { id, name })
            }
            CONTENDED_ENTER => Cause::Contends(read_monitor(packet)?),
            WAITED => {
                let (monitor, _timed_out) = (read_monitor(packet)?, packet.byte()?);
                Cause::Waited(monitor)
            }
            _ => return Err(Error::Unsupported(format!("an event of kind {kind}"))),
        };
        match cause {
            Cause::Ended => self.relay.threads.remove(&thread),
            _ => self.relay.threads.insert(thread),
        };
        Ok(Event { thread, cause })
    }
}

fn read_monitor(packet: &mut Data) -> Result<Object> {
    let (_tag, monitor, _location) = (packet.byte()?, packet.id()?, packet.location()?);
    Ok(Object(monitor))
}

fn ended_is_no_error(next: Result<Next>) -> Result<Next> {
    match next {
        Err(Error::Ended) => Ok(Next::Ended),
        other => other,
    }
}
