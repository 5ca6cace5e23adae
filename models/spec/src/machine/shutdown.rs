//! The way into shutdown, and the sequence.

use super::{Hook, Occupant, Pc, Registry, Stepped, Thread, Turn};
use crate::{
    Actor, Awaited, Cause, CutShort, Ending, Phase, Reply, Starter, Switch, ThreadId, What, Who,
    limits,
};

impl Turn<'_> {
    /// Rules `natural-end` and `exit-status`.
    pub(super) fn watch_threads(&mut self) -> Stepped {
        if self.state.threads.iter().any(|thread| thread.holds_up_natural_end(self.scenario())) {
            return Err(Awaited::NonDaemons);
        }
        self.tell(What::SawNoNonDaemon);
        self.me().status = self.shared().main_threw.into();
        self.me().starved = self.thread(ThreadId::MAIN).starved;
        let is_bare = self.has(Switch::BareNaturalEnd);
        self.goto(if is_bare { Pc::End(Ending::Abrupt) } else { Pc::Enter });
        Ok(())
    }

    /// The entry step of an exit, a signal or the natural end (rule `later-exit-stalls`).
    pub(super) fn enter(&mut self) {
        let me = *self.me();
        let non_zero = me.exits_non_zero();
        // Rule `finalizers-on-exit`: even an exit that goes on to stall switches them off.
        self.shared().finalize_on_exit &= !non_zero;
        // Rule `second-signal-halts`.
        if self.scenario().options().second_signal_halts
            && matches!(me.cause, Cause::Signal(_))
            && std::mem::replace(&mut self.shared().signalled, true)
        {
            self.goto(Pc::End(Ending::Abrupt));
        } else if self.has(Switch::FirstCauseWins) {
            self.enter_by_first_cause(me);
        } else {
            self.enter_by_monitor(me);
        }
    }

    fn enter_by_first_cause(&mut self, me: Thread) {
        if !self.shared().begun {
            // Rule `sequence-runs-once`.
            self.mark_begun(me.cause);
            self.shared().runner = Some(self.index as u16);
            self.goto(Pc::Slot(0));
        } else if me.is_in_slot_routine() {
            self.goto_next_slot();
        } else if me.who == Who::NaturalEnd {
            self.goto(Pc::Dead);
        } else if self.shared().finalizing && me.exits_non_zero() {
            self.goto(Pc::End(Ending::Abrupt));
        } else if matches!(me.who, Who::Finalizer(_)) {
            self.run_finalizers();
        } else {
            self.tell(What::Stalled);
            self.goto(Pc::Stalled);
        }
    }

    fn enter_by_monitor(&mut self, me: Thread) {
        if self.has(Switch::EntryBegins) {
            self.mark_begun(me.cause);
        }
        let is_late_exit = self.shared().done && me.cause != Cause::NaturalEnd;
        if is_late_exit && me.exits_non_zero() && self.has(Switch::ShortCut) {
            self.goto(Pc::End(Ending::Abrupt));
        } else if is_late_exit && self.shared().finalize_on_exit {
            self.run_finalizers();
        } else {
            self.goto(Pc::TakeMonitor);
        }
    }

    /// Rule `request-never-blocks`.
    pub(super) fn request_exit(&mut self, status: i32) -> Reply {
        if self.shared().begun {
            return Reply::Ok;
        } else if self.me().starved {
            return Reply::NoThread;
        }
        self.shared().finalize_on_exit &= status == 0;
        self.mark_begun(Cause::Request(status));
        self.shared().runner = Some(self.state.threads.len() as u16);
        let runner = self.launch_hidden(|_| Who::ExitRequest, Pc::Slot(0));
        (runner.cause, runner.status) = (Cause::Request(status), status as u8);
        Reply::Ok
    }

    /// Rules `phases-forward` and `closed-registry`.
    fn mark_begun(&mut self, cause: Cause) {
        if !std::mem::replace(&mut self.shared().begun, true) {
            self.tell(What::Began(cause));
            if self.has(Switch::EntryCloses) {
                self.shared().hook_registry = Registry::Closed;
            }
        }
    }

    /// The monitor is re-entrant, so an exit in a slot routine starts again from slot 0.
    pub(super) fn take_monitor(&mut self) -> Stepped {
        let me = self.index as u16;
        let shared = self.shared();
        if *shared.runner.get_or_insert(me) != me {
            return Err(Awaited::Sequence);
        } else if shared.done {
            self.leave_sequence();
            return Ok(());
        }
        shared.nesting += 1;
        if shared.nesting > limits::MAX_SEQUENCES {
            shared.beyond = Some(CutShort::Nesting);
        }
        self.goto(Pc::Slot(0));
        Ok(())
    }

    /// Rule `slot-order`.
    pub(super) fn reach_slot(&mut self, slot: u8) {
        let cause = self.me().cause;
        self.mark_begun(cause);
        self.shared().slot = slot;
        let Some(occupant) = self.shared().slots[usize::from(slot)] else {
            return self.goto_next_slot();
        };
        self.tell(What::Slot(slot));
        match occupant {
            Occupant::Hooks => self.goto(Pc::TakeHooks),
            Occupant::Files => self.goto(Pc::TakeFiles),
            Occupant::Routine(routine) => self.call(Actor::Routine(routine)),
        }
    }

    pub(super) fn goto_next_slot(&mut self) {
        let next = self.shared().slot + 1;
        self.goto(if next < 10 { Pc::Slot(next) } else { Pc::AfterSlots });
    }

    /// Takes the hooks of the lowest stage left (rules `accepted-hook-runs` and `hook-stages`).
    pub(super) fn take_hooks(&mut self) {
        self.shared().hook_registry = Registry::Closed;
        let hooks = self.state.threads.iter().map(|thread| thread.hook);
        let Some(lowest) = hooks.filter(|&hook| hook != Hook::Nothing).min() else {
            return self.goto_next_slot();
        };
        for thread in self.state.threads.iter_mut().filter(|thread| thread.hook == lowest) {
            thread.hook = Hook::ToStart;
        }
        self.goto(Pc::StartHook);
    }

    /// Any of those left may be next (rule `hooks-concurrent`).
    pub(super) fn start_hook(&mut self) {
        let way = self.choose(self.state.hooks_to_start().count());
        let hook = self.state.hooks_to_start().nth(way).expect("there are that many ways");
        let to_join = self.state.threads.iter().filter(|t| matches!(t.hook, Hook::ToJoin { .. }));
        self.thread(hook).hook = Hook::ToJoin { turn: to_join.count() as u8 };
        if self.thread(hook).pc == Pc::Unstarted {
            self.launch(hook, Starter::Shutdown);
            // Rule `no-thread-loses-nothing`.
            if self.me().starved {
                return self.goto(Pc::HostHook(hook));
            }
        } else if self.has(Switch::StartedHookAborts) {
            // Rule `started-hook`.
            self.state.threads.iter_mut().for_each(|thread| thread.hook = Hook::Nothing);
            return self.goto_next_slot();
        }
        self.go_on_with_hooks();
    }

    /// Starts all, then joins each in the same order (rule `hooks-joined`).
    pub(super) fn go_on_with_hooks(&mut self) {
        let hooks = self.scenario().threads().map(|id| (self.state.threads[id.index()].hook, id));
        self.goto(match hooks.filter(|&(hook, _)| hook >= Hook::ToStart).min() {
            Some((Hook::ToStart, _)) => Pc::StartHook,
            Some((_, hook)) => Pc::JoinHook(hook),
            None => Pc::TakeHooks,
        });
    }

    /// Rule `join-survives-interrupt`.
    pub(super) fn await_hook(&mut self, hook: ThreadId) -> Stepped {
        if !self.wait_for(hook, Awaited::Hook(hook))? && self.has(Switch::JoinRetried) {
            self.goto(Pc::JoinHook(hook));
        } else {
            self.finish_with_hook(hook);
        }
        Ok(())
    }

    pub(super) fn finish_with_hook(&mut self, hook: ThreadId) {
        self.thread(hook).hook = Hook::Nothing;
        self.go_on_with_hooks();
    }

    pub(super) fn take_files(&mut self) {
        self.shared().file_registry = Registry::Closed;
        self.go_on_with_files();
    }

    /// Rule `files-deleted`.
    pub(super) fn delete_file(&mut self) {
        let newest = self.shared().files.pop().expect("a file was left");
        self.shared().deleted.insert(newest.index());
        self.tell(What::Deleted(newest));
        self.go_on_with_files();
    }

    fn go_on_with_files(&mut self) {
        if self.shared().files.is_empty() {
            self.goto_next_slot()
        } else {
            self.goto(Pc::DeleteFile)
        }
    }

    /// Rule `finalizers-on-exit`.
    pub(super) fn finish_slots(&mut self) {
        self.shared().done = true;
        if self.shared().finalize_on_exit { self.run_finalizers() } else { self.leave_sequence() }
    }

    fn run_finalizers(&mut self) {
        if !std::mem::replace(&mut self.shared().finalizing, true) {
            self.tell(What::Phase(Phase::Finalizers));
        }
        self.goto(Pc::AwaitFinalizers(self.state.threads.len() as u16));
        self.launch_hidden(Who::Finalizer, Pc::TakeFinalizer);
    }

    pub(super) fn take_finalizer(&mut self) {
        match self.shared().finalizers.pop() {
            Some(newest) => self.call(Actor::Routine(newest)),
            None => self.goto(Pc::Dead),
        }
    }

    /// In the JDK an interrupt ends this wait, and is not consumed.
    pub(super) fn await_finalizers(&mut self, thread: u16) -> Stepped {
        let gives_up = self.me().interrupted && !self.has(Switch::FirstCauseWins);
        let thread = &self.state.threads[usize::from(thread)];
        if thread.is_alive() && !gives_up {
            return Err(Awaited::Finalizers(thread.who));
        }
        self.leave_sequence();
        Ok(())
    }

    /// An exit ends the process with the monitor held. The natural end first lets go of it.
    fn leave_sequence(&mut self) {
        let releases = self.me().cause == Cause::NaturalEnd && !self.has(Switch::FirstCauseWins);
        self.goto(if releases { Pc::ReleaseMonitor } else { Pc::End(Ending::Orderly) });
    }
}
