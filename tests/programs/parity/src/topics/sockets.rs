//! Connections, datagrams, their addresses and their timeouts, on loopback.

use std::net::{TcpListener, TcpStream, UdpSocket};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

use libc::*;

use crate::support::*;

pub fn run() {
    connections();
    streams();
    let [asker, server] = ["127.0.0.2:0", "127.0.0.3:0"].map(|at| UdpSocket::bind(at).unwrap());
    asker.send_to(b"long", server.local_addr().unwrap()).unwrap();
    show!(server.recv_from(&mut [0; 2]).map(|(length, from)| (length, from.ip())));
}

fn connections() {
    let socket = call!(SYS_socket, AF_INET, SOCK_STREAM);
    let on = 1_i32;
    show!(call!(SYS_setsockopt, socket, IPPROTO_TCP, TCP_NODELAY, &raw const on, 4));
    show!(call!(SYS_accept, socket), call!(SYS_socket, -1_i32, SOCK_STREAM));

    let listener = TcpListener::bind("127.0.0.2:0").unwrap();
    let (fd, address) = (listener.as_raw_fd(), listener.local_addr().unwrap());
    let (mut peer, mut room) = ([0xff_u8; 16], 2_u32);
    let accept = || call!(SYS_accept4, fd, &raw mut peer, &raw mut room, SOCK_CLOEXEC) > 0;
    show!(when_blocked(accept, || drop(TcpStream::connect(address).unwrap())), peer, room);
    let client = TcpStream::connect(address).unwrap();
    show!(client.peer_addr().unwrap().ip(), listener.accept().unwrap().1.ip());
    on_usr1(count, 0);
    show!(interrupted(|| call!(SYS_accept, fd)), handled());
}

fn streams() {
    let pair = UnixStream::pair().unwrap();
    let (from, to, mut buffer) = (pair.0.as_raw_fd(), pair.1.as_raw_fd(), [0_u8; 4]);
    let mut receive = |flags: c_int| call!(SYS_recvfrom, from, &raw mut buffer, 4, flags);
    show!(receive(MSG_DONTWAIT), call!(SYS_sendto, to, c"ab".as_ptr(), 2));
    show!(when_blocked(|| receive(MSG_WAITALL), || put(to, b"cde")), receive(MSG_PEEK), receive(0));

    let mut bytes = *b"fg";
    let mut parts = [vector(&mut bytes)];
    let header = &mut message(&mut parts);
    show!(call!(SYS_sendmsg, to, &raw const *header), call!(SYS_recvmsg, from, &raw mut *header));
    show!(call!(SYS_recvmsg, from, &raw mut *header, MSG_DONTWAIT));

    let timeout = |tv_sec, tv_usec| {
        let time = timeval { tv_sec, tv_usec };
        call!(SYS_setsockopt, from, SOL_SOCKET, SO_RCVTIMEO, &raw const time, size_of_val(&time))
    };
    show!(timeout(0, 1000), receive(0));
    // A call with a timeout is not restarted.
    on_usr1(count, SA_RESTART);
    show!(timeout(3600, 0), interrupted(|| receive(0)), handled(), buffer);
}
