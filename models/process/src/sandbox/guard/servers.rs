//! Tells the execution's own sockets from those of the machine's other processes.
//!
//! On a shared network a number or a name says nothing about its owner: another process can have it for
//! another protocol or address, or take it once it is free. So the kernel is asked at each call.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::Path;

use nix::unistd::Pid;

use crate::{proc, sockets};

pub(super) struct Servers {
    /// Whether the network is the execution's own, so that no stranger can be on it.
    is_private: bool,
    /// The machine's tables of sockets. They stay the machine's in another namespace.
    host_tables: Vec<File>,
    /// The inodes of the sockets that the execution has bound.
    inodes: HashSet<u64>,
    /// Their ports. The kernel's tables have them too, but take milliseconds to read.
    ports: HashSet<u16>,
}

impl Servers {
    pub fn new(is_private: bool) -> Self {
        let host_tables = sockets::tables(Path::new("/proc/self")).collect();
        Self { is_private, host_tables, inodes: HashSet::new(), ports: HashSet::new() }
    }

    pub fn note(&mut self, inode: Option<u64>, port: Option<u16>) {
        self.inodes.extend(inode);
        self.ports.extend(port.filter(|&port| port != 0));
    }

    /// Whether a process outside the execution waits at that port of the machine's.
    pub fn is_a_strangers(&self, port: u16) -> bool {
        let text = |mut table: &File| table.rewind().and_then(|()| io::read_to_string(table));
        let tables: String = self.host_tables.iter().flat_map(text).collect();
        sockets::servers(&tables, port).any(|socket| !self.has(socket.inode))
    }

    /// Whether the execution waits at that port, and nobody else can be reached there.
    pub fn is_own_port(&self, port: u16) -> bool {
        if self.is_private && self.ports.contains(&port) {
            return true;
        }
        let tables: String =
            sockets::tables(Path::new("/proc/self")).flat_map(io::read_to_string).collect();
        self.has_all(sockets::servers(&tables, port).map(|socket| socket.inode))
    }

    /// The same for an abstract name of a Unix socket.
    pub fn is_own_name(&self, name: &[u8]) -> bool {
        let table = fs::read("/proc/self/net/unix").unwrap_or_default();
        self.has_all(sockets::named(&String::from_utf8_lossy(&table), name))
    }

    fn has_all(&self, inodes: impl Iterator<Item = u64>) -> bool {
        let mut inodes = inodes.peekable();
        inodes.peek().is_some() && inodes.all(|inode| self.has(inode))
    }

    /// The kernel binds a socket by itself when it first sends, so not all have been noted.
    fn has(&self, inode: u64) -> bool {
        self.inodes.contains(&inode)
            || proc::family(Pid::this()).into_iter().flat_map(sockets::of).any(|own| own == inode)
    }
}
