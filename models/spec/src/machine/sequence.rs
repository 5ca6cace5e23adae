//! The sequence: the slots, with the hooks and the files among them, and then the finalizers.

use super::state::{Hook, Occupant, Pc, Registry};
use super::transition::{Stepped, Transition, Woken};
use crate::event::{Cause, Ending, Phase, Starter, What, Who};
use crate::execution::Awaited;
use crate::ids::{Actor, ThreadId};
use crate::op::{Op, Reply};
use crate::switch::Switch;

impl Transition<'_> {
    /// Rules `phases-forward` and `closed-registry`.
    pub fn mark_begun(&mut self, cause: Cause) {
        if self.shared().begun {
            return;
        }
        self.shared().begun = true;
        self.tell(What::Began(cause));
        if self.has(Switch::EntryCloses) {
            self.shared().hook_registry = Registry::Closed;
        }
    }

    /// Rule `slot-order`.
    pub fn reach_slot(&mut self, slot: u8) {
        let cause = self.me().cause;
        self.mark_begun(cause);
        self.shared().slot = slot;
        let Some(occupant) = self.shared().slots[usize::from(slot)] else {
            self.goto_next_slot();
            return;
        };
        self.tell(What::Slot(slot));
        match occupant {
            Occupant::Hooks => self.goto(Pc::TakeHooks),
            Occupant::Files => self.goto(Pc::TakeFiles),
            Occupant::Routine(routine) => self.call(Actor::Routine(routine)),
        }
    }

    /// Takes the hooks of the lowest stage left (rules `accepted-hook-runs` and `hook-stages`).
    pub fn take_hooks(&mut self) {
        self.shared().hook_registry = Registry::Closed;
        let Some(lowest) = self.state.threads.iter().filter_map(|t| t.hook.stage()).min() else {
            self.goto_next_slot();
            return;
        };
        self.shared().stage = lowest;
        for thread in &mut self.state.threads {
            if thread.hook.stage() == Some(lowest) {
                thread.hook = Hook::ToStart;
            }
        }
        self.goto(Pc::StartHook);
    }

    /// Any of those left may be next (rule `hooks-concurrent`).
    pub fn start_hook(&mut self) {
        let way = self.choose(self.state.hooks_to_start().count());
        let hook = self.state.hooks_to_start().nth(way).expect("there are that many ways");
        let turn = self.state.hooks_to_join().count() as u8;
        self.thread(hook).hook = Hook::ToJoin { turn };

        if self.thread(hook).pc == Pc::Unstarted {
            self.launch(hook, Starter::Shutdown);
            // Rule `no-thread-loses-nothing`.
            if self.me().starved {
                self.goto(Pc::HostHook(hook));
                return;
            }
        } else if self.exit_can_fail() {
            self.abandon_hooks();
            self.shared().done = true;
            self.return_from_exit(Reply::AlreadyStarted);
            return;
        } else if self.has(Switch::StartedHookAborts) {
            self.abandon_hooks();
            self.goto_next_slot();
            return;
        }
        self.go_on_with_hooks();
    }

    /// Rule `started-hook`: no more start, and none is joined.
    fn abandon_hooks(&mut self) {
        for thread in &mut self.state.threads {
            thread.hook = Hook::Nothing;
        }
    }

    /// Only a scenario's own `exit` has a caller to go back to.
    pub fn exit_can_fail(&mut self) -> bool {
        let scenario = self.scenario();
        self.has(Switch::StartedHookThrows)
            && matches!(self.me().op(scenario), Some((Op::Exit(_), ..)))
    }

    pub fn return_from_exit(&mut self, reply: Reply) {
        self.shared().runner = None;
        self.reply(reply);
    }

    /// Starts all, then joins each in the same order (rule `hooks-joined`).
    fn go_on_with_hooks(&mut self) {
        let next = if self.state.hooks_to_start().next().is_some() {
            Pc::StartHook
        } else if let Some((_, first)) = self.state.hooks_to_join().min() {
            Pc::JoinHook(first)
        } else {
            Pc::TakeHooks
        };
        self.goto(next);
    }

    /// A starved sequence runs the hook itself, so no interrupt ends this wait.
    pub fn host_hook(&mut self, hook: ThreadId) -> Stepped {
        if self.thread(hook).is_alive() {
            return Err(Awaited::Hook(hook));
        }
        self.go_on_with_hooks();
        Ok(())
    }

    /// The first step of a `join`.
    pub fn join_hook(&mut self, hook: ThreadId) {
        if self.thread(hook).is_alive() {
            self.goto(Pc::AwaitHook(hook));
        } else {
            self.finish_with_hook(hook);
        }
    }

    /// Rule `join-survives-interrupt`.
    pub fn await_hook(&mut self, hook: ThreadId) -> Stepped {
        let shared = &self.state.shared;
        let is_limited = shared.limited_stages.has(shared.stage.into());
        let woken = match self.wait_for(hook, Awaited::Hook(hook)) {
            Err(_) if is_limited => {
                self.give_up_on_stage();
                return Ok(());
            }
            waited => waited?,
        };
        if woken == Woken::ByInterrupt && self.has(Switch::JoinRetried) {
            self.goto(Pc::JoinHook(hook));
        } else {
            self.finish_with_hook(hook);
        }
        Ok(())
    }

    /// Rule `stage-limit`.
    fn give_up_on_stage(&mut self) {
        self.shared().failed = true;
        let unjoined: Vec<_> = self.state.hooks_to_join().collect();
        for (_, hook) in unjoined {
            self.thread(hook).hook = Hook::Nothing;
            if self.thread(hook).is_alive() {
                self.tell(What::LeftBehind(hook));
            }
        }
        self.goto(Pc::TakeHooks);
    }

    fn finish_with_hook(&mut self, hook: ThreadId) {
        self.thread(hook).hook = Hook::Nothing;
        self.go_on_with_hooks();
    }

    pub fn take_files(&mut self) {
        self.shared().file_registry = Registry::Closed;
        self.go_on_with_files();
    }

    /// Rule `files-deleted`.
    pub fn delete_file(&mut self) {
        let newest = self.shared().files.pop().expect("a file was left");
        self.shared().absent.insert(newest.index());
        self.tell(What::Deleted(newest));
        self.go_on_with_files();
    }

    fn go_on_with_files(&mut self) {
        if self.shared().files.is_empty() {
            self.goto_next_slot();
        } else {
            self.goto(Pc::DeleteFile);
        }
    }

    /// Rule `finalizers-on-exit`.
    pub fn finish_slots(&mut self) {
        self.shared().done = true;
        if self.shared().finalize_on_exit {
            self.run_finalizers();
        } else {
            self.leave_sequence();
        }
    }

    /// Starts a hidden thread for them, and waits for it.
    pub fn run_finalizers(&mut self) {
        if !self.shared().finalizing {
            self.shared().finalizing = true;
            self.tell(What::Phase(Phase::Finalizers));
        }
        self.goto(Pc::AwaitFinalizers(self.next_hidden_index()));
        self.launch_hidden(Who::Finalizer, Pc::TakeFinalizer);
    }

    pub fn take_finalizer(&mut self) {
        match self.shared().finalizers.pop() {
            Some(newest) => self.call(Actor::Routine(newest)),
            None => self.goto(Pc::Dead),
        }
    }

    /// In the JDK an interrupt ends this wait, and is not consumed.
    pub fn await_finalizers(&mut self, thread: u16) -> Stepped {
        let gives_up = self.me().interrupted && !self.has(Switch::FirstCauseWins);
        let thread = &self.state.threads[usize::from(thread)];
        if thread.is_alive() && !gives_up {
            return Err(Awaited::Finalizers(thread.who));
        }
        self.leave_sequence();
        Ok(())
    }

    /// An exit ends the process with the monitor held. The natural end first lets go of it.
    pub fn leave_sequence(&mut self) {
        let has_monitor = !self.has(Switch::FirstCauseWins);
        if has_monitor && self.me().cause == Cause::NaturalEnd {
            self.goto(Pc::ReleaseMonitor);
        } else {
            self.goto(Pc::End(Ending::Orderly));
        }
    }

    pub fn release_monitor(&mut self) {
        self.shared().runner = None;
        self.goto(Pc::End(Ending::Orderly));
    }
}
