//! A handler cuts short a call that has already moved some bytes, even with `SA_RESTART`.

use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

use libc::*;

use crate::support::*;

pub fn run() {
    on_usr1(count, SA_RESTART);
    let ([_, to], mut bytes) = (new_pipe(), vec![0_u8; 1 << 21]);
    let room = call!(SYS_fcntl, to, F_GETPIPE_SZ);
    show!(interrupted(|| call!(SYS_write, to, bytes.as_ptr(), bytes.len())) == room, handled());

    let (from, to) = UnixStream::pair().unwrap();
    put(to.as_raw_fd(), b"ab");
    let receive = || call!(SYS_recvfrom, from.as_raw_fd(), bytes.as_mut_ptr(), 4, MSG_WAITALL);
    show!(interrupted(receive), handled());
}
