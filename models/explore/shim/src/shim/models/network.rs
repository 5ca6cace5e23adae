//! Sockets. Their addresses are real, since the sandbox gives each execution a network of its own.

use linux_raw_sys::net::{IPPROTO_TCP, MSG_DONTWAIT, MSG_PEEK, MSG_WAITALL, TCP_NODELAY};

use super::*;

/// Turns Nagle's algorithm off, since it holds data back by the real clock.
pub fn socket(call: Call) -> Result {
    call.forward().inspect(|&fd| sys::set_tcp_nodelay(fd as i32))
}

/// Keeps Nagle's algorithm off.
pub fn setsockopt(call: Call, _fd: i32, level: u32, option: u32) -> Result {
    if (level, option) == (IPPROTO_TCP as u32, TCP_NODELAY) { Ok(0) } else { call.forward() }
}

pub fn sendto(call: Call, fd: i32, _buffer: usize, _length: usize, flags: u32) -> Result {
    sendmsg(call, fd, 0, flags)
}

pub fn sendmsg(call: Call, fd: i32, _message: usize, flags: u32) -> Result {
    if flags & MSG_DONTWAIT != 0 { call.forward() } else { io::until_done(call, fd, POLLOUT) }
}

pub fn recvfrom(call: Call, fd: i32, _buffer: usize, _length: usize, flags: u32) -> Result {
    recvmsg(call, fd, 0, flags)
}

pub fn recvmsg(call: Call, fd: i32, _message: usize, flags: u32) -> Result {
    match flags & (MSG_DONTWAIT | MSG_WAITALL | MSG_PEEK) {
        flags if flags & MSG_DONTWAIT != 0 => call.forward(),
        MSG_WAITALL if sys::is_stream(fd) => io::until_done(call, fd, POLLIN),
        _ => io::when_ready(call, fd, POLLIN),
    }
}
