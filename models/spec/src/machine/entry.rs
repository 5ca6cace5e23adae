//! The ways into shutdown, and which of several causes gets to run the sequence.

use super::state::{Pc, Thread};
use super::transition::{Stepped, Transition};
use crate::budget::CutShort;
use crate::event::{Cause, Ending, What, Who};
use crate::execution::Awaited;
use crate::ids::ThreadId;
use crate::limits;
use crate::op::Reply;
use crate::signal::Signal;
use crate::switch::Switch;

impl Transition<'_> {
    /// Rules `natural-end` and `exit-status`.
    pub fn watch_threads(&mut self) -> Stepped {
        if self.state.threads.iter().any(|thread| thread.holds_up_natural_end(self.scenario())) {
            return Err(Awaited::NonDaemons);
        }
        self.tell(What::SawNoNonDaemon);
        if self.shared().main_threw {
            self.me().set_status(1);
        }
        self.me().starved = self.thread(ThreadId::MAIN).starved;
        if self.has(Switch::BareNaturalEnd) {
            self.goto(Pc::End(Ending::Abrupt));
        } else {
            self.goto(Pc::Enter);
        }
        Ok(())
    }

    /// Rule `deadline-halts`.
    pub fn watch_deadline(&mut self) -> Stepped {
        if !self.shared().begun {
            return Err(Awaited::Shutdown);
        }
        self.goto(Pc::End(Ending::Abrupt));
        Ok(())
    }

    /// Rule `signal-exits`.
    pub fn send(&mut self, signal: Signal) {
        if signal == Signal::Quit {
            return;
        }
        let kills = signal == Signal::Kill || self.has(Switch::SignalsKill);
        let first_step = if kills { Pc::Kill(signal) } else { Pc::Enter };
        let thread = self.launch_hidden(|number| Who::Signal(signal, number), first_step);
        thread.cause = Cause::Signal(signal);
        thread.set_status(128 + signal.number());
    }

    /// Rule `request-never-blocks`.
    pub fn request_exit(&mut self, status: i32) -> Reply {
        if self.shared().begun {
            return Reply::Ok;
        }
        if self.me().starved {
            return Reply::NoThread;
        }
        if status != 0 {
            self.shared().finalize_on_exit = false;
        }
        self.mark_begun(Cause::Request(status));
        self.shared().runner = Some(self.next_hidden_index());
        let runner = self.launch_hidden(|_| Who::ExitRequest, Pc::Slot(0));
        runner.cause = Cause::Request(status);
        runner.set_status(status);
        Reply::Ok
    }

    /// The entry step of an exit, a signal or the natural end (rule `later-exit-stalls`).
    pub fn enter(&mut self) {
        let me = *self.me();
        // Rule `finalizers-on-exit`: even an exit that goes on to stall switches them off.
        if me.exits_non_zero() {
            self.shared().finalize_on_exit = false;
        }
        // Rule `second-signal-halts`.
        if self.scenario().options().second_signal_halts && matches!(me.cause, Cause::Signal(_)) {
            if self.shared().signalled {
                self.goto(Pc::End(Ending::Abrupt));
                return;
            }
            self.shared().signalled = true;
        }
        if self.has(Switch::FirstCauseWins) {
            self.enter_by_first_cause(me);
        } else {
            self.enter_by_monitor(me);
        }
    }

    fn enter_by_first_cause(&mut self, me: Thread) {
        if !self.shared().begun {
            // Rule `sequence-runs-once`.
            self.mark_begun(me.cause);
            self.shared().runner = Some(self.my_index());
            self.goto(Pc::Slot(0));
        } else if me.is_in_slot_routine() {
            // It runs the sequence already, and carries on with its new status.
            self.goto_next_slot();
        } else if me.who == Who::NaturalEnd {
            self.goto(Pc::Dead);
        } else if self.shared().finalizing && me.exits_non_zero() {
            self.goto(Pc::End(Ending::Abrupt));
        } else if matches!(me.who, Who::Finalizer(_)) {
            // It will not return to the finalizers that are left, so another thread takes them.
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

    /// The monitor is re-entrant, so an exit in a slot routine starts again from slot 0.
    pub fn take_monitor(&mut self) -> Stepped {
        let me = self.my_index();
        let shared = self.shared();
        if shared.runner.is_some_and(|runner| runner != me) {
            return Err(Awaited::Sequence);
        }
        shared.runner = Some(me);
        if shared.done {
            if self.exit_can_fail() {
                self.return_from_exit(Reply::Ok);
            } else {
                self.leave_sequence();
            }
            return Ok(());
        }
        shared.nesting += 1;
        if shared.nesting > limits::MAX_SEQUENCES {
            shared.beyond = Some(CutShort::Nesting);
        }
        self.goto(Pc::Slot(0));
        Ok(())
    }
}
