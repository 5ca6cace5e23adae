//! The program's own calls about signals.

use super::call::Call;
use super::linux::*;
use super::threads::{self, CURRENT, Wait};
use super::turns::Woken;
use super::{clock, delivery, system};

/// Whether a call that this signal interrupts goes on by itself.
pub fn restarts(signal: usize) -> bool {
    system::action_of(signal).flags & SA_RESTART != 0
}

/// SIGSYS is ours, so the program can neither handle it nor block it.
pub fn change_action(call: Call) -> isize {
    match call.read::<SignalAction>(1) {
        Some(_) if call.int(0) as usize == SIGSYS => 0,
        Some(action) => {
            let mut action = SignalAction { mask: action.mask & !only(SIGSYS), ..action };
            // An alternate stack has no room for our frames. Only a stack overflow needs it.
            if call.int(0) as usize != SIGSEGV {
                action.flags &= !SA_ONSTACK;
            }
            call.with(1, system::address(&action)).make()
        }
        None => call.make(),
    }
}

pub fn change_mask(call: Call) -> isize {
    const BLOCK: i32 = 0;
    const UNBLOCK: i32 = 1;
    let mask = &threads::current().mask;
    let old = mask.get();
    let new = match (call.int(0), call.read::<u64>(1)) {
        (_, None) => old,
        (BLOCK, Some(set)) => old | set,
        (UNBLOCK, Some(set)) => old & !set,
        (_, Some(set)) => set,
    };
    call.write(2, old);
    mask.set(new & !only(SIGSYS));
    0
}

/// Does `wait` under the mask that a call such as `ppoll` brings along, if it brings one.
pub fn with_mask(mask: Option<u64>, wait: impl FnOnce() -> isize) -> isize {
    let me = threads::current();
    let own = me.mask.get();
    me.mask.set(mask.unwrap_or(own) & !only(SIGSYS));
    let result = wait();
    me.mask.set(own);
    result
}

pub fn kill(call: Call) -> isize {
    if call.number == TGKILL && call.int(0) as usize == system::process_id() {
        return kill_thread(call);
    }
    let result = call.make();
    call.route_signals();
    result
}

fn kill_thread(call: Call) -> isize {
    let (id, signal) = (call.int(1) as usize, call.int(2) as usize);
    let is_target = |thread: &threads::Thread| {
        thread.covered_by.get().is_none() && threads::get(thread.host.get()).id.get() == id
    };
    let target = threads::alive().find(|(_, thread)| is_target(thread));
    match target.filter(|_| (1..=64).contains(&signal)) {
        Some((target, thread)) if target != CURRENT.get() && thread.accepts(signal) => {
            system::plain(TGKILL, [system::process_id(), system::thread_id(), signal]);
            delivery::deliver(system::take_signal(signal), target);
            0
        }
        Some((_, thread)) => {
            thread.pending.set(thread.pending.get() | only(signal));
            call.make()
        }
        None => call.make(),
    }
}

pub fn suspend(call: Call) -> isize {
    let mask = if call.number == SIGSUSPEND { call.read(0) } else { None };
    with_mask(mask, || {
        call.block(Wait::Time, None);
        EINTR
    })
}

pub fn wait(call: Call) -> isize {
    let (set, no_time) = (call.read(0).unwrap_or(0), Timespec::default());
    let deadline = call.nanos(2).map(clock::from_now);
    loop {
        let result = call.with(2, system::address(&no_time)).make();
        if result != EAGAIN {
            return result;
        }
        threads::current().pending.update(|pending| pending & !set);
        match call.block(Wait::Signals(set), deadline) {
            Woken::Event => {}
            Woken::Timeout => return EAGAIN,
            Woken::Signal(_) => return EINTR,
        }
    }
}
