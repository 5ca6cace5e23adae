//! With no signal, a blocking call on several buffers moves all of them, however large they are.

use std::io::Read;
use std::os::fd::AsRawFd;
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::thread;

use libc::*;

use crate::support::*;

pub fn run() {
    show!(sent(|fd, parts| call!(SYS_writev, fd, parts.as_ptr(), parts.len())));
    show!(sent(|fd, parts| call!(SYS_sendmsg, fd, std::ptr::from_ref(&message(parts)))));

    let ((from, to), mut first, mut second) = (UnixStream::pair().unwrap(), [0; 2], [0; 2]);
    let mut parts = [vector(&mut first), vector(&mut second)];
    let mut header = message(&mut parts);
    put(to.as_raw_fd(), b"a");
    let receive = || call!(SYS_recvmsg, from.as_raw_fd(), &raw mut header, MSG_WAITALL);
    show!(when_blocked(receive, || put(to.as_raw_fd(), b"bcde")), first, second);

    // A datagram is whole, however much room is left.
    let (from, to) = UnixDatagram::pair().unwrap();
    [b"f", b"g"].iter().for_each(|bytes| put(to.as_raw_fd(), *bytes));
    show!(call!(SYS_recvfrom, from.as_raw_fd(), &raw mut first, 2, MSG_WAITALL));
}

/// The result of `send`, and whether all the bytes arrive in order.
fn sent(send: impl Fn(c_int, &mut [iovec]) -> i64) -> (i64, bool) {
    let mut bytes = (0..251).collect::<Vec<u8>>().repeat(4000);
    let (mut from, to) = UnixStream::pair().unwrap();
    let reader = thread::spawn(move || {
        let mut received = Vec::new();
        from.read_to_end(&mut received).unwrap();
        received
    });
    let (first, second) = bytes.split_at_mut(400_001);
    let result = send(to.as_raw_fd(), &mut [vector(first), vector(&mut []), vector(second)]);
    drop(to);
    (result, reader.join().unwrap() == bytes)
}
