//! Releases one thread, and follows the JVM until that thread has stopped again.

use std::time::Duration;

use curfew_jdwp::Next;

use super::control::{Control, Going, Over, uncontrolled};
use super::landmarks::Landmark;
use super::threads::State;
use crate::End;

/// A thread that computes for so long without a gate is held, and that much of the program's time
/// passes. Where it is then held is a matter of chance, so start-up, which has no gates, gets longer.
const SLICE: Duration = Duration::from_secs(1);
const SLICE_OF_START_UP: Duration = Duration::from_secs(10);
/// The JVM's own threads, such as its compiler, come to rest well within this much processor time.
const TIME_TO_SETTLE: Duration = Duration::from_secs(20);

impl Control<'_, '_> {
    /// Lets the current thread run to its next point.
    pub fn step(&mut self) -> Going {
        self.steps += 1;
        self.passes = 0;
        self.tell_step()?;
        self.resume()?;
        let mut blocked_since = None;
        while self.threads[self.current].state == State::Running {
            let slice = if self.has_gates { SLICE } else { SLICE_OF_START_UP };
            match self.vm.next(slice)? {
                Next::Quiet if self.read_output()? => {}
                Next::Quiet if self.may_be_answered(&mut blocked_since)? => self.listen()?,
                Next::Quiet => self.note_native()?,
                Next::Busy => self.note_computing(slice)?,
                other => self.take(other)?,
            }
        }
        while self.threads[self.current].state == State::Polling {
            self.settle()?;
            if self.threads[self.current].state != State::Polling
                || !self.may_be_answered(&mut blocked_since)?
            {
                break;
            }
            self.listen()?;
        }
        self.tell_stop()
    }

    /// How the process ends, if the current thread's next step ends it.
    pub fn end_ahead(&self) -> Option<End> {
        let thread = &self.threads[self.current];
        match self.landmarks.get(*thread.stack.first()?)? {
            Landmark::Halts => Some(End::Exit((thread.status? & 0xff) as i32)),
            Landmark::Finishes => Some(End::Exit(self.main_has_thrown.into())),
            _ => None,
        }
    }

    fn resume(&mut self) -> Going {
        // The JVM's own exit would let go of every thread, so the process is killed in its place.
        if let Some(end) = self.end_ahead() {
            return Err(Over::End(end));
        }
        let thread = &mut self.threads[self.current];
        let (id, state) = (thread.id, thread.state);
        match state {
            State::Waiting(_) => {
                thread.is_timed_out = true;
                self.vm.interrupt(id)?;
                self.wait_until_it_leaves(state)?;
                self.look_at_monitors()?;
                return if self.threads[self.current].is_ready() { self.resume() } else { Ok(()) };
            }
            State::Polling => {
                self.clock.time_out(&mut self.vm, id)?;
                self.wait_until_it_leaves(state)?;
                return self.resume();
            }
            State::Parked => thread.has_permit = false,
            State::Computing => _ = self.computing.remove(&id),
            _ => {}
        }
        if std::mem::take(&mut thread.is_timed_out) {
            self.clock.time_out(&mut self.vm, id)?;
        }
        (thread.state, thread.until) = (State::Running, None);
        Ok(self.vm.release(id)?)
    }

    /// Waits for the current thread to notice that its time is up.
    fn wait_until_it_leaves(&mut self, state: State) -> Going {
        while self.threads[self.current].state == state {
            match self.vm.next_within(u16::MAX)? {
                Next::Quiet => {
                    let name = &self.threads[self.current].name;
                    return uncontrolled(format!("thread `{name}` does not wake from its wait"));
                }
                other => self.take(other)?,
            }
        }
        Ok(())
    }

    /// Takes events until no thread can move.
    pub fn settle(&mut self) -> Going {
        loop {
            match self.vm.next_if_any(TIME_TO_SETTLE)? {
                Next::Quiet if self.read_output()? => {}
                Next::Quiet => return Ok(()),
                Next::Busy => return uncontrolled("a thread that native code started never rests"),
                other => self.take(other)?,
            }
        }
    }

    pub fn take(&mut self, next: Next) -> Going {
        match next {
            Next::Event(event) => self.note(event),
            Next::Ended => Err(Over::Jvm(curfew_jdwp::Error::Ended)),
            Next::Quiet | Next::Busy => Ok(()),
        }
    }

    /// Finds out who owns each monitor that a thread wants. Only the current thread can have let go.
    pub fn look_at_monitors(&mut self) -> Going {
        let others: Vec<_> =
            self.threads.iter().filter(|(n, _)| *n != self.current).map(|(_, t)| t.id).collect();
        for thread in self.threads.iter_mut() {
            if let State::Entering { monitor, owner } = &mut thread.state
                && !owner.is_some_and(|owner| others.contains(&owner))
            {
                *owner = self.vm.monitor_owner(*monitor)?;
            }
        }
        Ok(())
    }
}
