//! Taking turns as the session decides, which shuttle's coroutines and real threads both do.
//!
//! Nothing pre-empts a task between two turns, so a step needs no lock.

use crate::engine::carrier::Attempt;
use crate::engine::session;
use crate::engine::world::task::Status;

/// Lets `next` run, or ends the execution if there is none, until `me` is chosen or it is over.
/// Says whether it goes on.
pub(super) type Switch = fn(me: usize, next: Option<usize>) -> bool;

pub(super) fn step(switch: Switch, attempt: &mut dyn FnMut() -> Attempt) -> bool {
    let mut status = None;
    while wait_for_turn(switch, status) {
        if attempt().done {
            return true;
        }
        status = Some(Status::Waiting);
    }
    false
}

pub(super) fn end_process(switch: Switch, end: &mut dyn FnMut()) {
    if wait_for_turn(switch, Some(Status::Ready)) {
        end();
        wait_for_turn(switch, Some(Status::Stalled));
    }
}

/// Says whether the execution goes on. With no `status`, the announced step decides it.
pub(super) fn wait_for_turn(switch: Switch, status: Option<Status>) -> bool {
    let (me, next) = give_up_turn(status);
    next == Some(me) || switch(me, next)
}

/// The calling task, and the one to run now.
pub(super) fn give_up_turn(status: Option<Status>) -> (usize, Option<usize>) {
    session::with(|session| {
        let me = session.chosen;
        let world = session.world();
        world.tasks[me].status = match status {
            Some(status) => status,
            None if world.is_enabled(me) => Status::Ready,
            None => Status::Waiting,
        };
        (me, session.choose())
    })
}
