//! The program's own calls about signals. SIGSYS is the shim's, so it can neither handle nor block that.
//! It cannot block SIGSEGV either, which the shim shares with it.

use super::*;
use crate::shim::dispatch::syscall;
use crate::shim::{delivery, tearing, tsc};

/// Does `wait` under the mask that a call such as `ppoll` brings along, if it brings one.
pub fn with_mask(mask: In<SigSet>, wait: impl FnOnce() -> Result) -> Result {
    let me = threads::current();
    let own = me.mask.get();
    me.mask.set(mask.read().unwrap_or(own) & BLOCKABLE);
    let result = wait();
    me.mask.set(own);
    result
}

pub fn sigaction(
    call: Call,
    signal: u32,
    new: In<kernel_sigaction>,
    old: Out<kernel_sigaction>,
    set_size: usize,
) -> Result {
    if signal == SIGSEGV {
        let (before, new) = (tsc::action(), new.read());
        new.into_iter().for_each(tsc::set_action);
        old.write(before);
        return Ok(0);
    }
    let Some(mut new) = new.read() else { return call.forward() };
    if signal == SIGSYS {
        return Ok(0);
    }
    new.sa_mask.sig[0] &= BLOCKABLE;
    // An alternate stack has no room for the shim's frames. Only a stack overflow needs it.
    new.sa_flags &= !u64::from(SA_ONSTACK);
    // SAFETY: the handler is the program's own, and an `Out` may be written.
    unsafe { syscall!(__NR_rt_sigaction, signal, &raw const new, old.address(), set_size) }
}

pub fn sigprocmask(_: Call, how: u32, set: In<SigSet>, old: Out<SigSet>) -> Result {
    let mask = &threads::current().mask;
    let new = match (how, set.read()) {
        (_, None) => mask.get(),
        (SIG_BLOCK, Some(set)) => mask.get() | set,
        (SIG_UNBLOCK, Some(set)) => mask.get() & !set,
        (_, Some(set)) => set,
    };
    old.write(mask.replace(new & BLOCKABLE));
    Ok(0)
}

pub fn kill(call: Call) -> Result {
    let result = call.forward();
    call.deliver_signals();
    result
}

pub fn tgkill(call: Call, pid: i32, tid: i32, signal: u32) -> Result {
    if pid != sys::getpid() {
        return kill(call);
    }
    // Of all that run on the real thread, the topmost gets the signal.
    let target = threads::alive()
        .find(|(_, thread)| thread.handler.get().is_none() && thread.real().tid.get() == tid);
    if let Some((id, thread)) = target.filter(|_| SIGNALS.contains(&signal)) {
        if id != CURRENT.get() && thread.accepts(signal) {
            sys::raise(signal);
            delivery::deliver(sys::dequeue_signal(signal), id);
            return Ok(0);
        }
        if thread.accepts(signal) {
            tearing::cut_writes_if_fatal(signal);
        }
        thread.real().pending.update(|pending| pending | sigmask(signal));
    }
    call.forward()
}

pub fn pause(call: Call) -> Result {
    call.block(Wait::Time, None);
    Err(Errno::EINTR)
}

pub fn sigsuspend(call: Call, mask: In<SigSet>) -> Result {
    with_mask(mask, || pause(call))
}

pub fn sigtimedwait(
    call: Call,
    set: In<SigSet>,
    info: Out<SigInfo>,
    timeout: In<Timespec>,
    size: usize,
) -> Result {
    let (signals, now) = (set.read().unwrap_or(0), linux::timespec(0));
    let deadline = timeout.read().map(clock::deadline_in);
    loop {
        // SAFETY: an `In` may be read, and an `Out` written.
        let result = unsafe {
            syscall!(__NR_rt_sigtimedwait, set.address(), info.address(), &raw const now, size)
        };
        delivery::forget_taken();
        if result != Err(Errno::EAGAIN) {
            return result;
        }
        let given = &threads::current().signal;
        given.set(SigInfo::EMPTY);
        match call.block(Wait::Signals(signals), deadline) {
            Woken::Event if given.get().signal() != 0 => {
                info.write(given.get());
                return Ok(given.get().signal() as usize);
            }
            Woken::Event => {}
            Woken::Timeout => return result,
            Woken::Signal { .. } => return Err(Errno::EINTR),
        }
    }
}
