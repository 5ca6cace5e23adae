//! Moving bytes between descriptors, after splice(2), tee(2) and sendfile(2).

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::thread;

use libc::*;

use crate::support::*;

pub fn run() {
    between_pipes();
    in_empty_folder(|| {
        copy_from_a_pipe();
        file_to_socket();
    });
}

fn between_pipes() {
    let ([from, inlet], [outlet, to]) = (new_pipe(), new_pipe());
    let splice = |flags: c_uint| call!(SYS_splice, from, 0, to, 0, 9, flags);
    let tee = |flags: c_uint| call!(SYS_tee, from, to, 9, flags);
    show!(splice(SPLICE_F_NONBLOCK), tee(SPLICE_F_NONBLOCK), call!(SYS_tee, from, inlet, 9));
    show!(when_blocked(|| tee(0), || put(inlet, b"ab")), splice(0), take(outlet));
    on_usr1(count, 0);
    show!(interrupted(|| splice(0)), handled());
    on_usr1(count, SA_RESTART);
    show!(interrupted_and_then(|| splice(0), || put(inlet, b"c")), take(outlet));
    call!(SYS_fcntl, to, F_SETFL, O_NONBLOCK);
    show!(splice(0), call!(SYS_fcntl, from, F_GETFL), call!(SYS_fcntl, to, F_SETFL, 0));

    // Now there is input, and no room for it.
    call!(SYS_fcntl, to, F_SETPIPE_SZ, 4096);
    put(to, b"full");
    put(inlet, b"d");
    show!(splice(SPLICE_F_NONBLOCK), when_blocked(|| splice(0), || _ = take(outlet)), take(outlet));
    let close_then_write = || {
        call!(SYS_close, from);
        put(inlet, b"e");
    };
    show!(when_blocked(|| splice(0), close_then_write), take(outlet), splice(0));
}

fn copy_from_a_pipe() {
    let (mut from, to) = io::pipe().unwrap();
    let mut file = File::create("copy").unwrap();
    let write = move || put(to.as_raw_fd(), &[7; 200_000]);
    show!(when_blocked(|| io::copy(&mut from, &mut file), write));
    show!(fs::read("copy").unwrap() == [7; 200_000]);
}

/// The file is larger than the socket's buffer.
fn file_to_socket() {
    let sent: Vec<_> = (0..1 << 20).map(|index| (index % 251) as u8).collect();
    fs::write("large", &sent).unwrap();
    let (file, (to, mut from)) = (File::open("large").unwrap(), UnixStream::pair().unwrap());
    let reader = thread::spawn(move || {
        let mut received = Vec::new();
        from.read_to_end(&mut received).map(|_| received)
    });
    let mut offset = 1_i64;
    show!(call!(SYS_sendfile, to.as_raw_fd(), file.as_raw_fd(), &raw mut offset, 1 << 30), offset);
    drop(to);
    show!(reader.join().unwrap().unwrap() == sent[1..]);
}
