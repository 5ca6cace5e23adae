//! Delivers signals. They are real: the shim decides only which thread takes one, and when its
//! handler runs.

use super::linux::{self, ALL_SIGNALS, BLOCKABLE, SIGNALS, SigInfo, sigmask};
use super::threads::{self, ThreadId, Wait};
use super::{sys, tearing, trace};

/// Gives each pending signal to a thread that accepts or awaits it. Like Linux, it prefers `main`.
pub fn deliver_pending() {
    forget_taken();
    let (pending, me) = (sys::sigpending(), threads::current());
    for signal in SIGNALS.filter(|&signal| pending & sigmask(signal) != 0) {
        // `sigpending` mixes the signals for this thread alone with those for the process.
        let is_mine = me.real().pending.get() & sigmask(signal) != 0;
        let takers = threads::alive()
            .filter(|(_, thread)| !is_mine || thread.host == me.host)
            .filter(|(_, thread)| thread.accepts(signal) || thread.awaits(signal));
        let Some((id, taker)) = takers.min_by_key(|(_, thread)| thread.host.get()) else {
            continue;
        };
        me.real().pending.update(|pending| pending & !sigmask(signal));
        let info = sys::dequeue_signal(signal);
        if taker.accepts(signal) {
            deliver(info, id);
        } else {
            // Left with the kernel, it would go to the first thread that runs with it unblocked.
            taker.signal.set(info);
            taker.wake();
        }
    }
}

/// Forgets the signals for this thread alone that it has taken straight from the kernel.
pub fn forget_taken() {
    let pending = &threads::current().real().pending;
    if pending.get() != 0 {
        pending.set(pending.get() & sys::sigpending());
    }
}

/// Puts the signal's handler on top of `taker`. It runs when the runner gives it a turn.
pub fn deliver(info: SigInfo, taker: ThreadId) {
    let action = sys::sigaction(info.signal());
    if !linux::has_handler(&action) {
        tearing::cut_writes_if_fatal(info.signal());
        // The process dies here, or the signal is ignored.
        sys::requeue_signal(info);
        sys::sigprocmask(!sigmask(info.signal()));
        sys::sigprocmask(ALL_SIGNALS);
        return;
    }
    let (handler, taker) = (threads::add(ALL_SIGNALS), taker.thread());
    handler.thread().host.set(taker.host.get());
    handler.thread().signal.set(info);
    taker.handler.set(Some(handler));
    if !taker.is_runnable() {
        taker.wake();
        taker.interrupted_with.set(Some(action.sa_flags));
    }
}

/// Runs the current thread, which is a handler that has interrupted `taker`, to its end.
pub fn run_handler(taker: ThreadId) {
    let (handler, taker) = (threads::current(), taker.thread());
    trace::handler_begins(handler.signal.get().signal());
    sys::requeue_signal(handler.signal.get());
    // The kernel calls the program's handler as soon as the signal is unblocked.
    sys::sigprocmask(taker.mask.get() & BLOCKABLE);
    sys::sigprocmask(ALL_SIGNALS);
    handler.wait.set(Wait::Exited);
    taker.handler.set(None);
}
