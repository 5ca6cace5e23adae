//! The handle on a JVM. The other modules each add the commands for one subject.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::ids::{ClassId, Location, Thread};
use crate::members::{Field, Method};
use crate::quiet::Tasks;
use crate::relay::Relay;
use crate::wire::{Command, Wire};

const VM_START: u8 = 90;

/// A JVM under control. Dropping it lets all its threads run, so kill the process first.
pub struct Vm {
    pub(crate) wire: Wire,
    pub(crate) tasks: Tasks,
    /// The request behind each gate.
    pub(crate) gates: HashMap<Location, i32>,
    pub(crate) relay: Relay,
    pub(crate) names: HashMap<ClassId, String>,
    pub(crate) methods: HashMap<ClassId, Arc<[Method]>>,
    pub(crate) fields: HashMap<ClassId, Arc<[Field]>>,
    /// A thread has been released since the last event, so that the next is probably on its way.
    pub(crate) expects_event: bool,
    /// The threads that are not to run on once the JVM is ending.
    pub(crate) held_to_the_end: Vec<Thread>,
}

impl Vm {
    pub(crate) fn start(mut wire: Wire, pid: u32) -> Result<(Self, Thread)> {
        let sizes = Command::new("VirtualMachine.IDSizes", 1, 7);
        let mut sizes = wire.call(sizes)?;
        for _ in 0..5 {
            if sizes.int()? != 8 {
                return Err(Error::Unsupported("its identifiers do not have 64 bits".into()));
            }
        }
        let no_start = || Error::Unsupported("it did not wait for the debugger".into());
        let mut event = wire.event(u16::MAX)?.ok_or_else(no_start)?;
        let (_held, _count, kind, _request) =
            (event.byte(), event.int(), event.byte()?, event.int());
        if kind != VM_START {
            return Err(no_start());
        }
        let main = Thread(event.id()?);
        let mut vm = Self {
            wire,
            tasks: Tasks::of(pid)?,
            gates: HashMap::new(),
            relay: Relay::default(),
            names: HashMap::new(),
            methods: HashMap::new(),
            fields: HashMap::new(),
            expects_event: false,
            held_to_the_end: Vec::new(),
        };
        // The start has held every thread. Holds add up, so this leaves only `main` held.
        vm.hold(main)?;
        vm.release_all()?;
        Ok((vm, main))
    }

    /// Names a process that answers the JVM's system calls. The JVM is not quiet while that runs.
    pub fn set_supervisor(&mut self, pid: u32) -> Result<()> {
        self.tasks.set_supervisor(pid)
    }

    /// The limits in milliseconds of the polls in which its threads are blocked, once it is quiet.
    pub fn poll_limits(&self) -> Vec<i32> {
        self.tasks.poll_limits()
    }

    /// The processor time that the JVM has used.
    pub fn processor_time(&self) -> Result<Duration> {
        self.tasks.processor_time()
    }

    /// Keeps the connection open when the JVM says that it is ending, until [`leave`](Self::leave).
    ///
    /// An agent whose debugger has left tidies up for the next. If the JVM dies in the midst of that,
    /// as JDK 25 may with a virtual thread, the agent ends it with a status of its own.
    pub fn stay_to_the_end(&mut self) {
        self.wire.stays_open = true;
    }

    /// Closes the connection of a JVM that is ending, if that has got as far as its wait for the
    /// debugger, and says whether it has. That wait lasts 300 ms at most.
    pub fn leave(&mut self) -> bool {
        let is_waiting = self.tasks.are_quiet().unwrap_or(true);
        if is_waiting {
            self.wire.close();
        }
        is_waiting
    }

    pub(crate) fn release_all(&mut self) -> Result<()> {
        self.wire.call(Command::new("VirtualMachine.Resume", 1, 9)).map(drop)
    }
}
