//! Tells from its sockets whether the JVM talks to another process.

use std::os::fd::RawFd;
use std::{fs, io};

use curfew_process::proc;
use curfew_process::sockets::{self, Socket};
use nix::unistd::Pid;

use crate::descriptors;

/// Whether the process has a connection to another process, or bytes on their way.
pub(crate) fn has_traffic(process: Pid, debug_port: u16) -> bool {
    let open = open_sockets(process);
    // One is the debugger's.
    if open.len() < 2 {
        return false;
    }
    let own = descriptors::sockets(process, &open).unwrap_or_else(|_| from_tables(process, &open));
    show_traffic(&own, debug_port)
}

/// The descriptor and the inode of each.
fn open_sockets(process: Pid) -> Vec<(RawFd, u64)> {
    let socket = |entry: fs::DirEntry| {
        let target = fs::read_link(entry.path()).ok()?;
        let inode = target.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?;
        Some((entry.file_name().to_str()?.parse().ok()?, inode.parse().ok()?))
    };
    let entries = fs::read_dir(proc::folder(process).join("fd"));
    entries.into_iter().flatten().flatten().filter_map(socket).collect()
}

fn from_tables(process: Pid, open: &[(RawFd, u64)]) -> Vec<Socket> {
    let tables: String =
        sockets::tables(&proc::folder(process)).flat_map(io::read_to_string).collect();
    let is_own = |socket: &Socket| open.iter().any(|&(_, inode)| inode == socket.inode);
    tables.lines().filter_map(Socket::parse).filter(is_own).collect()
}

fn show_traffic(sockets: &[Socket], debug_port: u16) -> bool {
    // The other end may not have been accepted yet, so a listener on its port counts too.
    let has_own_peer = |socket: &Socket| {
        sockets
            .iter()
            .any(|other| other.port == socket.peer && [0, socket.port].contains(&other.peer))
    };
    let mut connected = sockets.iter().filter(|s| s.is_connected);
    connected.any(|s| s.peer != debug_port && (s.has_bytes_to_send || !has_own_peer(s)))
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::net::{TcpListener, TcpStream, UdpSocket};
    use std::os::fd::AsRawFd;
    use std::os::unix::net::UnixStream;

    use super::*;

    #[test]
    fn only_a_connection_that_leaves_the_process_is_traffic() {
        let socket = |port, peer, has_bytes_to_send| Socket {
            port,
            peer,
            is_connected: peer != 0,
            has_bytes_to_send,
            inode: 0,
        };
        let (debugger, listener) = (socket(50, 9, false), socket(80, 0, false));
        assert!(!show_traffic(&[debugger, listener, socket(51, 80, false)], 9));
        assert!(show_traffic(&[listener, socket(51, 80, true)], 9));
        assert!(show_traffic(&[debugger, socket(51, 80, false)], 9));
    }

    #[test]
    fn the_descriptors_say_what_the_tables_say() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mut client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let (server, _) = listener.accept().unwrap();
        // Nobody reads, so some of it stays with the client.
        client.set_nonblocking(true).unwrap();
        while client.write(&[0; 1 << 16]).is_ok() {}
        let [idle, talking] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
        talking.connect(idle.local_addr().unwrap()).unwrap();
        let (local, _) = UnixStream::pair().unwrap();
        let ours = [&listener as &dyn AsRawFd, &client, &server, &idle, &talking, &local];
        let mut open = open_sockets(Pid::this());
        open.retain(|(number, _)| ours.iter().any(|socket| socket.as_raw_fd() == *number));

        let mut listed = from_tables(Pid::this(), &open);
        assert_eq!(listed.iter().filter(|socket| socket.has_bytes_to_send).count(), 1);
        let mut asked = match descriptors::sockets(Pid::this(), &open) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return,
            asked => asked.unwrap(),
        };
        listed.sort_by_key(|socket| socket.inode);
        asked.sort_by_key(|socket| socket.inode);
        assert_eq!((asked.len(), asked), (5, listed));
    }
}
