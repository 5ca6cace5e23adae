//! Signals are real. We decide only which thread takes one, as Linux would, and when its handler runs.

use super::linux::{SIGSYS, SignalInfo, only};
use super::threads::{self, Wait};
use super::{system, trace};

/// Gives each pending signal to a thread that accepts it: the main thread, if that does.
pub fn route() {
    let pending = system::pending_signals();
    for signal in (1..=64).filter(|&signal| pending & only(signal) != 0) {
        let takers = threads::alive().filter(|(_, thread)| thread.accepts(signal));
        if let Some((taker, _)) = takers.min_by_key(|(_, thread)| thread.host.get()) {
            deliver(system::take_signal(signal), taker);
        }
    }
}

pub fn deliver(info: SignalInfo, taker: usize) {
    let signal = info[0] as usize;
    if !system::action_of(signal).has_handler() {
        // The process dies here, or the signal is ignored.
        system::give_back_signal(&info);
        system::block_only(!only(signal));
        system::block_only(u64::MAX);
        return;
    }
    let (handler, taker) = (threads::add(u64::MAX), threads::get(taker));
    threads::get(handler).host.set(taker.host.get());
    threads::get(handler).signal.set(info);
    taker.covered_by.set(Some(handler));
    if !taker.is_satisfied() {
        taker.wake();
        taker.interrupted_by.set(signal);
    }
}

/// Runs the current thread, which is a handler that has interrupted `taker`, to its end.
pub fn handle_on_top_of(taker: usize) {
    let (handler, taker) = (threads::current(), threads::get(taker));
    let info = handler.signal.get();
    trace::handling(info[0] as usize);
    system::give_back_signal(&info);
    system::block_only(taker.mask.get() & !only(SIGSYS));
    system::block_only(u64::MAX);
    handler.wait.set(Wait::Gone);
    taker.covered_by.set(None);
}
