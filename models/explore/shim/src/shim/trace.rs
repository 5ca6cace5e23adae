//! Tells the runner what a traced execution does, for the report.

use core::cell::Cell;

use super::global::{Global, Variable, variable};
use super::threads::{self, Thread, Wait};
use super::{link, sharing, stack, sys};
use crate::{Message, Moment, Operation, Refusal, Trace, Waiting, Waits};

const MAX_FRAMES: usize = 160;
const SITES: usize = 1 << 16;
/// How often a site is traced before a signal, and again after it.
const MAX_VISITS: u8 = 40;

static IS_ON: Variable<bool> = variable(false);
static VISITS: Global<[Cell<u8>; SITES]> = Global([const { Cell::new(0) }; SITES]);

pub fn init(is_on: bool) {
    IS_ON.set(is_on);
}

/// Traces an operation that is being done, unless its site has been traced often enough.
pub fn step(site: u64, operation: Operation, object: usize) {
    if !IS_ON.get() {
        return;
    }
    let visits = &VISITS[site as usize % SITES];
    match visits.replace(visits.get().saturating_add(1)) {
        ..MAX_VISITS => send(operation, Moment::During, object),
        MAX_VISITS => link::send(Message::Repeats),
        _ => {}
    }
}

pub fn handler_begins(signal: u32) {
    if IS_ON.get() {
        VISITS.iter().for_each(|visits| visits.set(0));
        send(Operation::Handle, Moment::During, signal as usize);
    }
}

/// Gives the execution up, and says where.
pub fn refuse(refusal: Refusal, detail: u32) -> ! {
    send(Operation::Call, Moment::Before, 0);
    link::refuse(refusal, detail as usize)
}

pub fn send(operation: Operation, moment: Moment, object: usize) {
    // The stack on which a stack overflow is handled has no room for the unwinder.
    if IS_ON.get() && !sys::is_on_alternate_stack() {
        send_with_stack(operation, moment, object);
    }
}

#[cold]
fn send_with_stack(operation: Operation, moment: Moment, object: usize) {
    let (mut frames, mut depth) = ([0; MAX_FRAMES], 0);
    stack::unwind(&mut |frame| {
        frames[depth] = frame;
        depth += 1;
        depth < MAX_FRAMES
    });
    link::send(Message::Trace(Trace {
        thread: threads::current().number.get(),
        name: sys::thread_name(),
        operation,
        moment,
        object: object as u64,
        frames: &frames[..depth],
    }));
}

/// Says what each thread waits for.
pub fn send_waits() {
    for (_, thread) in threads::alive().filter(|(_, thread)| !thread.is_timer()) {
        let (waiting, other) = reason(thread);
        let (thread, frame) = (thread.number.get(), thread.frame.get() as u64);
        link::send(Message::Waits(Waits { thread, waiting, frame, other }));
    }
}

/// It comes with the number of the other thread that it concerns.
fn reason(thread: &Thread) -> (Waiting, Option<usize>) {
    if let Some(handler) = thread.handler.get() {
        return (Waiting::Handler, Some(handler.thread().number.get()));
    }
    match thread.wait.get() {
        Wait::Futex { address, .. } => {
            match threads::alive().find(|(_, other)| other.exit_word.get().address() == address) {
                Some((_, joined)) => (Waiting::Thread, Some(joined.number.get())),
                None => (Waiting::Futex, sharing::last_taker(address)),
            }
        }
        Wait::Descriptor { .. } | Wait::Poll(_) | Wait::Select(_) | Wait::Retry { .. } => {
            (Waiting::Descriptor, None)
        }
        Wait::Child { .. } => (Waiting::Child, None),
        Wait::Time if thread.deadline.get() != 0 => (Waiting::Time, None),
        Wait::Time | Wait::Signals(_) => (Waiting::Signal, None),
        Wait::Nothing | Wait::Exited | Wait::Creation | Wait::Timer { .. } | Wait::Alarm { .. } => {
            (Waiting::Nothing, None)
        }
    }
}
