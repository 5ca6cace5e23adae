//! Asks each socket of another process for its state, through a copy of its descriptor.
//!
//! The tables in `/proc` say the same, but to read one walks the kernel's hash table for the whole
//! machine, which takes milliseconds.

use std::io;
use std::net::TcpStream;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};

use curfew_process::sockets::Socket;
use nix::errno::Errno;
use nix::unistd::Pid;

/// The values of `tcpi_state`.
const ESTABLISHED: u8 = 1;
const CONNECTING: u8 = 2;

/// Those that are bound to an Internet port, of these descriptors and inodes. It fails where a
/// container forbids the copying.
pub(crate) fn sockets(process: Pid, open: &[(RawFd, u64)]) -> io::Result<Vec<Socket>> {
    let handle = new_descriptor(libc::SYS_pidfd_open, process.as_raw(), 0)?;
    let mut sockets = Vec::new();
    for &(number, inode) in open {
        match new_descriptor(libc::SYS_pidfd_getfd, handle.as_raw_fd(), number) {
            Ok(copy) => sockets.extend(describe(&copy.into(), inode)),
            // It has been closed meanwhile.
            Err(Errno::EBADF) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(sockets)
}

#[allow(unsafe_code)]
fn new_descriptor(call: libc::c_long, first: i32, second: i32) -> nix::Result<OwnedFd> {
    // SAFETY: both calls take only numbers, and give a descriptor that nobody else owns.
    unsafe {
        Errno::result(libc::syscall(call, first, second, 0))
            .map(|new| OwnedFd::from_raw_fd(new as RawFd))
    }
}

/// The socket may be of any kind.
#[allow(unsafe_code)]
fn describe(socket: &TcpStream, inode: u64) -> Option<Socket> {
    let port = socket.local_addr().ok().map(|address| address.port()).filter(|&port| port != 0)?;
    let peer = socket.peer_addr().map_or(0, |address| address.port());
    let (number, mut state, mut length, mut unconfirmed) = (socket.as_raw_fd(), 0u8, 1, 0i32);
    // SAFETY: the first call writes one `int`, and the second `length` bytes of a `tcp_info`, which
    // begins with the state.
    let is_tcp = unsafe {
        libc::ioctl(number, libc::TIOCOUTQ, &raw mut unconfirmed);
        libc::getsockopt(
            number,
            libc::IPPROTO_TCP,
            libc::TCP_INFO,
            (&raw mut state).cast(),
            &mut length,
        ) == 0
    };
    let is_connected = if is_tcp { [ESTABLISHED, CONNECTING].contains(&state) } else { peer != 0 };
    Some(Socket { port, peer, is_connected, has_bytes_to_send: unconfirmed > 0, inode })
}
