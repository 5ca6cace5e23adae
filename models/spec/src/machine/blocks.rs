//! A thread's way through a block: its lines, its end, an uncaught exception, and its death.

use super::state::{Hook, Pc};
use super::transition::Transition;
use crate::event::{Cause, What, Who};
use crate::ids::{Actor, MonitorId, ThreadId};
use crate::op::{Handled, Op, Reply};
use crate::signal::Signal;
use crate::switch::Switch;

/// How a Rust program ends when its `main` panics.
const PANIC_STATUS: i32 = 101;

impl<'a> Transition<'a> {
    pub fn write_line(&mut self, reply: Reply) {
        self.tell(What::Wrote(self.line(reply)));
        let was_at_stop = self.is_at_stop();
        self.me().lines += 1;
        // Kept only while it matters, so that it tells no other states apart.
        if !self.is_at_stop() {
            self.me().tested = None;
        } else if !was_at_stop {
            self.me().tested = Some(reply);
        }
        self.goto(Pc::Next);
    }

    fn is_at_stop(&self) -> bool {
        matches!(self.state.threads[self.index].op(self.scenario()), Some((Op::StopIf(_), ..)))
    }

    /// The step at the end of a block, at a `throw`, and at a `stop-if` that stops.
    pub fn leave(&mut self, by: Option<Op>) {
        let mut held = self.open_locks();
        // Only a timed lock can tell that the monitors are released one at a time.
        if self.machine.has_timed_locks
            && let (Some(innermost), Some(_)) = (held.next(), held.next())
        {
            let me = self.my_index();
            self.shared().unlock(innermost, me);
            self.me().released += 1;
            return;
        }
        if by.is_some() {
            self.tell_called();
        }
        if by == Some(Op::Throw) { self.throw() } else { self.leave_block() }
    }

    fn leave_block(&mut self) {
        let (me, index) = (*self.me(), self.my_index());
        let actor = me.actor.expect("a thread that leaves a block is in one");
        for monitor in self.open_locks() {
            self.shared().unlock(monitor, index);
        }
        self.me().actor = None;
        self.me().lines = 0;
        self.me().released = 0;
        self.me().tested = None;
        match actor {
            _ if self.is_kept_main(actor) => self.exit_from_main(0),
            Actor::Thread(_) | Actor::Handler(..) => self.goto(Pc::Die),
            Actor::Routine(_) if matches!(me.who, Who::Finalizer(_)) => {
                self.goto(Pc::TakeFinalizer);
            }
            Actor::Routine(_) => self.goto_next_slot(),
        }
    }

    /// What its block has locked and not released, innermost first. An outer block may hold more.
    fn open_locks(&self) -> impl Iterator<Item = MonitorId> + use<'a> {
        let me = &self.state.threads[self.index];
        let actor = me.actor.expect("a thread that leaves a block is in one");
        let done = &self.scenario().block(actor).ops[..usize::from(me.lines)];
        let mut unlocks = 0;
        let if_open = move |op: &Op| {
            if let Op::Unlock(_) = op {
                unlocks += 1;
            } else if let Op::Lock(monitor) = op.untimed() {
                if unlocks == 0 {
                    return Some(monitor);
                }
                unlocks -= 1;
            }
            None
        };
        done.iter().rev().filter_map(if_open).skip(me.released.into())
    }

    fn is_kept_main(&self, actor: Actor) -> bool {
        actor == Actor::Thread(ThreadId::MAIN) && self.scenario().options().kept_main
    }

    /// Rule `process-exit-runs-hooks`.
    fn exit_from_main(&mut self, status: i32) {
        self.me().cause = Cause::ProcessExit;
        self.me().set_status(status);
        self.goto(Pc::Enter);
    }

    /// Rules `uncaught-ends-one-thread` and `slot-order`: only a thread's own block has handlers.
    fn throw(&mut self) {
        let actor = self.me().actor.expect("a thread that throws is in a block");
        self.leave_block();
        if self.is_kept_main(actor) {
            self.exit_from_main(PANIC_STATUS);
        } else if let Actor::Thread(id) = actor {
            self.me().has_failed = self.scenario().options().hook_failure_status.is_some();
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
        // Rule `failed-hook-status`.
        if self.me().has_failed && matches!(self.me().hook, Hook::ToJoin { .. }) {
            self.shared().failed = true;
        }
        self.me().has_failed = false;
        self.me().interrupted = false;
        self.goto(Pc::Dead);
    }
}
