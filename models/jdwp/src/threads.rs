//! Threads: holding them, their stacks and their monitors.

use crate::error::Result;
use crate::ids::{Location, Object, Thread};
use crate::vm::Vm;
use crate::wire::Command;

/// One call on the stack of a held thread. It is valid until the thread is released.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    pub(crate) thread: Thread,
    pub(crate) id: u64,
    /// The instruction that it is at.
    pub location: Location,
}

/// What the JVM says that a thread does, whether it is held or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It has ended, or was never started.
    NotAlive,
    /// It runs, or is blocked in native code.
    Running,
    /// It sleeps.
    Sleeping,
    /// It waits to take a monitor.
    Blocked,
    /// It is in `wait`, or parked.
    Waiting,
}

impl Vm {
    /// Lets a held thread run.
    pub fn release(&mut self, thread: Thread) -> Result<()> {
        self.wire.call(Command::new("ThreadReference.Resume", 11, 3).id(thread.0))?;
        self.expects_event = true;
        Ok(())
    }

    /// Holds a thread wherever it is. Holds add up, and each needs a release.
    pub fn hold(&mut self, thread: Thread) -> Result<()> {
        self.wire.call(Command::new("ThreadReference.Suspend", 11, 2).id(thread.0)).map(drop)
    }

    /// Interrupts a thread, as `Thread.interrupt` does.
    pub fn interrupt(&mut self, thread: Thread) -> Result<()> {
        self.wire.call(Command::new("ThreadReference.Interrupt", 11, 11).id(thread.0))?;
        self.expects_event = true;
        Ok(())
    }

    /// The live threads, but for virtual ones and the debugger's own.
    pub fn threads(&mut self) -> Result<Vec<Thread>> {
        let mut reply = self.wire.call(Command::new("VirtualMachine.AllThreads", 1, 4))?;
        reply.list(|reply| reply.id().map(Thread))
    }

    /// A thread's name.
    pub fn thread_name(&mut self, thread: Thread) -> Result<String> {
        self.wire.call(Command::new("ThreadReference.Name", 11, 1).id(thread.0))?.text()
    }

    /// What a thread does.
    pub fn status(&mut self, thread: Thread) -> Result<Status> {
        let mut reply =
            self.wire.call(Command::new("ThreadReference.Status", 11, 4).id(thread.0))?;
        Ok(match reply.int()? {
            1 => Status::Running,
            2 => Status::Sleeping,
            3 => Status::Blocked,
            4 => Status::Waiting,
            _ => Status::NotAlive,
        })
    }

    /// The stack of a held thread, innermost call first.
    pub fn frames(&mut self, thread: Thread) -> Result<Vec<Frame>> {
        let (first, all) = (0, -1);
        let command =
            Command::new("ThreadReference.Frames", 11, 6).id(thread.0).int(first).int(all);
        let mut reply = self.wire.call(command)?;
        reply.list(|reply| Ok(Frame { thread, id: reply.id()?, location: reply.location()? }))
    }

    /// The monitors that a held thread owns.
    pub fn owned_monitors(&mut self, thread: Thread) -> Result<Vec<Object>> {
        let command = Command::new("ThreadReference.OwnedMonitors", 11, 8).id(thread.0);
        self.wire.call(command)?.list(|reply| {
            let _tag = reply.byte()?;
            reply.id().map(Object)
        })
    }

    /// The monitor that a held thread waits to take. Before JDK 23, also the one that it `wait`s on.
    pub fn contended_monitor(&mut self, thread: Thread) -> Result<Option<Object>> {
        let command = Command::new("ThreadReference.CurrentContendedMonitor", 11, 9).id(thread.0);
        let mut reply = self.wire.call(command)?;
        let (_tag, id) = (reply.byte()?, reply.id()?);
        Ok((id != 0).then_some(Object(id)))
    }

    /// The thread that owns an object's monitor.
    pub fn monitor_owner(&mut self, monitor: Object) -> Result<Option<Thread>> {
        let command = Command::new("ObjectReference.MonitorInfo", 9, 5).id(monitor.0);
        let id = self.wire.call(command)?.id()?;
        Ok((id != 0).then_some(Thread(id)))
    }
}
