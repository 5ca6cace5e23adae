//! A system call as a step, at which the runner may switch threads or send a signal.

use linux_raw_sys::general::{__NR_exit_group, __NR_futex, __NR_sched_yield};

use super::call::Call;
use super::global::{Variable, variable};
use super::threads::{self, Wait};
use super::turns::{self, Woken};
use super::{delivery, link, pace, sharing, trace};
use crate::{Intent, Message, Moment, Operation};

static HAS_FORKED: Variable<bool> = variable(false);
static HAS_JUST_FORKED: Variable<bool> = variable(false);

impl Call {
    /// Does `work` as a step that others can notice, with a point before it and one after it.
    pub fn step<T>(self, work: impl FnOnce() -> T) -> T {
        if turns::is_over(self.site, || turns::is_wanted(self.site)) {
            self.reschedule(Moment::Before);
        }
        pace::count_call();
        trace::step(self.site, Operation::Call, self.number() as usize);
        let result = work();
        if self.number() != __NR_futex {
            turns::note_call();
            threads::retry_calls();
            self.await_children();
        }
        turns::expect_company();
        if turns::is_over_after(self.site) {
            self.reschedule(Moment::After);
        }
        turns::count(1);
        result
    }

    /// Ends the thread's turn at this call, and returns in its next one.
    pub fn reschedule(self, moment: Moment) {
        trace::send(Operation::Call, moment, self.number() as usize);
        let site = if moment == Moment::After { sharing::after(self.site) } else { self.site };
        let intent = match self.number() {
            __NR_sched_yield => Intent::Yield,
            __NR_exit_group => Intent::Exit,
            _ => Intent::GoOn,
        };
        turns::reschedule(site, intent);
    }

    /// Blocks the thread in this call. `deadline` is in the program's own time.
    pub fn block(self, wait: Wait, deadline: Option<u64>) -> Woken {
        trace::send(Operation::Call, Moment::After, self.number() as usize);
        if self.number() != __NR_futex {
            // A part of it may be done.
            turns::note_call();
        }
        turns::block(wait, deadline, self.site)
    }

    /// Takes the step of a fork, which the thread makes once its trap has returned.
    pub fn step_to_fork(self) {
        // The runner hears of children within the step, as the program may die before its next call.
        self.step(|| HAS_FORKED.set(true));
        HAS_JUST_FORKED.set(true);
    }

    /// Awaits the child of a fork, if this is the first call after one.
    pub fn await_new_child(self) {
        if HAS_JUST_FORKED.take() {
            self.await_children();
        }
    }

    /// Waits until all child processes are still. They run free, and this call may have woken one.
    pub fn await_children(self) {
        if !HAS_FORKED.get() {
            return;
        }
        loop {
            link::send(Message::Settle);
            link::receive();
            if !threads::retry_calls() {
                return self.deliver_signals();
            }
        }
    }

    /// Delivers the pending signals. If this thread takes one, it goes on only after the handler.
    pub fn deliver_signals(self) {
        delivery::deliver_pending();
        if threads::current().handler.get().is_some() {
            self.reschedule(Moment::After);
            turns::count(1);
        }
    }
}
