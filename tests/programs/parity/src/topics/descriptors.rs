//! Reading, writing and polling a pipe, and syncing a file.

use std::fs::File;
use std::io::Read;
use std::os::fd::FromRawFd;
use std::thread;

use libc::*;

use crate::support::*;

pub fn run() {
    reads();
    polls();
    large_write();
    let file = call!(SYS_memfd_create, c"file".as_ptr());
    show!(call!(SYS_fsync, file), call!(SYS_fdatasync, file));
}

fn reads() {
    let ([from, to], mut buffer) = (new_pipe(), [0_u8; 4]);
    let mut read = || call!(SYS_read, from, &raw mut buffer, 4);
    show!(when_blocked(&mut read, || put(to, b"ab")));
    on_usr1(count, 0);
    show!(interrupted(&mut read), handled());
    call!(SYS_fcntl, from, F_SETFL, O_NONBLOCK);
    show!(read());
    let (mut first, mut second) = (*b"cd", *b"e");
    let parts = [vector(&mut first), vector(&mut second)];
    show!(call!(SYS_writev, to, &raw const parts, 2));
    let parts = [vector(&mut second), vector(&mut first)];
    show!(call!(SYS_readv, from, &raw const parts, 2), (second, first));
    show!(call!(SYS_close, to), call!(SYS_close, to), read(), buffer);
}

fn polls() {
    let ([from, to], timeout, no_signals) = (new_pipe(), &mut { MILLISECOND }, 0_u64);
    let mut entry = pollfd { fd: from, events: POLLIN, revents: 0 };
    let mut event = epoll_event { events: EPOLLIN as u32, u64: 7 };
    let epoll = call!(SYS_epoll_create1);
    call!(SYS_epoll_ctl, epoll, EPOLL_CTL_ADD, from, &raw mut event);
    event.u64 = 0;
    let (entries, events) = (&raw mut entry, &raw mut event);
    show!(call!(SYS_poll, entries, 1, 1), call!(SYS_ppoll, entries, 1, &raw mut *timeout));
    show!(call!(SYS_epoll_wait, epoll, events, 1, 1));

    // These are never restarted, and the last two take a signal that is otherwise blocked.
    on_usr1(count, SA_RESTART);
    show!(interrupted(|| call!(SYS_poll, entries, 1, -1_i32)), handled());
    mask(SIG_BLOCK, USR1);
    let open = &raw const no_signals;
    show!(interrupted(|| call!(SYS_ppoll, entries, 1, 0, open, 8)), handled());
    show!(interrupted(|| call!(SYS_epoll_pwait, epoll, events, 1, -1_i32, open, 8)), handled());
    show!(mask(SIG_UNBLOCK, USR1) & USR1);

    show!(when_blocked(|| call!(SYS_epoll_wait, epoll, events, 1, -1_i32), || put(to, b"a")));
    show!({ event.u64 }, call!(SYS_poll, entries, 1, -1_i32), entry.revents);
}

/// It is larger than the pipe.
fn large_write() {
    let ([from, to], bytes) = (new_pipe(), vec![1_u8; 200_000]);
    // SAFETY: nothing else uses this end.
    let mut from = unsafe { File::from_raw_fd(from) };
    let reader = thread::spawn(move || from.read_to_end(&mut Vec::new()).unwrap());
    show!(call!(SYS_write, to, bytes.as_ptr(), bytes.len()), call!(SYS_close, to));
    show!(reader.join().unwrap());
}
