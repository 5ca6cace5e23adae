//! The kernel's tables of sockets.

use std::fs::File;
use std::path::Path;

use nix::unistd::Pid;

use crate::proc;

/// A row of such a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Socket {
    /// Its own port.
    pub port: u16,
    /// That of the other end, or 0 if it waits for anybody.
    pub peer: u16,
    /// Whether it has a connection, or is making one.
    pub is_connected: bool,
    /// Whether it has written what the other end has not yet confirmed.
    pub has_bytes_to_send: bool,
    /// Says which processes have it open.
    pub inode: u64,
}

impl Socket {
    /// The heading of a table is none.
    pub fn parse(row: &str) -> Option<Self> {
        const ESTABLISHED: &str = "01";
        const CONNECTING: &str = "02";
        let words: Vec<_> = row.split_whitespace().collect();
        let &[_, local, remote, state, queues, _, _, _, _, inode, ..] = &words[..] else {
            return None;
        };
        let port = |address: &str| u16::from_str_radix(address.split_once(':')?.1, 16).ok();
        Some(Self {
            port: port(local)?,
            peer: port(remote)?,
            is_connected: [ESTABLISHED, CONNECTING].contains(&state),
            has_bytes_to_send: !queues.starts_with("00000000"),
            inode: inode.parse().ok()?,
        })
    }
}

/// The tables of the network of the process whose folder in `/proc` this is.
pub fn tables(process: &Path) -> impl Iterator<Item = File> {
    let folder = process.join("net");
    ["tcp", "tcp6", "udp", "udp6"].into_iter().flat_map(move |name| File::open(folder.join(name)))
}

/// Those of a table that wait for anybody at `port`.
pub fn servers(table: &str, port: u16) -> impl Iterator<Item = Socket> {
    table.lines().filter_map(Socket::parse).filter(move |s| s.port == port && s.peer == 0)
}

/// The inodes of the Unix sockets in a table that have this abstract name, and no peer.
pub fn named(table: &str, name: &[u8]) -> impl Iterator<Item = u64> {
    const UNCONNECTED: &str = "01";
    // The table shows each null byte as an `@`.
    let ending = format!(" @{}", String::from_utf8_lossy(name).replace('\0', "@"));
    table.lines().filter_map(move |row| {
        match row.strip_suffix(&ending)?.split_whitespace().collect::<Vec<_>>()[..] {
            [_, _, _, _, _, UNCONNECTED, inode] => inode.parse().ok(),
            _ => None,
        }
    })
}

/// The inode of the socket that a descriptor's link in `/proc` names, if it is one.
pub fn inode(link: &Path) -> Option<u64> {
    link.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok()
}

/// The inodes of the sockets that a process has open.
pub fn of(process: Pid) -> impl Iterator<Item = u64> {
    proc::open_files(process).filter_map(|link| inode(&link))
}
