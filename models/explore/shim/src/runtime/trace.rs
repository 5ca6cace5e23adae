//! Tells the controller what a traced execution does, for the report.

use core::cell::Cell;

use super::global::{Global, Variable, variable};
use super::threads::{self, CURRENT, Thread, Wait};
use super::{link, sharing, stack, system};
use crate::{Message, Moment, Operation, Refusal, Start, Trace, Waiting};

const MOST_FRAMES: usize = 160;
const SITES: usize = 1 << 16;
/// How often a site is traced before a signal, and again after it.
const MOST_VISITS: u8 = 40;

static IS_ON: Variable<bool> = variable(false);
static VISITS: Global<[Cell<u8>; SITES]> = Global([const { Cell::new(0) }; SITES]);

pub fn begin(start: &Start) {
    IS_ON.set(start.is_traced);
}

/// An operation that is being done, unless its site has been traced often enough.
pub fn step(site: u64, operation: Operation, object: usize) {
    if !IS_ON.get() {
        return;
    }
    let visits = &VISITS[site as usize % SITES];
    match visits.replace(visits.get().saturating_add(1)) {
        ..MOST_VISITS => send(operation, Moment::During, object),
        MOST_VISITS => link::send(Message::Repeats),
        _ => {}
    }
}

pub fn handling(signal: usize) {
    if IS_ON.get() {
        VISITS.iter().for_each(|visits| visits.set(0));
        send(Operation::Handle, Moment::During, signal);
    }
}

/// Gives the execution up, and says where.
pub fn refuse(refusal: Refusal, detail: usize) -> ! {
    send(Operation::Call, Moment::Before, 0);
    link::refuse(refusal, detail)
}

pub fn send(operation: Operation, moment: Moment, object: usize) {
    if IS_ON.get() {
        send_with_stack(operation, moment, object);
    }
}

#[cold]
fn send_with_stack(operation: Operation, moment: Moment, object: usize) {
    let (mut frames, mut depth) = ([0; MOST_FRAMES], 0);
    stack::unwind(&mut |frame| {
        frames[depth] = frame;
        depth += 1;
        depth < MOST_FRAMES
    });
    link::send(Message::Trace(Trace {
        thread: CURRENT.get(),
        name: system::thread_name(),
        operation,
        moment,
        object: object as u64,
        frames: &frames[..depth],
    }));
}

pub fn waits() {
    for (thread, state) in threads::alive().filter(|(_, thread)| !thread.is_timer()) {
        let (waiting, other) = reason(state);
        link::send(Message::Waits { thread, waiting, other });
    }
}

fn reason(thread: &Thread) -> (Waiting, Option<usize>) {
    if let Some(handler) = thread.covered_by.get() {
        return (Waiting::Handler, Some(handler));
    }
    match thread.wait.get() {
        Wait::Futex { address, .. } => {
            match threads::alive().find(|(_, other)| other.exit_word.get() == address) {
                Some((joined, _)) => (Waiting::Thread, Some(joined)),
                None => (Waiting::Futex, sharing::last_taker(address)),
            }
        }
        Wait::Descriptor { .. } | Wait::Poll(_) => (Waiting::Descriptor, None),
        Wait::Child { .. } => (Waiting::Child, None),
        Wait::Time if thread.deadline.get() != 0 => (Waiting::Time, None),
        Wait::Time | Wait::Signals(_) => (Waiting::Signal, None),
        Wait::Nothing | Wait::Gone | Wait::Timer { .. } => (Waiting::Nothing, None),
    }
}
