//! A system call as a step, at which the controller may switch threads or send a signal.

use super::call::Call;
use super::global::{Variable, variable};
use super::linux::{EXIT_GROUP, FUTEX, SCHED_YIELD};
use super::threads::{self, Wait};
use super::turns::{self, Woken};
use super::{delivery, link, pace, sharing, trace};
use crate::{Intent, Message, Moment, Operation};

static HAS_FORKED: Variable<bool> = variable(false);
static HAS_JUST_FORKED: Variable<bool> = variable(false);

impl Call {
    /// Has `model` answer a call that others can notice.
    pub fn step(self, model: fn(Self) -> isize) -> isize {
        if turns::must_give_way(|| true) {
            self.give_way(Moment::Before);
        }
        pace::count_call();
        trace::step(self.site, Operation::Call, self.number);
        let result = model(self);
        if self.number != FUTEX {
            self.await_children();
        }
        if turns::must_give_way_after(self.site) {
            self.give_way(Moment::After);
        }
        turns::count(1);
        result
    }

    pub fn give_way(self, moment: Moment) {
        trace::send(Operation::Call, moment, self.number);
        let site = if moment == Moment::After { sharing::after(self.site) } else { self.site };
        let intent = match self.number {
            SCHED_YIELD => Intent::Yield,
            EXIT_GROUP => Intent::Exit,
            _ => Intent::GoOn,
        };
        turns::give_way(site, intent);
    }

    /// `deadline` is in the program's own time.
    pub fn block(self, wait: Wait, deadline: Option<u64>) -> Woken {
        trace::send(Operation::Call, Moment::After, self.number);
        turns::block(wait, deadline, self.site)
    }

    /// The step of a fork, which the caller is still to make.
    pub fn step_to_fork(self) {
        self.step(|_| 0);
        HAS_FORKED.set(true);
        HAS_JUST_FORKED.set(true);
    }

    /// A fork is made after its trap has returned, so its child is awaited at the next trap.
    pub fn await_new_child(self) {
        if HAS_JUST_FORKED.take() {
            self.await_children();
        }
    }

    /// Children run free, so after a call that could stir one, we wait until all are still.
    pub fn await_children(self) {
        if HAS_FORKED.get() {
            link::send(Message::Settle);
            link::receive();
            self.route_signals();
        }
    }

    /// If this thread takes one, it may not go on before the handler has run.
    pub fn route_signals(self) {
        delivery::route();
        if threads::current().covered_by.get().is_some() {
            self.give_way(Moment::After);
            turns::count(1);
        }
    }
}
