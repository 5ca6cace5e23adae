//! Sockets. Their addresses are real, since the sandbox gives each execution a network of its own.

use linux_raw_sys::net::*;

use super::*;

const TCP: u32 = IPPROTO_TCP as u32;

/// Turns off two things that make TCP go by the real clock. An accepted socket inherits that.
pub fn socket(call: Call, family: u32, kind: u32) -> Result {
    let fd = call.forward()?;
    if matches!(family, AF_INET | AF_INET6) && kind & !(O_NONBLOCK | O_CLOEXEC) == SOCK_STREAM {
        let set =
            |level, option, value: &[u8]| sys::set_socket_option(fd as i32, level, option, value);
        // Nagle's algorithm holds data back.
        set(TCP, TCP_NODELAY, &1_i32.to_ne_bytes());
        // BBR sends on a timer, and CUBIC measures delays.
        set(TCP, TCP_CONGESTION, b"reno");
    }
    Ok(fd)
}

/// Keeps Nagle's algorithm off.
pub fn setsockopt(call: Call, _fd: i32, level: u32, option: u32) -> Result {
    if (level, option) == (TCP, TCP_NODELAY) { Ok(0) } else { call.forward() }
}

pub fn accept(call: Call, fd: i32) -> Result {
    io::when_ready(call, fd, POLLIN)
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
