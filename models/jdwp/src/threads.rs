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

    /// A thread's name.
    pub fn thread_name(&mut self, thread: Thread) -> Result<String> {
        self.wire.call(Command::new("ThreadReference.Name", 11, 1).id(thread.0))?.text()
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

    /// The thread that owns an object's monitor.
    pub fn monitor_owner(&mut self, monitor: Object) -> Result<Option<Thread>> {
        let command = Command::new("ObjectReference.MonitorInfo", 9, 5).id(monitor.0);
        let id = self.wire.call(command)?.id()?;
        Ok((id != 0).then_some(Thread(id)))
    }
}
