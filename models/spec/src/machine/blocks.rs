//! A thread's way through a block: its lines, its end, an uncaught exception, and its death.

use super::state::Pc;
use super::turn::Turn;
use crate::event::{What, Who};
use crate::ids::{Actor, ThreadId};
use crate::op::{Handled, Op, Reply};
use crate::signal::Signal;
use crate::switch::Switch;

impl Turn<'_> {
    pub fn write_line(&mut self, reply: Reply) {
        self.tell(What::Wrote(self.line(reply)));
        self.me().lines += 1;
        self.goto(Pc::Next);
    }

    pub fn leave_block(&mut self) {
        let me = *self.me();
        let actor = me.actor.expect("a thread that leaves a block is in one");
        self.undo_locking(&self.scenario().block(actor).ops[..usize::from(me.lines)]);
        self.me().actor = None;
        self.me().lines = 0;
        match actor {
            Actor::Thread(_) | Actor::Handler(..) => self.goto(Pc::Die),
            Actor::Routine(_) if matches!(me.who, Who::Finalizer(_)) => {
                self.goto(Pc::TakeFinalizer);
            }
            Actor::Routine(_) => self.goto_next_slot(),
        }
    }

    /// Releases what these operations of a block took, which leaves what an outer block holds.
    fn undo_locking(&mut self, done: &[Op]) {
        let me = self.my_index();
        for &op in done.iter().rev() {
            if let Op::Lock(monitor) = op {
                self.shared().unlock(monitor, me);
            } else if let Op::Unlock(monitor) = op {
                self.shared().lock(monitor, me);
            }
        }
    }

    /// Rules `uncaught-ends-one-thread` and `slot-order`: only a thread's own block has handlers.
    pub fn throw(&mut self) {
        let actor = self.me().actor;
        self.leave_block();
        if let Some(Actor::Thread(id)) = actor {
            if id == ThreadId::MAIN {
                self.shared().main_threw = true;
            }
            self.goto(Pc::FindHandler(Handled::Thread(id)));
        }
    }

    /// Rule `handler-order`.
    pub fn find_handler(&mut self, level: Handled) {
        if let Some(routine) = self.shared().handler(level) {
            self.call(Actor::Handler(routine, self.my_id()));
            return;
        }
        let look_in =
            |group: Option<_>| Pc::FindHandler(group.map_or(Handled::Default, Handled::Group));
        let next = match level {
            Handled::Thread(id) => look_in(self.scenario().group_of(id)),
            Handled::Group(group) => look_in(self.scenario().group(group).parent),
            Handled::Default if self.has(Switch::UncaughtKills) => Pc::Kill(Signal::Kill),
            Handled::Default => Pc::Die,
        };
        self.goto(next);
    }

    pub fn die(&mut self) {
        self.tell(What::Died(self.my_id()));
        self.me().interrupted = false;
        self.goto(Pc::Dead);
    }
}
