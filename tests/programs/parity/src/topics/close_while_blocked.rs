//! Closing a descriptor does not wake a thread that is blocked on it: the call keeps the file open.

use std::thread;
use std::time::Duration;

use libc::*;

use crate::support::*;

pub fn run() {
    let ([from, to], mut byte) = (new_pipe(), 0_u8);
    let read = || call!(SYS_read, from, &raw mut byte, 1);
    show!(when_blocked(read, || close_then_write(from, to)), byte);
    show!(call!(SYS_write, to, c"a".as_ptr(), 1));

    let ([from, to], epoll) = (new_pipe(), call!(SYS_epoll_create1) as c_int);
    let mut event = epoll_event { events: EPOLLIN as u32, u64: 0 };
    call!(SYS_epoll_ctl, epoll, EPOLL_CTL_ADD, from, &raw mut event);
    let wait = || call!(SYS_epoll_wait, epoll, &raw mut event, 1, -1_i32);
    show!(when_blocked(wait, || close_then_write(epoll, to)));

    // A restarted call looks its descriptor up again.
    let ([from, _], me) = (new_pipe(), call!(SYS_gettid));
    on_usr1(count, SA_RESTART);
    let close_then_interrupt = || {
        call!(SYS_close, from);
        send_signal(me, SIGUSR1);
    };
    show!(when_blocked(|| call!(SYS_read, from, &raw mut byte, 1), close_then_interrupt));
}

fn close_then_write(closed: c_int, written: c_int) {
    call!(SYS_close, closed);
    // Under curfew, a thread that the close has woken runs now.
    thread::sleep(Duration::from_millis(1));
    call!(SYS_write, written, c"a".as_ptr(), 1);
}
