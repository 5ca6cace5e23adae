//! A system call as a step, at which the controller may switch threads or send a signal.

use super::call::Call;
use super::linux::{EXIT_GROUP, FUTEX, SCHED_YIELD};
use super::threads::Wait;
use super::turns::{self, Woken};
use super::{children, clock, sharing, trace};
use crate::{Intent, Moment, Operation};

/// A system call takes as long as so many steps.
pub const STEPS_OF_A_CALL: u64 = 20;

impl Call {
    /// Has `model` answer a call that others can notice.
    pub fn step(self, model: fn(Self) -> isize) -> isize {
        if turns::must_give_way(|| true) {
            self.give_way(Moment::Before);
        }
        turns::count(STEPS_OF_A_CALL);
        trace::step(self.site, Operation::Call, self.number);
        clock::note_call();
        let result = model(self);
        if self.number != FUTEX {
            children::settle(self);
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
}
