//! The atomic steps: one arm for each.

use super::setup::Machine;
use super::state::{Pc, State};
use super::transition::{Stepped, Transition};
use crate::event::{Ending, Event, What};
use crate::execution::Awaited;
use crate::line::End;

#[cfg(test)]
thread_local! {
    /// By this, tests measure work without a clock.
    pub(crate) static STEPS_TRIED: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

impl Machine {
    /// Takes one step of a thread, and returns in how many ways it could have gone. `way` picks
    /// among those, from 0. A thread that cannot move changes nothing.
    pub fn step(
        &self,
        state: &mut State,
        thread: usize,
        way: usize,
        events: &mut Vec<Event>,
    ) -> Result<usize, Awaited> {
        #[cfg(test)]
        STEPS_TRIED.set(STEPS_TRIED.get() + 1);
        let mut turn = Transition { machine: self, state, index: thread, way, ways: 1, events };
        turn.step()?;
        Ok(turn.ways)
    }
}

impl Transition<'_> {
    fn step(&mut self) -> Stepped {
        let me = *self.me();
        match me.pc {
            // A thread's way through its blocks.
            Pc::Unstarted | Pc::Dead => return Err(Awaited::Nothing),
            Pc::Next | Pc::Checked => match me.op(self.scenario()) {
                Some((op, ..)) if me.pc == Pc::Next => self.begin(op)?,
                Some((op, ..)) => self.perform(op)?,
                None => self.leave(None),
            },
            Pc::Join(target) => self.finish_join(target)?,
            Pc::JoinTimed(target) => self.finish_timed_join(target),
            Pc::Write(reply) => self.write_line(reply),
            Pc::FindHandler(level) => self.find_handler(level),
            Pc::Die => self.die(),

            // The ways into shutdown.
            Pc::WatchThreads => self.watch_threads()?,
            Pc::WatchDeadline => self.watch_deadline()?,
            Pc::Enter => self.enter(),
            // Rule `exit-never-returns`.
            Pc::Stalled => return Err(Awaited::Sequence),
            Pc::TakeMonitor => self.take_monitor()?,

            // The sequence.
            Pc::Slot(slot) => self.reach_slot(slot),
            Pc::TakeHooks => self.take_hooks(),
            Pc::StartHook => self.start_hook(),
            Pc::HostHook(hook) => self.host_hook(hook)?,
            Pc::JoinHook(hook) => self.join_hook(hook),
            Pc::AwaitHook(hook) => self.await_hook(hook)?,
            Pc::TakeFiles => self.take_files(),
            Pc::DeleteFile => self.delete_file(),
            Pc::AfterSlots => self.finish_slots(),
            Pc::TakeFinalizer => self.take_finalizer(),
            Pc::AwaitFinalizers(thread) => self.await_finalizers(thread)?,
            Pc::ReleaseMonitor => self.release_monitor(),

            // The end of the process.
            Pc::End(ending) => self.end(self.status(ending), ending),
            Pc::Kill(signal) => self.end(End::Killed(signal), Ending::Abrupt),
        }
        Ok(())
    }

    /// Rules `exit-status` and `failed-hook-status`.
    fn status(&self, ending: Ending) -> End {
        if ending == Ending::Orderly && self.state.shared.failed {
            End::exit(self.scenario().options().failure_status())
        } else {
            End::Exit(self.state.threads[self.index].status)
        }
    }

    fn end(&mut self, end: End, ending: Ending) {
        self.tell(What::Ended(end, ending));
        self.shared().ended = Some(Box::new(end));
    }
}
