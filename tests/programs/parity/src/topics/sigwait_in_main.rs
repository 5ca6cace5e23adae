//! A main thread in `sigwait` comes before a thread that does not block the signal.

use std::process;

use libc::*;

use crate::support::*;

pub fn run() {
    on_usr1(count, 0);
    let set = USR1;
    mask(SIG_BLOCK, set);
    let unblock_and_send = || {
        mask(SIG_UNBLOCK, set);
        call!(SYS_kill, process::id(), SIGUSR1);
    };
    let wait = || call!(SYS_rt_sigtimedwait, &raw const set, 0, 0, 8);
    show!(when_blocked(wait, unblock_and_send), handled());
}
