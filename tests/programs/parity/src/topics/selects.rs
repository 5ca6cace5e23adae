//! `select` and `pselect6`, after select(2).

use libc::*;

use crate::support::*;

pub fn run() {
    let [from, to] = new_pipe();
    // One word is all that Linux reads for so few descriptors.
    let select = |timeout: Option<&mut timeval>, writes: u64| {
        let (mut reads, mut writes) = (1_u64 << from, writes);
        let timeout = timeout.map_or(std::ptr::null_mut(), std::ptr::from_mut);
        let ready = call!(SYS_select, 64, &raw mut reads, &raw mut writes, 0, timeout);
        (ready, reads >> from, writes >> to)
    };
    let mut time = timeval { tv_sec: 0, tv_usec: 1000 };
    show!(select(Some(&mut time), 0), time.tv_usec, select(None, 1 << to));
    show!(select(Some(&mut timeval { tv_sec: -1, tv_usec: 0 }), 0), call!(SYS_select, -1_i32));

    // It is never restarted, and leaves the time that it has not slept.
    on_usr1(count, SA_RESTART);
    time = timeval { tv_sec: 0, tv_usec: 3_600_000_000 };
    show!(interrupted(|| select(Some(&mut time), 0)), handled(), (1..3600).contains(&time.tv_sec));
    show!(when_blocked(|| select(None, 0), || put(to, b"a")), take(from));

    let (mut reads, mut time, no_signals) = (1_u64 << from, MILLISECOND, 0_u64);
    let open = [&raw const no_signals as usize, 8];
    mask(SIG_BLOCK, USR1);
    show!(interrupted(|| call!(SYS_pselect6, 64, &raw mut reads, 0, 0, 0, &raw const open)));
    show!(handled(), mask(SIG_UNBLOCK, USR1) & USR1);
    show!(call!(SYS_pselect6, 64, &raw mut reads, 0, 0, &raw mut time), reads, time.tv_nsec);
    call!(SYS_close, to);
    show!(select(None, 0), select(None, 1 << to));
}
