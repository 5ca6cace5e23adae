//! Reads the kernel's tables of sockets.

use std::collections::HashSet;
use std::fs;

const ESTABLISHED: &str = "01";
const CONNECTING: &str = "02";

/// Whether the process has a connection to another process, or bytes on their way.
pub(super) fn has_traffic(pid: u32, debug_port: u16) -> bool {
    let files = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    let inode = |file: fs::DirEntry| {
        let target = fs::read_link(file.path()).ok()?;
        Some(target.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.to_owned())
    };
    let own: HashSet<_> = files.filter_map(inode).collect();
    // One is the debugger's.
    if own.len() < 2 {
        return false;
    }
    let table = |name| fs::read_to_string(format!("/proc/{pid}/net/{name}")).unwrap_or_default();
    tables_show_traffic(&["tcp", "tcp6", "udp", "udp6"].map(table).concat(), &own, debug_port)
}

/// A row of one of the kernel's tables.
struct Socket<'a> {
    port: u16,
    peer: u16,
    state: &'a str,
    has_bytes_to_send: bool,
    inode: &'a str,
}

impl<'a> Socket<'a> {
    fn parse(row: &'a str) -> Option<Self> {
        let words: Vec<_> = row.split_whitespace().collect();
        let &[_, local, remote, state, queues, _, _, _, _, inode, ..] = &words[..] else {
            return None;
        };
        let port = |address: &str| u16::from_str_radix(address.split_once(':')?.1, 16).ok();
        let has_bytes_to_send = !queues.starts_with("00000000");
        Some(Self { port: port(local)?, peer: port(remote)?, state, has_bytes_to_send, inode })
    }
}

fn tables_show_traffic(tables: &str, own: &HashSet<String>, debug_port: u16) -> bool {
    let sockets: Vec<_> =
        tables.lines().filter_map(Socket::parse).filter(|s| own.contains(s.inode)).collect();
    // The other end may not have been accepted yet, so a listener on its port counts too.
    let has_own_peer = |socket: &Socket| {
        sockets
            .iter()
            .any(|other| other.port == socket.peer && [0, socket.port].contains(&other.peer))
    };
    let mut connected = sockets.iter().filter(|s| [ESTABLISHED, CONNECTING].contains(&s.state));
    connected.any(|s| s.peer != debug_port && (s.has_bytes_to_send || !has_own_peer(s)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_connection_that_leaves_the_process_is_traffic() {
        let row = |port: u16, peer: u16, state: &str, unsent: u32, inode: u32| {
            format!(
                "0: 0100007F:{port:04X} 0100007F:{peer:04X} {state} {unsent:08X}:00000000 0:0 0 0 0 {inode} 1\n"
            )
        };
        let own = HashSet::from(["1", "2", "3"].map(String::from));
        let has = |rows: &[String]| tables_show_traffic(&rows.concat(), &own, 9);
        let (debugger, listener) = (row(50, 9, "01", 0, 1), row(80, 0, "0A", 0, 2));
        assert!(!has(&[debugger.clone(), listener.clone(), row(51, 80, "01", 0, 3)]));
        assert!(has(&[listener, row(51, 80, "01", 7, 3)]));
        assert!(has(&[debugger, row(51, 80, "01", 0, 3), row(80, 51, "01", 0, 4)]));
    }
}
